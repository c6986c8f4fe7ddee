// The form for the selected room, door, zone or sensor.

import { h } from "../dom.js";
import { counted, listed, sentence } from "../format.js";
import { KINDS } from "../kinds.js";
import { OUTSIDE } from "../plan/layout.js";
import { storeysOf } from "../plan/storeys.js";
import { button, iconButton, note, warn } from "../widgets.js";
import { contactsOf, isBetweenDrawnRooms } from "./doors.js";
import {
  dependants,
  freeName,
  hasHold,
  isPlaced,
  labelOf,
  remove,
  renameRoom,
  roomNamed,
  sensorAt,
  setKind,
  setRoom,
  setView,
  viewKind,
} from "./edits.js";
import { assign, Form, pair } from "./form.js";

const ROOM_USES = [
  ["", "Not said"],
  ["sleep", "Sleeping"],
  ["sit", "Sitting"],
  ["work", "Working"],
  ["cook", "Cooking"],
  ["wash", "Washing"],
  ["pass", "Passing through"],
  ["store", "Storage"],
];
const ZONE_USES = [
  ["", "Report on it"],
  ["rest", "A place to rest"],
  ["ignore", "Ignore motion here"],
];
const ZONE_NOTES = {
  report: "It gets its own count and history.",
  rest: "People keep still here for long, as on a bed or a sofa, and are held all the same.",
  ignore: "Motion that stays inside it is nobody: for a fan, a curtain or a pet's corner.",
};
const ROOM_KINDS = ["binary", "presence", "activity", "analog"].map((kind) => [kind, KINDS[kind].label]);
const VIEWS = [
  ["room", "Its room"],
  ["radius", "A disc"],
  ["sees", "A drawn area"],
  ["heading", "A fan (wall)"],
];

export function inspector(draft, entry, tools) {
  const [part, { site }] = [draft.partOf(entry), draft];
  const title = h(
    ".row",
    {},
    iconButton("back", "Back to the site", () => draft.select(null)),
    h("h2.grow", {}, ["contact", "person"].includes(entry.kind) ? KINDS[entry.kind].label : sentence(part)),
    iconButton("trash", "Delete", () => removeSelected(draft)),
  );
  const drawable = part === "room" || (entry.joins ?? [entry.room]).some((name) => roomNamed(site, name)?.outline);
  const place = () => button("Draw it on the plan", () => tools.pick(part, entry), { symbol: "edit" });
  const form = FORMS[part](new Form(draft), entry, site);
  return h("section.card.inspector", {}, title, form, !isPlaced(entry) && drawable && place());
}

/** Asks first if other parts would go too. */
export async function removeSelected(draft) {
  const [entry, part] = [draft.selected, draft.partOf(draft.selected)];
  const others = Object.entries(dependants(draft.site, part, entry)).filter(([, gone]) => gone.length);
  const lines = others.map(([kind, gone]) => `${counted(gone.length, kind)}: ${listed(gone.map(labelOf))}`);
  if (lines.length && !(await warn(`Delete ${labelOf(entry)}, and with it these?`, lines, "Delete"))) return;
  remove(draft.site, part, entry);
  draft.commit();
}

const roomNames = (site) => site.room.map(({ name }) => name);

const entryRow = (form, entry, remark) =>
  h("button", { onclick: () => form.draft.select(entry) }, h("span.name", {}, labelOf(entry)), note(remark));

const FORMS = {
  room(form, room, site) {
    const { sensor: sensors, door: doors } = dependants(site, "room", room);
    const parts = [...doors.map((one) => [one, "Door"]), ...sensors.map((one) => [one, KINDS[one.kind].label])];
    const storeys = storeysOf(site).map((value) => h("option", { value }));
    return [
      form.name("Name", "room", room, "name", (name) => renameRoom(site, room, name)),
      pair(
        form.choice("Used for", ROOM_USES, room.use ?? "", assign(room, "use")),
        form.text("Floor", room.floor, assign(room, "floor"), { list: "storeys", placeholder: "none" }),
      ),
      h("datalist", { id: "storeys" }, storeys),
      form.corners(room.outline),
      parts.length > 0 &&
        h(
          ".rows.parts",
          {},
          parts.map((part) => entryRow(form, ...part)),
        ),
      pair(
        form.action("Add a door", "door", (draft) => draft.add("door", { joins: [room.name, OUTSIDE] })),
        form.action("Add a sensor", "sensor", (draft) => draft.add("sensor", sensorAt(site, { name: room.name }))),
      ),
    ];
  },

  zone: (form, zone) => [
    form.name("Name", "zone", zone, "name"),
    form.choice("Use", ZONE_USES, zone.use === "report" ? "" : (zone.use ?? ""), assign(zone, "use")),
    note(ZONE_NOTES[zone.use ?? "report"]),
    form.corners(zone.outline),
  ],

  door(form, door, site) {
    const side = (label, n) => {
      const options = [...roomNames(site), OUTSIDE].filter((name) => name !== door.joins[1 - n]);
      return form.choice(label, options, door.joins[n], (name) => {
        door.joins[n] = name;
        if (roomNamed(site, name)?.outline) delete door.at; // its place was in another wall
      });
    };
    const addContact = (draft) =>
      draft.add("sensor", { id: freeName("contact", site.sensor), kind: "contact", _door: door._key });
    const contacts = contactsOf(site, door).map((one) => form.action(`Contact: ${one.id}`, "sensor", () => one));
    return [
      isBetweenDrawnRooms(site, door)
        ? h("p", {}, `Between ${listed(door.joins)}`)
        : pair(side("Joins", 0), side("And", 1)),
      door.at && form.number("Width, m", door, "width", "0.9"),
      contacts.length ? contacts : form.action("Add a door contact", "plus", addContact),
    ];
  },

  sensor(form, sensor, site) {
    const source = [
      form.name("Id", "sensor", sensor, "id"),
      form.text("MQTT topic, if any", sensor.topic, assign(sensor, "topic"), { maxlength: 1000 }),
    ];
    if (sensor.kind === "person") {
      const setName = (name) => (name ? void (sensor.name = name) : "Say whose phone it is");
      return [form.text("Whose", sensor.name, setName), source, note(KINDS.person.what)];
    }
    if (sensor.kind === "contact") {
      const doors = site.door.map((door) => [door._key, labelOf(door) + (door.at ? ` at ${door.at.join(", ")}` : "")]);
      const door = site.door.find(({ _key }) => _key === sensor._door);
      return [
        source,
        form.choice("On the door", doors, sensor._door, assign(sensor, "_door")),
        form.action("Show its door", "door", () => door),
      ];
    }
    return [
      pair(source),
      pair(
        form.choice("Kind", ROOM_KINDS, sensor.kind, (kind) => setKind(site, sensor, kind)),
        form.choice("Room", roomNames(site), sensor.room, (name) => setRoom(site, sensor, name)),
      ),
      note(KINDS[sensor.kind].what),
      sensor.kind !== "activity" && viewFields(form, sensor, site),
    ];
  },
};

function viewFields(form, sensor, site) {
  const [view, analog] = [viewKind(sensor), sensor.kind === "analog"];
  const measured = sensor.position || roomNamed(site, sensor.room)?.outline;
  return [
    pair(
      measured && form.choice("Sees", VIEWS.slice(analog ? 1 : 0), view, (kind) => setView(site, sensor, kind)),
      hasHold(sensor) && form.number("Hold, s", sensor, "hold", "learned", { min: 0 }),
      analog && form.number("Full scale", sensor, "full_scale", "1023"),
    ),
    sensor.position && form.point(["x", "y", "Height"], sensor.position),
    view === "radius" && form.number("Radius, m", sensor, "radius"),
    view === "heading" &&
      pair(
        form.number("Heading, °", sensor, "heading"),
        form.number("Angle, °", sensor, "fov", "90"),
        form.number("Range, m", sensor, "range", "10"),
      ),
    analog && view === "heading" && form.number("Lens facets", sensor, "facets", "unknown"),
    form.corners(sensor.sees),
  ];
}
