// Plays stored frames. It holds only a short stretch at a time, so a month costs no more than a minute.

import { get } from "../api.js";

const TICK_MS = 100;
const STRETCH_S = 40; // of playing, at whatever speed
const FRAMES = 400;

export class Player {
  time = 0;
  speed = 1;
  playing = false;
  #stretch = null;
  #loading = false;
  #jumped = true;

  /** `onChange(frame, jumped)` is called whenever time or state has changed; frame is null until it has arrived. */
  constructor(onChange, signal) {
    this.onChange = onChange;
    const timer = setInterval(() => this.#tick(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  setPeriod(start, end) {
    Object.assign(this, { start, end, playing: false });
    this.#stretch = null;
    this.seek(start);
  }

  setSpeed(speed) {
    this.speed = speed;
    this.#stretch = null;
    this.#show();
  }

  seek(time) {
    if (this.start === undefined) return;
    this.time = Math.max(this.start, Math.min(this.end, time));
    this.#jumped = true;
    this.#show();
  }

  toggle() {
    this.playing = !this.playing;
    this.playing && this.time >= this.end ? this.seek(this.start) : this.#show();
  }

  get #ready() {
    return this.#stretch?.start <= this.time && this.time <= this.#stretch.end;
  }

  #tick() {
    if (!this.playing) return;
    if (this.#ready) this.time = Math.min(this.end, this.time + (this.speed * TICK_MS) / 1000);
    this.playing = this.time < this.end;
    this.#show();
  }

  #show() {
    const nearEnd = this.playing && this.#stretch?.end < Math.min(this.end, this.time + 5 * this.speed);
    if (!this.#ready || nearEnd) this.#load();
    if (!this.#ready) return this.onChange(null);
    const frame = this.#stretch.frames.findLast(({ time }) => time <= this.time) ?? { people: [], confidence: 0 };
    this.onChange({ ...frame, time: this.time }, this.#jumped);
    this.#jumped = false;
  }

  /** One request at a time: a scrub that has moved on meanwhile asks again from where it is then. */
  async #load() {
    if (this.#loading) return;
    this.#loading = true;
    const [start, end] = [this.time, this.time + STRETCH_S * this.speed];
    try {
      this.#stretch = { start, end, ...(await get("history/frames", { start, end, limit: FRAMES })) };
    } catch (error) {
      this.playing = false;
      this.onChange(null);
      throw error;
    } finally {
      this.#loading = false;
    }
    this.#show();
  }
}
