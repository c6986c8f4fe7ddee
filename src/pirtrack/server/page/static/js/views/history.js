// Any past period: a replay, a heat map, occupancy over time, and dwell by room and zone.

import { address, get, latestOnly, Refusal } from "../api.js";
import { h, icon, setText, show } from "../dom.js";
import { counted, duration, fromInput, moment, timeZone, toInput } from "../format.js";
import { paintHeat } from "../history/heat.js";
import { Player } from "../history/player.js";
import { Timeline } from "../history/timeline.js";
import { Crowd } from "../plan/crowd.js";
import { Floor } from "../plan/floor.js";
import { server } from "../server.js";
import { card, empty, field, iconButton, note, select, toggle } from "../widgets.js";

const HOUR = 3600;
const PRESETS = { Hour: HOUR, Day: 24 * HOUR, Week: 7 * 24 * HOUR, Month: 30 * 24 * HOUR };
const SPEEDS = [1, 4, 15, 60, 600, 3600].map((speed) => [speed, `${speed}×`]);
const BUCKETS = 360;

const summarise = latestOnly(({ start, end }) =>
  Promise.all([
    get("history/heat", { start, end }),
    get("history/occupancy", { start, end, step: Math.max(1, (end - start) / BUCKETS) }),
    get("history/dwell", { start, end }),
  ]),
);

export async function historyView(signal) {
  const span = await get("history/span");
  if (span.start === null) return empty("history", "Nothing has been recorded yet", note("Come back in a minute."));

  const floor = new Floor("The floor plan at the chosen time", signal);
  floor.draw(server.site, server.picture);
  floor.element.classList.add("heated");
  const replay = controls(floor, signal);
  const [dwellCards, download] = [h(".stack"), h("a.button.plain", { download: "" }, icon("download"), "Download CSV")];
  const legend = h(".legend.floating");
  const heatSwitch = toggle("Heat map", true, (on) => floor.element.classList.toggle("unmapped", !on), "heat");
  floor.element.append(h(".chips", {}, heatSwitch), legend);

  async function showPeriod(period) {
    const [heat, occupancy, dwell] = await summarise(period);
    const plot = (values, label) => replay.timeline.plot(period.start, period.end, { ...occupancy, values, label });
    const plotSite = () => plot(occupancy.site, server.site.name);
    const choose = (part) => (name) => (name === null ? plotSite() : plot(occupancy[part][name] ?? [], name));
    plotSite();
    replay.player.setPeriod(period.start, period.end);
    show(legend, paintHeat(floor, heat, dwell));
    show(dwellCards, dwellCard("rooms", dwell, choose("rooms")), dwellCard("zones", dwell, choose("zones")));
    download.href = address("history/tracks.csv", { ...period, zone: timeZone });
  }

  const periodCard = card("Period", periodChooser(span, showPeriod), download, note(`Times are in ${timeZone}.`));
  return h(".split", {}, h(".column", {}, floor.element, replay.element), h("aside", {}, periodCard, dwellCards));
}

function periodChooser(span, onChoose) {
  const input = () => h("input", { type: "datetime-local", onchange: typed });
  const [from, to] = [input(), input()];
  const chips = Object.keys(PRESETS).map((name) => h("button.chip", { onclick: () => recent(name) }, name));

  function choose(start, end, preset) {
    for (const chip of chips) chip.ariaPressed = chip.textContent === preset;
    if (!(start < end)) throw new Refusal("the period must end after it starts");
    return onChoose({ start, end });
  }
  async function recent(preset) {
    const { end } = await get("history/span");
    const start = Math.min(end - 1, Math.max(span.start, end - PRESETS[preset]));
    [from.value, to.value] = [toInput(start), toInput(end + 59)];
    await choose(start, end, preset);
  }
  async function typed() {
    // A year passes through 0002 and 0020 while it is being typed.
    if (fromInput(from.value) >= 0 && fromInput(to.value) >= 0)
      await choose(fromInput(from.value), fromInput(to.value));
  }
  recent("Hour");
  return [h(".row.even", {}, chips), field("From", from), field("To", to)];
}

function controls(floor, signal) {
  const crowd = new Crowd(floor);
  const [when, who] = [h("strong.when"), h("span.note")];
  const play = iconButton("play", "Play", () => player.toggle(), { class: "play" });
  const timeline = new Timeline((time) => player.seek(time), signal);
  const player = new Player((frame, jumped) => {
    const label = player.playing ? "Pause" : "Play";
    if (play.ariaLabel !== label) show(play, icon((play.ariaLabel = play.title = label).toLowerCase()));
    timeline.point(player.time);
    setText(when, moment(player.time));
    if (!frame) return;
    const off = frame.confidence === 0 && !frame.people.length;
    setText(who, off ? "not recording" : counted(frame.people.length, "person", "people"));
    crowd.show(frame, { glide: !jumped && player.speed < 60 });
    floor.showOccupied(frame.people);
  }, signal);
  const speed = select(SPEEDS, 1, (value) => player.setSpeed(Number(value)), { "aria-label": "Speed" });
  const element = h("section.card.replay", {}, h(".row", {}, play, h(".grow", {}, when, who), speed), timeline.element);
  return { element, player, timeline };
}

/** A click on a row charts that room or zone, and a second click the whole site again. */
function dwellCard(part, dwell, onChoose) {
  const entries = Object.entries(dwell[part]).sort(([, a], [, b]) => b.occupied_seconds - a.occupied_seconds);
  function pick(event, name) {
    const again = event.currentTarget.ariaPressed === "true";
    for (const row of document.querySelectorAll(".dwell-row")) row.ariaPressed = !again && row === event.currentTarget;
    onChoose(again ? null : name);
  }
  const row = ([name, { occupied_seconds, visits, peak }]) =>
    h(
      "button.dwell-row",
      { onclick: (event) => pick(event, name), "aria-pressed": false, title: `At most ${peak} at once` },
      h("span.name", {}, name),
      h("span.note", {}, counted(visits, "visit")),
      h("b", {}, duration(occupied_seconds)),
      h("i.bar", { style: { "--share": occupied_seconds / (dwell.watched || 1) } }),
    );
  return entries.length > 0 && card(`Time occupied, by ${part.slice(0, -1)}`, h(".rows", {}, entries.map(row)));
}
