// The first step with Home Assistant: confirm a few guesses, see what they would have done, and start.

import { get, latestOnly, post } from "../api.js";
import { h, setText, show } from "../dom.js";
import { counted } from "../format.js";
import { tabNotes } from "../preferences.js";
import { server } from "../server.js";
import { doorsCard, householdCard, sensorsCard } from "../setup/guesses.js";
import { lightsCard } from "../setup/lights.js";
import { button, note, warn } from "../widgets.js";

export async function setupView(signal) {
  const ask = latestOnly((answers) => post("page/setup", answers));
  let answers = JSON.parse(tabNotes.get("setup")) ?? { rooms: {}, more_doors: [], no_doors: [] };
  tabNotes.set("setup", null); // so that answers that no longer hold are refused only once
  let asked = ask({ ...answers, read_again: true });
  let draft = await asked;
  const [summary, guesses, lights] = [note(), h(".stack"), lightsCard(signal)];

  /** An answer that the server refuses is taken back. */
  async function answer(changes) {
    const before = answers;
    try {
      draft = await (asked = ask((answers = { ...answers, ...changes })));
      lights.follow(draft.has_history);
    } catch (error) {
      [answers, asked] = [before, draft];
      throw error;
    } finally {
      render();
    }
  }

  function render() {
    tabNotes.set("setup", JSON.stringify(answers));
    const { room, sensor } = draft.site;
    const found = `${counted(room.length, "room")} and ${counted(sensor.length, "sensor")}`;
    setText(summary, `Home Assistant knows ${found}. Check these guesses. You can change everything later.`);
    const focused = document.activeElement?.getAttribute("aria-label");
    show(guesses, doorsCard(draft, answers, answer), sensorsCard(draft, answers, answer));
    [...guesses.querySelectorAll("select")].find((one) => one.ariaLabel === focused)?.focus();
  }

  async function start() {
    const { site } = await asked; // pressing the button may itself have ended an answer
    const { version, file } = await get("page/site");
    const lost = `${file} is replaced, with all that was drawn in it. A copy is kept in the data folder.`;
    if (version && !(await warn("Replace the site?", lost, "Replace"))) return;
    await post("page/site", { site, version });
    await server.refresh();
    location.hash = "live";
  }

  render();
  lights.follow(draft.has_history);
  return h(
    ".page.setup",
    {},
    h(
      ".title",
      {},
      h("div", {}, h("h1", {}, `Set up ${draft.site.name}`), summary),
      button("Start tracking", start, { kind: "primary", symbol: "check" }),
    ),
    h(".setup-columns", {}, h(".stack", {}, householdCard(answers, answer), guesses), lights.element),
  );
}
