// Fields that change the draft. Typing never rebuilds the panel, which would take the focus away.

import { h } from "../dom.js";
import { OUTSIDE } from "../plan/layout.js";
import { button, field, iconButton, select, toast } from "../widgets.js";

/** An empty value takes the key out, so that it has its default. */
export const assign = (owner, key) => (value) => void (value === "" ? delete owner[key] : (owner[key] = value));

export const pair = (...fields) => h(".row.even", {}, fields);

export class Form {
  constructor(draft) {
    this.draft = draft;
  }

  /** `set(text)` may return a reason to refuse. */
  text(label, value, set, more) {
    const onchange = ({ target }) => {
      const refusal = set(target.value.trim());
      if (typeof refusal === "string") (toast(refusal, "bad"), (target.value = value));
      else value = target.value;
      this.draft.commit({ rebuild: false });
    };
    return field(label, h("input", { value: value ?? "", maxlength: 200, autocomplete: "off", onchange, ...more }));
  }

  /** A key of an entry or an index of a point. Left empty, a key takes its default, and an index stays as it was. */
  number(label, owner, key, placeholder, more) {
    const set = (text) => {
      if (text !== "") owner[key] = Number(text);
      else if (placeholder === undefined) return `${label} needs a number`;
      else delete owner[key];
    };
    return this.text(label, owner[key], set, { type: "number", step: "any", placeholder, ...more });
  }

  name(label, part, entry, key, set = (name) => void (entry[key] = name)) {
    return this.text(label, entry[key], (name) => {
      if (!name) return `A ${part} needs a name`;
      if (this.draft.site[part].some((other) => other !== entry && other[key] === name))
        return `There is already a ${part} ${name}`;
      if (part === "room" && name.toLowerCase() === OUTSIDE) return "That name stands for everything without sensors";
      set(name);
    });
  }

  choice(label, options, value, set) {
    return field(
      label,
      select(options, value, (chosen) => (set(chosen), this.draft.commit()), { name: label }),
    );
  }

  point(labels, point) {
    return pair(labels.map((label, axis) => this.number(label, point, axis)));
  }

  corners(outline) {
    const drop = (n) => () => (outline.splice(n, 1), this.draft.commit());
    const row = (corner, n) =>
      h(
        ".corner-row",
        {},
        this.point(["x", "y"], corner),
        iconButton("minus", "Remove this corner", drop(n), { disabled: outline.length < 4 }),
      );
    return outline && h("details", {}, h("summary", {}, "Corners, in metres"), h(".stack", {}, outline.map(row)));
  }

  action(label, symbol, create) {
    return button(label, () => ((this.draft.selected = create(this.draft)), this.draft.commit()), { symbol });
  }
}
