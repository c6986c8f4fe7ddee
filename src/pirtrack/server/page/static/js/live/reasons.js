// Why a room is held occupied, as far as its sensors and those next door can say.

import { duration, listed, shortId } from "../format.js";
import { KINDS } from "../kinds.js";
import { server } from "../server.js";

const ACTIVE = 0.15;

export const isActive = (id) => server.pulse.activity[id] > ACTIVE;
export const isFaulty = ({ condition }) => !["ok", "warming up"].includes(condition);

export class Reasons {
  #health = new Map();
  #lastActive = new Map();
  #neighbours = new Map();

  constructor(site) {
    const inRooms = site.sensor.filter(({ kind }) => KINDS[kind].sign);
    this.sensorsIn = Map.groupBy(inRooms, ({ room }) => room);
    for (const [room, other] of site.door.flatMap(({ joins }) => [joins, joins.toReversed()])) {
      this.#neighbours.set(room, [...(this.#neighbours.get(room) ?? []), other]);
    }
  }

  takeHealth(sensors) {
    this.#health = new Map(sensors.map((health) => [health.id, health]));
  }

  takePulse() {
    for (const id of Object.keys(server.pulse.activity).filter(isActive)) this.#lastActive.set(id, server.now);
  }

  of(room, { people, occupied }) {
    if (!occupied) return "";
    const all = this.sensorsIn.get(room) ?? [];
    const sound = all.filter(({ id }) => !this.#health.has(id) || !isFaulty(this.#health.get(id)));
    const active = sound.filter(({ id }) => isActive(id));
    if (active.length) return `${listed([...new Set(active.map(signOf))])} now`;
    if (!all.length) return "no sensor here; judged from the rooms around";
    const last = this.#latest(sound);
    const held = people.length ? "" : "; kept on in case someone is there";
    if (!sound.length) return `its sensors need a look; judged from the rooms around${held}`;
    // Of analog sensors, the page knows only what they have done since it was opened.
    if (!last) return `no motion ${sound.some(({ kind }) => kind === "analog") ? "just now" : "seen here"}${held}`;
    const nextDoor = (this.#neighbours.get(room) ?? []).flatMap((other) => this.sensorsIn.get(other) ?? []);
    const stayed = people.length && nextDoor.length && !(this.#latest(nextDoor)?.time > last.time);
    const since = duration(Math.max(0, server.now - last.time));
    return `${signOf(last.sensor)} ${since} ago${stayed ? ", and nothing next door since" : held}`;
  }

  #latest(sensors) {
    const timeOf = (id) => Math.max(this.#lastActive.get(id) ?? 0, this.#health.get(id)?.last_on ?? 0);
    const times = sensors.map((sensor) => ({ sensor, time: timeOf(sensor.id) })).filter(({ time }) => time);
    return times.sort((a, b) => b.time - a.time)[0];
  }
}

const signOf = ({ kind, id }) => (kind === "activity" ? `${shortId(id)} in use` : KINDS[kind].sign);
