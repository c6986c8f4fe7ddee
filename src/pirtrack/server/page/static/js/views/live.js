// Who is where right now.

import { get, post } from "../api.js";
import { h, setText, show } from "../dom.js";
import { chance, counted, shortId } from "../format.js";
import { colourOf, Crowd, nameOf } from "../plan/crowd.js";
import { Floor } from "../plan/floor.js";
import { server } from "../server.js";
import { Traces } from "../traces.js";
import { ask, button, card, field, select, toast, toggle } from "../widgets.js";

const MOST_TRACES = 12;
const MOST_DOTS = 5;
const HEALTH_EVERY_MS = 5000;
const ACTIVE = 0.15;
const LOOK_AHEAD_S = 0.6; // frames are this far behind, so the truth is held back to match

export function liveView(signal) {
  const floor = new Floor("The floor plan, with everyone on it", signal);
  floor.draw(server.site, server.picture);
  const crowd = new Crowd(floor);
  const [headline, rooms, zones] = [total(), counts("room"), counts("zone")];

  server.watch(
    "frame",
    () => {
      crowd.show(server.frame);
      floor.showOccupied(server.frame.people);
      for (const part of [headline, rooms, zones]) part.update(server.frame);
    },
    signal,
  );
  server.watch(
    "pulse",
    () => {
      floor.showActive((id) => server.pulse.activity[id] > ACTIVE);
      if (server.now - server.frame.time > 1) crowd.age(server.now - 1);
    },
    signal,
  );

  const coverage = toggle("Coverage", false, (on) => floor.element.classList.toggle("covered", on), "coverage");
  floor.element.append(h(".chips", {}, coverage, server.status.simulated && simulation(floor, signal)));
  return h(
    ".split",
    {},
    floor.element,
    h("aside", {}, headline.element, ailments(signal), rooms.element, zones.element, signals(signal)),
  );
}

/** The true positions, and a person who walks to where the visitor clicks. Returns the switch for the former. */
function simulation(floor, signal) {
  const truth = new Crowd(floor, { truth: true });
  const hint = floor.element.appendChild(h("p.hint.floating", {}, "Click the floor to walk someone there"));
  let [steered, recent] = [null, []];
  server.watch(
    "pulse",
    () => {
      const people = (server.pulse.truth ?? []).map((person) => ({ ...person, steered: person.track === steered }));
      recent = [...recent.filter(({ time }) => time > server.now - LOOK_AHEAD_S), { time: server.now, people }];
      truth.show(recent[0]);
    },
    signal,
  );
  floor.element.classList.add("steerable");
  floor.onTap = async (point) => {
    const [x, y] = floor.toScreen(point);
    const ripple = floor.surface.appendChild(h(".ripple", { style: { translate: `${x}px ${y}px` } }));
    setTimeout(() => ripple.remove(), 900);
    setText(hint, "Click outside the rooms to send them away");
    ({ track: steered } = await post("page/steer", { x: point[0], y: point[1] }));
  };
  return toggle("True positions", true, (on) => (truth.element.hidden = !on), "truth");
}

function total() {
  const [count, sureness] = [h("strong", { "aria-live": "polite" }), h("span.note")];
  const element = h(
    "section.card.headline",
    {},
    h("div", {}, count, sureness),
    button("Set count", () => correct(null)),
  );
  function update({ people, confidence }) {
    setText(count, people.length ? counted(people.length, "person", "people") : "Nobody");
    setText(sureness, confidence == null ? "here now" : `here now, ${chance(confidence)} sure`);
  }
  return { element, update };
}

/** Without it, a sensor that has failed would look just like an empty room. */
function ailments(signal) {
  const link = h("a.advice", { href: "#sensors" });
  async function refresh() {
    const ailing = (await get("sensors")).filter(({ condition }) => !["ok", "warming up"].includes(condition));
    const one = ailing.length === 1 && `Sensor ${shortId(ailing[0].id)} is ${ailing[0].condition}`;
    setText(link, ailing.length ? one || `${ailing.length} sensors need a look` : "");
  }
  server.poll(HEALTH_EVERY_MS, refresh, signal);
  return link;
}

/** The list of rooms or of zones. A room can be clicked to correct its count. */
function counts(part) {
  const rows = server.site[part]
    .filter(({ use }) => use !== "ignore")
    .map(({ name }) => {
      const [dots, count] = [h("span.dots"), h("b")];
      const [tag, attributes] =
        part === "room" ? ["button", { onclick: () => correct(name), title: "Correct this count" }] : ["div", {}];
      const element = h(`${tag}.count-row`, attributes, h("span.name", {}, name), dots, count);
      element.dataset[part] = name;
      return { name, element, dots, count };
    });
  function update({ people }) {
    const byName = Map.groupBy(people, (person) => person[part]);
    for (const row of rows) {
      const here = byName.get(row.name) ?? [];
      const key = JSON.stringify(here.map(nameOf));
      if (key === row.key) continue;
      row.key = key;
      row.element.classList.toggle("occupied", here.length > 0);
      setText(row.count, here.length);
      const dot = (person) =>
        h("i", { title: nameOf(person), style: { "--colour": colourOf(person.track) } }, person.name);
      show(row.dots, here.slice(0, MOST_DOTS).map(dot));
    }
  }
  const elements = rows.map((row) => row.element);
  return { element: rows.length > 0 && card(part === "room" ? "Rooms" : "Zones", h(".rows", {}, elements)), update };
}

async function correct(room) {
  const believed = server.frame.people.filter((person) => room === null || person.room === room).length;
  const input = h("input", { type: "number", min: 0, step: 1, required: true, value: believed });
  const answer = (count) => () => {
    input.value = count;
    input.form.requestSubmit(input.form.querySelector("[value=yes]"));
  };
  const quick = ["Nobody", "One", "Two", "Three"].map((label, count) => button(label, answer(count)));
  const title = room === null ? "How many are here in all?" : `How many are in ${room}?`;
  if (!(await ask(title, [h(".row.even", {}, quick), field("Or another number", input)], { confirm: "Set count" })))
    return;
  await post("correct", { room, count: input.valueAsNumber });
  toast("Count corrected");
}

function signals(signal) {
  const [traces, list] = [new Traces(signal), h(".traces")];
  const byRoom = Map.groupBy(server.site.sensor, (sensor) => sensor.room);
  const row = (sensor) => [h("span.name", { title: sensor.id }, shortId(sensor.id)), traces.chart(sensor)];
  const choose = (sensors) => show(list, sensors.slice(0, MOST_TRACES).map(row));
  const many = server.site.sensor.length > MOST_TRACES;
  const rooms = [...byRoom.keys()];
  choose(many ? byRoom.get(rooms[0]) : server.site.sensor);
  const chooser = many && select(rooms, rooms[0], (name) => choose(byRoom.get(name)), { "aria-label": "Room" });
  return rooms.length > 0 && card("Signals", chooser, list);
}
