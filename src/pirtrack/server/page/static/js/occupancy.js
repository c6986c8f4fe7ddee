// What a frame says of each room.

/** After downtime, and until the tracker has spoken, nothing is known. That is not the same as nobody. */
export const isUnknown = ({ people, confidence, occupancy = {} }) =>
  !people.length && !confidence && !Object.keys(occupancy).length;

/** A function from a room's name to its people, `occupied` and `probability`. Older histories have no probability. */
export function roomStates({ people, occupancy = {} }) {
  const byRoom = Map.groupBy(people, ({ room }) => room);
  return (name) => {
    const [here, state] = [byRoom.get(name) ?? [], Object.hasOwn(occupancy, name) ? occupancy[name] : null];
    return { people: here, occupied: state?.occupied ?? here.length > 0, probability: state?.probability ?? null };
  };
}
