// The site editor: the plan with its tools, and a panel for what is selected.

import { get, Refusal } from "../api.js";
import { h, icon, setText, show, svg } from "../dom.js";
import { bindingCard } from "../editor/binding.js";
import { boundTo, isWavedAt } from "../editor/channels.js";
import { Draft } from "../editor/draft.js";
import { isPlaced, roomNamed } from "../editor/edits.js";
import { inspector, removeSelected } from "../editor/inspector.js";
import { partsCard, siteCard } from "../editor/overview.js";
import { pictureCard } from "../editor/picture.js";
import { planningCard } from "../editor/planning.js";
import { save, savingCards } from "../editor/saving.js";
import { HINTS, Tools } from "../editor/tools.js";
import { sentence } from "../format.js";
import { Floor } from "../plan/floor.js";
import { storeyOf } from "../plan/storeys.js";
import { server } from "../server.js";
import { iconButton, toast } from "../widgets.js";

const TOOLS = { select: "v", room: "r", door: "d", zone: "z", sensor: "s" };
const HEARD_EVERY_MS = 500;
const FILE_EVERY_MS = 2000;

// It outlives the view, so that a look at another tab loses nothing.
const draft = new Draft();
addEventListener("beforeunload", (event) => draft.dirty && event.preventDefault());

export async function editView(signal) {
  await draft.open();
  const floor = new Floor("The plan. Arrow keys move the cursor or the selection; Enter clicks.", signal);
  const hint = h("p.hint.floating");
  const buttons = Object.entries(TOOLS).map(([name, key]) =>
    h(
      "button.tool",
      { onclick: () => tools.pick(name), "data-tool": name, title: `Key: ${key}` },
      icon(name),
      sentence(name),
    ),
  );
  const tools = new Tools(floor, draft, (name) => {
    for (const one of buttons) one.setAttribute("aria-pressed", one.dataset.tool === name);
    setText(hint, HINTS[name]);
  });
  const undo = iconButton("undo", "Undo", () => draft.undo());
  const redo = iconButton("redo", "Redo", () => draft.redo());
  const offerPlace = h("div");
  floor.element.append(
    offerPlace,
    h(".toolbar.floating", { role: "toolbar", "aria-label": "Tools" }, buttons, undo, redo),
    hint,
  );
  floor.element.classList.add("editing");
  floor.layers.grid.append(...grid());

  const [panel, saving, planning] = [
    h(".stack.panel", { tabindex: -1 }),
    savingCards(draft, signal),
    planningCard(draft, floor, signal),
  ];
  let [binding, heard] = [null, []];

  function redraw() {
    floor.draw(draft.site, draft.picture);
    showSelectedStorey();
    if (draft.remarks.length) toast(draft.remarks.splice(0).join(" "), "long");
    // Rooms without measurements are placed by the diagram, perhaps out of sight.
    if (draft.partOf(draft.selected) && !isPlaced(draft.selected) && tools.name === "select") floor.fit();
    tools.draw();
    [undo.disabled, redo.disabled] = [!draft.past.length, !draft.future.length];
    showHeard();
  }
  function showSelectedStorey() {
    const entry = draft.selected;
    const rooms = (entry?.joins ?? [entry?.room ?? (draft.partOf(entry) === "room" && entry.name)]).map((name) =>
      roomNamed(draft.site, name),
    );
    const storeys = rooms.filter(Boolean).map(storeyOf);
    if (floor.storey !== null && storeys.length && !storeys.includes(floor.storey)) floor.showStorey(storeys[0]);
  }
  function rebuild() {
    showSelectedStorey();
    const [entry, focused] = [draft.selected, panel.contains(document.activeElement) && document.activeElement];
    binding = entry?.kind && bindingCard(draft, entry);
    const overview = () => [
      siteCard(draft, tools),
      partsCard(draft),
      pictureCard(draft, tools),
      draft.site.room.some(({ outline }) => outline) && planning,
    ];
    show(panel, entry ? [inspector(draft, entry, tools), binding?.element] : overview());
    show(offerPlace, binding?.offer);
    const again = [...panel.querySelectorAll("select")].find(({ name }) => name === focused.name);
    if (focused) (again ?? panel).focus({ preventScroll: true });
    tools.draw();
    showHeard();
  }
  function showHeard() {
    binding?.update(heard);
    const waved = heard.filter(isWavedAt);
    const active = new Set(
      draft.site.sensor.filter((sensor) => waved.some((one) => boundTo(sensor, one))).map(({ id }) => id),
    );
    floor.showActive((id) => active.has(id));
  }

  draft.addEventListener("change", redraw, { signal });
  draft.addEventListener("select", rebuild, { signal });
  floor.addEventListener("storey", () => tools.draw());
  addEventListener("keydown", (event) => onKey(event, tools), { signal });
  server.poll(HEARD_EVERY_MS, async () => showHeard((heard = await get("heard"))), signal);
  server.poll(FILE_EVERY_MS, followFile, signal, { wait: true });
  redraw();
  rebuild();
  tools.pick(draft.site.room.length ? "select" : "room");
  return h(".split", {}, floor.element, h("aside", {}, saving, panel));
}

/** A file that cannot be read just now is named in the bar at the top, and what is being typed must not be lost. */
async function followFile() {
  if (document.activeElement.matches("input") || document.querySelector("dialog")) return;
  await draft.open().catch((error) => {
    if (!(error instanceof Refusal)) throw error;
  });
}

/** One line a metre. */
function grid() {
  const cell = svg(
    "pattern",
    { id: "metre", width: 100, height: 100, patternUnits: "userSpaceOnUse" },
    svg("path", { d: "M0 0h100v100H0z" }),
  );
  return [cell, svg("rect", { x: -5e4, y: -5e4, width: 1e5, height: 1e5, fill: "url(#metre)" })];
}

function onKey(event, tools) {
  const [key, command] = [event.key?.toLowerCase(), event.ctrlKey || event.metaKey];
  const tool = Object.keys(TOOLS).find((name) => TOOLS[name] === key);
  if (document.querySelector("dialog")) return;
  if (command && key === "s") (document.activeElement.blur(), save(draft));
  else if (event.target.matches("input, select")) return;
  else if (command && key === "z") event.shiftKey ? draft.redo() : draft.undo();
  else if (command && key === "y") draft.redo();
  else if (command || event.altKey) return;
  else if (key === "escape") tools.name === "select" ? draft.select(null) : tools.pick("select");
  else if (["delete", "backspace"].includes(key) && draft.selected) removeSelected(draft);
  else if (tool) (tools.pick(tool), tools.floor.surface.focus());
  else return;
  event.preventDefault();
}
