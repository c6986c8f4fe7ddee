// Binds a sensor of the draft to a channel or topic that the server has heard.

import { get } from "../api.js";
import { KINDS } from "../kinds.js";
import { toast, undoable, warn } from "../widgets.js";
import { freeName, setKind } from "./edits.js";
import { identityKey } from "./identities.js";

const OF_THE_DEVICE = ["id", "topic", "uid", "hold", "full_scale", "_identity"];
const TRACE_S = 30;

export const isWavedAt = (heard) => heard.activity > 0.3;

/** As the server will bind them. A device's only switch, or its first, may have any id that is not another's. */
export function boundTo({ id, kind, topic }, heard) {
  if (heard.topic && heard.topic !== topic) return false;
  const named = [heard.id, heard.label].some((name) => name.toLowerCase() === id.toLowerCase());
  const first = heard.topic && kind !== "analog" && ["", "Switch1"].includes(heard.label);
  return named || Boolean(first && !/Switch\d+$/.test(id));
}

export const ownerOf = (site, heard) => site.sensor.find((sensor) => boundTo(sensor, heard));

/** Binds it, swaps with the sensor that has that channel, or lets go of it if it is this sensor's own. */
export async function bind(draft, sensor, heard) {
  const [{ site }, owner] = [draft, ownerOf(draft.site, heard)];
  if (owner === sensor) {
    sensor.id = freeName("sensor", site.sensor);
    delete sensor.topic;
    return draft.commit();
  }
  const kind = owner?.kind ?? (await kindOf(heard));
  const adopted = await kindToAdopt(sensor, kind, heard.id);
  if (!adopted || !draft.partOf(sensor)) return;
  if (owner) swap(site, sensor, owner);
  else Object.assign(sensor, { id: freeId(site, sensor, heard), topic: heard.topic ?? undefined });
  if (adopted !== sensor.kind) setKind(site, sensor, adopted);
  draft.commit();
  if (owner) undoable(`Swapped: the sensor in ${owner.room ?? "no room"} is now ${owner.id}`, () => draft.undo());
}

/** A board prints an on/off sensor as numbers too, but only ever 0 and 1. */
async function kindOf({ id, kind, value }) {
  if (kind !== "analog" || ![0, 1].includes(value)) return kind;
  const { traces } = await get("traces", { id, seconds: TRACE_S });
  return (traces[id]?.values ?? []).every((one) => one === 0 || one === 1) ? "binary" : kind;
}

/** Resolves to the kind that a sensor should have on such a channel, or to null if that is a mistake. */
async function kindToAdopt(sensor, kind, id) {
  const [fixed, heardAs] = [["contact", "person"], KINDS[kind].label.toLowerCase()];
  if (kind === sensor.kind) return kind;
  if (kind === "binary") return sensor.kind === "analog" ? kind : sensor.kind; // it may be any switch
  if (![sensor.kind, kind].some((one) => fixed.includes(one))) return kind;
  if (kind === "contact" && !fixed.includes(sensor.kind)) {
    const why =
      "Taken as motion, an open window would hold someone in the room. For a door between rooms, select that door " +
      "and add a contact. A fridge or a cupboard can count as a sign of activity.";
    return (await warn(`${id} is a contact`, why, "Use it as activity")) ? "activity" : null;
  }
  toast(`${id} is of the kind “${heardAs}”, and this sensor is “${KINDS[sensor.kind].label.toLowerCase()}”`, "bad");
  return null;
}

function swap(site, one, other) {
  for (const sensor of [one, other]) sensor._identity = identityKey(sensor);
  for (const key of OF_THE_DEVICE) [one[key], other[key]] = [other[key], one[key]];
  if (![one, other].some(({ kind }) => ["contact", "person"].includes(kind))) setKind(site, other, one.kind);
  else if (other.kind === "contact" || other.kind === "person")
    for (const key of ["hold", "full_scale"]) delete other[key];
}

/** Two topics may offer the same id. On a topic of its own, a switch may have any. */
function freeId(site, sensor, { id }) {
  const others = site.sensor.filter((other) => other !== sensor);
  return others.some((other) => other.id === id) ? freeName(`${id}_`, others) : id;
}
