// How each sensor is doing, those with a problem first.

import { get } from "../api.js";
import { h, setText, show } from "../dom.js";
import { ago, counted, duration, percent, sentence } from "../format.js";
import { KINDS } from "../kinds.js";
import { server } from "../server.js";
import { Traces } from "../traces.js";
import { badge, empty, note } from "../widgets.js";

const MOST_CARDS = 24;
const QUIET_S = 86400;

export async function sensorsView(signal) {
  if (!server.site.sensor.length) {
    return empty("sensors", "No sensors yet", h("a.button.primary", { href: "#edit" }, "Place the first one"));
  }
  const traces = new Traces(signal);
  const described = new Map(server.site.sensor.map((sensor) => [sensor.id, sensor]));
  const [summary, grid, more] = [note(), h(".cards"), note()];
  const search = h("input", {
    type: "search",
    placeholder: "Find a sensor or room",
    "aria-label": "Find",
    oninput: render,
  });
  const cards = new Map();
  let all = await get("sensors");

  function render() {
    const wanted = search.value.toLowerCase();
    const found = all.filter(({ id, room }) => described.has(id) && `${id} ${room}`.toLowerCase().includes(wanted));
    const shown = found.sort((a, b) => isWorking(a) - isWorking(b)).slice(0, MOST_CARDS);
    const elements = shown.map((health) => {
      if (!cards.has(health.id)) cards.set(health.id, sensorCard(described.get(health.id), traces));
      return cards.get(health.id)(health);
    });
    if (elements.length !== grid.children.length || elements.some((one, n) => one !== grid.children[n]))
      show(grid, elements);
    const faulty = all.filter((health) => !isWorking(health)).length;
    setText(
      summary,
      faulty ? `${faulty} of ${all.length} to look at` : `${counted(all.length, "sensor")}, all working`,
    );
    const hidden = found.length - shown.length;
    setText(
      more,
      hidden
        ? `${hidden} more: search to see them.`
        : found.length
          ? ""
          : `No sensor or room has “${search.value}” in its name.`,
    );
  }

  render();
  server.poll(1000, async () => render((all = await get("sensors"))), signal, { wait: true });
  return h(".page", {}, h(".title", {}, h("div", {}, h("h1", {}, "Sensors"), summary), search), grid, more);
}

/** [words, tone]. A sensor that has said nothing is not known to work, nor known to have failed. */
function standing({ condition, last_heard }) {
  if (last_heard === null) return ["Not heard yet", "warn"];
  if (condition !== "ok") return [sentence(condition), condition === "warming up" ? "warn" : "bad"];
  return server.now - last_heard > QUIET_S
    ? [`Quiet for ${duration(server.now - last_heard)}`, "quiet"]
    : ["Working", "good"];
}

const isWorking = (health) => standing(health)[1] === "good";

/** Returns a function that shows a sensor's health and gives its card. */
function sensorCard(sensor, traces) {
  const [state, signs, advice] = [h("span"), h("dl.signs"), h("p.advice")];
  const title = h(
    "div",
    {},
    h("h3", {}, sensor.id),
    note(`${sensor.name ?? sensor.room} · ${KINDS[sensor.kind].label.toLowerCase()}`),
  );
  const element = h(
    "section.card.sensor-card",
    {},
    h(".row.apart", {}, title, state),
    traces.chart(sensor),
    signs,
    advice,
    sensor.kind === "analog" && h("a.button.plain", { href: `#wave/${encodeURIComponent(sensor.id)}` }, "Wave test"),
  );
  return ({ condition, last_heard, rate_hz, noise, clipping, ...health }) => {
    const vital = [
      ["Rate", rate_hz != null && `${rate_hz.toFixed(rate_hz < 20 ? 1 : 0)} Hz`],
      ["Noise", noise != null && percent(noise, 2)],
      ["Clipping", clipping != null && percent(clipping)],
      [
        sensor.kind === "analog" ? "Last sample" : "Last event",
        last_heard == null ? "never" : ago(server.now - last_heard),
      ],
    ];
    show(state, badge(...standing({ condition, last_heard })));
    show(
      signs,
      vital.map(([label, value]) => value && h("div", {}, h("dt", {}, label), h("dd", {}, value))),
    );
    setText(advice, condition === "ok" ? "" : health.advice);
    return element;
  };
}
