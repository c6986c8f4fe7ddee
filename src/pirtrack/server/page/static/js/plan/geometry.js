// Plane geometry on [x, y] points and on outlines, which are lists of corners.

export const add = (a, b) => [a[0] + b[0], a[1] + b[1]];
export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1]];
export const times = (a, factor) => [a[0] * factor, a[1] * factor];
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const bearing = (from, to) => (Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI;

export function towards(point, degrees, length) {
  const angle = (degrees * Math.PI) / 180;
  return add(point, [length * Math.cos(angle), length * Math.sin(angle)]);
}

export const centimetres = (point) => point.map((value) => Math.round(value * 100) / 100);

export const edges = (outline) => outline.map((corner, n) => [corner, outline[(n + 1) % outline.length]]);

export const rectangle = ([x0, y0], [x1, y1]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];

/** [lower left, upper right] */
export function bounds(points) {
  const corner = (pick) => points.reduce((a, b) => [pick(a[0], b[0]), pick(a[1], b[1])]);
  return [corner(Math.min), corner(Math.max)];
}

export function contains(outline, [x, y]) {
  const crossed = ([[ax, ay], [bx, by]]) => ay > y !== by > y && x < ax + ((y - ay) / (by - ay)) * (bx - ax);
  return edges(outline).filter(crossed).length % 2 === 1;
}

export const least = (items, cost) =>
  items.map((item) => [item, cost(item)]).reduce((a, b) => (b[1] < a[1] ? b : a), [undefined, Infinity])[0];

/** The nearest point on the outline, how far it is, and the heading of the wall there. */
export function nearestWall(outline, point) {
  const feet = edges(outline).map(([a, b]) => {
    const [along, offset] = [subtract(b, a), subtract(point, a)];
    const share = (offset[0] * along[0] + offset[1] * along[1]) / (distance(a, b) ** 2 || 1);
    const at = add(a, times(along, Math.max(0, Math.min(1, share))));
    return { at, gap: distance(at, point), heading: bearing(a, b) };
  });
  return least(feet, (foot) => foot.gap);
}

/** A point well inside the outline, also where it is an L whose box has its centre outside. */
export function middle(outline) {
  const [low, high] = bounds(outline);
  const at = (u, v) => [low[0] + u * (high[0] - low[0]), low[1] + v * (high[1] - low[1])];
  const shares = [0.5, 0.3, 0.7, 0.15, 0.85];
  const inside = shares.flatMap((u) => shares.map((v) => at(u, v))).filter((point) => contains(outline, point));
  return least(inside, (point) => -nearestWall(outline, point).gap.toFixed(3)) ?? outline[0];
}

/** The area that a sensor sees, walls aside, or null for its whole room. */
export function viewOf({ sees, position, radius, heading, fov = 90, range = 10 }) {
  const arc = (from, sweep, reach) =>
    Array.from({ length: 49 }, (_, step) => towards(position, from + (sweep * step) / 48, reach));
  if (sees) return sees;
  if (position && heading != null) return [position.slice(0, 2), ...arc(heading - fov / 2, fov, range)];
  return position && radius ? arc(0, 360, radius) : null;
}
