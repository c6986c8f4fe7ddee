// A period as a chart of how many were in, and under it a lane for each room.

import { cssColour, freshContext, h, show } from "../dom.js";
import { clock, day, moment } from "../format.js";
import { storeyOf } from "../plan/storeys.js";

const MINUTE = 60;
const DAY = 86400;
const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE);
const SLIDER_STEPS = 1000;
const MOST_LANES = 40;

const sum = (values) => values.reduce((total, value) => total + value, 0);

export class Timeline {
  #lanes = [];

  /** With `onSeek`, it has the chart and a cursor that can be dragged. */
  constructor(signal, onSeek) {
    [this.chart, this.ticks, this.peak] = [h("canvas"), h(".ticks", { "aria-hidden": true }), h("span")];
    this.laneList = h(".lanes", { onclick: (event) => onSeek?.(this.#timeAt(event)) });
    this.slider = h("input", {
      type: "range",
      max: SLIDER_STEPS,
      value: 0,
      "aria-label": "Time",
      oninput: () => onSeek(this.start + ((this.end - this.start) * this.slider.value) / SLIDER_STEPS),
    });
    const total = onSeek && h(".lane.total", {}, this.peak, h(".chart", {}, this.chart, this.slider));
    this.element = h(
      ".timeline",
      { class: onSeek && "seekable" },
      total,
      this.laneList,
      h(".lane", {}, h("span"), this.ticks),
    );
    const observer = new ResizeObserver(() => this.#paint());
    observer.observe(this.ticks);
    addEventListener("resize", () => this.#paint(), { signal });
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** `occupancy` is the server's answer: mean counts, with null for when it was off. */
  plot(start, end, occupancy, site) {
    Object.assign(this, { start, end, occupancy });
    const valuesOf = (name) => (Object.hasOwn(occupancy.rooms, name) ? occupancy.rooms[name] : []);
    const rooms = site.room.length > 1 ? [...Map.groupBy(site.room, storeyOf).values()].flat() : [];
    const all = rooms.map((room) => ({ room, values: valuesOf(room.name), canvas: h("canvas") }));
    const busiest = new Set(all.toSorted((a, b) => sum(b.values) - sum(a.values)).slice(0, MOST_LANES));
    this.#lanes = all.filter((lane) => busiest.has(lane));
    const row = ({ room, canvas }, n) => {
      const apart = n > 0 && storeyOf(room) !== storeyOf(this.#lanes[n - 1].room);
      const attributes = { "data-lane": room.name, class: apart ? "apart" : null };
      return h(".lane", attributes, h("span.name", { title: room.name }, room.name), h(".band", {}, canvas));
    };
    const rest =
      all.length > MOST_LANES && h("p.note", {}, `These are the ${MOST_LANES} busiest of ${all.length} rooms.`);
    show(this.laneList, this.#lanes.map(row), rest);
    this.chartOf(occupancy.site, "People");
  }

  chartOf(values, label) {
    this.charted = { values, label };
    this.#paint();
  }

  point(time) {
    this.slider.value = this.#share(time) * SLIDER_STEPS;
    this.slider.setAttribute("aria-valuetext", moment(time));
    this.element.style.setProperty("--cursor", `${100 * this.#share(time)}%`);
  }

  #share(time) {
    return (time - this.start) / (this.end - this.start);
  }

  #timeAt({ clientX }) {
    const { left, width } = this.ticks.getBoundingClientRect();
    return this.start + ((this.end - this.start) * (clientX - left)) / width;
  }

  #paint() {
    const width = this.ticks.clientWidth;
    if (!this.occupancy || !width) return;
    const { start, step, site } = this.occupancy;
    const edge = (n) => Math.round(width * this.#share(start + n * step));
    const [bars, off] = ["--signal", "--line-strong"].map(cssColour);
    const heights = [this.chart, this.#lanes[0]?.canvas].map((canvas) => canvas?.clientHeight ?? 0);

    /** `look(value)` is the share of the height to fill, and how strongly. */
    function paint(canvas, height, values, look) {
      const context = freshContext(canvas, width, height);
      site.forEach((watched, n) => {
        const [share, strength] = watched === null ? [1, 0.45] : look(values[n] ?? 0);
        Object.assign(context, { fillStyle: watched === null ? off : bars, globalAlpha: strength });
        // In a lane, a step narrower than a pixel still gets one.
        const thinnest = Number(watched !== null && share === 1);
        context.fillRect(edge(n), height, Math.max(thinnest, edge(n + 1) - edge(n)), -share * height);
      });
    }
    const top = Math.max(1, Math.ceil(Math.max(...this.charted.values) - 0.01));
    if (heights[0]) paint(this.chart, heights[0], this.charted.values, (value) => [(0.92 * value) / top, 0.55]);
    // The root lets a short visit show in a long step.
    for (const { canvas, values } of this.#lanes)
      paint(canvas, heights[1], values, (value) => [1, Math.min(1, value) ** 0.5]);
    this.peak.textContent = `${this.charted.label}, 0 to ${top}`;

    const tick = ([time, text]) => h("span", { style: { left: `${100 * this.#share(time)}%` } }, text);
    const inside = ([time]) => Math.abs(this.#share(time) - 0.5) < 0.5 - 16 / width;
    show(
      this.ticks,
      ticks(this.start, this.end, Math.max(2, width / 62))
        .filter(inside)
        .map(tick),
    );
  }
}

/** [time, label] at round local times. Steps are taken on the calendar, so that summer time shifts none. */
function ticks(start, end, most) {
  const least = (end - start) / most;
  const step = TICK_STEPS.find((seconds) => seconds >= least) ?? Math.ceil(least / DAY) * DAY;
  const found = [];
  for (let seconds = 0; ; seconds += step) {
    const date = new Date(start * 1000);
    const time = date.setHours(0, 0, seconds, 0) / 1000;
    if (time > end) return found;
    if (time >= start) found.push([time, seconds % DAY ? clock(time) : day(time)]);
  }
}
