// What the history, the calibration and Home Assistant know a room, zone or sensor by: its first name, kept in `uid`.

import { server } from "../server.js";

const NAMED = ["room", "zone", "sensor"];

const nameOf = (entry) => entry.id ?? entry.name;

/** Sensors that swap channels swap this too, since what was learned of a sensor belongs to the device. */
export const identityKey = (entry) => entry._identity ?? entry._key;

export class Identities {
  /** `saved` holds, by key, each entry's name and uid when it was last in the file. Undo does not take that back. */
  constructor(saved = {}) {
    this.saved = saved;
  }

  /** These, and those of a site that is now in the file as `table`. */
  recording(site, table) {
    const record = (part) => (entry, n) => [identityKey(entry), { name: nameOf(entry), uid: table[part][n].uid }];
    return new Identities({ ...this.saved, ...Object.fromEntries(NAMED.flatMap((p) => site[p].map(record(p)))) });
  }

  /** A copy of the site with a `uid` wherever a name alone would mean something else. */
  writtenInto(site) {
    return { ...site, ...Object.fromEntries(NAMED.map((part) => [part, this.#withUids(part, site[part])])) };
  }

  #withUids(part, entries) {
    // The server has noticed what was renamed by hand.
    const inUse = new Map(server.site?.[part].map((entry) => [nameOf(entry), entry.uid]));
    const known = entries.map((entry) => {
      const saved = this.saved[identityKey(entry)];
      return saved && (saved.uid ?? inUse.get(saved.name) ?? saved.name);
    });
    const taken = new Set(known);
    return entries.map(({ uid, ...entry }, n) => {
      let identity = known[n] ?? nameOf(entry);
      for (let number = 2; !known[n] && taken.has(identity); number++) identity = `${nameOf(entry)} ${number}`;
      taken.add(identity);
      return identity === nameOf(entry) && identity !== uid ? entry : { ...entry, uid: identity };
    });
  }
}
