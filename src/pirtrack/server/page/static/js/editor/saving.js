// The Save button: what keeps the draft from being saved, what seems wrong in it, and what saving would affect.

import { Conflict, get, latestOnly, post, Unreachable } from "../api.js";
import { h, refiller, setText } from "../dom.js";
import { listed, sentence } from "../format.js";
import { advice, ask, bullets, button, note, toast, undoable, warn } from "../widgets.js";
import { boundTo, ownerOf } from "./channels.js";
import { identityKey } from "./identities.js";

const CHECK_DELAY_MS = 300;

const checked = (draft) => post("page/site/check", { site: draft.table() });

/** Returns the card with the button, and the remarks that go under it. */
export function savingCards(draft, signal) {
  const [state, problem, doubts] = [h("strong"), h(".stack"), h(".stack")];
  const [showProblem, showDoubts] = [refiller(problem), refiller(doubts)];
  const [saveButton, discardButton] = [button("Save", () => save(draft)), button("Discard", () => discard(draft))];
  const check = latestOnly(() => checked(draft));
  const remark = ({ text, part, number }) =>
    advice(sentence(text), part && button("Show", () => draft.select(draft.site[part][number])));
  let timer;

  async function showRemarks() {
    if (signal.aborted) return;
    try {
      const found = draft.site.room.length ? await check() : { doubts: [] };
      showProblem(found.problem, () => found.problem && remark(found.problem));
      showDoubts(found.doubts, () => found.doubts.map(remark));
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
    }
  }
  function update() {
    setText(state, draft.saving ? "Saving…" : draft.dirty ? "Unsaved changes" : draft.version ? "Saved" : "A new site");
    // Save is never disabled: what is still being typed becomes a change only with the click.
    saveButton.classList.toggle("primary", draft.dirty);
    discardButton.hidden = !draft.dirty;
    clearTimeout(timer);
    timer = setTimeout(showRemarks, CHECK_DELAY_MS);
  }
  draft.addEventListener("change", update, { signal });
  update();
  const title = h(".grow", {}, state, note(draft.file));
  return [h("section.card.saving", {}, h(".row", {}, title, discardButton, saveButton), problem), doubts];
}

export async function save(draft) {
  const first = !draft.version;
  if (draft.saving) return;
  if (!draft.site.room.length) return toast("Add a room first");
  const [{ problem, effects }, heard] = await Promise.all([checked(draft), get("heard")]);
  if (problem) return toast(`Not saved: ${problem.text}`, "bad");
  const all = [...unbinding(draft, heard), ...effects];
  if (all.length && !(await ask("Before you save", bullets(all), { confirm: "Save anyway" }))) return;
  try {
    await draft.save();
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
    const choice = "Saving yours replaces that, and keeps it among the backups. To take the other, cancel and discard.";
    if (!(await warn(sentence(error.message), choice, "Save mine"))) return;
    await draft.overrule();
    await draft.save();
  }
  const silent = draft.site.sensor.filter((sensor) => !heard.some((one) => boundTo(sensor, one))).length;
  const unheard = silent ? ` Nothing has been heard yet from ${silent} of ${draft.site.sensor.length} sensors.` : "";
  toast(`${first ? "Saved. Open Live to watch." : unheard ? "Saved." : "Saved, and in use."}${unheard}`);
}

/** Sensors that are heard now, and would not be. */
function unbinding(draft, heard) {
  const lost = draft.site.sensor.filter((sensor) => {
    const before = draft.identities.saved[identityKey(sensor)]?.name;
    return heard.some((one) => one.sensor === before) && !heard.some((one) => ownerOf(draft.site, one) === sensor);
  });
  const cause = "An id is the name of the channel, and nothing has been heard under that one.";
  return lost.length ? [`${listed(lost.map(({ id }) => id))} will get no more readings. ${cause}`] : [];
}

async function discard(draft) {
  if ((await get("page/site/version")) === draft.version) {
    draft.discard();
    undoable("Back to what is saved", () => draft.undo());
  } else if (await warn("Discard your changes?", "The file has changed elsewhere, and is read anew.", "Discard")) {
    await draft.load();
  }
}
