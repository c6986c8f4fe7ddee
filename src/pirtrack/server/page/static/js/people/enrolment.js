// Guided enrolment: each new walk in one room goes to one person, until the recogniser has enough.

import { post } from "../api.js";
import { h, setText } from "../dom.js";
import { counted } from "../format.js";
import { server } from "../server.js";
import { button, field, note, progress, select } from "../widgets.js";
import { askName } from "./names.js";

const PACES = ["at your usual pace", "slowly", "at your usual pace", "briskly"];
const TOP_UP = 6; // for someone who had enough already

/** The sensors whose walks can be enrolled: those on walls. A gallery made elsewhere may use any analog one. */
export function recognising() {
  const analog = server.site.sensor.filter(({ kind }) => kind === "analog");
  const onWalls = analog.filter(({ heading }) => heading !== null);
  return onWalls.length || !server.status.names.length ? onWalls : analog;
}

export class Enrolment {
  #run = null;

  constructor() {
    [this.title, this.prompt, this.tally] = [h("h3"), h("strong.figure", { "aria-live": "polite" }), note()];
    [this.bar, this.stop] = [progress(0, "Enrolment"), button("Stop", () => this.#end())];
    const head = h(".row.apart", {}, this.title, this.stop);
    this.element = h("section.card.enrolment", { hidden: true }, head, this.prompt, this.bar, this.tally);
  }

  async begin(known = "") {
    const analog = recognising();
    const rooms = [...new Set(analog.map(({ room }) => room))];
    const chooser = select(rooms, rooms[0]);
    const how = note("Walk past the sensor alone, back and forth. Between passes, wait three seconds out of its view.");
    const name = await askName("Enrol someone", "Start", known, rooms.length > 1 && field("Room", chooser), how);
    if (!name) return;
    const room = chooser.value;
    const sensors = new Set(analog.filter((sensor) => sensor.room === room).map(({ id }) => id));
    this.#run = { name, room, sensors, since: server.now, seen: new Set(), added: 0, skipped: 0 };
    setText(this.title, `Enrolling ${name} in ${room}`);
    this.element.hidden = false;
  }

  /** Takes the latest review and walks. */
  async update(people, walks) {
    const run = this.#run;
    if (!run) return;
    const review = people.find(({ name }) => name === run.name);
    run.atLeast ??= review?.needed === 0 ? TOP_UP : 1;
    const needed = Math.max(review?.needed ?? Infinity, run.atLeast - run.added);
    this.#show(run, needed);
    if (server.frame.people.filter(({ room }) => room === run.room).length > 1) run.crowdedAt = server.now;
    // One at a time, since each may be the last that is needed.
    const walk = walks.findLast(
      ({ id, start, sensor }) => start > run.since && run.sensors.has(sensor) && !run.seen.has(id),
    );
    if (!walk || needed <= 0) return;
    run.seen.add(walk.id);
    if (run.crowdedAt > walk.start) run.skipped++;
    else await this.#add(run, walk);
  }

  async #add(run, walk) {
    try {
      await post(`walks/${walk.id}/name`, { name: run.name });
      run.added++;
    } catch (error) {
      this.#end();
      throw error;
    }
  }

  #show(run, needed) {
    const pace = PACES[Math.floor(run.added / 2) % PACES.length];
    setText(this.prompt, needed > 0 ? `Walk past ${pace}` : `That is enough. Thank you, ${run.name}.`);
    setText(this.stop, needed > 0 ? "Stop" : "Done");
    this.bar.value = needed > 0 ? run.added / (run.added + needed) : 1;
    const skipped =
      run.skipped &&
      `${run.skipped} left out because someone else seemed to be in the room; name them below if they were yours`;
    const parts = [
      `${counted(run.added, "walk")} added`,
      needed > 0 && needed < Infinity && `about ${needed} to go`,
      skipped,
    ];
    setText(this.tally, parts.filter(Boolean).join(" · "));
  }

  #end() {
    this.#run = null;
    this.element.hidden = true;
  }
}
