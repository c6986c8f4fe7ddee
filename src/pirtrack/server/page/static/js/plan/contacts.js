// Which door each contact is on. The site file says only which rooms it is between, and perhaps where it is.

import { distance, least } from "./geometry.js";

export const sidesKey = (joins) => JSON.stringify(joins.toSorted());

/** A Map from contact to door. In the editor, a contact's `_door` holds its door's key. */
export function doorsOfContacts({ door: doors = [], sensor: sensors = [] }) {
  const between = Map.groupBy(doors, ({ joins }) => sidesKey(joins));
  const [found, taken] = [new Map(), new Set()];
  const contacts = sensors.filter(({ kind }) => kind === "contact");
  for (const contact of contacts.toSorted((a, b) => !a.position - !b.position)) {
    const { position, room, leads_to, _door } = contact;
    const cost = (door) => (position ? (door.at ? distance(door.at, position) : 1e6) : 2 * taken.has(door) + !!door.at);
    const door = _door
      ? doors.find(({ _key }) => _key === _door)
      : least(between.get(sidesKey([room, leads_to])) ?? [], cost);
    if (door) (found.set(contact, door), taken.add(door));
  }
  return found;
}
