// Any past period: a replay, a heat map, each room's timeline, and dwell by room and zone.

import { get, latestOnly } from "../api.js";
import { h, icon, setText, show } from "../dom.js";
import { counted, duration, moment, period as periodText } from "../format.js";
import { downloads } from "../history/downloads.js";
import { paintHeat } from "../history/heat.js";
import { periodChooser } from "../history/period.js";
import { Player } from "../history/player.js";
import { Timeline } from "../history/timeline.js";
import { isUnknown } from "../occupancy.js";
import { Crowd } from "../plan/crowd.js";
import { Floor } from "../plan/floor.js";
import { server } from "../server.js";
import { card, empty, iconButton, note, select, toggle } from "../widgets.js";

const SPEEDS = [1, 4, 15, 60, 600, 3600].map((speed) => [speed, `${speed}×`]);
const BUCKETS = 720;

const summarise = latestOnly(({ start, end }) =>
  Promise.all([
    get("history/heat", { start, end }),
    get("history/occupancy", { start, end, step: Math.max(1, (end - start) / BUCKETS) }),
    get("history/dwell", { start, end }),
  ]),
);

export async function historyView(signal, preset) {
  if ((await get("history/span")).start === null) return awaiting(signal);

  const floor = new Floor("The floor plan at the chosen time", signal);
  floor.draw(server.site, server.picture);
  floor.element.classList.add("heated", "watched");
  const replay = controls(floor, signal);
  const [dwellCards, files, gaps, title] = [h(".stack"), downloads(), h("p.advice"), h("strong")];
  const legend = floor.element.appendChild(h(".legend.floating"));
  floor.chips.append(toggle("Heat map", true, (on) => floor.element.classList.toggle("unmapped", !on), "heat"));
  let repaint;

  async function showPeriod(period) {
    const [heat, occupancy, dwell] = await summarise(period);
    const choose = (part) => (name) =>
      replay.timeline.chartOf(name === null ? occupancy.site : (occupancy[part][name] ?? []), name ?? "People");
    replay.timeline.plot(period.start, period.end, occupancy, server.site);
    replay.player.setPeriod(period.start, period.end);
    (repaint = () => show(legend, paintHeat(floor, heat, dwell)))();
    show(dwellCards, dwellCard("rooms", dwell, choose("rooms")), dwellCard("zones", dwell, choose("zones")));
    setText(title, periodText(period.start, period.end));
    setText(gaps, shortfall(period, dwell));
    files.offer(dwell.watched ? period : null);
  }
  floor.addEventListener("storey", () => (repaint?.(), replay.player.seek(replay.player.time)));

  // Positions change by the second, and rooms by the hour.
  const usual = server.site.sensor.some(({ kind }) => kind === "analog") ? "hour" : "day";
  const chooser = periodChooser(preset || usual, showPeriod, signal);
  const periodCard = h("section.card.period", {}, title, chooser, gaps);
  return h(
    ".split.past",
    {},
    h(".column", {}, floor.element, replay.element),
    h("aside", {}, periodCard, dwellCards, files.element),
  );
}

/** Opens the view anew once there is something to show. */
function awaiting(signal) {
  const look = async () => (await get("history/span")).start !== null && dispatchEvent(new Event("hashchange"));
  server.poll(2000, look, signal, { wait: true });
  return empty("history", "Nothing has been recorded yet", note("The history begins with the first reading."));
}

/** Time when the server was off is not time when nobody was in. */
function shortfall({ start, end }, { watched, rooms }) {
  const missed = Math.min(end, server.now) - start - watched;
  if (!watched) return "Nothing was recorded in this period.";
  const nobody = Object.keys(rooms).length ? "" : "Nobody was seen in this period. ";
  return (
    nobody + (missed > 60 ? `${duration(missed)} of it went unrecorded. That is grey, and counts in no figure.` : "")
  );
}

function controls(floor, signal) {
  const crowd = new Crowd(floor);
  const [when, who] = [h("strong.when"), h("span.note")];
  const play = iconButton("play", "Play", () => player.toggle(), { class: "play" });
  const timeline = new Timeline(signal, (time) => player.seek(time));
  const player = new Player((frame, jumped) => {
    const label = player.playing ? "Pause" : "Play";
    if (play.title !== label)
      (show(play, icon(label.toLowerCase())), play.setAttribute("aria-label", (play.title = label)));
    timeline.point(player.time);
    setText(when, moment(player.time));
    if (!frame) return;
    setText(who, isUnknown(frame) ? "not recording" : counted(frame.people.length, "person", "people"));
    crowd.show(frame, { glide: !jumped && player.speed < 60 });
    floor.showOccupied(frame);
  }, signal);
  const speed = select(SPEEDS, 1, (value) => player.setSpeed(Number(value)), { "aria-label": "Speed" });
  const element = h("section.card.replay", {}, h(".row", {}, play, h(".grow", {}, when, who), speed), timeline.element);
  return { element, player, timeline };
}

/** A click on a row charts that room or zone, and a second click the whole site again. */
function dwellCard(part, dwell, onChoose) {
  const entries = Object.entries(dwell[part]).sort(([, a], [, b]) => b.occupied_seconds - a.occupied_seconds);
  function pick(event, name) {
    const again = event.currentTarget.getAttribute("aria-pressed") === "true";
    for (const row of document.querySelectorAll(".dwell-row"))
      row.setAttribute("aria-pressed", !again && row === event.currentTarget);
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
