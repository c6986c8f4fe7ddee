// The controls that every view is made of.

import { Refusal } from "./api.js";
import { h, icon, setText } from "./dom.js";
import { sentence } from "./format.js";
import { preferences } from "./preferences.js";

export const button = (label, onclick, { kind = "plain", symbol, ...more } = {}) =>
  h(`button.button.${kind}`, { type: "button", onclick, ...more }, symbol && icon(symbol), label);

export const iconButton = (symbol, label, onclick, more) =>
  h("button.icon-button", { type: "button", title: label, "aria-label": label, onclick, ...more }, icon(symbol));

export const card = (title, ...children) => h("section.card", {}, title && h("h2", {}, title), children);

export const note = (...text) => h("p.note", {}, text);

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

export const badge = (text, tone = "quiet") => h(`span.badge.${tone}`, {}, text);

export const progress = (share, label) => h("progress", { max: 1, value: share, "aria-label": label });

export function steps(texts) {
  const items = texts.map((text) => h("li", {}, text));
  return h("ol.steps", {}, items);
}

export const empty = (symbol, title, ...children) => h(".empty", {}, icon(symbol), h("h2", {}, title), children);

/** Each option is a [value, label] pair, or one text for both. */
export const select = (options, value, onchange, more) =>
  h(
    "select",
    { value, onchange: (event) => onchange?.(event.target.value), ...more },
    options.map((option) => [option].flat()).map(([key, label = key]) => h("option", { value: key }, label)),
  );

/** A chip that is on or off. With a `key`, the browser remembers it. */
export function toggle(label, initial, onchange, key) {
  const stored = key && preferences.get(key);
  const chip = h(
    "button.chip",
    { type: "button", onclick: () => set(chip.getAttribute("aria-pressed") !== "true") },
    label,
  );
  function set(on) {
    chip.setAttribute("aria-pressed", on);
    if (key) preferences.set(key, on);
    onchange(on);
  }
  set(stored ? stored === "true" : initial);
  return chip;
}

export function toast(message, tone = "quiet", action = null) {
  const element = h(`.toast.${tone}`, { role: tone === "bad" ? "alert" : "status" }, h("span", {}, message), action);
  document.querySelector("#toasts").replaceChildren(element);
  setTimeout(() => element.remove(), action ? 12000 : tone === "quiet" ? 3500 : 9000);
}

/** Says what was done, and offers to take it back. */
export function undoable(message, undo) {
  const onclick = ({ currentTarget }) => (currentTarget.parentNode.remove(), undo());
  toast(message, "quiet", h("button", { onclick }, "Take back"));
}

/** A warning, with the buttons that deal with it. */
export const advice = (text, ...actions) => h(".advice.actionable", { role: "status" }, h("span", {}, text), actions);

export const bullets = (texts) =>
  h(
    "ul.steps",
    {},
    texts.map((text) => h("li", {}, text)),
  );

/** Asks before something is lost. */
export const warn = (title, consequence, confirm) =>
  ask(title, Array.isArray(consequence) ? bullets(consequence) : note(consequence), { confirm, kind: "danger" });

/** A modal form. Resolves to true if the user confirms it. It stays open with the cause if `submit()` is refused. */
export function ask(title, body, { confirm = "OK", kind = "primary", submit } = {}) {
  const refusal = h("p.advice", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    actions.lastChild.disabled = true;
    try {
      await submit?.();
      dialog.close("yes");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      setText(refusal, sentence(error.message));
    } finally {
      actions.lastChild.disabled = false;
    }
  }
  const actions = h(
    ".row.end",
    {},
    button("Cancel", () => dialog.close()),
    h(`button.button.${kind}`, {}, confirm),
  );
  const form = h("form.stack", { onsubmit }, h("h2", {}, title), body, refusal, actions);
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  dialog.showModal();
  // Enter must confirm what is typed, not press whichever button comes first.
  const typed = form.querySelector("input:not([type=checkbox])");
  typed?.focus();
  typed?.select();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
