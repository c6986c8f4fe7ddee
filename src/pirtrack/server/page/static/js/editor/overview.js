// The editor's panel while nothing is selected: who lives in the site, and a list of its parts.

import { h } from "../dom.js";
import { sentence } from "../format.js";
import { storeyLabel } from "../plan/storeys.js";
import { server } from "../server.js";
import { ask, button, card, field, note, steps } from "../widgets.js";
import { PARTS } from "./draft.js";
import { freeName, labelOf } from "./edits.js";
import { assign, Form, pair } from "./form.js";

const FIRST_STEPS = [
  "Add each room. For on/off sensors nothing needs measuring; for positions, draw it.",
  "Add the doors, and the way in.",
  "Add each sensor, and wave at it to find its channel.",
  "Save, and watch.",
];
const WHOLE = { min: 0, step: 1 };

export function siteCard(draft, tools) {
  const [{ site }, form] = [draft, new Form(draft)];
  const addRoom = () =>
    draft.add("room", {
      name: freeName("room ", site.room),
      floor: (tools.floor.storey ?? site.room.at(-1)?.floor) || undefined,
    });
  const addPhone = () => draft.add("sensor", { id: freeName("phone", site.sensor), kind: "person", name: "Resident" });
  const drawn = site.room.some(({ outline }) => outline);
  return card(
    !site.room.length && "Welcome",
    !site.room.length && steps(FIRST_STEPS),
    form.text("Name of the site", site.name, assign(site, "name")),
    pair(
      form.number("Residents", site, "residents", "unknown", WHOLE),
      form.number("Pets", site, "pets", "unknown", WHOLE),
    ),
    note("Both help the count. Guests still come; count only pets that roam."),
    form.action("Add a room without measuring", "plus", addRoom),
    server.status.hass && h("a.button.plain", { href: "#setup" }, "Draft it from Home Assistant"),
    site.room.length > 0 &&
      pair(
        form.action("Add a phone", "plus", addPhone),
        drawn && button("Add a floor", () => addStorey(tools), { symbol: "plus" }),
      ),
  );
}

async function addStorey(tools) {
  const input = h("input", { required: true, maxlength: 200, pattern: ".*\\S.*" });
  if (!(await ask("Add a floor", field("Its name or number", input), { confirm: "Draw on it" }))) return;
  tools.floor.showStorey((tools.floor.newStorey = input.value.trim()));
  tools.pick("room");
}

export function partsCard(draft) {
  const { site } = draft;
  const where = ({ kind, name, room, floor }) => (kind === "person" ? name : (room ?? (floor && storeyLabel(floor))));
  const row = (entry) =>
    h("button", { onclick: () => draft.select(entry) }, h("span.name", {}, labelOf(entry)), note(where(entry)));
  const list = (part) =>
    site[part].length > 0 &&
    h(
      "details",
      {},
      h("summary", {}, `${sentence(part)}s (${site[part].length})`),
      h(".rows", {}, site[part].map(row)),
    );
  return site.room.length > 0 && card(null, PARTS.map(list));
}
