// The wave test: whether each analog channel is good enough to track with. It needs no site.

import { get } from "../api.js";
import { h, setText, show } from "../dom.js";
import { counted, percent, sentence } from "../format.js";
import { server } from "../server.js";
import { Traces } from "../traces.js";
import { badge, button, card, note, progress } from "../widgets.js";

const MOST_CHANNELS = 64;
/** The server holds half a minute of signal, so a test that ends later than this has lost its beginning. */
const MOST_LATE_S = 7;

/** With a sensor's id, only its room is tested. */
export async function waveView(signal, id) {
  const steps = await get("page/wave-test/steps");
  const analog = (server.site?.sensor ?? []).filter(({ kind }) => kind === "analog");
  const room = analog.find((sensor) => sensor.id === id)?.room;
  const [traces, cards, grid] = [new Traces(signal), new Map(), h(".cards")];
  const [instruction, control] = [h("p.figure", { role: "status" }), h("div")];
  let started = null;

  function add(sensor) {
    if (cards.has(sensor.id) || cards.size === MOST_CHANNELS) return;
    cards.set(sensor.id, channelCard(sensor, traces));
    grid.append(cards.get(sensor.id).element);
    offer("Test with the sensors mounted, and powered for a minute.", "Start");
  }

  function offer(text, label) {
    started = null;
    setText(instruction, text);
    show(control, button(label, start, { kind: "primary" }));
  }

  function start() {
    started = server.now;
    for (const each of cards.values()) each.grade(null);
    advance();
  }

  async function advance() {
    if (started === null) return;
    let elapsed = server.now - started;
    for (const step of steps) {
      if (elapsed < step.seconds) {
        setText(instruction, step.instruction);
        return show(control, progress(elapsed / step.seconds, "This step"));
      }
      elapsed -= step.seconds;
    }
    if (elapsed > MOST_LATE_S) return offer("The test was interrupted. Keep this page in view.", "Test again");
    const grades = Object.entries(await get("page/wave-test/grades", { id: [...cards.keys()], start: started }));
    for (const [id, quality] of grades) cards.get(id).grade(quality);
    const good = grades.filter(([, { grade }]) => grade === "good").length;
    offer(`${good} of ${counted(grades.length, "channel")} good enough to track with.`, "Test again");
  }

  async function findChannels() {
    const unbound = (await get("heard")).filter(({ kind, sensor }) => kind === "analog" && !sensor);
    // A signal rests near half of its full scale.
    if (started === null) for (const { id, value } of unbound) add({ id, kind: "analog", full_scale: 2 * value || 1 });
  }

  setText(instruction, "No analog signal has come yet. Give the server --serial or --mqtt, and power the board.");
  analog.filter((sensor) => !room || sensor.room === room).forEach(add);
  if (!room) server.poll(1000, findChannels, signal);
  server.poll(100, advance, signal);
  const about = note("In half a minute, it tells whether each analog sensor is wired well enough to track with.");
  const title = h(".title", {}, h("div", {}, h("h1", {}, "Wave test"), about));
  return h(".page", {}, title, card(null, instruction, control), grid);
}

function channelCard(sensor, traces) {
  const [state, signs, advice] = [h("span"), h("dl.signs"), h("p.advice")];
  const heading = h(".row.apart", {}, h("h3", {}, sensor.id), state);
  return {
    element: h("section.card.sensor-card", {}, heading, traces.chart(sensor), signs, advice),
    grade(quality) {
      const { grade, swing, noise, rate } = quality ?? {};
      const measured = [
        ["Swing", swing != null && percent(swing)],
        ["Noise", noise != null && percent(noise, 2)],
        ["Rate", rate != null && `${rate.toFixed(0)} Hz`],
      ];
      show(state, grade && badge(sentence(grade), grade === "good" ? "good" : "bad"));
      show(
        signs,
        measured.map(([label, value]) => value && h("div", {}, h("dt", {}, label), h("dd", {}, value))),
      );
      setText(advice, grade && grade !== "good" ? quality.advice : "");
    },
  };
}
