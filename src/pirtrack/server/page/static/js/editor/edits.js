// Changes to a site that keep it consistent: what refers to a room follows that room.

import {
  add,
  bearing,
  bounds,
  centimetres,
  contains,
  distance,
  middle,
  nearestWall,
  rectangle,
} from "../plan/geometry.js";
import { OUTSIDE } from "../plan/layout.js";
import { storeyOf } from "../plan/storeys.js";
import { contactsOf, drawnRooms, moveDoor, roomContaining, WALL_M, wallNear } from "./doors.js";

const CEILING_M = 2.5;
const WALL_MOUNT_M = 1.1;
const VIEW_KEYS = ["sees", "radius", "heading", "fov", "range", "facets"];

/** Contacts have their door's place, and phones have none. */
export const isPlaced = (entry) =>
  Boolean(entry?.outline ?? entry?.position ?? entry?.at) || ["contact", "person"].includes(entry?.kind);

export const labelOf = (entry) => entry.id ?? entry.name ?? entry.joins.join(" – ");

export const roomNamed = (site, name) => site.room.find((room) => room.name === name);

/** The stem with the lowest number that none of these entries has as its name or id. */
export function freeName(stem, entries) {
  const taken = new Set(entries.map(labelOf));
  for (let number = 1; ; number++) if (!taken.has(`${stem}${number}`)) return `${stem}${number}`;
}

export function roomNear(site, storey, point) {
  const rooms = drawnRooms(site, storey);
  return roomContaining(rooms, point) ?? wallNear(rooms, point, WALL_M)?.room;
}

/** Gives a known entry the geometry of one that has just been drawn. */
export function place(entry, { name, id, kind, floor, ...geometry }) {
  if (entry.sees || entry.kind === "activity")
    return Object.assign(entry, { room: geometry.room, position: geometry.position });
  return Object.assign(entry, geometry);
}

/** An on/off sensor at a point. One on a wall is aimed into its room. */
export function sensorAt(site, room, point) {
  const sensor = { id: freeName("sensor", site.sensor), kind: "binary", room: room.name };
  if (!room.outline) return sensor;
  sensor.position = [...centimetres(point), CEILING_M];
  if (nearestWall(room.outline, point).gap < WALL_M) setView(site, sensor, "heading");
  return sensor;
}

export const viewKind = (sensor) => ["sees", "radius", "heading"].find((key) => sensor[key] != null) ?? "room";

/** Gives a sensor another kind of view, with a first guess at its size. */
export function setView(site, sensor, kind) {
  const wasOnWall = viewKind(sensor) === "heading";
  for (const key of VIEW_KEYS) delete sensor[key];
  const drawn = roomNamed(site, sensor.room)?.outline;
  if (kind === "room") return void (drawn || delete sensor.position);
  const outline = drawn ?? rectangle([0, 0], [3, 3]);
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

export const hasHold = ({ kind }) => ["binary", "presence"].includes(kind);

export function setKind(site, sensor, kind) {
  sensor.kind = kind;
  if (!hasHold(sensor)) delete sensor.hold;
  if (kind !== "analog") delete sensor.full_scale;
  if (kind === "activity") setView(site, sensor, "room");
  if (kind === "analog" && viewKind(sensor) === "room") setView(site, sensor, "radius");
}

/** Unless it is in that room already, it goes to the room's middle, or loses its place where that has no outline. */
export function setRoom(site, sensor, name) {
  const { outline } = roomNamed(site, (sensor.room = name));
  const at = sensor.position;
  if (!at || (outline && (contains(outline, at) || nearestWall(outline, at).gap <= WALL_M))) return;
  if (outline) sensor.position = [...centimetres(middle(outline)), at[2]];
  setView(site, sensor, outline || sensor.kind === "analog" ? viewKind(sensor) : "room");
}

export function renameRoom(site, room, name) {
  const renamed = (old) => (old === room.name ? name : old);
  for (const door of site.door) door.joins = door.joins.map(renamed);
  for (const sensor of site.sensor) {
    for (const key of ["room", "leads_to"]) if (sensor[key]) sensor[key] = renamed(sensor[key]);
  }
  room.name = name;
}

/** A zone has no storey, so one that also lies in another room is not this room's alone. */
const zonesIn = (site, room) =>
  site.zone.filter(({ outline }) => {
    const holders = drawnRooms(site, null).filter((one) => contains(one.outline, middle(outline)));
    return holders.length === 1 && holders[0] === room;
  });

/** By part, what cannot stay without an entry. */
export function dependants(site, part, entry) {
  if (part !== "room") return { sensor: part === "door" ? contactsOf(site, entry) : [] };
  return {
    sensor: site.sensor.filter(({ room, leads_to }) => [room, leads_to].includes(entry.name)),
    door: site.door.filter(({ joins }) => joins.includes(entry.name)),
    zone: zonesIn(site, entry),
  };
}

export function remove(site, part, entry) {
  for (const [from, gone] of [...Object.entries(dependants(site, part, entry)), [part, [entry]]]) {
    site[from] = site[from].filter((other) => !gone.includes(other));
  }
}

/** Returns a function that puts an entry at an offset from where it is now. A room takes its contents along. */
export function mover(site, part, entry) {
  const contents =
    part !== "room"
      ? []
      : [
          ...site.sensor.filter(({ room, kind }) => room === entry.name && kind !== "contact"),
          ...zonesIn(site, entry),
          ...site.door.filter(({ joins }) => joins.includes(entry.name) && joins.includes(OUTSIDE)),
        ];
  const starts = [entry, ...contents].map((one) => [one, structuredClone(one)]);
  const own = (entry.joins ?? [entry.room]).map((name) => roomNamed(site, name)).find((room) => room?.outline);
  return (offset) => {
    const shift = (point) => [...centimetres(add(point, offset)), ...point.slice(2)];
    for (const [one, start] of starts) {
      for (const key of ["outline", "sees"]) if (start[key]) one[key] = start[key].map(shift);
      for (const key of ["position", "at"]) if (start[key]) one[key] = shift(start[key]);
    }
    if (!own) return;
    if (part === "door") moveDoor(site, entry, storeyOf(own), entry.at);
    if (part === "sensor") {
      const onItsWall = nearestWall(own.outline, entry.position).gap < 0.05;
      entry.room = ((!onItsWall && roomNear(site, storeyOf(own), entry.position)) || own).name;
    }
  };
}
