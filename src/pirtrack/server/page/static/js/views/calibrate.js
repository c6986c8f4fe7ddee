// The guided calibration walk, made for a phone in one hand.

import { get, post, Refusal } from "../api.js";
import { fitCard } from "../calibration/fit.js";
import { h, setText, show, svg } from "../dom.js";
import { percent, sentence } from "../format.js";
import { Floor } from "../plan/floor.js";
import { bounds, contains, distance, least, middle } from "../plan/geometry.js";
import { OUTSIDE } from "../plan/layout.js";
import { pin, points } from "../plan/stage.js";
import { server } from "../server.js";
import { button, card, empty, field, note, progress, select, steps, warn } from "../widgets.js";

const WANTED_S = 600;
const REACH_PX = 24;
const STEPS = [
  "Be alone in the room. Mark the numbered spots on the floor, with coins or notes.",
  "On the plan, tap any spot that furniture is on.",
  "Walk straight to each spot at an even pace. Tap as you step on it, and walk on.",
];
const PREPARE = "First mark the spots on the floor, as described below.";
const PHONE = "To open this page on a phone, start the server with --host 0.0.0.0.";

export function calibrateView(signal) {
  const rooms = [...new Set(server.site.sensor.filter(({ kind }) => kind === "analog").map(({ room }) => room))];
  if (!rooms.length) {
    return empty(
      "calibrate",
      "Nothing to calibrate",
      note("On/off sensors adapt by themselves. The walk is for analog sensors."),
    );
  }
  const floor = new Floor("The room, with the spots to walk to", signal);
  floor.element.classList.add("course");
  floor.element.append(h(".legend.floating", {}, h("i.swatch"), "Not walked yet"));
  let [room, walk] = [rooms[0], null];

  const step = async (action, spot) => render(await post("page/calibration/walk", { room, action, spot }));
  const arrived = button("", () => (navigator.vibrate?.(30), step("arrive", walk.ahead[0])), {
    kind: "primary",
    class: "large",
  });
  const [where, tally, bar] = [note(), note(), progress(0, "Time walked")];
  const pause = button("Pause", () => step("pause"));
  const restart = button("Start again", async () => {
    if (await warn("Start this room again?", "Its walk so far is dropped.", "Start again")) await step("restart");
  });
  const blocked = button("It's blocked", () => step("avoid"));
  const walking = card(null, arrived, where, bar, tally, h(".row.even", {}, blocked, pause, restart));
  const [obstacle, places] = [h("p.advice"), h("div")];

  function render(fresh) {
    walk = fresh;
    const next = walk.ahead[0];
    const covered = walk.cells.filter(([, , passes]) => passes).length / walk.cells.length;
    const time = `${Math.floor(walk.seconds / 60)}:${String(Math.floor(walk.seconds % 60)).padStart(2, "0")}`;
    setText(arrived, walk.last === null ? `I am on spot ${next + 1}: start` : `I am on spot ${next + 1}`);
    const placeOf = (spot) => directions(floor.layout.rooms.get(room).outline, spot);
    setText(where, `${placeOf(walk.spots[next])} Then spot ${walk.ahead[1] + 1}.`);
    show(places, steps(walk.spots.map(placeOf)));
    const done = `${time} of ${WANTED_S / 60}:00 · ${percent(covered)} of the floor`;
    const begun = walk.seconds > 0 || walk.last !== null;
    setText(tally, begun ? done + (walk.seconds >= WANTED_S ? " · that is enough" : "") : PREPARE);
    bar.value = walk.seconds / WANTED_S;
    [pause.disabled, restart.disabled] = [walk.last === null, !walk.seconds];
    floor.showMap({ size: walk.cell, cells: walk.cells }, (passes) => [120, 130, 150, passes ? 0 : 70]);
    show(floor.layers.marks, course(walk));
  }

  async function enter(name) {
    room = name;
    floor.draw(alone(server.site, room));
    floor.fit();
    [walk, walking.hidden] = [null, true];
    show(floor.layers.marks);
    floor.showMap(null);
    setText(obstacle, "");
    try {
      render(await get("page/calibration/walk", { room }));
      walking.hidden = false;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      setText(obstacle, sentence(error.message));
    }
  }

  floor.onTap = async (point) => {
    const spot = least([...(walk?.spots.keys() ?? [])], (n) => distance(walk.spots[n], point));
    if (walk?.last === null && distance(walk.spots[spot], point) * floor.scale < REACH_PX) await step("avoid", spot);
  };
  keepAwake(signal);
  enter(room);

  const chooser = rooms.length > 1 && card(null, field("Room", select(rooms, room, enter)));
  const phone = !server.status.login && !server.status.simulated && note(PHONE);
  const fit = fitCard(() => walk && step("pause"), signal);
  const list = h("details", {}, h("summary", {}, "Where the spots are"), places);
  const how = card("How it works", steps(STEPS), list, phone);
  return h(".split", {}, floor.element, h("aside", {}, obstacle, walking, chooser, fit, how));
}

/** The site with only this room, its doors and its zones. */
function alone(site, name) {
  const room = site.room.filter((one) => one.name === name);
  const doors = site.door.filter(({ joins, at }) => at && joins.includes(name));
  return {
    room,
    door: doors.map((door) => ({ ...door, joins: [name, OUTSIDE] })),
    zone: site.zone.filter(({ outline }) => room[0].outline && contains(room[0].outline, middle(outline))),
    sensor: site.sensor.filter((sensor) => sensor.room === name),
  };
}

/** Distances to the nearest two sides, named as the plan shows them. */
function directions(outline, [x, y]) {
  const [low, high] = bounds(outline);
  const nearer = (...sides) => least(sides, ([gap]) => gap);
  const sides = [
    nearer([x - low[0], "left"], [high[0] - x, "right"]),
    nearer([high[1] - y, "top"], [y - low[1], "bottom"]),
  ];
  return `${sides.map(([gap, side]) => `${gap.toFixed(1)} m from the ${side}`).join(", ")}.`;
}

function course({ spots, blocked, ahead, last }) {
  const line = (classes, ends) => svg(`polyline${classes}`, { points: points(ends.map((n) => spots[n])) });
  const role = (n) => (n === ahead[0] ? ".next" : n === ahead[1] ? ".later" : blocked.includes(n) ? ".blocked" : "");
  const spot = (at, n) =>
    pin(`.spot${role(n)}`, at, {}, svg("circle", { r: n === ahead[0] ? 19 : 12 }), svg("text", {}, n + 1));
  return [line(".route.later", ahead), last !== null && line(".route", [last, ahead[0]]), spots.map(spot)];
}

/** Browsers offer this only over HTTPS and on localhost. Elsewhere the taps keep the screen on. */
async function keepAwake(signal) {
  const lock = await navigator.wakeLock?.request().catch(() => null);
  signal.aborted ? lock?.release() : signal.addEventListener("abort", () => lock?.release());
}
