// The editor's panel while nothing is selected: the site's name and a list of its parts.

import { h } from "../dom.js";
import { sentence } from "../format.js";
import { card, note, steps } from "../widgets.js";
import { PARTS } from "./draft.js";
import { freeName } from "./edits.js";
import { Form } from "./inspector.js";

const FIRST_STEPS = [
  "Draw each room, over a picture of the plan if you have one.",
  "Add the doors, and the way in.",
  "Place each sensor, and wave at it to find its channel.",
  "Save, and watch.",
];

const label = (entry) => entry.name ?? entry.id ?? entry.joins.join(" – ");

export function siteCard(draft) {
  const { site } = draft;
  const rename = (name) => void (name ? (site.name = name) : delete site.name);
  const name = new Form(draft).text("Name of the site", site.name, rename);
  return site.room.length ? card(null, name) : card("Welcome", steps(FIRST_STEPS), name);
}

export function partsCard(draft) {
  const { site } = draft;
  const row = (entry) =>
    h(
      "button",
      { onclick: () => draft.select(entry) },
      h("span.name", {}, label(entry)),
      entry.room && note(entry.room),
    );
  const list = (part) =>
    site[part].length > 0 &&
    h(
      "details",
      {},
      h("summary", {}, `${sentence(part)}s (${site[part].length})`),
      h(".rows", {}, site[part].map(row)),
    );
  const addRoom = () => draft.add("room", { name: freeName("room ", site.room) });
  return card(null, PARTS.map(list), new Form(draft).action("Add a room without measuring", "plus", addRoom));
}
