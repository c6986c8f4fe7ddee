// Gives every room, door and sensor a place on the plan. What has no measurements is laid out as a diagram.

import { add, bounds, distance, least, middle, nearestWall, rectangle, subtract, times, viewOf } from "./geometry.js";

export const OUTSIDE = "outside";
const BOX = [2.6, 1.7];
const PITCH = [3.4, 2.5];

/** `site` is the content of a site file. */
export function layOut(site) {
  const [siteSensors, siteDoors] = [site.sensor ?? [], site.door ?? []];
  const sensorsIn = Map.groupBy(siteSensors, (sensor) => sensor.room);
  const rooms = new Map();
  for (const room of site.room ?? []) {
    const outline = room.outline ?? boxRound(sensorsIn.get(room.name) ?? []);
    rooms.set(room.name, { name: room.name, outline, measured: Boolean(outline), source: room });
  }
  arrange([...rooms.values()], siteDoors);
  for (const room of rooms.values()) room.middle = middle(room.outline);

  const doors = siteDoors.map((door) => placeDoor(door, rooms)).filter(Boolean);
  const sensors = [...sensorsIn].flatMap(([name, all]) => {
    const room = rooms.get(name);
    const unplaced = all.filter((sensor) => !sensor.position && !sensor.leads_to);
    return room ? all.map((sensor) => placeSensor(sensor, room, doors, unplaced.indexOf(sensor))) : [];
  });
  const zones = (site.zone ?? []).map((zone) => ({ ...zone, middle: middle(zone.outline), source: zone }));
  const points = [...[...rooms.values()].flatMap((room) => room.outline), ...doors.flatMap((door) => door.link ?? [])];
  return { rooms, doors, zones, sensors, points };
}

/** Positions are real even where the outline is missing, so such a room is drawn round its sensors. */
function boxRound(sensors) {
  const square = ({ position }) => (position ? [add(position, [-1, -1]), add(position, [1, 1])] : []);
  const points = sensors.flatMap((sensor) => viewOf(sensor) ?? square(sensor));
  return points.length ? rectangle(...bounds(points)) : null;
}

/** Puts unmeasured rooms on a grid beside the measured ones, each in the free cell nearest its neighbours. */
function arrange(rooms, doors) {
  const loose = new Map(rooms.filter((room) => !room.outline).map((room) => [room.name, { room, neighbours: [] }]));
  for (const [a, b] of doors.map((door) => door.joins.map((name) => loose.get(name)))) {
    if (a && b) (a.neighbours.push(b), b.neighbours.push(a));
  }
  const side = Math.ceil(Math.sqrt(loose.size)) + 1;
  const free = new Set(Array.from({ length: side * side }, (_, n) => [Math.floor(n / side), n % side]));
  const centre = [(side - 1) / 2, (side - 1) / 2];
  const pull = (node, cell) =>
    node.neighbours.reduce((sum, other) => sum + (other.cell ? distance(cell, other.cell) ** 2 : 0), 0) +
    0.05 * distance(cell, centre);
  const settle = (node) => {
    if (node.cell) free.add(node.cell);
    node.cell = least([...free], (cell) => pull(node, cell));
    free.delete(node.cell);
  };
  const nodes = [...loose.values()].sort((a, b) => b.neighbours.length - a.neighbours.length);
  for (const first of nodes) {
    const queue = new Set(first.cell ? [] : [first]);
    for (const node of queue) {
      settle(node);
      for (const other of node.neighbours) if (!other.cell) queue.add(other);
    }
  }
  nodes.forEach(settle);

  const measured = rooms.flatMap((room) => room.outline ?? []);
  const [low, high] = measured.length ? bounds(measured) : rectangle([0, 0], [0, 0]);
  const first = nodes.length && bounds(nodes.map((node) => node.cell))[0];
  for (const { room, cell } of nodes) {
    const [column, row] = subtract(cell, first);
    const corner = [high[0] + 1.2 + column * PITCH[0], low[1] + row * PITCH[1]];
    room.outline = rectangle(corner, add(corner, BOX));
  }
}

/** A gap in a wall where the door's place is known; otherwise a line between its rooms. */
function placeDoor(door, rooms) {
  const [room, other] = door.joins.filter((name) => name !== OUTSIDE).map((name) => rooms.get(name));
  if (!room || (!other && !door.joins.includes(OUTSIDE))) return null;
  const common = { joins: door.joins, width: door.width ?? 0.9, source: door };
  const walled = [room, other].find((side) => side?.source.outline);
  if (door.at && walled) return { ...common, at: door.at, heading: nearestWall(walled.outline, door.at).heading };
  if (other) {
    const end = nearestWall(other.outline, room.middle).at;
    const start = nearestWall(room.outline, end).at;
    return { ...common, at: times(add(start, end), 0.5), link: [room.middle, other.middle] };
  }
  const at = add(bounds(room.outline)[0], [-0.3, -0.3]);
  return { ...common, at, link: [add(at, [0.6, 0.6]), at], exit: true };
}

function placeSensor(sensor, room, doors, turn) {
  const door = doors.find(({ joins }) => joins.includes(sensor.room) && joins.includes(sensor.leads_to));
  const corner = add(bounds(room.outline)[1], [-0.3 - 0.35 * (turn % 4), -0.3 - 0.35 * Math.floor(turn / 4)]);
  const at = sensor.position?.slice(0, 2) ?? door?.at ?? corner;
  const view = sensor.kind === "contact" ? null : (viewOf(sensor) ?? room.outline);
  return { id: sensor.id, kind: sensor.kind, room, at, view, source: sensor };
}
