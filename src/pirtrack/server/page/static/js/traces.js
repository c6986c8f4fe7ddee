// Signals as small moving charts.

import { get } from "./api.js";
import { cssColour, freshContext, h } from "./dom.js";
import { server } from "./server.js";

const WINDOW_S = 15;
const LEAST_SWING = 0.25; // of full scale, so that noise at rest does not fill the chart

/** The charts of a few sensors, all fed by one request. */
export class Traces {
  #charts = new Map();
  #askedAt = -Infinity;

  constructor(signal) {
    server.poll(200, () => this.#update(), signal);
  }

  /** A canvas that shows this sensor for as long as it is in the page. */
  chart(sensor) {
    const canvas = h("canvas.trace", { role: "img", "aria-label": `The signal of ${sensor.id}` });
    canvas.classList.toggle("switch", sensor.kind !== "analog");
    this.#charts.set(sensor.id, { sensor, canvas, samples: [] });
    this.#askedAt = -Infinity;
    return canvas;
  }

  async #update() {
    const charts = [...this.#charts.values()].filter(({ canvas }) => canvas.isConnected);
    if (!charts.length) return;
    const seconds = Math.min(WINDOW_S, Math.abs(server.now - this.#askedAt) + 1);
    this.#askedAt = server.now;
    const { time, traces } = await get("traces", { id: charts.map(({ sensor }) => sensor.id), seconds });
    for (const chart of charts) {
      const { times = [], values } = traces[chart.sensor.id] ?? {};
      const older = chart.samples.filter(([at]) => at < (times[0] ?? Infinity));
      const holding = older.findLastIndex(([at]) => at < time - WINDOW_S); // the state at the chart's left edge
      const visible = older.slice(Math.max(0, holding));
      chart.samples = [...visible, ...times.map((at, n) => [at, values[n]])];
    }
    const sizes = charts.map(({ canvas }) => [canvas.clientWidth, canvas.clientHeight]);
    const colour = cssColour("--signal");
    charts.forEach((chart, n) => paint(chart, sizes[n], time, colour));
  }
}

function paint({ sensor, canvas, samples }, [width, height], now, colour) {
  const context = freshContext(canvas, width, height);
  if (canvas.classList.toggle("silent", !samples.length)) return;
  const analog = sensor.kind === "analog";
  const values = samples.map(([, value]) => value);
  const [low, high] = analog ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const swing = analog ? Math.max(high - low, LEAST_SWING * sensor.full_scale) : 1;
  const x = (time) => width * (1 + (time - now) / WINDOW_S);
  const y = (value) => height / 2 - ((value - (low + high) / 2) / swing) * (height - 4);
  context.strokeStyle = context.fillStyle = colour;
  Object.assign(context, { lineWidth: 1.4, lineJoin: "round" });
  context.beginPath();
  samples.forEach(([time, value], n) => {
    context.lineTo(x(time), y(value));
    if (!analog) context.lineTo(x(samples[n + 1]?.[0] ?? now), y(value));
  });
  context.stroke();
  if (analog) return;
  context.lineTo(width, y(0));
  context.lineTo(x(samples[0][0]), y(0));
  context.globalAlpha = 0.16;
  context.fill();
  context.globalAlpha = 1;
}
