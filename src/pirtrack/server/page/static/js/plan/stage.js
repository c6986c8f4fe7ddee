// A surface measured in metres that can be panned and zoomed by mouse, touch and keyboard.

import { h, svg } from "../dom.js";
import { iconButton } from "../widgets.js";
import { add, bounds, distance, subtract, times } from "./geometry.js";

const UNITS = 100; // SVG units a metre: browsers draw very small shapes coarsely
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const TAP_PX = 5;

export const points = (outline) => outline.map(([x, y]) => `${x * UNITS},${-y * UNITS}`).join(" ");

/** A group at a point of the plan whose content is measured in screen pixels, at any zoom. */
export const pin = (selector, [x, y], attributes, ...children) =>
  svg(
    `g${selector}`,
    { transform: `translate(${x * UNITS} ${-y * UNITS})`, ...attributes },
    svg("g.pin", {}, children),
  );

/** The attributes of an <image> or <rect> that covers `width` x `height` metres from its lower left corner. */
export const covering = ({ x, y, width, height }) => ({
  x: x * UNITS,
  y: -(y + height) * UNITS,
  width: width * UNITS,
  height: height * UNITS,
  preserveAspectRatio: "none",
});

/**
 * Emits "view" when it has moved. Its owner may set:
 *   onTap(point, event)     a click, or Enter at the keyboard's cursor
 *   onHover(point)          the pointer or that cursor has moved
 *   onGrab(point, event)    returns {move(point), end(point), cancel()} to take over a drag, which otherwise pans
 *   onArrow(step, event)    returns true to take over an arrow key, which otherwise moves the cursor
 */
export class Stage extends EventTarget {
  centre = [0, 0];
  scale = 60; // pixels a metre
  size = [0, 0];
  narrow = matchMedia("(max-width: 860px)");
  #framed = [
    [0, 0],
    [8, 6],
  ];
  #moved = false;
  #pointers = new Map();
  #press = null;
  #cursor = null;

  constructor(label, signal) {
    super();
    this.svg = svg("svg.drawing", { "aria-hidden": true });
    this.cross = h(".cross", { hidden: true });
    this.surface = h(".surface", { tabindex: 0, role: "application", "aria-label": label }, this.svg, this.cross);
    const zoom = h(
      ".zoom.floating",
      {},
      iconButton("plus", "Zoom in", () => this.#zoom(1.4)),
      iconButton("minus", "Zoom out", () => this.#zoom(1 / 1.4)),
      iconButton("fit", "Show everything", () => this.fit()),
    );
    this.element = h(".stage", {}, this.surface, zoom);
    this.#listen();
    const observer = new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height];
      this.#moved ? this.#apply() : this.fit();
    });
    observer.observe(this.surface);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** A new group, above those made before. */
  layer(name) {
    return this.svg.appendChild(svg(`g.${name}`));
  }

  /** Says what "everything" is. */
  frame(corners) {
    if (corners.length) this.#framed = bounds(corners);
    const [width, height] = subtract(this.#framed[1], this.#framed[0]);
    this.element.style.setProperty("--tallness", height / width);
  }

  fit() {
    const [low, high] = this.#framed;
    const room = subtract(this.size, this.size[0] < 600 ? [32, 108] : [100, 112]);
    const largest = this.element.classList.contains("diagram") ? 80 : 220;
    this.centre = times(add(low, high), 0.5);
    this.scale = Math.max(0.05, Math.min(largest, ...subtract(high, low).map((side, axis) => room[axis] / side)));
    this.#moved = false;
    this.#apply();
  }

  toScreen([x, y]) {
    return add(times(this.size, 0.5), times([x - this.centre[0], this.centre[1] - y], this.scale));
  }

  #toPlan(pixel) {
    const [right, down] = times(subtract(pixel, times(this.size, 0.5)), 1 / this.scale);
    return add(this.centre, [right, -down]);
  }

  #pixelOf(event) {
    const box = this.surface.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  #apply() {
    if (!this.size[0]) return;
    const [left, top] = this.#toPlan([0, 0]);
    const extent = times(this.size, UNITS / this.scale);
    this.svg.setAttribute("viewBox", [left * UNITS, -top * UNITS, ...extent].join(" "));
    this.svg.style.setProperty("--pixel", UNITS / this.scale);
    this.element.classList.toggle("far", this.scale < 22);
    this.element.classList.toggle("near", this.scale > 55);
    this.cross.hidden = true;
    this.dispatchEvent(new Event("view"));
  }

  /** Brings `point` of the plan to `pixel`. */
  #hold(point, pixel) {
    this.centre = add(this.centre, subtract(point, this.#toPlan(pixel)));
    this.#moved = true;
    this.#apply();
  }

  #zoom(factor, pixel = times(this.size, 0.5)) {
    const point = this.#toPlan(pixel);
    this.scale = Math.max(0.05, Math.min(800, this.scale * factor));
    this.#hold(point, pixel);
  }

  #listen() {
    const on = (type, handler) => this.surface.addEventListener(type, handler.bind(this), { passive: false });
    on("pointerdown", this.#down);
    on("pointermove", this.#move);
    on("pointerup", this.#up);
    on("pointercancel", this.#up);
    on("keydown", this.#key);
    on("blur", () => (this.cross.hidden = true));
    on("wheel", (event) => {
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015)), this.#pixelOf(event));
    });
  }

  #down(event) {
    if (event.button) return;
    const pixel = this.#pixelOf(event);
    this.#pointers.set(event.pointerId, pixel);
    this.surface.setPointerCapture(event.pointerId);
    this.#press?.drag?.cancel?.(); // the first finger of a pinch has often slid a little
    this.#press = this.#pointers.size === 1 ? { pixel, point: this.#toPlan(pixel), event } : null;
  }

  #move(event) {
    const [pixel, before, press] = [this.#pixelOf(event), this.#pointers.get(event.pointerId), this.#press];
    if (!before) return this.onHover?.(this.#toPlan(pixel));
    this.#pointers.set(event.pointerId, pixel);
    const [, other] = [...this.#pointers].find(([id]) => id !== event.pointerId) ?? [];
    if (other) return this.#zoom(distance(pixel, other) / (distance(before, other) || 1), other);
    if (!press || (!press.drag && distance(pixel, press.pixel) < TAP_PX)) return;
    press.drag ??= this.onGrab?.(press.point, press.event) ?? "pan";
    press.drag === "pan" ? this.#hold(press.point, pixel) : press.drag.move(this.#toPlan(pixel));
  }

  #up(event) {
    const press = this.#press;
    this.#pointers.delete(event.pointerId);
    this.#press = null;
    if (event.type === "pointercancel") press?.drag?.cancel?.();
    else if (press?.drag) press.drag.end?.(this.#toPlan(this.#pixelOf(event)));
    else if (press) this.onTap?.(press.point, press.event);
  }

  #key(event) {
    const step = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) this.onArrow?.(step, event) || this.#moveCursor(times(step, event.shiftKey ? 1 : 0.1));
    else if (["Enter", " "].includes(event.key) && this.#cursor) this.onTap?.(this.#cursor, event);
    else if ("+=".includes(event.key)) this.#zoom(1.4);
    else if (event.key === "-") this.#zoom(1 / 1.4);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  #moveCursor(step) {
    this.#cursor = add(this.#cursor ?? this.centre.map(Math.round), step);
    const pixel = this.toScreen(this.#cursor);
    const visible = pixel.map((value, axis) => Math.max(30, Math.min(this.size[axis] - 30, value)));
    if (distance(pixel, visible)) this.#hold(this.#cursor, visible);
    this.cross.style.translate = `${visible[0]}px ${visible[1]}px`;
    this.cross.hidden = false;
    this.onHover?.(this.#cursor);
  }
}
