// Draws a site on a stage: picture, rooms, zones, walls, doors and sensors.

import { h, setText, show, svg } from "../dom.js";
import { chance, shortId } from "../format.js";
import { roomStates } from "../occupancy.js";
import { add, bounds, contains, least, nearestWall, towards } from "./geometry.js";
import { layOut } from "./layout.js";
import { covering, pin, points, Stage } from "./stage.js";
import { areStacked, storeyLabel, storeyOf, storeysOf } from "./storeys.js";

const LAYERS = ["grid", "picture", "links", "rooms", "map", "zones", "views", "walls", "labels", "sensors", "marks"];
const SENSOR_SHAPES = {
  analog: "M0-6.5 6.5 0 0 6.5-6.5 0z",
  binary: "M0-5a5 5 0 1 0 0 10A5 5 0 1 0 0-5z",
  presence: "M0-6.5 6.5 5h-13z",
  activity: "M-4.5-4.5h9v9h-9z",
  contact: "M-6-3.5h12v7h-12z",
};

const MOST_ROOMS_AT_ONCE = 40;

const polygon = (classes, outline, more) => svg(`polygon${classes}`, { points: points(outline), ...more });

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 13px ${getComputedStyle(document.documentElement).fontFamily}`;

/** As much of a name as fits into so many pixels. */
function shortened(name, pixels) {
  const [letters, share] = [[...name], pixels / ruler.measureText(name).width];
  const kept = Math.floor(share * letters.length - 1.5);
  return share >= 1 ? name : kept < 2 ? "" : `${letters.slice(0, kept).join("")}…`;
}

/** Also emits "storey" when it has been drawn anew for another storey. */
export class Floor extends Stage {
  /** The one that is shown, or null for all. */
  storey = null;
  /** A storey that is offered although it has no room yet. */
  newStorey = null;
  #drawn = [{}];
  #storeyChips = new Map();

  constructor(label, signal) {
    super(label, signal);
    this.layers = Object.fromEntries(LAYERS.map((name) => [name, this.layer(name)]));
    this.storeyChooser = h(".storeys", { role: "group", "aria-label": "Floor shown" });
    this.chips = this.element.appendChild(h(".chips", {}, this.storeyChooser));
    this.addEventListener("view", () => this.#fitLabels());
    this.narrow.addEventListener("change", () => this.showStorey(this.storey), { signal });
    this.draw({});
  }

  draw(site, picture) {
    this.#drawn = [site, picture];
    this.#offerStoreys(site);
    const layout = (this.layout = layOut(site, { storey: this.storey, narrow: this.narrow.matches }));
    const rooms = [...layout.rooms.values()];
    const { layers } = this;
    const href = picture && `api/page/picture/${picture.file}`;
    const image = layers.picture.firstChild;
    if (image?.getAttribute("href") !== href) show(layers.picture, picture && svg("image", { href }));
    if (picture)
      for (const entry of Object.entries(covering(picture))) layers.picture.firstChild.setAttribute(...entry);
    this.element.classList.toggle("pictured", Boolean(picture));
    this.element.classList.toggle("diagram", rooms.length > 0 && !rooms.some(({ measured }) => measured));

    show(
      layers.rooms,
      rooms.map((room) => (room.element = polygon(".room", room.outline))),
    );
    show(
      layers.zones,
      layout.zones.map((zone) => this.#zone(zone)),
    );
    show(
      layers.links,
      layout.doors.filter((door) => door.link).map((door) => this.#link(door)),
    );
    show(
      layers.walls,
      rooms.map((room) => polygon(room.source.outline ? ".wall" : ".wall.sketched", room.outline)),
      layout.doors.filter((door) => !door.link).map((door) => this.#door(door)),
    );
    show(
      layers.labels,
      rooms.map((room) => this.#roomLabel(room)),
      layout.zones.map((zone) => this.#zoneLabel(zone)),
      layout.headings.map(({ at, text }) => pin(".storey-label", at, {}, svg("text", {}, text))),
    );
    show(
      layers.views,
      rooms.map((room, n) => svg("clipPath", { id: `room-${n}` }, polygon("", room.outline))),
    );
    show(
      layers.sensors,
      layout.sensors.map((sensor) => this.#sensor(sensor, `url(#room-${rooms.indexOf(sensor.room)})`)),
    );

    const pictured = picture
      ? [
          [picture.x, picture.y],
          [picture.x + picture.width, picture.y + picture.height],
        ]
      : [];
    this.frame(layout.points.length ? layout.points : pictured);
    this.#fitLabels();
  }

  showStorey(storey) {
    this.storey = storey;
    this.draw(...this.#drawn);
    this.fit();
    this.dispatchEvent(new Event("storey"));
  }

  /** Lights the rooms that a frame has as occupied, each with its probability, and the zones that someone is in. */
  showOccupied(frame) {
    const stateOf = roomStates(frame);
    for (const { name, element, chanceLabel } of this.layout.rooms.values()) {
      const { occupied, probability } = stateOf(name);
      element.classList.toggle("occupied", occupied);
      element.classList.toggle("unsure", occupied && probability !== null && probability < 0.5);
      chanceLabel.classList.toggle("occupied", occupied);
      setText(chanceLabel, probability === null ? "" : chance(probability));
    }
    const zones = new Set(frame.people.map(({ zone }) => zone));
    for (const { name, element } of this.layout.zones) element.classList.toggle("occupied", zones.has(name));
    for (const { chip, rooms } of this.#storeyChips.values()) {
      const count = frame.people.filter(({ room }) => rooms.has(room)).length;
      setText(chip.lastChild, count || "");
    }
  }

  /** Lights the sensors for which `isActive(id)`. */
  showActive(isActive) {
    for (const sensor of this.layout.sensors) {
      const active = isActive(sensor.id);
      sensor.element.classList.toggle("active", active);
      sensor.viewElement?.classList.toggle("active", active);
    }
  }

  /** Paints a grid of values over the floors. `colour(value)` is [red, green, blue, alpha], each to 255. */
  showMap(map, colour) {
    if (!map?.cells.length) return show(this.layers.map);
    const [low, high] = bounds(map.cells);
    const [columns, rows] = [0, 1].map((axis) => Math.round((high[axis] - low[axis]) / map.size) + 3);
    const image = new ImageData(columns, rows);
    for (const [x, y, value] of map.cells) {
      const [column, row] = [x - low[0], high[1] - y].map((offset) => Math.round(offset / map.size) + 1);
      image.data.set(colour(value), 4 * (row * columns + column));
    }
    const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
    canvas.getContext("2d").putImageData(image, 0, 0);
    const [x, y] = add(low, [-1.5 * map.size, -1.5 * map.size]);
    const floors = [...this.layout.rooms.values()].map((room) => polygon("", room.outline));
    const area = covering({ x, y, width: columns * map.size, height: rows * map.size });
    show(
      this.layers.map,
      svg("clipPath", { id: "floors" }, floors),
      svg("image", { href: canvas.toDataURL(), "clip-path": "url(#floors)", ...area }),
    );
  }

  roomAt(point) {
    return [...this.layout.rooms.values()].findLast((room) => contains(room.outline, point));
  }

  /** A diagram shows its storeys side by side. Drawn ones may lie over each other, and then one is chosen. */
  #offerStoreys(site) {
    const storeys = [...new Set([...storeysOf(site), this.newStorey ?? []].flat())];
    this.stacked = areStacked(site);
    const apart = this.stacked || site.room?.length > MOST_ROOMS_AT_ONCE;
    const needed = storeys.length > 1 && (apart || site.room.some(({ outline }) => outline));
    const offered = !needed ? [] : apart ? storeys : [null, ...storeys];
    if (!offered.includes(this.storey)) this.storey = offered[0] ?? null;
    const rooms = Map.groupBy(site.room ?? [], storeyOf);
    const choice = (storey) => {
      const attributes = { onclick: () => this.showStorey(storey), "aria-pressed": storey === this.storey };
      const chip = h("button.chip", attributes, storey === null ? "All floors" : storeyLabel(storey), h("b"));
      return [storey, { chip, rooms: new Set(rooms.get(storey)?.map(({ name }) => name)) }];
    };
    const focused = this.storeyChooser.contains(document.activeElement);
    this.#storeyChips = new Map(offered.map(choice));
    show(
      this.storeyChooser,
      [...this.#storeyChips.values()].map(({ chip }) => chip),
    );
    if (focused) this.#storeyChips.get(this.storey)?.chip.focus();
  }

  #zone(zone) {
    return (zone.element = polygon(".zone", zone.outline, { "data-use": zone.use }));
  }

  #link(door) {
    const line = svg("polyline", { points: points(door.link) });
    const end = [svg("circle", { r: 3 }), svg("text", { x: 10, y: 4 }, door.stub)];
    return (door.element = svg("g.link", {}, line, door.stub !== undefined && pin(".stub", door.at, {}, end)));
  }

  #door(door) {
    const jambs = points([-0.5, 0.5].map((side) => towards(door.at, door.heading, side * door.width)));
    const lines = [".gap", ".sill"].map((name) => svg(`polyline${name}`, { points: jambs }));
    const arrow =
      door.outwards !== null && svg("path", { d: "M11-6 18 0 11 6", transform: `rotate(${-door.outwards})` });
    return (door.element = svg("g.door", {}, lines, arrow && pin(".way-out", door.at, {}, arrow)));
  }

  #roomLabel(room) {
    const [low, high] = bounds(room.outline);
    const corner = least(room.outline, ([x, y]) => x - low[0] + 2 * (high[1] - y));
    const cornered = contains(room.outline, add(corner, [0.3, -0.15]));
    const place = !cornered ? { "text-anchor": "middle" } : room.measured ? { x: 11, y: 21 } : { x: 7, y: 17 };
    room.label = svg("text", place);
    room.chanceLabel = svg(
      "text.chance",
      room.measured ? { ...place, dy: 16 } : { x: -7, y: -7, "text-anchor": "end" },
    );
    room.labelWidth = cornered ? high[0] - corner[0] : 2 * nearestWall(room.outline, room.middle).gap;
    const at = cornered ? corner : room.middle;
    return [
      pin(".room-label", at, {}, room.label),
      pin("", room.measured ? at : [high[0], low[1]], {}, room.chanceLabel),
    ];
  }

  #zoneLabel(zone) {
    const [low, high] = bounds(zone.outline);
    zone.label = svg("text", { y: 4, "text-anchor": "middle" });
    zone.labelWidth = high[0] - low[0];
    return pin(".zone-label", zone.middle, {}, zone.label);
  }

  #fitLabels() {
    for (const { name, label, labelWidth } of [...this.layout.rooms.values(), ...this.layout.zones]) {
      setText(label, shortened(name, labelWidth * this.scale - 12));
    }
  }

  #sensor(sensor, clip) {
    if (sensor.view) {
      sensor.viewElement = this.layers.views.appendChild(polygon(".view", sensor.view, { "clip-path": clip }));
    }
    const highlight = (on) => () => sensor.viewElement?.classList.toggle("shown", on);
    sensor.element = pin(
      ".sensor",
      sensor.at,
      { "data-sensor": sensor.id, onpointerenter: highlight(true), onpointerleave: highlight(false) },
      svg("circle.glow", { r: 13 }),
      svg("path", { d: SENSOR_SHAPES[sensor.kind] }),
      svg("text", { y: 22, "text-anchor": "middle" }, shortId(sensor.id)),
    );
    return sensor.element;
  }
}
