// The guided calibration walk, made for a phone in one hand. The server keeps it, so any device can follow or go on.

import { get, post, Refusal, Unreachable } from "../api.js";
import { alone, course, directions } from "../calibration/course.js";
import { fitCard } from "../calibration/fit.js";
import { h, refiller, setText, show } from "../dom.js";
import { duration, listed, percent, sentence } from "../format.js";
import { Floor } from "../plan/floor.js";
import { distance, least } from "../plan/geometry.js";
import { server } from "../server.js";
import { advice, button, card, empty, field, note, progress, select, steps, undoable, warn } from "../widgets.js";

const WANTED_S = 600;
const REACH_PX = 24;
const FOLLOW_MS = 1000;
const STEPS = [
  "Be alone in the room. Mark the numbered spots on the floor, with coins or notes.",
  "On the plan, tap any spot that furniture is on.",
  "Walk straight to each spot at an even pace. Tap as you step on it, and walk on.",
];
const PREPARE = "First mark the spots on the floor, as described below.";
const KEPT = "The walk's raw signals are kept with it, also after the history's have expired.";
const PHONE = "To open this page on a phone, start the server with --host 0.0.0.0.";
const NOTHING =
  "On/off sensors adapt by themselves, and a lone wall sensor beside one only recognises people. " +
  "The walk is for rooms that analog sensors track.";

export async function calibrateView(signal, asked) {
  const { rooms, latest } = await get("page/calibration");
  if (!rooms.length) return empty("calibrate", "Nothing to calibrate", note(NOTHING));
  const room = rooms.includes(asked) ? asked : latest;
  const floor = new Floor("The room, with the spots to walk to", signal);
  floor.draw(alone(server.site, room));
  floor.element.classList.add("course");
  floor.element.append(h(".legend.floating", {}, h("i.swatch"), "Not walked yet"));
  const placeOf = (spot) => directions(floor.layout.rooms.get(room).outline, spot);
  let [walk, shown, taps] = [null, null, 0];

  async function step(action, spots) {
    taps++;
    render(await post("page/calibration/walk", { room, action, spots }));
    taps++;
  }
  async function block() {
    const spots = walk.last === null ? [walk.ahead[0]] : [walk.last, walk.ahead[0]];
    await step("block", spots);
    undoable(`${nameOf(spots)} is left out`, () => step("unblock", spots));
  }
  async function startAgain() {
    const lost = `The walk of ${duration(walk.dropped_seconds)} that was put aside earlier would be lost.`;
    if (walk.seconds && walk.dropped_seconds && !(await warn("Start again?", lost, "Start again"))) return;
    await step("restart");
    undoable("The walk so far is put aside", () => step("restore"));
  }
  const arrive = () => (navigator.vibrate?.(30), step("arrive", [walk.ahead[0]]));
  const arrived = button("", arrive, { kind: "primary", class: "large" });
  const [where, tally, bar] = [note(), note(), progress(0, "Time walked")];
  const [blocked, pause] = [button("It's blocked", block), button("Pause", () => step("pause"))];
  const restart = button("Start again", startAgain);
  const [warnings, ways, places] = [h(".stack"), h(".stack"), h("div")];
  const walking = card(null, arrived, where, bar, tally, h(".row.even", {}, blocked, pause, restart), ways);
  const showWarnings = refiller(warnings);

  function render(fresh) {
    walk = fresh;
    walking.hidden = false;
    if (shown === (shown = JSON.stringify(walk))) return;
    const [next, later] = walk.ahead;
    const covered = walk.cells.filter(([, , passes]) => passes).length / (walk.cells.length || 1);
    const time = `${Math.floor(walk.seconds / 60)}:${String(Math.floor(walk.seconds % 60)).padStart(2, "0")}`;
    const open = next !== undefined;
    setText(
      arrived,
      open ? `I am on spot ${next + 1}${walk.last === null ? ": start" : ""}` : "No way is left to walk",
    );
    setText(where, open ? `${placeOf(walk.spots[next])} Then spot ${later + 1}.` : "");
    show(places, steps(walk.spots.map(placeOf)));
    const done = `${time} of ${WANTED_S / 60}:00 · ${percent(covered)} of the floor`;
    const begun = walk.seconds > 0 || walk.last !== null;
    setText(tally, begun ? done + (walk.seconds >= WANTED_S ? " · that is enough" : "") : PREPARE);
    bar.value = walk.seconds / WANTED_S;
    [arrived.disabled, blocked.disabled] = [!open || walk.faults.length > 0, !open];
    [pause.disabled, restart.disabled] = [walk.last === null, !begun && open];
    showWarnings([walk.faults, walk.outdated], () => warningsOf(walk, step));
    show(ways, waysBack(walk, step));
    floor.showMap({ size: walk.cell, cells: walk.cells }, (passes) => [120, 130, 150, passes ? 0 : 70]);
    show(floor.layers.marks, course(walk));
  }

  async function follow() {
    const before = taps;
    try {
      const fresh = await get("page/calibration/walk", { room });
      if (taps === before) render(fresh);
    } catch (error) {
      if (!(error instanceof Refusal) || error instanceof Unreachable) throw error;
      [walk, shown, walking.hidden] = [null, null, true];
      showWarnings(error.message, () => advice(sentence(error.message)));
    }
  }

  floor.onTap = async (point) => {
    const spot = least([...(walk?.spots.keys() ?? [])], (n) => distance(walk.spots[n], point));
    if (walk?.last !== null || distance(walk.spots[spot], point) * floor.scale > REACH_PX) return;
    await step(walk.blocked.includes(spot) ? "unblock" : "block", [spot]);
  };
  await follow();
  server.poll(FOLLOW_MS, follow, signal, { wait: true });
  keepAwake(signal);

  const enter = (name) => (location.hash = `calibrate/${encodeURIComponent(name)}`);
  const chooser = rooms.length > 1 && card(null, field("Room", select(rooms, room, enter)));
  const phone = !server.status.login && !server.status.simulated && note(PHONE);
  const fit = fitCard(() => walk && step("pause"), signal);
  const list = h("details", {}, h("summary", {}, "Where the spots are"), places);
  const how = card("How it works", steps(STEPS), list, note(KEPT), phone);
  return h(".split", {}, floor.element, h("aside", {}, warnings, walking, chooser, fit, how));
}

const nameOf = ([from, to]) => (to === undefined ? `Spot ${from + 1}` : `The way between ${from + 1} and ${to + 1}`);

const warningsOf = ({ faults, outdated }, step) => [
  faults.length > 0 &&
    advice(`A walk would not count now: ${listed(faults)}.`, h("a.button", { href: "#sensors" }, "Sensors")),
  outdated &&
    advice(
      "The plan's sensors have moved since this walk. If the real ones have too, start again.",
      button("Only the plan changed", () => step("keep")),
    ),
];

function waysBack({ obstructed, dropped_seconds }, step) {
  const row = (text, label, onclick) => h(".row.apart", {}, note(text), button(label, onclick));
  return [
    obstructed.map((way) => row(`${nameOf(way)} is left out.`, "Open it", () => step("unblock", way))),
    dropped_seconds > 0 &&
      row(`A walk of ${duration(dropped_seconds)} is put aside.`, "Go back to it", () => step("restore")),
  ];
}

/** Browsers offer this only over HTTPS and on localhost. Elsewhere the taps keep the screen on. */
async function keepAwake(signal) {
  const lock = await navigator.wakeLock?.request().catch(() => null);
  signal.aborted ? lock?.release() : signal.addEventListener("abort", () => lock?.release());
}
