// The period as files: its frames, and a report on how the rooms were used.

import { address } from "../api.js";
import { h, icon, show } from "../dom.js";
import { timeZone } from "../format.js";
import { preferences } from "../preferences.js";
import { card, field, note, select } from "../widgets.js";

const FRAMES = { "history/rooms.csv": "Rooms", "history/tracks.csv": "Tracks" };
const REPORTS = { "page/report.html": "Report", "page/report.csv": "As a table" };
const USUAL = { from: "08:00", until: "18:00", days: "mon-fri" };
const WEEKS = [
  ["mon-fri", "Monday to Friday"],
  ["mon-sat", "Monday to Saturday"],
  ["sun-thu", "Sunday to Thursday"],
  ["mon-sun", "Every day"],
];

/** `offer` takes the period, or null where nothing was recorded in it. */
export function downloads() {
  const [frames, reports] = [h(".row.even"), h(".row.even")];
  const chosen = (key) => preferences.get(`working-${key}`) ?? USUAL[key];
  const controls = {
    from: h("input", { type: "time", value: chosen("from") }),
    until: h("input", { type: "time", value: chosen("until") }),
    days: select(WEEKS, chosen("days")),
  };
  const element = h(
    ".stack",
    { hidden: true },
    card("Download", frames, note(`Times are in ${timeZone}.`)),
    card(
      "How the rooms were used",
      h(".row.even", {}, field("Work begins", controls.from), field("Work ends", controls.until)),
      field("Working days", controls.days),
      reports,
    ),
  );
  let period;

  function offer(latest) {
    element.hidden = !(period = latest);
    const [from, until, days] = Object.entries(controls).map(([key, { value }]) => value || USUAL[key]);
    show(frames, links(FRAMES, period));
    show(reports, links(REPORTS, { ...period, hours: from === until ? "0-24" : `${from}-${until}`, days }));
  }
  for (const [key, control] of Object.entries(controls)) {
    control.oninput = () => (preferences.set(`working-${key}`, control.value || null), offer(period));
  }
  return { element, offer };
}

const links = (labels, query) =>
  Object.entries(labels).map(([path, label]) =>
    h("a.button.plain", { download: "", href: address(path, { ...query, zone: timeZone }) }, icon("download"), label),
  );
