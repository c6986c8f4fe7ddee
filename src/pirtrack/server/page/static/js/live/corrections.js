// Telling the tracker how many are there, and who they are.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { nameOf } from "../plan/crowd.js";
import { server } from "../server.js";
import { ask, button, field, note, toast, undoable } from "../widgets.js";

const MOST_PEOPLE = 1000;
const MOST_ROWS = 6;
const PATIENCE_S = 4;

const peopleIn = (room) => server.frame.people.filter((person) => room === null || person.room === room);

/** Asks about one room or, with null, about the whole site. */
export async function correct(room) {
  const believed = peopleIn(room);
  const input = h("input", { type: "number", min: 0, max: MOST_PEOPLE, required: true, value: believed.length });
  const answer = (count) => () => {
    input.value = count;
    input.form.requestSubmit();
  };
  const quick = ["Nobody", "One", "Two", "Three"].map((label, count) => button(label, answer(count)));
  const close = () => input.closest("dialog").close();
  const names = believed.length <= MOST_ROWS ? believed.map((person) => nameRow(person, close)).filter(Boolean) : [];
  const form = [
    h(".row.wrap", {}, quick),
    field("Or another number", input),
    names.length > 0 && [note("Is a name wrong, or missing?"), names],
  ];
  const title = room === null ? "How many are here in all?" : `How many are in ${room}?`;
  if (await ask(title, form, { confirm: "Set count" })) await setCount(room, input.valueAsNumber, believed.length);
}

async function setCount(room, count, before) {
  await post("correct", { room, count });
  if (await comesTrue(() => peopleIn(room).length === count)) {
    undoable(`Count corrected to ${count}`, () => setCount(room, before, count));
  } else {
    toast(`The tracker has not taken that in full: it shows ${peopleIn(room).length}, not ${count}.`, "bad");
  }
}

/** Everyone who is enrolled or has a phone. */
const residents = () => [...new Set([...server.status.names, ...server.site.sensor.flatMap(({ name }) => name ?? [])])];

function nameRow(person, close) {
  const { room, name = null } = person;
  const choice = (label, right) => h("button.chip", { type: "button", onclick: () => choose(right) }, label);
  const choose = (right) => (close(), setName(room, name, right));
  const others = residents().filter((other) => other !== name);
  const choices = [name && choice("Not them", null), ...others.map((other) => choice(other, other))].filter(Boolean);
  return choices.length > 0 && h(".row.wrap", {}, h("b.grow", {}, `${nameOf(person)}, in ${room}`), choices);
}

async function setName(room, wrong, right) {
  const shown = (name) => peopleIn(room).some((person) => person.name === name);
  await post("page/people/correct", { room, wrong, right });
  if (await comesTrue(() => (right ? shown(right) : !shown(wrong)))) {
    undoable(right ? `That is ${right}` : `Not ${wrong}`, () => setName(room, right, wrong));
  } else {
    toast(`The tracker has taken note, but is not sure enough of who is in ${room} to show it.`, "bad");
  }
}

/** Resolves to whether the tracker's answer meets a condition, now or within a few seconds of its own time. */
async function comesTrue(condition) {
  const { time: asked } = await get("state");
  const controller = new AbortController();
  const outcome = new Promise((resolve) => server.watch("frame", () => condition() && resolve(true), controller.signal));
  const waited = new Promise((resolve) => {
    const look = async () => (await get("state")).time > asked + PATIENCE_S && resolve(condition());
    server.poll(1000, look, controller.signal, { wait: true });
  });
  return Promise.race([outcome, waited]).finally(() => controller.abort());
}
