// The picture to trace: its upload and its scale.

import { post, Refusal } from "../api.js";
import { h } from "../dom.js";
import { centimetres, distance } from "../plan/geometry.js";
import { ask, button, card, field, iconButton, note } from "../widgets.js";
import { PARTS } from "./draft.js";

const MOST_BYTES = 20e6;

export function pictureCard(draft, tools) {
  const input = h("input", { type: "file", accept: "image/png,image/jpeg,image/webp", hidden: true, onchange: upload });
  async function upload() {
    const [file] = input.files;
    input.value = "";
    if (file.size > MOST_BYTES) throw new Refusal(`the picture is larger than ${MOST_BYTES / 1e6} MB, the limit`);
    draft.picture = await post("page/picture", file);
    draft.commit();
    tools.traced = false;
    tools.floor.fit();
    tools.pick("scale");
  }
  function remove() {
    draft.picture = null;
    draft.commit();
  }
  const controls = draft.picture
    ? h(
        ".row",
        {},
        button("Set scale", () => tools.pick("scale"), { symbol: "ruler", class: "grow" }),
        button("Move", () => tools.pick("picture"), { symbol: "picture", class: "grow" }),
        iconButton("trash", "Remove the picture", remove),
      )
    : [
        button("Upload a picture", () => input.click(), { symbol: "picture" }),
        note("A scan, a photo or a sketch to trace."),
      ];
  return card("Picture of the plan", controls, input);
}

/** Asks how far apart two points of the picture are, and scales it about the first. Resolves to true if it did. */
export async function rescale(draft, from, to, traced) {
  const input = h("input", { type: "number", min: 0.1, max: 1000, step: "any", required: true });
  if (distance(from, to) < 0.01) return false;
  const along = h("input", { type: "checkbox", checked: traced });
  const drawn = draft.site.room.some(({ outline }) => outline);
  const form = [field("Length in metres", input), drawn && h("label.row", {}, along, "Scale what is drawn too")];
  if (!(await ask("How long is that?", form, { confirm: "Set scale" }))) return false;
  const { picture } = draft;
  const factor = input.valueAsNumber / distance(from, to);
  [picture.width, picture.height] = [picture.width * factor, picture.height * factor];
  [picture.x, picture.y] = [picture.x, picture.y].map((edge, axis) => from[axis] + (edge - from[axis]) * factor);
  if (along.checked) scaleSite(draft.site, from, factor);
  draft.commit();
  return true;
}

/** Heights, door widths and a wall sensor's range were not traced, and stay. */
function scaleSite(site, about, factor) {
  const scaled = ([x, y, ...rest]) => [
    ...centimetres([x, y].map((v, n) => about[n] + (v - about[n]) * factor)),
    ...rest,
  ];
  for (const entry of PARTS.flatMap((part) => site[part])) {
    for (const key of ["outline", "sees"]) if (entry[key]) entry[key] = entry[key].map(scaled);
    for (const key of ["position", "at"]) if (entry[key]) entry[key] = scaled(entry[key]);
    if (entry.radius) entry.radius = Math.max(0.1, +(entry.radius * factor).toFixed(2));
  }
}
