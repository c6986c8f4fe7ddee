// Typing someone's name.

import { h } from "../dom.js";
import { ask, field } from "../widgets.js";

const MOST_LETTERS = 60;

/** `submit(name)` gets it as the gallery will spell it. If that is refused, the dialog stays, with the cause. */
export function askName(title, confirm, submit, value = "", ...more) {
  const input = h("input", { value, required: true, maxlength: MOST_LETTERS, autocomplete: "off" });
  const spelt = () => input.value.trim().replace(/\s+/g, " ").normalize();
  return ask(title, [field("Name", input), more], { confirm, submit: () => submit(spelt()) });
}
