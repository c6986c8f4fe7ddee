// Changes to a site that keep it consistent: what refers to a room follows that room.

import {
  add,
  bearing,
  bounds,
  contains,
  distance,
  least,
  middle,
  nearestWall,
  rectangle,
  towards,
} from "../plan/geometry.js";
import { OUTSIDE } from "../plan/layout.js";

const CEILING_M = 2.5;
const WALL_MOUNT_M = 1.1;
const ON_WALL_M = 0.3;
const VIEW_KEYS = ["sees", "radius", "heading", "fov", "range", "facets"];

export const centimetres = (point) => point.map((value) => Math.round(value * 100) / 100);

export const isPlaced = (entry) => Boolean(entry?.outline ?? entry?.position ?? entry?.at ?? entry?.leads_to);

/** The stem with the lowest number that none of these entries has as its name or id. */
export function freeName(stem, entries) {
  const taken = new Set(entries.map(({ name, id }) => name ?? id));
  for (let number = 1; ; number++) if (!taken.has(`${stem}${number}`)) return `${stem}${number}`;
}

const drawn = (site) => site.room.filter((room) => room.outline);
const roomContaining = (site, point) => drawn(site).findLast((room) => contains(room.outline, point));

function wallNear(site, point, reach) {
  const walls = drawn(site).map((room) => ({ room, ...nearestWall(room.outline, point) }));
  return least(
    walls.filter(({ gap }) => gap <= reach),
    ({ gap }) => gap,
  );
}

export const roomNear = (site, point) => roomContaining(site, point) ?? wallNear(site, point, ON_WALL_M)?.room;

/** The `at` and `joins` of a door in the wall nearest to a point, or null where no wall is within reach. */
export function doorAt(site, point, reach) {
  const wall = wallNear(site, point, reach);
  if (!wall) return null;
  const sides = [90, -90].map((turn) => roomContaining(site, towards(wall.at, wall.heading + turn, ON_WALL_M)));
  const other = sides.find((room) => room && room !== wall.room);
  return { joins: [wall.room.name, other?.name ?? OUTSIDE], at: centimetres(wall.at) };
}

/** Moves a door to other rooms. Its contact goes with it. */
export function rejoin(site, door, joins) {
  for (const contact of contactsOf(site, door)) Object.assign(contact, contactSides(joins));
  door.joins = joins;
}

/** Gives a known entry the geometry of one that has just been drawn. */
export function place(site, entry, { name, id, kind, joins, ...geometry }) {
  if (joins) rejoin(site, entry, joins);
  if (entry.sees) return Object.assign(entry, { position: geometry.position });
  return Object.assign(entry, geometry);
}

export function contactSides(joins) {
  const [room, leads_to] = joins[0] === OUTSIDE ? joins.toReversed() : joins;
  return { room, leads_to };
}

export const contactsOf = (site, { joins }) =>
  site.sensor.filter(({ room, leads_to }) => joins.includes(room) && joins.includes(leads_to));

/** An on/off sensor at a point. One on a wall is aimed into its room. */
export function sensorAt(site, room, point) {
  const sensor = { id: freeName("sensor", site.sensor), kind: "binary", room: room.name };
  if (!room.outline) return sensor;
  sensor.position = [...centimetres(point), CEILING_M];
  if (nearestWall(room.outline, point).gap < ON_WALL_M) setView(site, sensor, "heading");
  return sensor;
}

export const viewKind = (sensor) => ["sees", "radius", "heading"].find((key) => sensor[key] != null) ?? "room";

/** Gives a sensor another kind of view, with a first guess at its size. */
export function setView(site, sensor, kind) {
  const wasOnWall = viewKind(sensor) === "heading";
  for (const key of VIEW_KEYS) delete sensor[key];
  if (kind === "room") return;
  const outline = site.room.find(({ name }) => name === sensor.room)?.outline ?? rectangle([0, 0], [3, 3]);
  const at = sensor.position?.slice(0, 2) ?? centimetres(middle(outline));
  const height = wasOnWall === (kind === "heading") ? sensor.position?.[2] : null;
  sensor.position = [...at, height ?? (kind === "heading" ? WALL_MOUNT_M : CEILING_M)];
  if (kind === "radius") sensor.radius = 2;
  if (kind === "sees") sensor.sees = rectangle(add(at, [-1, -1]), add(at, [1, 1])).map(centimetres);
  if (kind === "heading") {
    sensor.heading = (Math.round(bearing(at, middle(outline)) / 5) * 5 + 360) % 360;
    sensor.range = Math.min(10, Math.ceil(distance(...bounds(outline))));
  }
}

export function setKind(site, sensor, kind) {
  sensor.kind = kind;
  if (kind !== "analog") delete sensor.full_scale;
  else if (viewKind(sensor) === "room") setView(site, sensor, "radius");
}

export function renameRoom(site, room, name) {
  const renamed = (old) => (old === room.name ? name : old);
  for (const door of site.door) door.joins = door.joins.map(renamed);
  for (const sensor of site.sensor) {
    sensor.room = renamed(sensor.room);
    if (sensor.leads_to) sensor.leads_to = renamed(sensor.leads_to);
  }
  room.name = name;
}

export function remove(site, part, entry) {
  const drop = (from, gone) => (site[from] = site[from].filter((other) => !gone(other)));
  const contacts = part === "door" ? contactsOf(site, entry) : [];
  drop(part, (other) => other === entry);
  drop(
    "sensor",
    (sensor) => contacts.includes(sensor) && !site.door.some((door) => contactsOf(site, door).includes(sensor)),
  );
  if (part !== "room") return;
  drop("door", ({ joins }) => joins.includes(entry.name));
  drop("sensor", ({ room, leads_to }) => [room, leads_to].includes(entry.name));
}

/** Returns a function that puts an entry at an offset from where it is now. A room takes its contents along. */
export function mover(site, part, entry) {
  const contents =
    part !== "room"
      ? []
      : [
          ...site.sensor.filter(({ room }) => room === entry.name),
          ...site.zone.filter((zone) => contains(entry.outline, middle(zone.outline))),
          ...site.door.filter(({ joins }) => joins.includes(entry.name) && joins.includes(OUTSIDE)),
        ];
  const starts = [entry, ...contents].map((one) => [one, structuredClone(one)]);
  return (offset) => {
    const shift = (point) => [...centimetres(add(point, offset)), ...point.slice(2)];
    for (const [one, start] of starts) {
      for (const key of ["outline", "sees"]) if (start[key]) one[key] = start[key].map(shift);
      for (const key of ["position", "at"]) if (start[key]) one[key] = shift(start[key]);
    }
    if (part === "sensor" && !entry.leads_to) {
      const own = site.room.find(({ name }) => name === starts[0][1].room);
      const stays = !own?.outline || nearestWall(own.outline, entry.position).gap < 0.05;
      entry.room = ((stays ? own : roomNear(site, entry.position)) ?? own ?? {}).name ?? entry.room;
    }
    const door = part === "door" && doorAt(site, entry.at, Infinity);
    if (door) {
      entry.at = door.at;
      if (!door.joins.every((name) => entry.joins.includes(name))) rejoin(site, entry, door.joins);
    }
  };
}
