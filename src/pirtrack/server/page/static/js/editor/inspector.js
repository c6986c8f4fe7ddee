// The form for the selected room, door, zone or sensor.

import { h } from "../dom.js";
import { sentence } from "../format.js";
import { OUTSIDE } from "../plan/layout.js";
import { button, field, iconButton, note, select, toast } from "../widgets.js";
import {
  contactSides,
  contactsOf,
  freeName,
  isPlaced,
  rejoin,
  remove,
  renameRoom,
  sensorAt,
  setKind,
  setView,
  viewKind,
} from "./edits.js";

const USES = [
  ["report", "Report on it"],
  ["rest", "A place to rest"],
  ["ignore", "Ignore motion here"],
];
const USE_NOTES = {
  report: "It gets its own count and history.",
  rest: "People keep still here for long, as on a bed or a sofa, and are held all the same.",
  ignore: "Motion that stays inside it is nobody: for a fan, a curtain or a pet's corner.",
};
const KINDS = [
  ["binary", "On/off"],
  ["analog", "Analog"],
];
const VIEWS = [
  ["room", "Its room"],
  ["radius", "A disc"],
  ["sees", "A drawn area"],
  ["heading", "A fan (wall)"],
];

export function inspector(draft, entry, tools) {
  const part = draft.partOf(entry);
  const title = h(
    ".row",
    {},
    iconButton("back", "Back to the site", () => draft.select(null)),
    h("h2.grow", {}, entry.kind === "contact" ? "Door contact" : sentence(part)),
    iconButton("trash", "Delete", () => removeSelected(draft)),
  );
  const place = !isPlaced(entry) && button("Draw it on the plan", () => tools.pick(part, entry), { symbol: "edit" });
  return h("section.card.inspector", {}, title, FORMS[part](new Form(draft), entry, draft.site), place);
}

export function removeSelected(draft) {
  remove(draft.site, draft.partOf(draft.selected), draft.selected);
  draft.commit();
}

/** Fields that change the draft. Typing never rebuilds the panel, which would take the focus away. */
export class Form {
  constructor(draft) {
    this.draft = draft;
  }

  /** `set(text)` may return a reason to refuse. */
  text(label, value, set, more) {
    const onchange = ({ target }) => {
      const refusal = set(target.value.trim());
      if (typeof refusal === "string") (toast(refusal, "bad"), (target.value = value));
      else value = target.value;
      this.draft.commit({ rebuild: false });
    };
    return field(label, h("input", { value: value ?? "", maxlength: 200, autocomplete: "off", onchange, ...more }));
  }

  /** A key of an entry or an index of a point. Left empty, a key takes its default, and an index stays as it was. */
  number(label, owner, key, placeholder) {
    const set = (text) => {
      if (text !== "") owner[key] = Number(text);
      else if (placeholder === undefined) return `${label} needs a number`;
      else delete owner[key];
    };
    return this.text(label, owner[key], set, { type: "number", step: "any", placeholder });
  }

  name(label, part, entry, key, set = (name) => void (entry[key] = name)) {
    return this.text(label, entry[key], (name) => {
      if (!name) return `A ${part} needs a name`;
      if (this.draft.site[part].some((other) => other !== entry && other[key] === name))
        return `There is already a ${part} ${name}`;
      if (part === "room" && name === OUTSIDE) return "That name stands for everything without sensors";
      set(name);
    });
  }

  choice(label, options, value, set) {
    return field(
      label,
      select(options, value, (chosen) => (set(chosen), this.draft.commit()), { name: label }),
    );
  }

  point(labels, point) {
    return h(
      ".row.even",
      {},
      labels.map((label, axis) => this.number(label, point, axis)),
    );
  }

  corners(outline) {
    const drop = (n) => () => (outline.splice(n, 1), this.draft.commit());
    const row = (corner, n) =>
      h(
        ".corner-row",
        {},
        this.point(["x", "y"], corner),
        iconButton("minus", "Remove this corner", drop(n), { disabled: outline.length < 4 }),
      );
    return outline && h("details", {}, h("summary", {}, "Corners, in metres"), h(".stack", {}, outline.map(row)));
  }

  action(label, symbol, create) {
    return button(label, () => ((this.draft.selected = create(this.draft)), this.draft.commit()), { symbol });
  }
}

const roomOptions = (site) => site.room.map(({ name }) => name);

const FORMS = {
  room: (form, room, site) => [
    form.name("Name", "room", room, "name", (name) => renameRoom(site, room, name)),
    form.corners(room.outline),
    !room.outline && [
      note("This room has no measurements. That is enough for on/off sensors."),
      form.action("Add a door", "door", (draft) => draft.add("door", { joins: [room.name, OUTSIDE] })),
      form.action("Add a sensor", "sensor", (draft) => draft.add("sensor", sensorAt(site, room))),
    ],
  ],

  zone: (form, zone) => [
    form.name("Name", "zone", zone, "name"),
    form.choice("Use", USES, zone.use ?? "report", (use) => (use === "report" ? delete zone.use : (zone.use = use))),
    note(USE_NOTES[zone.use ?? "report"]),
    form.corners(zone.outline),
  ],

  door(form, door, site) {
    const side = (label, n) =>
      form.choice(label, [...roomOptions(site), OUTSIDE], door.joins[n], (name) =>
        rejoin(site, door, door.joins.with(n, name)),
      );
    const [contact] = contactsOf(site, door);
    const addContact = (draft) =>
      draft.add("sensor", { id: freeName("contact", site.sensor), kind: "contact", ...contactSides(door.joins) });
    return [
      h(".row.even", {}, side("Joins", 0), side("And", 1)),
      door.at && [form.point(["x", "y"], door.at), form.number("Width, m", door, "width", "0.9")],
      contact
        ? form.action(`Contact: ${contact.id}`, "sensor", () => contact)
        : form.action("Add a door contact", "plus", addContact),
    ];
  },

  sensor(form, sensor, site) {
    const setTopic = (topic) => void (topic ? (sensor.topic = topic) : delete sensor.topic);
    const source = [
      form.name("Id", "sensor", sensor, "id"),
      form.text("MQTT topic, if any", sensor.topic, setTopic, { maxlength: 1000 }),
    ];
    if (sensor.kind === "contact") {
      const door = site.door.find((one) => contactsOf(site, one).includes(sensor));
      return [source, door && form.action(`On the door: ${door.joins.join(" – ")}`, "door", () => door)];
    }
    const [view, analog] = [viewKind(sensor), sensor.kind === "analog"];
    return [
      h(".row.even", {}, source),
      h(
        ".row.even",
        {},
        form.choice("Kind", KINDS, sensor.kind, (kind) => setKind(site, sensor, kind)),
        form.choice("Sees", VIEWS.slice(analog ? 1 : 0), view, (kind) => setView(site, sensor, kind)),
      ),
      sensor.position
        ? form.point(["x", "y", "Height"], sensor.position)
        : form.choice("Room", roomOptions(site), sensor.room, (name) => (sensor.room = name)),
      view === "heading" &&
        h(
          ".row.even",
          {},
          form.number("Heading, °", sensor, "heading"),
          form.number("Angle, °", sensor, "fov", "90"),
          form.number("Range, m", sensor, "range", "10"),
        ),
      (analog || view === "radius") &&
        h(
          ".row.even",
          {},
          view === "radius" && form.number("Radius, m", sensor, "radius"),
          analog && view === "heading" && form.number("Lens facets", sensor, "facets", "unknown"),
          analog && form.number("Full scale", sensor, "full_scale", "1023"),
        ),
      form.corners(sensor.sees),
    ];
  },
};
