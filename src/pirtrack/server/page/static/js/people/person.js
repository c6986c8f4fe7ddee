// Someone who is enrolled: how well they are recognised, and renaming, merging and forgetting them.

import { post } from "../api.js";
import { h } from "../dom.js";
import { counted, percent } from "../format.js";
import { colourOf, initial } from "../plan/crowd.js";
import {
  ask,
  badge,
  button,
  card,
  field,
  iconButton,
  note,
  progress,
  select,
  toast,
  undoable,
  warn,
} from "../widgets.js";
import { beginEnrolment } from "./enrolment.js";
import { askName } from "./names.js";

export const addressOf = (name) => `#people/${encodeURIComponent(name)}`;

export function personCard(person, { people, rooms }) {
  const { name, walks, needed, recognised, confused_with, ready } = person;
  const confused = Object.entries(confused_with).map(([other, share]) => `${other} (${percent(share)})`);
  const summary = [counted(walks, "walk"), recognised !== null && `${percent(recognised)} recognised`].filter(Boolean);
  const others = people.filter((one) => one !== person).map((one) => one.name);
  const head = h(
    ".row",
    {},
    h(
      "span.avatar",
      { style: { "--colour": colourOf(people.indexOf(person) + 1) }, "aria-hidden": true },
      initial(name),
    ),
    h(".grow", {}, h("h3", {}, name), note(summary.join(" · "))),
    ready ? badge("Ready", "good") : badge(needed ? `Needs ${needed} more` : "Unreliable", "warn"),
  );
  const actions = h(
    ".row.wrap",
    {},
    button("Add walks", () => beginEnrolment(rooms, name), { "data-focus": `add ${name}`, disabled: !rooms.length }),
    h("a.button.plain", { href: addressOf(name) }, "Walks"),
    h(
      ".row.icons",
      {},
      iconButton("edit", `Rename ${name}`, () => rename(name)),
      others.length > 0 && iconButton("people", `Merge ${name} into someone`, () => merge(name, others)),
      iconButton("trash", `Forget ${name}`, () => forget(name)),
    ),
  );
  const remedy = "Look through their walks for wrong ones, and add more from each.";
  const confusion = confused.length > 0 && h("p.advice", {}, `Sometimes taken for ${confused.join(", ")}. ${remedy}`);
  return card(null, head, needed > 0 && progress(walks / (walks + needed), "Walks"), confusion, actions);
}

/** Someone who is in the history, but not enrolled. */
export const formerCard = (name) =>
  card(
    null,
    h(
      ".row",
      {},
      h(".grow", {}, h("h3", {}, name), note("Only in the history")),
      iconButton("trash", `Forget ${name}`, () => forget(name)),
    ),
  );

async function rename(old) {
  async function submit(name) {
    if (name !== old) await post("page/people/rename", { old, new: name });
    if (location.hash === addressOf(old)) location.hash = addressOf(name);
  }
  await askName(`Rename ${old}`, "Rename", submit, old);
}

async function merge(name, others) {
  const into = select(others, others[0]);
  const effect = note(`${name}'s walks move to them. In the history the two become one for good.`);
  if (!(await ask(`Merge ${name}`, [field("Is the same person as", into), effect], { confirm: "Merge" }))) return;
  const walks = await post("page/people/merge", { name, into: into.value });
  undoable(`${counted(walks.length, "walk")} moved to ${into.value}`, () => post("page/people/label", { walks, name }));
}

async function forget(name) {
  const warning = "Their walks are deleted, and their name is removed from the history. This cannot be undone.";
  if (!(await warn(`Forget ${name}?`, warning, "Forget"))) return;
  await post("forget", { name });
  toast(`${name} is forgotten`);
}
