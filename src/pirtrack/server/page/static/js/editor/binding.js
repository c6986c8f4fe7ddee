// The channels and topics that the server has heard, each lighting up as someone waves at its sensor.

import { h, icon, refiller, setText } from "../dom.js";
import { button, card, note } from "../widgets.js";
import { bind, boundTo, isWavedAt, ownerOf } from "./channels.js";

const MOST_ROWS = 40;
const OFFER_MS = 8000; // time to walk back from the sensor
const HOW = "Wave at the sensor, then click the one that lights up. One that is taken is swapped; its own is let go.";
const SILENT = "Nothing has been heard yet. Start the server with --serial, --mqtt or --hass, or type the id above.";

const keyOf = (heard) => JSON.stringify([heard.id, heard.topic]);

/** Returns the card, an offer to lay over the plan, and `update(heard)` to call with each fresh list. */
export function bindingCard(draft, sensor) {
  const [list, how, unheard] = [h(".rows.heard"), note(), h("p.advice")];
  const offer = h(".offer.floating");
  const [rows, showOffer] = [new Map(), refiller(offer)];
  let [latest, waving, expiry] = [null, null, null];

  function addRow(heard) {
    const mark = h("span.note");
    const attributes = { onclick: () => bind(draft, sensor, row.heard), title: heard.topic ?? heard.id };
    const element = list.appendChild(
      h(
        "button",
        attributes,
        h("i.meter"),
        h("span.name", {}, heard.topic && !heard.label ? heard.topic : heard.id),
        mark,
      ),
    );
    const row = { element, showMark: refiller(mark) };
    rows.set(keyOf(heard), row);
  }

  function update(all) {
    // Rows never change places under the pointer. Beyond the limit, only a channel that is waved at joins them.
    for (const heard of all) {
      const wanted = rows.size < MOST_ROWS || isWavedAt(heard) || boundTo(sensor, heard);
      if (!rows.has(keyOf(heard)) && wanted) addRow(heard);
      const row = rows.get(keyOf(heard));
      if (!row) continue;
      const owner = ownerOf(draft.site, (row.heard = heard));
      const mark = owner === sensor ? null : owner ? `swap with ${owner.room ?? owner.name}` : heard.source;
      row.element.classList.toggle("waving", isWavedAt(heard));
      row.element.setAttribute("aria-pressed", owner === sensor);
      row.showMark(mark, () => mark ?? icon("check"));
    }
    setText(how, rows.size ? HOW : SILENT);
    const bound = all.some((heard) => boundTo(sensor, heard));
    setText(unheard, rows.size && !bound ? `Nothing has been heard from “${sensor.topic ?? sensor.id}”.` : "");
    offerLatest(all.filter(isWavedAt));
  }

  /** On a phone the list is out of sight, so the channel that lit up last is offered on the plan. */
  function offerLatest(lit) {
    const fresh = waving && lit.find((heard) => !waving.has(keyOf(heard)));
    waving = new Set(lit.map(keyOf));
    if (fresh) {
      clearTimeout(expiry);
      [latest, expiry] = [fresh, setTimeout(() => (latest = null), OFFER_MS)];
    }
    const heard = latest && !boundTo(sensor, latest) && latest;
    showOffer(
      heard && keyOf(heard),
      () =>
        heard && [
          h("span.name", {}, `${heard.topic ?? heard.id} lit up`),
          button("Use it", () => bind(draft, sensor, heard), { kind: "primary" }),
        ],
    );
  }

  return { element: card("Channel", unheard, how, list), offer, update };
}
