// The site editor: the plan with its tools, and a panel for what is selected.

import { get, latestOnly, post } from "../api.js";
import { h, icon, setText, show, svg } from "../dom.js";
import { bindingCard, boundTo, isWavedAt } from "../editor/binding.js";
import { Draft } from "../editor/draft.js";
import { isPlaced } from "../editor/edits.js";
import { inspector, removeSelected } from "../editor/inspector.js";
import { partsCard, siteCard } from "../editor/overview.js";
import { pictureCard } from "../editor/picture.js";
import { planningCard } from "../editor/planning.js";
import { HINTS, Tools } from "../editor/tools.js";
import { sentence } from "../format.js";
import { Floor } from "../plan/floor.js";
import { server } from "../server.js";
import { button, iconButton, note, toast, warn } from "../widgets.js";

const TOOLS = { select: "v", room: "r", door: "d", zone: "z", sensor: "s" };
const CHECK_DELAY_MS = 300;

// It outlives the view, so that a look at another tab loses nothing.
const draft = new Draft();
addEventListener("beforeunload", (event) => draft.dirty && event.preventDefault());

export async function editView(signal) {
  if (!draft.dirty) await draft.load();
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
    for (const one of buttons) one.ariaPressed = one.dataset.tool === name;
    setText(hint, HINTS[name]);
  });
  const undo = iconButton("undo", "Undo", () => draft.undo());
  const redo = iconButton("redo", "Redo", () => draft.redo());
  floor.element.append(h(".toolbar.floating", { role: "toolbar", "aria-label": "Tools" }, buttons, undo, redo), hint);
  floor.element.classList.add("editing");
  floor.layers.grid.append(...grid());

  const [panel, saving, planning] = [
    h(".stack.panel", { tabindex: -1 }),
    savingCard(signal),
    planningCard(draft, floor, signal),
  ];
  let [binding, heard] = [null, []];

  function redraw() {
    floor.draw(draft.site, draft.picture);
    // Rooms without measurements are placed by the diagram, perhaps out of sight.
    if (draft.partOf(draft.selected) && !isPlaced(draft.selected) && tools.name === "select") floor.fit();
    tools.draw();
    [undo.disabled, redo.disabled] = [!draft.past.length, !draft.future.length];
    showHeard();
  }
  function rebuild() {
    const [entry, focused] = [draft.selected, panel.contains(document.activeElement) && document.activeElement];
    binding = entry?.kind && bindingCard(draft, entry);
    const overview = () => [
      siteCard(draft),
      pictureCard(draft, tools),
      draft.site.room.length > 0 && planning,
      partsCard(draft),
    ];
    show(panel, entry ? [inspector(draft, entry, tools), binding?.element] : overview());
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
  addEventListener("keydown", (event) => onKey(event, tools), { signal });
  server.poll(500, async () => showHeard((heard = await get("heard"))), signal);
  redraw();
  rebuild();
  tools.pick(draft.site.room.length ? "select" : "room");
  return h(".split", {}, floor.element, h("aside", {}, saving, panel));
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

/** The Save button, and what would keep the draft from being saved. */
function savingCard(signal) {
  const [state, problem] = [h("strong"), h("p.advice", { role: "status" })];
  const [saveButton, discardButton] = [button("Save", save), button("Discard", discard)];
  const check = latestOnly(() => post("page/site/check", { site: draft.table() }));
  let timer;
  function update() {
    setText(state, draft.saving ? "Saving…" : draft.dirty ? "Unsaved changes" : draft.version ? "Saved" : "A new site");
    // Save is never disabled: what is still being typed becomes a change only with the click.
    saveButton.classList.toggle("primary", draft.dirty);
    discardButton.hidden = !draft.dirty;
    clearTimeout(timer);
    timer = setTimeout(
      async () => setText(problem, sentence((draft.site.room.length && (await check()).problem) || "")),
      CHECK_DELAY_MS,
    );
  }
  draft.addEventListener("change", update, { signal });
  update();
  const title = h(".grow", {}, state, note(draft.file));
  return h("section.card.saving", {}, h(".row", {}, title, discardButton, saveButton), problem);
}

async function save() {
  const first = !draft.version;
  if (draft.saving) return;
  if (!draft.site.room.length) return toast("Draw a room first");
  await draft.save();
  toast(first ? "Saved. Open Live to watch." : "Saved, and in use");
}

async function discard() {
  if (!(await warn("Discard your changes?", "The site goes back to what is in its file.", "Discard"))) return;
  await draft.load();
  draft.commit();
}

function onKey(event, tools) {
  const [key, command] = [event.key?.toLowerCase(), event.ctrlKey || event.metaKey];
  const tool = Object.keys(TOOLS).find((name) => TOOLS[name] === key);
  if (document.querySelector("dialog")) return;
  if (command && key === "s") (document.activeElement.blur(), save());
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
