// One walk: its signal, the verdict on it, and whose it is enrolled as.

import { post } from "../api.js";
import { h, svg } from "../dom.js";
import { chance, moment, sentence } from "../format.js";
import { badge, button, note, undoable, warn } from "../widgets.js";
import { DOUBTS } from "./enrolment.js";
import { askName } from "./names.js";

const DATED_S = 1e9; // the times of a recording without dates are smaller

/** `people` are those enrolled, and `doubt` is why an enrolment has left this walk out. */
export function walkCard(walk, people, refresh, doubt) {
  const { id, label, name, confidence, like } = walk;
  const [setLabel, setVerdict] = [
    (chosen) => post("page/people/label", { walks: [id], name: chosen }),
    (chosen) => post("page/people/verdict", { walk: id, name: chosen }),
  ];

  async function relabel(chosen) {
    const isLast = people.find((person) => person.name === label)?.walks === 1;
    const gone = `It is their last, so ${label} is forgotten, also in the history.`;
    if (isLast && !(await warn(`Take this walk from ${label}?`, gone, "Take it"))) return;
    await setLabel(chosen);
    if (chosen && name && name !== chosen) await setVerdict(chosen);
    undoable(chosen ? `Enrolled as ${chosen}` : `Taken from ${label}`, async () => refresh(await setLabel(label)));
    await refresh();
  }
  async function deny() {
    await refresh(await setVerdict(null));
    if (isPerson) undoable(`Not ${name}`, async () => refresh(await setVerdict(name)));
  }
  const chip = ({ name: one }) =>
    h(
      "button.chip",
      {
        "aria-pressed": one === label,
        "data-focus": `${id} ${one}`,
        onclick: () => relabel(one === label ? null : one),
      },
      one,
    );
  const other = () => askName("Who was this?", "Name it", relabel);
  const isPerson = people.some((person) => person.name === name);
  const verdict = name &&
    name !== label && [
      badge((isPerson ? name : sentence(name)) + (confidence ? `, ${chance(confidence)}` : "")),
      button(isPerson ? "Not them" : "No stranger", deny),
    ];
  const title = h("h3", {}, walk.start > DATED_S ? moment(walk.start) : "From a recording");
  return h(
    "section.card",
    { "data-walk": id },
    h("div", {}, title, note(`${walk.sensor} · ${(walk.end - walk.start).toFixed(1)} s`)),
    trace(walk.trace),
    verdict && h(".row.apart.verdict", {}, verdict),
    !label && !name && note("Not recognised."),
    like && h("p.advice", {}, `This one looks more like ${like}.`),
    doubt && h("p.advice", {}, `Left out: ${DOUBTS[doubt]}.`),
    h(
      ".row.wrap",
      {},
      people.map(chip),
      h("button.chip", { onclick: other, "data-focus": id }, people.length ? "Someone else…" : "Name it…"),
    ),
  );
}

function trace(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const points = values.map((value, n) => `${n},${(high - value) / (high - low || 1)}`).join(" ");
  const box = { viewBox: `0 -0.05 ${values.length} 1.1`, preserveAspectRatio: "none" };
  return svg("svg.walk-trace", { ...box, role: "img", "aria-label": "Its signal" }, svg("polyline", { points }));
}
