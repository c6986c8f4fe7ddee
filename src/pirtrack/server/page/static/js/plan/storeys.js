// A site's floors. In code they are storeys, since a floor is also what a room has.

import { bounds } from "./geometry.js";

const OVERLAP_M = 0.3;

export const storeyOf = (room) => room.floor ?? "";

/** In the order of the site file. */
export const storeysOf = (site) => [...new Set((site.room ?? []).map(storeyOf))];

export const storeyLabel = (storey) =>
  storey === "" ? "No floor" : /^-?\d+$/.test(storey) ? `Floor ${storey}` : storey;

/** Whether storeys are drawn over each other, so that only one can be shown at a time. */
export function areStacked(site) {
  const drawn = (site.room ?? []).filter(({ outline }) => outline);
  const boxes = [...Map.groupBy(drawn, storeyOf).values()].map((rooms) => bounds(rooms.flatMap((one) => one.outline)));
  const overlap = (a, b) =>
    [0, 1].every((axis) => Math.min(a[1][axis], b[1][axis]) - Math.max(a[0][axis], b[0][axis]) > OVERLAP_M);
  return boxes.some((box, n) => boxes.slice(n + 1).some((other) => overlap(box, other)));
}
