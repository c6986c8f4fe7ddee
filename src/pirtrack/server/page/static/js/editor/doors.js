// What a door joins follows from the plan, and a contact follows its door.

import { doorsOfContacts, sidesKey } from "../plan/contacts.js";
import { centimetres, contains, distance, least, nearestWall, towards } from "../plan/geometry.js";
import { OUTSIDE } from "../plan/layout.js";
import { storeyOf } from "../plan/storeys.js";

export const WALL_M = 0.34; // a door or a sensor may be this far outside an outline
const CONTACT_HEIGHT_M = 1;

/** The rooms with an outline, of one storey or, with null, of all. */
export const drawnRooms = (site, storey) =>
  site.room.filter((room) => room.outline && (storey === null || storeyOf(room) === storey));

export const roomContaining = (rooms, point) => rooms.findLast((room) => contains(room.outline, point));

export function wallNear(rooms, point, reach) {
  const walls = rooms.map((room) => ({ room, ...nearestWall(room.outline, point) }));
  return least(
    walls.filter(({ gap }) => gap <= reach),
    ({ gap }) => gap,
  );
}

/** The room on the other side of a wall, at a point in it. */
function roomBehind(site, { room, heading }, at) {
  const others = drawnRooms(site, storeyOf(room)).filter((other) => other !== room);
  const probes = [0.1, WALL_M].flatMap((depth) => [90, -90].map((turn) => towards(at, heading + turn, depth)));
  return probes.map((probe) => roomContaining(others, probe)).find(Boolean);
}

/** The `at` and `joins` of a door in the wall nearest to a point, or null where no wall is within reach. */
export function doorAt(site, storey, point, reach) {
  const wall = wallNear(drawnRooms(site, storey), point, reach);
  if (!wall) return null;
  return { joins: [wall.room.name, roomBehind(site, wall, wall.at)?.name ?? OUTSIDE], at: centimetres(wall.at) };
}

/** The rooms on its sides, unless the plan cannot tell: it has no place, or one side is undrawn or on another storey. */
function drawnSides(site, door) {
  const sides = site.room.filter(({ name }) => door.joins.includes(name));
  const told = door.at && sides.every((room) => room.outline && storeyOf(room) === storeyOf(sides[0]));
  return told ? sides : null;
}

export function isBetweenDrawnRooms(site, door) {
  return drawnSides(site, door)?.length === 2;
}

/** Moves a door to the wall nearest to a point. It still leads to an undrawn room, unless a drawn one is there. */
export function moveDoor(site, door, storey, point) {
  const found = doorAt(site, storey, point, Infinity);
  if (!found) return;
  const beyond = site.room.find((room) => door.joins.includes(room.name) && !drawnRooms(site, storey).includes(room));
  const joins = found.joins.map((name) => (name === OUTSIDE ? (beyond?.name ?? name) : name));
  door.at = found.at;
  if (sidesKey(joins) !== sidesKey(door.joins)) door.joins = joins;
}

export const contactsOf = (site, door) => site.sensor.filter(({ _door }) => _door === door._key);

/** Brings doors and contacts in line with what has changed since `before`. Returns, in words, where doors now lead. */
export function settle(site, before) {
  const shapeOf = ({ _key, outline, at, floor }) => JSON.stringify([_key, outline, at, floor]);
  const unchanged = new Set([...before.room, ...before.door].map(shapeOf));
  const reshaped = drawnRooms(site, null).filter((room) => !unchanged.has(shapeOf(room)));
  const touches = (door) => (room) => door.joins.includes(room.name) || wallNear([room], door.at, WALL_M);
  const remarks = site.door
    .filter((door) => door.at && reshaped.some(touches(door)))
    .map((door) => follow(site, door))
    .filter(Boolean);
  const alike = Map.groupBy(site.door, ({ joins }) => sidesKey(joins));
  for (const [contact, door] of doorsOfContacts(site)) {
    fitContact(contact, door, alike.get(sidesKey(door.joins)), !unchanged.has(shapeOf(door)));
  }
  return remarks;
}

/** The door stays in a wall of one of its rooms, and leads to whatever is behind that. */
function follow(site, door) {
  const sides = drawnSides(site, door);
  if (!sides) {
    const near = ({ outline }) => contains(outline, door.at) || nearestWall(outline, door.at).gap <= WALL_M;
    if (!drawnRooms(site, null).every((room) => !door.joins.includes(room.name) || near(room))) delete door.at;
    return null;
  }
  const wall = wallNear(sides, door.at, Infinity);
  if (wall.gap > WALL_M || (sides.length === 1 && wall.gap > 0.005)) door.at = centimetres(wall.at);
  const joins = [wall.room.name, roomBehind(site, wall, door.at)?.name ?? OUTSIDE];
  if (sidesKey(joins) === sidesKey(door.joins)) return null;
  door.joins = joins;
  return `A door of ${joins[0]} now leads ${joins[1] === OUTSIDE ? OUTSIDE : `to ${joins[1]}`}.`;
}

/** Of several doors between the same rooms, the file tells a contact's by its position. */
function fitContact(contact, door, alike, moved) {
  if (sidesKey([contact.room, contact.leads_to]) !== sidesKey(door.joins)) {
    [contact.room, contact.leads_to] = door.joins[0] === OUTSIDE ? door.joins.toReversed() : door.joins;
  }
  const nearest = contact.position && least(alike, ({ at }) => (at ? distance(at, contact.position) : 1e6));
  const wanted = contact.position ? moved || nearest !== door : alike.length > 1;
  if (!door.at) contact.position && moved && delete contact.position;
  else if (wanted) contact.position = [...door.at, contact.position?.[2] ?? CONTACT_HEIGHT_M];
}
