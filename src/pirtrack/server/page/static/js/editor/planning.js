// Before anything is bought: what the draft's sensors cover, the error to expect, and proposed places.

import { get, latestOnly, post, Refusal } from "../api.js";
import { h, show } from "../dom.js";
import { counted, metres, percent } from "../format.js";
import { ask, button, card, field, note, progress, select, toast } from "../widgets.js";

const POLL_MS = 600;
const WORST_M = 1.2;
const MOUNTS = [
  ["any", "Wherever is best"],
  ["ceiling", "On the ceiling"],
  ["wall", "On the walls"],
];
const [GOOD, FAIR, POOR] = [
  [40, 180, 130],
  [240, 190, 60],
  [220, 50, 70],
];

/** From green at 0 through yellow to red at 1. */
function shade(badness) {
  const [from, to, share] = badness < 0.5 ? [GOOD, FAIR, 2 * badness] : [FAIR, POOR, Math.min(1, 2 * badness - 1)];
  return [...from.map((value, n) => value + (to[n] - value) * share), 125];
}

export function planningCard(draft, floor, signal) {
  const [output, legend] = [h(".stack"), h(".legend.floating.planned")];
  const askCoverage = latestOnly(() => post("page/plan/coverage", { site: draft.table() }));
  let [mapped, cancel] = [null, null];
  floor.element.append(legend);

  function clear() {
    cancel?.();
    floor.showMap((mapped = null));
    show(legend);
    show(output);
  }

  function paint(result, column, colour, [best, worst]) {
    mapped = draft.present;
    const cells = result.cells.filter((cell) => cell[column] !== null).map((cell) => [cell[0], cell[1], cell[column]]);
    floor.showMap({ size: result.cell, cells }, colour);
    show(legend, best, h("i.ramp.error"), worst);
    output.append(button("Hide the map", clear));
  }

  async function coverage() {
    clear();
    paint(await askCoverage(), 2, (sensors) => shade([1, 0.5, 0.25][sensors] ?? 0), ["Seen by 3 or more", "by none"]);
  }

  /** Resolves to the server's result, or to null once the user has cancelled or left. */
  async function run(label, wish) {
    clear();
    let cancelled = false;
    const bar = progress(0, label);
    await post("page/plan", { site: draft.table(), wish });
    cancel = () => ((cancelled = true), (cancel = null), post("page/plan/cancel"));
    show(output, note(`${label}…`), bar, button("Cancel", clear));
    for (let state; !cancelled; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
      state = await get("page/plan");
      if (cancelled) break;
      bar.value = state?.progress ?? 1;
      if (state?.progress !== undefined) continue;
      cancel = null;
      show(output);
      if (state?.error) throw new Refusal(state.error);
      return state?.result;
    }
    return null;
  }

  async function assess() {
    const running = run("Simulating walks");
    mapped = draft.present; // so that an edit cancels it
    const result = await running;
    if (!result) return;
    const errors = ({ error_m }) => error_m?.map((error, n) => `${metres(error)} for ${n + 1}`).join(", ");
    const line = (room) =>
      h(
        "div",
        {},
        h("b", {}, room.name),
        note([`${percent(room.covered)} covered`, errors(room)].filter(Boolean).join(" · ")),
      );
    show(
      output,
      result.rooms.map(line),
      note("The errors are simulated, by number of people, before any calibration."),
    );
    paint(result, 3, (error) => shade(error / WORST_M), ["Simulated error: 0", `${WORST_M} m`]);
  }

  async function propose() {
    const wish = await askWish(draft.site);
    const result = wish && (await run("Trying layouts", wish));
    if (!result) return;
    place(draft, wish.room, result.sensors);
    toast(`${counted(result.sensors.length, "sensor")} placed in your draft`);
    await coverage();
  }

  draft.addEventListener("change", () => mapped && mapped !== draft.present && clear(), { signal });
  signal.addEventListener("abort", () => cancel?.());
  const buttons = [
    h(".row.even", {}, button("Coverage", coverage), button("Expected error", assess)),
    button("Propose sensors…", propose),
  ];
  return card("Before you buy", buttons, output);
}

async function askWish(site) {
  const rooms = site.room.filter(({ outline }) => outline).map(({ name }) => name);
  if (!rooms.length) throw new Refusal("draw a room first");
  const [room, mount] = [select(rooms, rooms[0]), select(MOUNTS, "any")];
  const sensors = h("input", { type: "number", min: 1, max: 64, value: 4, required: true });
  const height = h("input", { type: "number", min: 1.5, max: 20, step: "any", value: 2.5, required: true });
  const form = [
    h(".row.even", {}, field("Room", room), field("Analog sensors", sensors)),
    h(".row.even", {}, field("Where", mount), field("Ceiling height, m", height)),
    note("They take the place of the room's analog sensors in your draft."),
  ];
  if (!(await ask("Propose sensors", form, { confirm: "Propose" }))) return null;
  return { room: room.value, sensors: sensors.valueAsNumber, mount: mount.value, height: height.valueAsNumber };
}

/** A sensor that keeps its id keeps its place in the file, and with that its comments. */
function place(draft, room, proposed) {
  const replaced = (sensor) => sensor.kind === "analog" && sensor.room === room;
  const keys = new Map(draft.site.sensor.filter(replaced).map(({ id, key }) => [id, key]));
  draft.site.sensor = draft.site.sensor.filter((sensor) => !replaced(sensor));
  for (const sensor of proposed) {
    const added = draft.add("sensor", sensor);
    added.key = keys.get(sensor.id) ?? added.key;
  }
  draft.commit();
}
