// Starts the server's guided enrolment, and shows how it is going.

import { post } from "../api.js";
import { h } from "../dom.js";
import { counted, sentence } from "../format.js";
import { device } from "../preferences.js";
import { server } from "../server.js";
import { advice, button, field, note, progress, select } from "../widgets.js";
import { askName } from "./names.js";

const PACES = ["at your usual pace", "slowly", "at your usual pace", "briskly"];
const HOW = "Walk past the sensor alone, back and forth. Between passes, wait three seconds out of its view.";
const SIMULATED = "A simulated person does the walking, for about four minutes, while the others keep still.";
export const DOUBTS = { likeness: "it looks like someone else", company: "someone else seemed to be in the room" };

export function beginEnrolment(rooms, known = "") {
  const chooser = select(rooms, rooms[0]);
  async function begin(name) {
    await post("page/people/enrolment", { device, name, room: chooser.value });
    if (server.status.simulated) await post("page/pace", { name, room: chooser.value });
  }
  const how = note(server.status.simulated ? SIMULATED : HOW);
  return askName("Enrol someone", "Start", begin, known, rooms.length > 1 && field("Room", chooser), how);
}

export function enrolmentCard({ owner, name, room, state, error, added, needed, left_out }, refresh) {
  const act = (path, content) => async () => refresh(await post(`page/people/${path}`, content));
  const [running, doubtful] = [state === "running", Object.keys(left_out)];
  const prompt = {
    running: `Walk past ${PACES[Math.floor(added / 2) % PACES.length]}`,
    enough: `That is enough. Thank you, ${name}.`,
    idle: "Ended, since nobody passed for five minutes",
    failed: "Ended by a fault",
  }[state];
  const tally = [
    `${counted(added, "walk")} added`,
    running && `about ${needed} to go`,
    owner !== device && "started on another device",
  ];
  const reasons = [...new Set(Object.values(left_out))].map((why) => DOUBTS[why]).join(", or ");
  return h(
    "section.card.enrolment",
    {},
    h(
      ".row.apart",
      {},
      h("h3", {}, `Enrolling ${name} in ${room ?? "a room that is gone"}`),
      button(running ? "Stop" : "Done", act("enrolment/end"), { "data-focus": "end" }),
    ),
    h("strong.figure", { role: "status" }, prompt),
    progress(state === "enough" ? 1 : added / (added + needed || 1), "Enrolment"),
    note(tally.filter(Boolean).join(" · ")),
    error && advice(sentence(error)),
    doubtful.length > 0 &&
      advice(
        `${counted(doubtful.length, "walk")} left out: ${reasons}.`,
        button("Add them all the same", act("label", { walks: doubtful, name })),
      ),
  );
}
