// The grips on the selected part: corners, walls, and a sensor's aim or radius.

import { svg } from "../dom.js";
import { add, bearing, centimetres, distance, edges, times, towards } from "../plan/geometry.js";
import { pin, points } from "../plan/stage.js";

const AIM_M = 1.2;

/** Each grip has its place `at`, `drag(point)`, and perhaps `tap()`. */
export function handlesOf(entry, snap) {
  const outline = entry?.outline ?? entry?.sees;
  if (outline) return [...corners(outline, snap), ...walls(outline, snap)];
  if (!entry?.position) return [];
  if (entry.radius) {
    const drag = (point) => (entry.radius = Math.max(0.1, +distance(entry.position, point).toFixed(1)));
    return [{ kind: "aim", at: towards(entry.position, 0, entry.radius), from: entry.position, drag }];
  }
  if (entry.heading == null) return [];
  const drag = (point) => (entry.heading = Math.round(bearing(entry.position, point) + 360) % 360);
  return [{ kind: "aim", at: towards(entry.position, entry.heading, AIM_M), from: entry.position, drag }];
}

const corners = (outline, snap) =>
  outline.map((at, n) => ({ kind: "corner", at, drag: (point) => (outline[n] = snap(point, outline)) }));

/** A wall moves square to itself, so a rectangle stays one. A tap gives it a new corner. */
const walls = (outline, snap) =>
  edges(outline).map(([a, b], n) => {
    const at = times(add(a, b), 0.5);
    const normal = towards([0, 0], bearing(a, b) + 90, 1);
    function drag(point) {
      const [x, y] = snap(point, outline);
      const offset = times(normal, (x - at[0]) * normal[0] + (y - at[1]) * normal[1]);
      [outline[n], outline[(n + 1) % outline.length]] = [a, b].map((corner) => centimetres(add(corner, offset)));
    }
    return { kind: "side", at, length: distance(a, b), drag, tap: () => outline.splice(n + 1, 0, centimetres(at)) };
  });

export const lengthLabel = (at, length) =>
  pin(".length", at, {}, svg("text", { y: -11, "text-anchor": "middle" }, `${length.toFixed(2)} m`));

export const drawHandle = ({ kind, at, from, length }) => [
  from && svg("polyline.sketch", { points: points([from, at]) }),
  pin(`.handle.${kind}`, at, {}, svg("circle", { r: kind === "side" ? 4 : 6 })),
  length > 0.5 && lengthLabel(at, length),
];
