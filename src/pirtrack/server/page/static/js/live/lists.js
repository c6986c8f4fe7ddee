// The rooms by floor, the zones, and the residents' phones.

import { h, refiller, setText } from "../dom.js";
import { chance, sentence } from "../format.js";
import { roomStates } from "../occupancy.js";
import { colourOf, nameOf } from "../plan/crowd.js";
import { storeyLabel, storeyOf } from "../plan/storeys.js";
import { server } from "../server.js";
import { badge, card } from "../widgets.js";
import { correct } from "./corrections.js";
import { isActive, isFaulty } from "./reasons.js";

const MOST_DOTS = 5;

/** A place's name with a dot for each person, and `update(people)`. */
function countRow(selector, attributes, name, ...more) {
  const [dots, count] = [h("span.dots"), h("b")];
  const element = h(`${selector}.count-row`, attributes, h("span.name", {}, name), dots, count, more);
  const dot = (person) => h("i", { title: nameOf(person), style: { "--colour": colourOf(person.track) } }, person.name);
  const showDots = refiller(dots);
  function update(people, occupied = people.length > 0) {
    element.classList.toggle("occupied", occupied);
    setText(count, people.length);
    showDots(people.map(nameOf), () => people.slice(0, MOST_DOTS).map(dot));
  }
  return { element, update };
}

export function roomList(reasons) {
  const rows = server.site.room.map((room) => {
    const [probability, why] = [h("span.chance", { title: "The chance that anyone is there" }), h("span.note.why")];
    const attributes = { onclick: () => correct(room.name), title: "Correct this count", "data-room": room.name };
    return { room, probability, why, ...countRow("button", attributes, room.name, probability, why) };
  });
  function update() {
    const stateOf = roomStates(server.frame);
    for (const row of rows) {
      const state = stateOf(row.room.name);
      const text = state.probability === null ? "" : chance(state.probability);
      row.update(state.people, state.occupied);
      if (text !== row.probability.textContent) row.probability.style.setProperty("--share", state.probability ?? 0);
      setText(row.probability, text);
      setText(row.why, sentence(reasons.of(row.room.name, state)));
    }
  }
  const storeys = Map.groupBy(rows, ({ room }) => storeyOf(room));
  const section = ([storey, own]) => [
    h("h2", {}, storeys.size > 1 ? storeyLabel(storey) : "Rooms"),
    h(
      ".rows",
      {},
      own.map(({ element }) => element),
    ),
  ];
  return { element: h("section.card.room-list", {}, [...storeys].map(section)), update };
}

export function zoneList() {
  const reported = server.site.zone.filter(({ use }) => use !== "ignore");
  const rows = reported.map(({ name }) => ({ name, ...countRow("div", { "data-zone": name }, name) }));
  function update() {
    const byZone = Map.groupBy(server.frame.people, ({ zone }) => zone);
    for (const row of rows) row.update(byZone.get(row.name) ?? []);
  }
  return {
    element:
      rows.length > 0 &&
      card(
        "Zones",
        h(
          ".rows",
          {},
          rows.map(({ element }) => element),
        ),
      ),
    update,
  };
}

/** `update(sensors)` takes their health. */
export function phoneList() {
  const phones = server.site.sensor.filter(({ kind }) => kind === "person");
  const list = h(".rows");
  const showList = refiller(list);
  function update(sensors) {
    const isSound = (id) => sensors.some((health) => health.id === id && !isFaulty(health));
    const states = phones.map(({ id }) => (isActive(id) ? "Home" : isSound(id) ? "Away" : "Unknown"));
    const row = ({ name }, n) =>
      h("div", {}, h("span.name", {}, name), badge(states[n], states[n] === "Home" ? "good" : "quiet"));
    showList(states, () => phones.map(row));
  }
  return { element: phones.length > 0 && card("Phones", list), update };
}
