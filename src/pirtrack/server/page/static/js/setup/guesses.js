// What the user may know better than the draft. Each card calls `answer(changes)`.

import { h } from "../dom.js";
import { sentence, shortId } from "../format.js";
import { badge, button, card, field, iconButton, note, select } from "../widgets.js";

const KINDS = { binary: "motion", presence: "presence", activity: "in use", contact: "door", person: "phone" };
const NOT_USED = ["", "Not used"];

export function householdCard(answers, answer) {
  const count = (key, max) =>
    h("input", {
      type: "number",
      min: 0,
      max,
      value: answers[key],
      placeholder: "Not said",
      onchange: ({ target }) => target.reportValidity() && answer({ [key]: target.value ? +target.value : null }),
    });
  return card(
    "Who lives here?",
    h(".setup-pair", {}, field("People", count("residents", 1000)), field("Pets that roam", count("pets", 100))),
    note("Saying so helps the count most. Guests can still come."),
  );
}

export function doorsCard({ site, reasons }, answers, answer) {
  const others = (doors, joins) => doors.filter((door) => !door.every((place) => joins.includes(place)));
  const remove = (joins) =>
    answer({ more_doors: others(answers.more_doors, joins), no_doors: [...answers.no_doors, joins] });
  const add = (joins) =>
    answer({ no_doors: others(answers.no_doors, joins), more_doors: [...answers.more_doors, joins] });

  const rows = site.door.map(({ joins }, index) =>
    h(
      ".setup-row",
      {},
      h("div", {}, joins.join(" – "), note(sentence(reasons[index]))),
      reasons[index].startsWith("a guess") && badge("Check", "warn"),
      iconButton("trash", `No door joins ${joins.join(" and ")}`, () => remove(joins)),
    ),
  );
  const rooms = site.room.map(({ name }) => name);
  const from = select(rooms, rooms[0], null, { "aria-label": "Door from" });
  const to = select([...rooms, "outside"], "outside", null, { "aria-label": "Door to" });
  const more = button("Add", () => add([from.value, to.value]), { symbol: "plus" });
  const wayOut = site.door.some(({ joins }) => joins.includes("outside"));
  return card(
    "Doors",
    h("div", {}, rows),
    !wayOut && h("p.advice", {}, "No door leads outside, so nobody can come or go. Add one."),
    h(".setup-row", {}, from, to, more),
  );
}

export function sensorsCard({ site, candidates, areas }, answers, answer) {
  const used = new Map(site.sensor.map((sensor) => [sensor.id, sensor]));
  const rows = candidates.map(({ id, kind, device, room }) => {
    const sensor = used.get(id);
    const places = kind === "person" ? [device] : areas;
    const choose = (place) => answer({ rooms: { ...answers.rooms, [id]: place || null } });
    const isPlaceless = sensor?.room === device && !room && !answers.rooms[id];
    return h(
      ".setup-row",
      {},
      h("div", {}, device, note(`${sentence(KINDS[kind])} · ${shortId(id)}`)),
      isPlaceless && badge("No area", "warn"),
      select([...places, NOT_USED], sensor ? (sensor.name ?? sensor.room) : "", choose, { "aria-label": id }),
    );
  });
  return card("Sensors", h("div", {}, rows));
}
