// Who is where right now, why, and where they have been today.

import { get } from "../api.js";
import { h, setText, show } from "../dom.js";
import { chance, counted, shortId } from "../format.js";
import { Timeline } from "../history/timeline.js";
import { correct } from "../live/corrections.js";
import { phoneList, roomList, zoneList } from "../live/lists.js";
import { isActive, isFaulty, Reasons } from "../live/reasons.js";
import { simulation } from "../live/simulation.js";
import { isUnknown } from "../occupancy.js";
import { Crowd } from "../plan/crowd.js";
import { Floor } from "../plan/floor.js";
import { server } from "../server.js";
import { Traces } from "../traces.js";
import { button, card, select, toggle } from "../widgets.js";

const MOST_TRACES = 12;
const HEALTH_EVERY_MS = 3000;
const DAY_EVERY_MS = 20_000;
const DAY_S = 86400;
const DAY_BUCKETS = 720;

export function liveView(signal) {
  const floor = new Floor("The floor plan, with everyone on it", signal);
  floor.draw(server.site, server.picture);
  floor.element.classList.add("watched");
  const [crowd, reasons] = [new Crowd(floor), new Reasons(server.site)];
  const [headline, rooms, zones, phones] = [total(), roomList(reasons), zoneList(), phoneList()];
  const ailments = h("a.advice", { href: "#sensors" });

  function showFrame() {
    crowd.show(server.frame);
    floor.showOccupied(server.frame);
    for (const part of [headline, rooms, zones]) part.update();
  }
  function showPulse() {
    floor.showActive(isActive);
    reasons.takePulse();
    if (server.now - server.frame.time < 1) return;
    crowd.age(server.now - 1);
    rooms.update();
  }
  async function showHealth() {
    const sensors = await get("sensors");
    reasons.takeHealth(sensors);
    phones.update(sensors);
    setText(ailments, complaint(sensors));
  }
  server.watch("frame", showFrame, signal);
  server.watch("pulse", showPulse, signal);
  server.poll(HEALTH_EVERY_MS, showHealth, signal);
  floor.addEventListener("storey", showFrame);

  floor.onTap = (point) => floor.roomAt(point) && correct(floor.roomAt(point).name);
  if (server.site.sensor.some(({ position, sees }) => position ?? sees)) {
    floor.chips.append(toggle("Coverage", false, (on) => floor.element.classList.toggle("covered", on), "coverage"));
  }
  if (server.status.simulated) floor.chips.append(simulation(floor, signal));
  const analog = server.site.sensor.filter(({ kind }) => kind === "analog");
  return h(
    ".split.live",
    {},
    h(".column", {}, floor.element, lastDay(signal)),
    h("aside", {}, headline.element, ailments, rooms.element, zones.element, phones.element, signals(analog, signal)),
  );
}

function total() {
  const [count, sureness] = [h("strong", { "aria-live": "polite" }), h("span.note")];
  const element = h(
    "section.card.headline",
    {},
    h("div", {}, count, sureness),
    button("Set count", () => correct(null)),
  );
  function update() {
    const { people, confidence } = server.frame;
    const unknown = isUnknown(server.frame);
    setText(count, unknown ? "Not known yet" : people.length ? counted(people.length, "person", "people") : "Nobody");
    setText(
      sureness,
      unknown ? "waiting for the sensors" : `here now${confidence == null ? "" : `, ${chance(confidence)} sure`}`,
    );
  }
  return { element, update };
}

/** Without it, a sensor that has failed would look just like an empty room. */
function complaint(sensors) {
  const faulty = sensors.filter((sensor) => sensor.kind !== "person" && isFaulty(sensor));
  const silent = faulty.every(({ last_heard }) => last_heard === null);
  if (!faulty.length) return "";
  if (silent) return `Nothing heard yet from ${faulty.length > 1 ? `${faulty.length} sensors` : shortId(faulty[0].id)}`;
  if (faulty.length > 1) return `${faulty.length} sensors need a look`;
  return `Sensor ${shortId(faulty[0].id)} is ${faulty[0].condition}`;
}

/** Each room's last day or, while the history is younger, all of it. */
function lastDay(signal) {
  const [timeline, title] = [new Timeline(signal), h("h2")];
  const head = h(".row.apart", {}, title, h("a.note", { href: "#history/day" }, "Open in History"));
  const element = h("section.card.day", { hidden: true }, head, timeline.element);
  async function refresh() {
    const span = await get("history/span");
    if (span.start === null) return;
    const [start, end] = [Math.min(span.end - 60, Math.max(span.start, span.end - DAY_S)), span.end];
    const occupancy = await get("history/occupancy", { start, end, step: (end - start) / DAY_BUCKETS });
    element.hidden = false;
    setText(title, span.end - span.start > DAY_S ? "The last 24 hours" : "So far");
    timeline.plot(start, end, occupancy, server.site);
  }
  if (server.site.room.length > 1) server.poll(DAY_EVERY_MS, refresh, signal);
  return element;
}

function signals(sensors, signal) {
  const [traces, list] = [new Traces(signal), h(".traces")];
  const byRoom = Map.groupBy(sensors, (sensor) => sensor.room);
  const row = (sensor) => [h("span.name", { title: sensor.id }, shortId(sensor.id)), traces.chart(sensor)];
  const choose = (chosen) => show(list, chosen.slice(0, MOST_TRACES).map(row));
  const [many, rooms] = [sensors.length > MOST_TRACES, [...byRoom.keys()]];
  choose(many ? byRoom.get(rooms[0]) : sensors);
  const chooser = many && select(rooms, rooms[0], (name) => choose(byRoom.get(name)), { "aria-label": "Room" });
  return rooms.length > 0 && card("Signals", chooser, list);
}
