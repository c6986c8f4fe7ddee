// Typing someone's name.

import { h } from "../dom.js";
import { ask, field } from "../widgets.js";

const MOST_LETTERS = 60;

/** Resolves to the name as the gallery will spell it, or to false. `more` goes under the field. */
export async function askName(title, confirm, value = "", ...more) {
  const input = h("input", { value, required: true, maxlength: MOST_LETTERS, autocomplete: "off" });
  const confirmed = await ask(title, [field("Name", input), more], { confirm });
  return confirmed && input.value.trim().replace(/\s+/g, " ").normalize();
}
