// Before anything is bought: what the draft's sensors cover, the error to expect, and proposed places.

import { get, latestOnly, post, Refusal } from "../api.js";
import { h, refiller, show } from "../dom.js";
import { counted, metres, percent, sentence } from "../format.js";
import { storeyOf } from "../plan/storeys.js";
import { device } from "../preferences.js";
import { server } from "../server.js";
import { advice, button, card, note, progress } from "../widgets.js";
import { pair } from "./form.js";
import { askWish, fingerprint, placeProposal, roomPrint } from "./proposals.js";

const POLL_MS = 700;
const WORST_M = 1.2;
const [GOOD, FAIR, POOR] = [
  [40, 180, 130],
  [240, 190, 60],
  [220, 50, 70],
];

/** From green at 0 through yellow to red at 1. */
function shade(badness) {
  const [from, to, share] = badness < 0.5 ? [GOOD, FAIR, 2 * badness] : [FAIR, POOR, Math.min(1, 2 * badness - 1)];
  return [...from.map((value, n) => value + (to[n] - value) * share), 125];
}

/** The work is the server's, so it goes on through a reload or a look at another view. */
export function planningCard(draft, floor, signal) {
  const [output, jobList, legend] = [h(".stack"), h(".stack"), h(".legend.floating.planned")];
  const [showJobs, bars] = [refiller(jobList), new Map()];
  const askCoverage = latestOnly(() => post("page/plan/coverage", { site: shownSite() }));
  let [mapped, jobs] = [null, []];
  floor.element.append(legend);

  /** Storeys share their coordinates, so a map is of the one that is shown. */
  function shownSite() {
    const site = draft.table();
    const room = site.room.filter((one) => floor.storey === null || storeyOf(one) === floor.storey);
    const hidden = new Set(site.room.filter((one) => !room.includes(one)).map(({ name }) => name));
    const shown = (entry) => !(entry.joins ?? [entry.room, entry.leads_to]).some((name) => hidden.has(name));
    return { ...site, room, door: site.door.filter(shown), sensor: site.sensor.filter(shown) };
  }
  const sitePrint = () => {
    const { room, sensor } = shownSite();
    const placing = ({ kind, position, sees, radius, heading, fov, range }) => [
      kind,
      position,
      sees,
      radius,
      heading,
      fov,
      range,
    ];
    return fingerprint([room.map(({ outline }) => outline), sensor.map(placing)]);
  };

  function clear() {
    floor.showMap((mapped = null));
    show(legend);
    show(output);
  }

  function paint(result, column, colour, [best, worst], ...lines) {
    mapped = sitePrint();
    const cells = result.cells.filter((cell) => cell[column] !== null).map((cell) => [cell[0], cell[1], cell[column]]);
    floor.showMap({ size: result.cell, cells }, colour);
    show(legend, best, h("i.ramp.error"), worst);
    show(output, lines, button("Hide the map", clear));
    floor.element.scrollIntoView({ block: "nearest" });
  }

  async function coverage() {
    paint(await askCoverage(), 2, (sensors) => shade([1, 0.5, 0.25][sensors] ?? 0), ["Seen by 3 or more", "by none"]);
  }

  async function showErrors(job) {
    const result = await get(`page/plan/${job.id}`);
    const errors = ({ error_m }) => error_m?.map((error, n) => `${metres(error)} for ${n + 1}`).join(", ");
    const line = (room) =>
      h(
        "div",
        {},
        h("b", {}, room.name),
        note([`${percent(room.covered)} covered`, errors(room)].filter(Boolean).join(" · ")),
      );
    const caveat = note("The errors are simulated, by number of people, before any calibration.");
    paint(
      result,
      3,
      (error) => shade(error / WORST_M),
      ["Simulated error: 0", `${WORST_M} m`],
      result.rooms.map(line),
      caveat,
    );
  }

  async function place(job) {
    const { sensors } = await get(`page/plan/${job.id}`);
    placeProposal(draft, roomOf(job), sensors);
    await act(job, "dismiss", { dismissed: true });
    await coverage();
  }

  const roomOf = (job) => draft.site.room.find((room) => roomPrint(room) === job.plan);
  const act = async (job, action, content) => refresh(await post(`page/plan/${job.id}/${action}`, content));
  const start = async (wish, plan, site) => refresh(await post("page/plan", { site, wish, device, plan }));

  async function propose() {
    const wish = await askWish(draft.site);
    if (wish) await start(wish, roomPrint(draft.site.room.find(({ name }) => name === wish.room)), draft.table());
  }

  function describe(job) {
    const [own, room] = [job.owner === device, job.wish && (roomOf(job)?.name ?? job.wish.room)];
    const what = job.wish ? `${counted(job.wish.sensors, "sensor")} for ${room}` : "The expected error";
    const label = own ? what : `${what}, asked on another device`;
    const drop =
      own && button(job.state === "done" ? "Discard" : job.error ? "Close" : "Cancel", () => act(job, "cancel"));
    if (job.error) return own && advice(sentence(job.error), drop);
    if (job.state !== "done") {
      bars.set(job.id, progress(job.progress, label));
      return [
        note(`${label}: ${job.state === "waiting" ? "waiting its turn" : "simulating"}…`),
        bars.get(job.id),
        drop,
      ];
    }
    if (!holds(job)) return own && !job.dismissed && advice(`${what}: the plan has changed since. Ask again.`, drop);
    if (job.dismissed && !own) return null;
    const take = job.wish
      ? button(job.dismissed ? "Place them again" : "Place them", () => place(job), {
          kind: own && !job.dismissed ? "primary" : "plain",
        })
      : button("Show it", () => showErrors(job));
    return [note(`${label}: ready.`), take];
  }

  const holds = (job) => (job.wish ? Boolean(roomOf(job)) : job.plan === sitePrint());

  async function refresh() {
    const [before, now] = [jobs, (jobs = await get("page/plan"))];
    showJobs(
      now.map((job) => [job.id, job.state, job.dismissed, holds(job), job.wish && roomOf(job)?.name]),
      () => now.map(describe),
    );
    for (const job of now) if (bars.has(job.id)) bars.get(job.id).value = job.progress;
    const justDone = (job) => job.state === "done" && before.some(({ id, state }) => id === job.id && state !== "done");
    const assessed = now.find((job) => job.owner === device && !job.wish && justDone(job) && holds(job));
    if (assessed) await showErrors(assessed);
  }

  const outdate = () => mapped && mapped !== sitePrint() && clear();
  draft.addEventListener("change", outdate, { signal });
  floor.addEventListener("storey", outdate);
  const buttons = [
    pair(
      button("Coverage", coverage),
      button("Expected error", () => start(null, sitePrint(), shownSite())),
    ),
    button("Propose sensors…", propose),
  ];
  const element = card("Before you buy", buttons, jobList, output);
  server.poll(POLL_MS, () => element.isConnected && refresh(), signal);
  return element;
}
