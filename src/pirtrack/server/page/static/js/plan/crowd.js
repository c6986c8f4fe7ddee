// The people on a floor plan: a marker each, their uncertainty, and a fading trail.

import { cssColour, freshContext, h, setText } from "../dom.js";
import { add, distance, times, towards } from "./geometry.js";

const TRAIL_S = 8;
const ALL_TRAILS_S = 120; // in a crowd each trail is shorter, or they would hide the plan
const TRAIL_SHADES = 8;
const JUMP_M = 1.5; // a longer step is a change of mind, not a path
const WIDE_M = 1;
const COLOURS = 8;

const colourName = (track) => `--person-${((track % COLOURS) + COLOURS) % COLOURS}`;
export const colourOf = (track) => `var(${colourName(track)})`;
export const initial = (name) => (name === "stranger" ? "?" : [...name][0].toUpperCase());
export const nameOf = (person) => person.name ?? `Person ${person.track}`;

/** Markers are HTML and trails are one canvas, so that moving people never repaints the plan under them. */
export class Crowd {
  #walkers = new Map();
  #frame = { time: 0, people: [] };
  #now = 0;

  /** With `truth`, people are plain rings: where the simulator says that they are. */
  constructor(floor, { truth = false } = {}) {
    this.floor = floor;
    this.truth = truth;
    this.canvas = truth ? null : h("canvas.trails");
    this.element = floor.surface.appendChild(h(".crowd", {}, this.canvas));
    floor.addEventListener("view", () => this.redraw());
  }

  /** Shows a frame. Without `glide`, as after a seek, people jump there and trails start anew. */
  show(frame, { glide = true } = {}) {
    if (!glide || frame.time < this.#frame.time) for (const walker of this.#walkers.values()) walker.trail = [];
    this.#frame = frame;
    this.#place(glide);
    this.age(frame.time);
  }

  redraw() {
    this.#place(false);
    this.age(this.#now);
  }

  /** Fades the trails as time passes without a frame. */
  age(now) {
    this.#now = now;
    const walkers = [...this.#walkers].filter(([, walker]) => walker.trail.length > 1);
    if (!this.canvas || !(walkers.length || this.painted)) return;
    const context = freshContext(this.canvas, ...this.floor.size);
    const colours = Array.from({ length: COLOURS }, (_, n) => cssColour(colourName(n)));
    const lasting = Math.max(2, Math.min(TRAIL_S, ALL_TRAILS_S / walkers.length));
    context.lineJoin = "round";
    for (const [track, walker] of walkers) {
      walker.trail = walker.trail.filter(({ time }, n, all) => now - time < lasting || n === all.length - 1);
      context.strokeStyle = colours[track % COLOURS];
      this.#paint(context, walker.trail, (time) => 1 - (now - time) / lasting);
    }
    this.painted = walkers.length > 0;
  }

  /** Curves from the middle of one step to the middle of the next, which also keeps it behind the gliding marker. */
  #paint(context, trail, freshness) {
    const pixels = trail.map(({ at }) => this.floor.toScreen(at));
    const between = (n) => times(add(pixels[n - 1], pixels[n]), 0.5);
    const shades = new Map();
    for (let n = 1; n < trail.length - 1; n++) {
      if (trail[n].jumped || trail[n + 1].jumped) continue;
      const shade = Math.ceil(TRAIL_SHADES * Math.min(1, freshness(trail[n].time)));
      if (!shades.has(shade))
        shades
          .set(shade, new Path2D())
          .get(shade)
          .moveTo(...between(n));
      else if (trail[n - 1].jumped) shades.get(shade).moveTo(...between(n));
      shades.get(shade).quadraticCurveTo(...pixels[n], ...between(n + 1));
    }
    for (const [shade, path] of shades) {
      context.globalAlpha = (0.6 * shade) / TRAIL_SHADES;
      context.lineWidth = 1.5 + (3 * shade) / TRAIL_SHADES;
      context.stroke(path);
    }
  }

  #place(glide) {
    const { time, people } = this.#frame;
    const spots = this.#spots(people);
    this.element.classList.toggle("gliding", glide);
    for (const [track, walker] of this.#walkers) {
      if (!spots.has(track)) (walker.element.remove(), this.#walkers.delete(track));
    }
    for (const person of people.filter(({ track }) => spots.has(track))) {
      const walker = this.#walkers.get(person.track) ?? this.#add(person.track);
      const at = spots.get(person.track);
      const [x, y] = this.floor.toScreen(at);
      walker.element.style.transform = `translate(${x.toFixed(1)}px, ${y.toFixed(1)}px)`;
      walker.element.classList.toggle("steered", Boolean(person.steered));
      if (this.truth) continue;
      walker.halo.style.scale = (((person.spread ?? 0) * this.floor.scale) / 50).toFixed(2);
      walker.halo.classList.toggle("wide", person.spread > WIDE_M);
      setText(walker.tag, person.name ?? "");
      setText(walker.dot, person.name ? initial(person.name) : person.track % 100);
      const last = walker.trail.at(-1);
      const step = last ? distance(last.at, at) : Infinity;
      if (person.x != null && step > 0.02) walker.trail.push({ time, at, jumped: step > JUMP_M });
    }
  }

  /** By track. People of whom only the room is known, or who are on one spot, stand in a ring there. */
  #spots(people) {
    const spots = new Map();
    const spotOf = ({ x, y, room }) => {
      const shown = this.floor.layout.rooms.get(room);
      return x == null ? shown?.middle : (shown || this.floor.storey === null) && [x, y];
    };
    for (const group of Map.groupBy(people.filter(spotOf), (person) => String(spotOf(person))).values()) {
      const radius = group.length > 1 ? (8 + 3 * group.length) / this.floor.scale : 0;
      group.forEach((person, n) => spots.set(person.track, towards(spotOf(person), (360 * n) / group.length, radius)));
    }
    return spots;
  }

  #add(track) {
    const walker = { halo: h(".halo"), dot: h(".dot"), tag: h(".tag"), trail: [] };
    walker.element = this.truth
      ? h(".truth", { "data-truth": track })
      : h(
          ".person",
          { "data-track": track, style: { "--colour": colourOf(track) } },
          walker.halo,
          walker.dot,
          walker.tag,
        );
    this.element.append(walker.element);
    this.#walkers.set(track, walker);
    return walker;
  }
}
