// The channels and topics that the server has heard, each lighting up as someone waves at its sensor.

import { h, icon, setText } from "../dom.js";
import { card, note } from "../widgets.js";
import { setKind } from "./edits.js";

const MOST_ROWS = 40;

export const isWavedAt = (heard) => heard.activity > 0.3;

/** As the server will bind them. A device's only switch, or its first, may have any id that is not another's. */
export function boundTo({ id, kind, topic }, heard) {
  if (heard.topic && heard.topic !== topic) return false;
  const named = [heard.id, heard.label].some((name) => name.toLowerCase() === id.toLowerCase());
  const first = heard.topic && kind !== "analog" && ["", "Switch1"].includes(heard.label);
  return named || Boolean(first && !/Switch\d+$/.test(id));
}

/** Returns the card, and `update(heard)` to call with each fresh list. */
export function bindingCard(draft, sensor) {
  const [list, advice] = [h(".rows.heard"), note()];
  const rows = new Map();

  function bind(heard) {
    sensor.id = heard.id;
    if (heard.topic) sensor.topic = heard.topic;
    else delete sensor.topic;
    if (sensor.kind !== "contact") setKind(draft.site, sensor, heard.kind === "analog" ? "analog" : "binary");
    draft.commit();
  }

  function row(heard) {
    const owner = draft.site.sensor.find((other) => boundTo(other, heard));
    const taken = owner && owner !== sensor;
    return h(
      "button",
      { onclick: () => bind(heard), disabled: taken, "aria-pressed": owner === sensor, title: heard.topic ?? heard.id },
      h("i.meter"),
      h("span.name", {}, heard.id),
      owner === sensor ? icon("check") : h("span.note", {}, taken ? `in ${owner.room}` : heard.source),
    );
  }

  function update(all) {
    // Rows never change places under the pointer. Beyond the limit, only a channel that is waved at joins them.
    for (const heard of all) {
      const key = JSON.stringify([heard.id, heard.topic]);
      if (!rows.has(key) && (rows.size < MOST_ROWS || isWavedAt(heard) || boundTo(sensor, heard))) {
        rows.set(key, list.appendChild(row(heard)));
      }
      rows.get(key)?.classList.toggle("waving", isWavedAt(heard));
    }
    const silent = "Nothing has been heard yet. Start the server with --serial or --mqtt, or type the id above.";
    setText(advice, rows.size ? "Wave at the sensor, then click the one that lights up." : silent);
  }

  return { element: card("Channel", advice, list), update };
}
