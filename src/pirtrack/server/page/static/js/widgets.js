// The controls that every view is made of.

import { h, icon } from "./dom.js";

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
  const stored = key && localStorage.getItem(key);
  const chip = h("button.chip", { type: "button", onclick: () => set(chip.ariaPressed !== "true") }, label);
  function set(on) {
    chip.setAttribute("aria-pressed", on);
    if (key) localStorage.setItem(key, on);
    onchange(on);
  }
  set(stored ? stored === "true" : initial);
  return chip;
}

export function toast(message, tone = "quiet") {
  const element = h(`.toast.${tone}`, { role: tone === "bad" ? "alert" : "status" }, message);
  document.querySelector("#toasts").replaceChildren(element);
  setTimeout(() => element.remove(), tone === "bad" ? 9000 : 3500);
}

/** Asks before something is lost. */
export const warn = (title, consequence, confirm) => ask(title, note(consequence), { confirm, kind: "danger" });

/** A modal form. Resolves to true if the user confirms it. */
export function ask(title, body, { confirm = "OK", kind = "primary" } = {}) {
  const actions = h(
    ".row.end",
    {},
    button("Cancel", () => dialog.close()),
    h(`button.button.${kind}`, { value: "yes" }, confirm),
  );
  const form = h("form.stack", { method: "dialog" }, h("h2", {}, title), body, actions);
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
