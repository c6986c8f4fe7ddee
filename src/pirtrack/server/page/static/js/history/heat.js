// Where time was spent, painted on the plan.

import { h, svg } from "../dom.js";
import { duration } from "../format.js";
import { bounds, contains, viewOf } from "../plan/geometry.js";
import { points } from "../plan/stage.js";

const highest = (values) => values.reduce((high, value) => Math.max(high, value), 0);

/** On a square-root scale: a bed would otherwise outshine every path. */
function colour(share) {
  const heat = Math.sqrt(share);
  return [255 - 40 * heat, 190 - 160 * heat, 60 + 10 * heat, 255 * Math.min(0.9, 0.15 + heat)];
}

/** By cell in rooms whose sensors tell places apart, and by whole room in the others. Returns the legend's content. */
export function paintHeat(floor, heat, dwell) {
  const { rooms, sensors } = floor.layout;
  // Cells have no storey, so of stacked ones only whole rooms can be told.
  const viewing = Map.groupBy(floor.stacked ? [] : sensors.filter(({ source }) => viewOf(source)), ({ room }) => room);
  const located = new Set([...viewing.keys()].filter((room) => viewing.get(room).length > 1));
  const whole = [...rooms.values()].filter((room) => !located.has(room));
  const cells = whole.filter(({ measured }) => measured).reduce(outsideOf, located.size ? heat.cells : []);
  const spent = new Map(Object.entries(dwell.rooms).map(([name, { person_seconds }]) => [name, person_seconds]));
  const [onOneSpot, inOneRoom] = [highest(cells.map((cell) => cell[2])), highest([...spent.values()])];
  floor.showMap({ size: heat.cell, cells }, (seconds) => colour(seconds / onOneSpot));
  for (const { name, outline } of whole.filter(({ name }) => spent.get(name))) {
    const [red, green, blue, alpha] = colour(spent.get(name) / inOneRoom);
    const fill = `rgb(${red} ${green} ${blue} / ${alpha / 800})`;
    floor.layers.map.append(svg("polygon", { points: points(outline), fill }));
  }
  const title = `Person-time ${onOneSpot ? "on a spot" : "in a room"}:`;
  return inOneRoom > 0 && [h("span", {}, title), "0", h("i.ramp.heat"), duration(onOneSpot || inOneRoom)];
}

function outsideOf(cells, { outline }) {
  const [[left, bottom], [right, top]] = bounds(outline);
  return cells.filter(([x, y]) => x < left || x > right || y < bottom || y > top || !contains(outline, [x, y]));
}
