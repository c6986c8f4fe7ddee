// Choosing a period of the past.

import { get, Refusal } from "../api.js";
import { h } from "../dom.js";
import { fromInput, toInput } from "../format.js";
import { server } from "../server.js";
import { field, iconButton } from "../widgets.js";

const HOUR = 3600;
const PRESETS = { hour: HOUR, day: 24 * HOUR, week: 7 * 24 * HOUR, month: 30 * 24 * HOUR };

/** Calls `onChoose({start, end})`, first with the preset `first`, and again after an outage that got in its way. */
export function periodChooser(first, onChoose, signal) {
  const input = () => h("input", { type: "datetime-local", onchange: typed });
  const [from, to] = [input(), input()];
  const chips = Object.keys(PRESETS).map((name) =>
    h("button.chip", { onclick: () => recent(name), "data-preset": name }, name[0].toUpperCase() + name.slice(1)),
  );
  let [period, turns] = [null, 0];

  function attempt(work) {
    const turn = ++turns;
    return server.insist(() => turn === turns && work(), signal);
  }
  function choose(start, end, preset, length = end - start) {
    for (const chip of chips) chip.setAttribute("aria-pressed", chip.dataset.preset === preset);
    period = { start, end, length };
    return onChoose({ start, end });
  }
  function fill(start, end, ...more) {
    [from.value, to.value] = [toInput(start), toInput(end + 59)];
    return choose(start, end, ...more);
  }
  function recent(preset) {
    return attempt(async () => {
      const { start, end } = await get("history/span");
      await fill(Math.min(end - 1, Math.max(start, end - PRESETS[preset])), end, preset, PRESETS[preset]);
    });
  }
  async function typed() {
    const [start, end] = [fromInput(from.value), fromInput(to.value)];
    if (!(start >= 0 && end >= 0)) return; // a year passes through 0002 and 0020 while it is being typed
    if (start >= end) throw new Refusal("the period must end after it starts");
    await attempt(() => choose(start, end));
  }
  const shift = (way) => () => {
    const end = period.end + way * period.length;
    return attempt(() => fill(end - period.length, end));
  };
  recent(Object.hasOwn(PRESETS, first) ? first : "day");
  const [earlier, later] = [iconButton("back", "Earlier", shift(-1)), iconButton("forward", "Later", shift(1))];
  const exact = h(
    "details",
    {},
    h("summary", {}, "Another period"),
    h(".stack", {}, field("From", from), field("To", to)),
  );
  return [h(".row.presets", {}, earlier, chips, later), exact];
}
