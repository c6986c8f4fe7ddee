// Asking where a room's analog sensors should go, and putting the answer into the draft.

import { Refusal } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { ask, field, note, select, undoable } from "../widgets.js";
import { freeName } from "./edits.js";
import { pair } from "./form.js";

const MOUNTS = [
  ["any", "Wherever is best"],
  ["ceiling", "On the ceiling"],
  ["wall", "On the walls"],
];
const OF_THE_DEVICE = ["id", "uid", "topic", "full_scale", "_key", "_origin", "_identity"];

/** A short text that changes with the value. */
export const fingerprint = (value) =>
  String([...JSON.stringify(value)].reduce((sum, letter) => (sum * 131 + letter.codePointAt(0)) % 68719476731, 0));

/** A proposal holds for an outline, whatever its room is called by then. */
export const roomPrint = ({ outline, floor }) => fingerprint([outline, floor]);

export async function askWish(site) {
  const rooms = site.room.filter(({ outline }) => outline).map(({ name }) => name);
  if (!rooms.length) throw new Refusal("draw a room first");
  const [room, mount] = [select(rooms, rooms[0]), select(MOUNTS, "any")];
  const sensors = h("input", { type: "number", min: 1, max: 64, value: 4, required: true });
  const height = h("input", { type: "number", min: 2, max: 6, step: "any", value: 2.5, required: true });
  const form = [
    pair(field("Room", room), field("Analog sensors", sensors)),
    pair(field("Where", mount), field("Ceiling height, m", height)),
    note("If you take them, they replace the room's analog sensors in your draft."),
  ];
  if (!(await ask("Propose sensors", form, { confirm: "Propose" }))) return null;
  return { room: room.value, sensors: sensors.valueAsNumber, mount: mount.value, height: height.valueAsNumber };
}

/** The room's analog sensors move to the proposed places, and keep their channels and comments. */
export function placeProposal(draft, room, proposed) {
  const { site } = draft;
  const present = site.sensor.filter((sensor) => sensor.kind === "analog" && sensor.room === room.name);
  site.sensor = site.sensor.filter((sensor) => !present.slice(proposed.length).includes(sensor));
  proposed.forEach((place, n) => {
    const sensor = present[n] ?? draft.add("sensor", { id: freeName("s", site.sensor) });
    for (const key of Object.keys(sensor)) if (!OF_THE_DEVICE.includes(key)) delete sensor[key];
    for (const key of Object.keys(place)) if (!OF_THE_DEVICE.includes(key)) sensor[key] = place[key];
    sensor.room = room.name;
  });
  draft.commit();
  undoable(`${counted(proposed.length, "sensor")} placed in your draft`, () => draft.undo());
}
