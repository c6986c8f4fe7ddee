// Who is enrolled, and the recent walks that can be given a name.

import { get, post } from "../api.js";
import { h, show, svg } from "../dom.js";
import { chance, clock, counted, percent, sentence } from "../format.js";
import { Enrolment, recognising } from "../people/enrolment.js";
import { askName } from "../people/names.js";
import { colourOf, initial } from "../plan/crowd.js";
import { server } from "../server.js";
import { badge, button, card, empty, iconButton, note, progress, toast, warn } from "../widgets.js";

const RECENT = 18;

export function peopleView(signal) {
  const canEnrol = recognising().length > 0;
  if (!canEnrol && !server.status.names.length) {
    const why =
      "People are told apart by how they walk past it. On/off and ceiling sensors do not see enough of a stride.";
    const place = h("a.button.primary", { href: "#edit" }, "Place one");
    return empty("people", "Names need an analog sensor on a wall", note(why), place);
  }
  const [peopleGrid, walksGrid] = [h(".cards"), h(".cards")];
  const enrolment = new Enrolment();
  const drawn = new Map();

  /** Builds a grid again only when its content has changed, and then keeps the focus where it was. */
  function update(grid, content, build) {
    if (drawn.get(grid) === JSON.stringify(content)) return;
    drawn.set(grid, JSON.stringify(content));
    const { focus } = document.activeElement.dataset;
    show(grid, build());
    if (focus) [...grid.querySelectorAll("[data-focus]")].find((one) => one.dataset.focus === focus)?.focus();
  }

  async function refresh() {
    const [people, walks] = await Promise.all([get("page/people"), get("walks", { limit: RECENT })]);
    const names = people.map(({ name }) => name);
    const off = note("Recognition is off until someone is enrolled. It is a convenience, not a lock.");
    const none = note(
      "None yet. A walk is one pass in front of an analog sensor, with a quiet moment before and after.",
    );
    update(peopleGrid, people, () =>
      people.length ? people.map((person, n) => personCard(person, n, enrolment)) : off,
    );
    // A new walk would move the one that the user is about to click.
    const aiming = walksGrid.querySelector(".card:hover") && matchMedia("(hover: hover)").matches;
    const shown = aiming ? walks.filter(({ id }) => drawn.get(walksGrid).includes(id)) : walks;
    update(walksGrid, [names, shown], () => (shown.length ? shown.map((walk) => walkCard(walk, names)) : none));
    await enrolment.update(people, walks);
  }

  server.poll(700, refresh, signal);
  const title = h("div", {}, h("h1", {}, "People"), note("Recognised by the way they walk past an analog sensor."));
  const enrol = button("Enrol someone", () => enrolment.begin(), { kind: "primary", symbol: "plus", disabled: !canEnrol });
  return h(
    ".page",
    {},
    h(".title", {}, title, enrol),
    enrolment.element,
    peopleGrid,
    h("h2", {}, "Recent walks"),
    walksGrid,
  );
}

function personCard({ name, walks, needed, recognised, confused_with }, turn, enrolment) {
  const confused = Object.entries(confused_with).map(([other, share]) => `${other} (${percent(share)})`);
  const summary = [counted(walks, "walk"), recognised !== null && `${percent(recognised)} recognised`].filter(Boolean);
  const head = h(
    ".row",
    {},
    h("span.avatar", { style: { "--colour": colourOf(turn + 1) }, "aria-hidden": true }, initial(name)),
    h(".grow", {}, h("h3", {}, name), note(summary.join(" · "))),
    needed ? badge(`Needs ${needed} more`, "warn") : badge("Ready", "good"),
  );
  const disabled = !recognising().length;
  const actions = h(
    ".row",
    {},
    button("Add walks", () => enrolment.begin(name), { class: "grow", "data-focus": `add ${name}`, disabled }),
    iconButton("edit", `Rename ${name}`, () => rename(name)),
    iconButton("trash", `Forget ${name}`, () => forget(name)),
  );
  const confusion =
    confused.length > 0 && h("p.advice", {}, `Sometimes taken for ${confused.join(", ")}. More walks from each help.`);
  return card(null, head, needed > 0 && progress(walks / (walks + needed), "Walks"), confusion, actions);
}

function walkCard(walk, names) {
  const { id, label, name, confidence } = walk;
  const [low, high] = [Math.min(...walk.trace), Math.max(...walk.trace)];
  const points = walk.trace.map((value, n) => `${n},${(high - value) / (high - low || 1)}`).join(" ");
  const box = {
    viewBox: `0 -0.05 ${walk.trace.length} 1.1`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Its signal",
  };
  const give = (chosen) => post(`walks/${id}/name`, { name: chosen });
  const chip = (one) => {
    const onclick = () => (one === label ? post("page/people/discard", { walk: id }) : give(one));
    return h("button.chip", { "aria-pressed": one === label, "data-focus": `${id} ${one}`, onclick }, one);
  };
  async function giveNew() {
    const chosen = await askName("Who was this?", "Name it");
    if (chosen) await give(chosen);
  }
  const guess = name && !label && badge(`${name === "stranger" ? sentence(name) : name}, ${chance(confidence)}`);
  return h(
    "section.card",
    { "data-walk": id },
    h(
      ".row.apart",
      {},
      h("div", {}, h("h3", {}, clock(walk.start)), note(`${walk.sensor} · ${(walk.end - walk.start).toFixed(1)} s`)),
      guess,
    ),
    svg("svg.walk-trace", box, svg("polyline", { points })),
    h(
      ".row.wrap",
      {},
      names.map(chip),
      h("button.chip", { onclick: giveNew, "data-focus": id }, names.length ? "Someone else…" : "Name it…"),
    ),
  );
}

async function rename(old) {
  const name = await askName(`Rename ${old}`, "Rename", old);
  if (name && name !== old) await post("page/people/rename", { old, new: name });
}

async function forget(name) {
  const warning = "Their walks are deleted, and their name is removed from the history. This cannot be undone.";
  if (!(await warn(`Forget ${name}?`, warning, "Forget"))) return;
  await post("forget", { name });
  toast(`${name} is forgotten`);
}
