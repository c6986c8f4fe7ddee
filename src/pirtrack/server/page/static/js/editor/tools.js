// What a click, a drag or a key does on the plan, for each tool.

import { show, svg } from "../dom.js";
import { sidesKey } from "../plan/contacts.js";
import { add, centimetres, contains, distance, least, rectangle, subtract, times } from "../plan/geometry.js";
import { OUTSIDE } from "../plan/layout.js";
import { pin, points } from "../plan/stage.js";
import { toast } from "../widgets.js";
import { doorAt, drawnRooms, wallNear } from "./doors.js";
import { freeName, mover, place, roomNear, sensorAt } from "./edits.js";
import { drawHandle, handlesOf, lengthLabel } from "./handles.js";
import { rescale } from "./picture.js";

const REACH_PX = 14;
const SNAP_PX = 9;
const GRID_M = 0.1;
const OUTLINE_HINT = "Drag a rectangle, or click each corner and then the first again";

export const HINTS = {
  select: "",
  room: OUTLINE_HINT,
  door: "Click a wall, or one room and then another",
  zone: OUTLINE_HINT,
  sensor: "Click where it hangs: on the ceiling, or on a wall",
  scale: "Click both ends of something whose length you know",
  picture: "Drag the picture into place",
};

const onGrid = (point) => centimetres(point.map((value) => Math.round(value / GRID_M) * GRID_M));

export class Tools {
  name = "select";
  #sketch = [];
  #hover = null;
  #unplaced = null;
  /** Whether the picture is the one that the rooms were traced on. */
  traced = true;

  constructor(floor, draft, onPick) {
    Object.assign(this, { floor, draft, onPick });
    floor.onTap = (point) => this.#tap(point);
    floor.onGrab = (point) => this.#grab(point);
    floor.onArrow = (step, event) => this.#nudge(times(step, event.shiftKey ? 1 : GRID_M));
    floor.onHover = (point) => {
      this.#hover = point;
      if (this.name !== "select") this.draw();
    };
  }

  /** With an entry that has no place yet, the tool gives it one instead of adding another. */
  pick(name, unplaced = null) {
    [this.name, this.#unplaced, this.#sketch, this.#hover] = [name, unplaced, [], null];
    this.floor.element.dataset.tool = name;
    if (name !== "select") this.draft.select(unplaced);
    this.onPick(name);
    this.draw();
  }

  /** Shows the selection, its grips, and whatever is half drawn. */
  draw() {
    const { rooms, doors, zones, sensors } = this.floor.layout;
    for (const part of [...rooms.values(), ...doors, ...zones, ...sensors]) {
      const selected = part.source === this.draft.selected;
      for (const element of [part.element, part.viewElement]) element?.classList.toggle("selected", selected);
    }
    const next = this.#hover && this.#aimed(this.#hover);
    const path = next ? [...this.#sketch, next] : this.#sketch;
    const lastSide = path.slice(-2);
    show(
      this.floor.layers.marks,
      this.#handles().map(drawHandle),
      path.length > 1 && svg("polyline.sketch", { points: points(path) }),
      path.map((at) => pin(".handle", at, {}, svg("circle", { r: 4 }))),
      path.length > 1 &&
        ["room", "zone"].includes(this.name) &&
        lengthLabel(times(add(...lastSide), 0.5), distance(...lastSide)),
    );
  }

  get #reach() {
    return REACH_PX / this.floor.scale;
  }

  /** Where the tool would put something for a pointer at `point`. */
  #aimed(point) {
    if (this.name === "door") return this.#doorAt(point)?.at;
    if (this.name === "scale") return point;
    return ["room", "zone", "sensor"].includes(this.name) ? this.#snap(point) : null;
  }

  #doorAt(point) {
    return doorAt(this.draft.site, this.floor.storey, point, 3 * this.#reach);
  }

  /** In line with a nearby corner, so that rooms meet exactly; otherwise on the grid. */
  #snap = (point, except) => {
    const outlines = drawnRooms(this.draft.site, null)
      .map((room) => room.outline)
      .filter((one) => one !== except);
    const corners = [...outlines.flat(), ...this.#sketch];
    return onGrid(point).map((rounded, axis) => {
      const gap = (value) => Math.abs(value - point[axis]);
      const near = corners.map((corner) => corner[axis]).filter((value) => gap(value) < SNAP_PX / this.floor.scale);
      return least(near, gap) ?? rounded;
    });
  };

  #handles() {
    return handlesOf(this.draft.selected, this.#snap);
  }

  #nearest(parts, point) {
    return least(
      parts.filter(({ at }) => distance(at, point) < this.#reach),
      ({ at }) => distance(at, point),
    );
  }

  #entryAt(point) {
    const { doors, zones, sensors } = this.floor.layout;
    const part =
      this.#nearest(sensors, point) ??
      doors.find((door) => distance(door.at, point) < Math.max(this.#reach, door.width / 2.5)) ??
      zones.findLast((zone) => contains(zone.outline, point)) ??
      this.floor.roomAt(point);
    return part?.source;
  }

  #tap(point) {
    const { draft, name } = this;
    const at = this.#aimed(point);
    if (name === "select") {
      this.#select(point);
    } else if (name === "door") {
      at ? this.#create(this.#doorAt(point)) : this.#join(this.floor.roomAt(point));
    } else if (name === "sensor") {
      const room = roomNear(draft.site, this.floor.storey, point) ?? this.floor.roomAt(point)?.source;
      room ? this.#create(sensorAt(draft.site, room, at)) : toast("A sensor goes in a room");
    } else if (name === "scale") {
      if (this.#sketch.push(at) === 2) rescale(draft, ...this.#sketch, this.traced).then((done) => this.#scaled(done));
    } else if (at) {
      const again = [this.#sketch[0], this.#sketch.at(-1)].some((end) => end && distance(end, at) < GRID_M / 2);
      if (!again) this.#sketch.push(at);
      else if (this.#sketch.length > 2) return this.#createOutline(this.#sketch);
    }
    this.draw();
  }

  /** Rooms that have no wall to click are joined by clicking one and then the other. */
  #join(room) {
    const first = this.#sketch.length ? this.floor.roomAt(this.#sketch[0]) : null;
    if (first) this.#create({ joins: [first.name, room && room !== first ? room.name : OUTSIDE] });
    else if (room) this.#sketch.push(room.middle);
    else toast("A door goes in a wall, or between two rooms");
  }

  /** A door or a sensor goes before a grip, which may lie on the same spot of a wall. */
  #select(point) {
    const [handle, entry] = [this.#nearest(this.#handles(), point), this.#entryAt(point)];
    if (!handle || (entry && !entry.outline)) return this.draft.select(entry);
    handle.tap?.();
    this.draft.commit();
  }

  #scaled(done) {
    this.traced ||= done;
    this.pick(done && !this.draft.site.room.length ? "room" : "select");
    this.floor.fit();
  }

  #grab(start) {
    const { draft, name } = this;
    if (name === "room" || name === "zone") return this.#sketch.length ? null : this.#dragRectangle(this.#snap(start));
    const live = (change) => ({
      move: (point) => (change(point), draft.preview()),
      end: () => draft.commit(),
      cancel: () => draft.revert(),
    });
    if (name === "picture" && draft.picture) {
      const offset = subtract([draft.picture.x, draft.picture.y], start);
      return live((point) => ([draft.picture.x, draft.picture.y] = centimetres(add(point, offset))));
    }
    if (name !== "select") return null;
    const handle = this.#nearest(this.#handles(), start);
    if (handle) return live(handle.drag);
    // Rooms and zones fill the screen, so they move only once selected; before that a drag pans.
    const entry = this.#entryAt(start);
    const move = (entry === draft.selected || !entry?.outline) && this.#mover(entry);
    if (!move) return null;
    draft.select(entry);
    return live((point) => move(onGrid(subtract(point, start))));
  }

  #mover(entry) {
    if (entry?._door) return this.#mover(this.draft.site.door.find(({ _key }) => _key === entry._door));
    const placed = entry?.outline ?? entry?.position ?? entry?.at;
    return placed && mover(this.draft.site, this.draft.partOf(entry), entry);
  }

  #nudge(step) {
    const move = this.name === "select" && this.#mover(this.draft.selected);
    if (!move) return false;
    move(step);
    this.draft.commit();
    return true;
  }

  #dragRectangle(from) {
    const box = (point) => rectangle(from, this.#snap(point));
    const move = (point) => {
      const outline = box(point);
      const sides = [0, 1].map((n) => [outline[n], outline[n + 1]]);
      const labels = sides.map((ends) => lengthLabel(times(add(...ends), 0.5), distance(...ends)));
      show(this.floor.layers.marks, svg("polygon.sketch", { points: points(outline) }), labels);
    };
    const end = (point) => {
      const thin = subtract(box(point)[2], from).some((side) => Math.abs(side) < 1.5 * GRID_M);
      thin ? this.draw() : this.#createOutline(box(point));
    };
    return { move, end, cancel: () => this.draw() };
  }

  #createOutline(outline) {
    const nearest = wallNear(drawnRooms(this.draft.site, null), outline[0], Infinity)?.room;
    const floor = (this.name === "room" && (this.floor.storey ?? nearest?.floor)) || undefined;
    this.#create({ name: freeName(`${this.name} `, this.draft.site[this.name]), outline, floor });
  }

  #create(entry) {
    const { draft } = this;
    const same = (door) => !door.at && entry.joins && sidesKey(entry.joins) === sidesKey(door.joins);
    const known = draft.partOf(this.#unplaced) ? this.#unplaced : draft.site.door.find(same);
    draft.selected = known ? place(known, entry) : draft.add(this.name, entry);
    draft.commit();
    this.pick("select");
  }
}
