// What each room's light would have done over the recorded days, beside a plain timer.

import { get } from "../api.js";
import { h, show, svg } from "../dom.js";
import { clock, counted, day, duration, sentence } from "../format.js";
import { server } from "../server.js";
import { card, field, note, progress, select } from "../widgets.js";

const DAY_S = 86400;

/** Returns the card, and `follow(hasHistory)` to call whenever a replay has begun. */
export function lightsCard(signal) {
  const body = h(".stack");
  let minutes = "5";
  let replays = 0;
  let waiting = false;

  async function look() {
    if (!waiting) return;
    const replay = replays;
    const state = await get("page/setup/lights");
    if (replay !== replays) return;
    waiting = "progress" in (state ?? {});
    if (waiting) show(body, note("Replaying your history…"), progress(state.progress, "Replay"));
    else if (state?.result) render(state.result);
    else show(body, note(sentence(state?.error ?? "the replay was stopped.")));
  }

  function render(result) {
    const { start, end, shown, rooms } = result;
    const timers = Object.keys(rooms[0].timers).map((each) => [each, `${each} min`]);
    const choose = (chosen) => {
      minutes = chosen;
      render(result);
    };
    const days = Math.max((end - start) / DAY_S, 1);
    const figures = ({ lit_s, went_dark }) =>
      `On ${duration(lit_s / days)} a day` +
      (went_dark === null ? "" : ` · went dark on someone ${counted(went_dark, "time")}`);
    const judged = rooms.filter(({ tracked }) => tracked.went_dark !== null);
    const headline = (label, lightOf) => {
      const total = (key) => judged.reduce((sum, room) => sum + lightOf(room)[key], 0);
      return h(
        "div",
        {},
        note(label),
        h("b.figure", {}, counted(total("went_dark"), "time")),
        note(`dark on someone · ${(total("lit_s") / days / 3600).toFixed(1)} hours of light a day`),
      );
    };
    const strip = (label, kind, spells, text) =>
      h(".setup-strip", {}, note(label), h("div", {}, bars(spells, shown, kind), text && note(text)));
    show(
      body,
      note(`Your own sensors over the last ${duration(end - start)}, replayed. No light was touched.`),
      judged.length > 0 &&
        h(
          ".setup-pair",
          {},
          headline("With pirtrack", ({ tracked }) => tracked),
          headline(`With a timer of ${minutes} min`, ({ timers }) => timers[minutes]),
        ),
      field("Compare with a timer of", select(timers, minutes, choose)),
      h(
        ".setup-strip",
        {},
        h("span"),
        h(
          ".row.apart",
          {},
          shown.map((time) => note(`${day(time)}, ${clock(time)}`)),
        ),
      ),
      rooms.map(({ room, sensed, tracked, timers }) =>
        h(
          "section.setup-room",
          { "aria-label": room },
          h("h3", {}, room),
          strip("Sensors", "sensed", sensed),
          strip("pirtrack", "tracked", tracked.spells, figures(tracked)),
          strip("Timer", "timed", timers[minutes].spells, figures(timers[minutes])),
        ),
      ),
      note(
        "Going dark on someone is an estimate: the light went off between two movements in a room, and nobody was " +
          "seen to go or come. pirtrack reasons alike, so this favours it. The totals leave out bedrooms, " +
          "and rooms that can be left unseen.",
      ),
    );
  }

  server.poll(300, look, signal);
  return {
    element: card("What your lights would have done", body),
    follow(hasHistory) {
      replays += 1;
      waiting = hasHistory;
      show(body, note(hasHistory ? "Replaying your history…" : "Home Assistant has recorded no motion to replay yet."));
    },
  };
}

function bars(spells, [from, until], kind) {
  const along = (time) => (1000 * (time - from)) / Math.max(until - from, 1);
  const path = spells.map(([on, off]) => `M${along(on)} 0h${Math.max(along(off) - along(on), 1)}v1H${along(on)}z`);
  const frame = { viewBox: "0 0 1000 1", preserveAspectRatio: "none", "aria-hidden": true };
  return svg(`svg.setup-bars.${kind}`, frame, svg("path", { d: path.join("") }));
}
