// One room's spots and ways, on the plan and in words.

import { svg } from "../dom.js";
import { contains, edges, least, middle } from "../plan/geometry.js";
import { OUTSIDE } from "../plan/layout.js";
import { pin, points } from "../plan/stage.js";

const SIDES = [
  ["left", "right"],
  ["bottom", "top"],
];

/** The site with only this room, its doors and its zones. */
export function alone(site, name) {
  const room = site.room.filter((one) => one.name === name);
  const doors = site.door.filter(({ joins, at }) => at && joins.includes(name));
  return {
    room,
    door: doors.map((door) => ({ ...door, joins: [name, OUTSIDE] })),
    zone: site.zone.filter(({ outline }) => room[0].outline && contains(room[0].outline, middle(outline))),
    sensor: site.sensor.filter((sensor) => sensor.room === name),
  };
}

/** Along each axis, the distance to the nearer of the two walls that a tape from the spot would meet. */
export function directions(outline, spot) {
  const along = (axis) => {
    const across = spot[1 - axis];
    const gaps = edges(outline)
      .filter(([a, b]) => a[1 - axis] > across !== b[1 - axis] > across)
      .map(
        ([a, b]) => a[axis] + ((b[axis] - a[axis]) * (across - a[1 - axis])) / (b[1 - axis] - a[1 - axis]) - spot[axis],
      );
    const gap = least(gaps, Math.abs);
    return gap === undefined
      ? "outside the room"
      : `${Math.abs(gap).toFixed(1)} m from the ${SIDES[axis][Number(gap > 0)]} wall`;
  };
  return `${along(0)}, ${along(1)}.`;
}

export function course({ spots, blocked, obstructed, ahead, last }) {
  const line = (classes, ends) => svg(`polyline${classes}`, { points: points(ends.map((n) => spots[n])) });
  const role = (n) => (n === ahead[0] ? ".next" : n === ahead[1] ? ".later" : blocked.includes(n) ? ".blocked" : "");
  const spot = (at, n) =>
    pin(`.spot${role(n)}`, at, {}, svg("circle", { r: n === ahead[0] ? 19 : 12 }), svg("text", {}, n + 1));
  return [
    obstructed.map((way) => line(".route.blocked", way)),
    line(".route.later", ahead),
    last !== null && line(".route", [last, ahead[0]]),
    spots.map(spot),
  ];
}
