// Gives every room, door and sensor a place on the plan. What has no measurements is laid out as a diagram.

import { doorsOfContacts, sidesKey } from "./contacts.js";
import { arrange } from "./diagram.js";
import { add, bounds, contains, middle, nearestWall, rectangle, times, towards, viewOf } from "./geometry.js";
import { storeyLabel, storeyOf } from "./storeys.js";

export const OUTSIDE = "outside";
const BOX = [3, 1.9];
const PITCH = [3.5, 2.7];
const BETWEEN_M = 1.2;
const SENSORS_IN_A_ROW = 5;

/** `site` is the content of a site file. Without a `storey`, all are laid out: stacked if the screen is `narrow`. */
export function layOut(site, { storey = null, narrow = false } = {}) {
  const sensorsIn = Map.groupBy(site.sensor ?? [], (sensor) => sensor.room);
  const rooms = new Map();
  for (const room of (site.room ?? []).filter((one) => storey === null || storeyOf(one) === storey)) {
    const outline = room.outline ?? boxRound(sensorsIn.get(room.name) ?? []);
    rooms.set(room.name, { name: room.name, outline, measured: Boolean(outline), source: room, stubs: 0 });
  }
  const headings = placeDiagrams([...rooms.values()], site.door ?? [], narrow);
  for (const room of rooms.values()) room.middle = middle(room.outline);

  const doors = (site.door ?? []).flatMap((door) => placeDoor(door, rooms));
  const [doorOf, marks] = [doorsOfContacts(site), Map.groupBy(doors, ({ source }) => source)];
  const sensors = [...rooms.values()].flatMap((room) => {
    const all = sensorsIn.get(room.name) ?? [];
    const unplaced = all.filter((sensor) => !sensor.position && !doorOf.has(sensor));
    return all.map((one) => placeSensor(one, room, marks.get(doorOf.get(one))?.[0], unplaced.indexOf(one)));
  });
  const zones = (site.zone ?? []).map((zone) => ({ ...zone, middle: middle(zone.outline), source: zone }));
  const points = [
    ...[...rooms.values()].flatMap((room) => room.outline),
    ...doors.flatMap((door) => door.link ?? []),
    ...headings.map(({ at }) => add(at, [0, 0.4])),
  ];
  return { rooms, doors, zones, sensors, headings, points };
}

/** Positions are real even where the outline is missing, so such a room is drawn round its sensors. */
function boxRound(sensors) {
  const square = ({ position }) => (position ? [add(position, [-1, -1]), add(position, [1, 1])] : []);
  const points = sensors.flatMap((sensor) => viewOf(sensor) ?? square(sensor));
  return points.length ? rectangle(...bounds(points)) : null;
}

/** Gives unmeasured rooms a box each, in one diagram for each storey. Returns the headings of those. */
function placeDiagrams(rooms, doors, narrow) {
  const measured = rooms.flatMap((room) => room.outline ?? []);
  const loose = rooms.filter((room) => !room.outline);
  const storeys = [...Map.groupBy(loose, ({ source }) => storeyOf(source))];
  const [, high] = measured.length ? bounds(measured) : [null, [0, 0]];
  const across = narrow ? 1 : Math.ceil(Math.sqrt(storeys.length));
  let [left, top, bottom] = [0, high[1], high[1]];
  return storeys.flatMap(([storey, own], turn) => {
    if (turn % across === 0) [left, top] = [high[0] + BETWEEN_M, turn ? bottom - 1.5 * BETWEEN_M : top];
    const numbers = new Map(own.map(({ name }, n) => [name, n]));
    const links = doors.map(({ joins }) => joins.map((name) => numbers.get(name)));
    const distinct = new Map(links.filter((link) => !link.includes(undefined)).map((link) => [sidesKey(link), link]));
    const columns = Math.max(3, Math.ceil(Math.sqrt(own.length * (narrow ? 0.6 : across > 1 ? 1 : 1.6))));
    arrange(own.length, [...distinct.values()], columns).forEach(([column, row], n) => {
      const corner = [left + column * PITCH[0], top - row * PITCH[1] - BOX[1]];
      own[n].outline = rectangle(corner, add(corner, BOX));
    });
    const [at, extent] = [[left, top + 0.2], bounds(own.flatMap((room) => room.outline))];
    [left, bottom] = [extent[1][0] + BETWEEN_M, Math.min(bottom, extent[0][1])];
    return storeys.length > 1 || (storey && measured.length) ? [{ at, text: storeyLabel(storey) }] : [];
  });
}

/** A gap in a wall where the door's place is known, a line between two rooms of a storey, or else a labelled stub. */
function placeDoor(door, rooms) {
  const sides = door.joins.map((name) => rooms.get(name));
  const common = { joins: door.joins, width: door.width ?? 0.9, source: door };
  const walled = sides.find((side) => side?.source.outline);
  if (door.at && walled) {
    const { heading } = nearestWall(walled.outline, door.at);
    const inwards = contains(walled.outline, towards(door.at, heading + 90, 0.4));
    const outwards = door.joins.includes(OUTSIDE) ? heading + (inwards ? -90 : 90) : null;
    return [{ ...common, at: door.at, heading, outwards }];
  }
  const [room, other] = sides;
  if (room && other && storeyOf(room.source) === storeyOf(other.source)) {
    const end = nearestWall(other.outline, room.middle).at;
    const start = nearestWall(room.outline, end).at;
    return [{ ...common, at: times(add(start, end), 0.5), link: [room.middle, other.middle] }];
  }
  return sides.flatMap((side, n) => {
    if (!side) return [];
    const [beyond, turn] = [door.joins[1 - n], side.stubs++];
    const at = add(bounds(side.outline)[0], [0.25 + 1.65 * (turn % 2) + 0.3 * Math.floor(turn / 2), -0.36]);
    const text = turn > 1 ? "" : beyond === OUTSIDE ? "out" : `↕ ${beyond}`;
    return [{ ...common, at, link: [add(at, [0, 0.36]), at], stub: text }];
  });
}

function placeSensor(sensor, room, door, turn) {
  const place = [turn % SENSORS_IN_A_ROW, Math.floor(turn / SENSORS_IN_A_ROW)];
  const inCorner = add(bounds(room.outline)[0], add(times(place, 0.38), [0.32, 0.32]));
  const at = door?.at ?? sensor.position?.slice(0, 2) ?? inCorner;
  const view = ["contact", "activity"].includes(sensor.kind) ? null : (viewOf(sensor) ?? room.outline);
  return { id: sensor.id, kind: sensor.kind, room, at, view, source: sensor };
}
