// Draws a site on a stage: picture, rooms, zones, walls, doors and sensors.

import { setText, show, svg } from "../dom.js";
import { shortId } from "../format.js";
import { add, bounds, contains, least, nearestWall, towards } from "./geometry.js";
import { layOut, OUTSIDE } from "./layout.js";
import { covering, pin, points, Stage } from "./stage.js";

const LAYERS = ["grid", "picture", "links", "rooms", "map", "zones", "views", "walls", "labels", "sensors", "marks"];
const SENSOR_SHAPES = {
  analog: "M0-6.5 6.5 0 0 6.5-6.5 0z",
  binary: "M0-5a5 5 0 1 0 0 10A5 5 0 1 0 0-5z",
  contact: "M-6-3.5h12v7h-12z",
};
const LETTER_PX = 7;

const polygon = (classes, outline, more) => svg(`polygon${classes}`, { points: points(outline), ...more });

export class Floor extends Stage {
  constructor(label, signal) {
    super(label, signal);
    this.layers = Object.fromEntries(LAYERS.map((name) => [name, this.layer(name)]));
    this.addEventListener("view", () => this.#fitLabels());
    this.draw({});
  }

  draw(site, picture) {
    const layout = (this.layout = layOut(site));
    const rooms = [...layout.rooms.values()];
    const { layers } = this;
    const href = picture && `api/page/picture/${picture.file}`;
    const image = layers.picture.firstChild;
    if (image?.getAttribute("href") !== href) show(layers.picture, picture && svg("image", { href }));
    if (picture)
      for (const entry of Object.entries(covering(picture))) layers.picture.firstChild.setAttribute(...entry);
    this.element.classList.toggle("pictured", Boolean(picture));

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

  /** Lights the rooms and zones that have someone in them. */
  showOccupied(people) {
    const light = (parts, key) => {
      const occupied = new Set(people.map((person) => person[key]));
      for (const part of parts) part.element.classList.toggle("occupied", occupied.has(part.name));
    };
    light(this.layout.rooms.values(), "room");
    light(this.layout.zones, "zone");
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

  #zone(zone) {
    return (zone.element = polygon(".zone", zone.outline, { "data-use": zone.use }));
  }

  #link(door) {
    const line = svg("polyline", { points: points(door.link) });
    const exit = [svg("circle", { r: 4 }), svg("text", { x: -9, y: 4, "text-anchor": "end" }, OUTSIDE)];
    return (door.element = svg("g.link", {}, line, door.exit && pin(".exit", door.at, {}, exit)));
  }

  #door(door) {
    const jambs = points([-0.5, 0.5].map((side) => towards(door.at, door.heading, side * door.width)));
    const lines = [".gap", ".sill"].map((name) => svg(`polyline${name}`, { points: jambs }));
    return (door.element = svg("g.door", {}, lines));
  }

  #roomLabel(room) {
    const [low, high] = bounds(room.outline);
    const corner = least(room.outline, ([x, y]) => x - low[0] + 2 * (high[1] - y));
    const cornered = contains(room.outline, add(corner, [0.3, -0.15]));
    room.label = svg("text", cornered ? { x: 11, y: 21 } : { "text-anchor": "middle" });
    room.labelWidth = cornered ? high[0] - corner[0] : 2 * nearestWall(room.outline, room.middle).gap;
    return pin(".room-label", cornered ? corner : room.middle, {}, room.label);
  }

  #zoneLabel(zone) {
    const [low, high] = bounds(zone.outline);
    zone.label = svg("text", { y: 4, "text-anchor": "middle" });
    zone.labelWidth = high[0] - low[0];
    return pin(".zone-label", zone.middle, {}, zone.label);
  }

  #fitLabels() {
    for (const { name, label, labelWidth } of [...this.layout.rooms.values(), ...this.layout.zones]) {
      const [letters, room] = [[...name], Math.floor((labelWidth * this.scale - 10) / LETTER_PX)];
      setText(label, letters.length <= room ? name : room < 3 ? "" : `${letters.slice(0, room - 1).join("")}…`);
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
