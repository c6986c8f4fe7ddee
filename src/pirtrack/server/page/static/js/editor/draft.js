// The site while it is being edited, with undo. Its shape is that of the site file, plus keys that begin with "_".

import { get, post } from "../api.js";
import { doorsOfContacts } from "../plan/contacts.js";
import { randomKey, tabNotes } from "../preferences.js";
import { settle } from "./doors.js";
import { Identities } from "./identities.js";

export const PARTS = ["room", "door", "zone", "sensor"];
const MOST_UNDOS = 200;
const KEPT_OVER_RELOAD = ["text", "version", "file", "editor", "saved", "present", "identities"];

/** Emits "change" when the site or picture has changed, and "select" when what the panel shows must be built anew. */
export class Draft extends EventTarget {
  selected = null;
  /** What the last step did beside what was asked, in words. */
  remarks = [];

  /** Keeps what there is, with its undo steps, unless it is unchanged and the file is not. */
  async open() {
    if (!this.site) this.#resume();
    const known = this.version;
    const outdated = !this.site || (await get("page/site/version")) !== known;
    if (outdated && !this.dirty && !this.saving && known === this.version) await this.load();
  }

  async load() {
    const { site, picture, text, version, file } = await get("page/site");
    Object.assign(this, { site: version ? site : { name: "Home", ...site }, picture, text, version, file });
    for (const part of PARTS) for (const entry of this.site[part]) entry._key = randomKey();
    for (const [contact, door] of doorsOfContacts(this.site)) contact._door = door._key;
    this.identities = new Identities().recording(this.site, this.site);
    [this.editor, this.past, this.future] = [randomKey(), [], []];
    this.saved = this.present = this.#snapshot();
    this.#changed();
    this.select(null);
  }

  get dirty() {
    return this.present !== this.saved;
  }

  partOf(entry) {
    return PARTS.find((part) => this.site[part].includes(entry));
  }

  select(entry) {
    this.selected = entry ?? null;
    this.dispatchEvent(new Event("select"));
  }

  add(part, entry) {
    this.site[part].push({ _key: randomKey(), ...entry });
    return this.site[part].at(-1);
  }

  /** Shows what has been altered in place, without making it a step to undo: for the middle of a drag. */
  preview() {
    this.dispatchEvent(new Event("change"));
  }

  /** Makes what has been altered in place one step. `rebuild` is false while the user is typing in the panel. */
  commit({ rebuild = true } = {}) {
    if (this.#snapshot() !== this.present) {
      this.remarks = settle(this.site, JSON.parse(this.present).site);
      this.#step(this.#snapshot());
    }
    this.#changed();
    if (rebuild) this.select(this.partOf(this.selected) && this.selected);
  }

  /** Drops what has been altered in place since the last step. */
  revert() {
    Object.assign(this, JSON.parse(this.present));
    this.#changed();
    this.select(PARTS.flatMap((part) => this.site[part]).find(({ _key }) => _key === this.selected?._key));
  }

  /** Goes back to what was saved, as a step that can be undone. */
  discard() {
    this.#step(this.saved);
    this.revert();
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /** The site as the server takes it. Each entry that was in the file says where, so that its comments follow it. */
  table() {
    const bare = (entry) => Object.fromEntries(Object.entries(entry).filter(([key]) => !/^_(?!origin)/.test(key)));
    const site = this.identities.writtenInto(this.site);
    return { ...site, ...Object.fromEntries(PARTS.map((part) => [part, site[part].map(bare)])) };
  }

  async save() {
    const { picture, text, version, editor, present } = this;
    const [site, keyed] = [this.table(), structuredClone(this.site)];
    this.saving = true;
    this.preview();
    try {
      this.version = (await post("page/site", { site, picture, text, version, editor })).version;
      [this.saved, this.identities] = [present, this.identities.recording(keyed, site)];
    } finally {
      this.saving = false;
      this.#changed();
    }
  }

  /** Lets the next save replace what was saved elsewhere. A picture that only the other has changed stays theirs. */
  async overrule() {
    const { version, picture } = await get("page/site");
    if (JSON.stringify(this.picture) === JSON.stringify(JSON.parse(this.saved).picture)) this.picture = picture;
    this.version = version;
    this.commit();
  }

  #snapshot() {
    return JSON.stringify({ site: this.site, picture: this.picture });
  }

  #step(snapshot) {
    if (snapshot === this.present) return;
    [this.past, this.future, this.present] = [[...this.past, this.present].slice(-MOST_UNDOS), [], snapshot];
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.present);
    this.present = from.pop();
    this.revert();
  }

  #changed() {
    tabNotes.set("draft", this.dirty ? JSON.stringify(KEPT_OVER_RELOAD.map((key) => [key, this[key]])) : null);
    this.preview();
  }

  #resume() {
    const kept = tabNotes.get("draft");
    if (!kept) return;
    Object.assign(this, Object.fromEntries(JSON.parse(kept)));
    Object.assign(this, JSON.parse(this.present), { past: [this.saved], future: [] });
    this.identities = new Identities(this.identities.saved);
  }
}
