// Occupancy over a period as a chart, with a slider over it.

import { cssColour, freshContext, h, show } from "../dom.js";
import { clock, day, moment } from "../format.js";

const MINUTE = 60;
const DAY = 86400;
const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE);
const SLIDER_STEPS = 1000;

export class Timeline {
  constructor(onSeek, signal) {
    this.canvas = h("canvas", { "aria-hidden": true });
    this.ticks = h(".ticks", { "aria-hidden": true });
    this.peak = h("span.peak");
    this.slider = h("input", {
      type: "range",
      max: SLIDER_STEPS,
      value: 0,
      "aria-label": "Time",
      oninput: () => onSeek(this.start + ((this.end - this.start) * this.slider.value) / SLIDER_STEPS),
    });
    this.element = h(".timeline", {}, h(".chart", {}, this.canvas, this.peak, this.slider), this.ticks);
    const observer = new ResizeObserver(() => this.#paint());
    observer.observe(this.canvas);
    addEventListener("resize", () => this.#paint(), { signal });
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** `series` is {start, step, values, label}; a null value is a time when the server was off. */
  plot(start, end, series) {
    Object.assign(this, { start, end, series });
    this.#paint();
  }

  point(time) {
    this.slider.value = this.#share(time) * SLIDER_STEPS;
    this.slider.ariaValueText = moment(time);
  }

  #share(time) {
    return (time - this.start) / (this.end - this.start);
  }

  #paint() {
    if (!this.series) return;
    const { start, step, values, label } = this.series;
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const context = freshContext(this.canvas, width, height);
    const top = Math.max(1, Math.ceil(Math.max(...values) - 0.01));
    const [bars, gaps] = [new Path2D(), new Path2D()];
    values.forEach((value, n) => {
      const [left, right] = [n, n + 1].map((edge) => Math.round(width * this.#share(start + edge * step)));
      if (value === null) gaps.rect(left, height - 3, right - left, 3);
      else bars.rect(left, height, right - left, (-value / top) * (height - 18));
    });
    for (const [path, colour] of [
      [bars, "--bars"],
      [gaps, "--line-strong"],
    ]) {
      context.fillStyle = cssColour(colour);
      context.fill(path);
    }
    this.peak.textContent = `People in ${label}, 0 to ${top}`;
    const tick = ([time, text]) => h("span", { style: { left: `${100 * this.#share(time)}%` } }, text);
    const inside = ([time]) => Math.abs(this.#share(time) - 0.5) < 0.5 - 24 / width;
    show(
      this.ticks,
      ticks(this.start, this.end, Math.max(2, width / 90))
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
