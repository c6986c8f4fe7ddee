// Who is enrolled and the recent walks or, after #people/NAME, all of one person's walks.

import { get } from "../api.js";
import { h, refiller } from "../dom.js";
import { beginEnrolment, enrolmentCard } from "../people/enrolment.js";
import { formerCard, personCard } from "../people/person.js";
import { walkCard } from "../people/walks.js";
import { server } from "../server.js";
import { button, empty, iconButton, note } from "../widgets.js";

const RECENT = 18;
const MOST_RECENT = 200;
const EVERY_MS = 1000;
const WHY = "People are told apart by how they walk past it. On/off and ceiling sensors do not see enough of a stride.";
const OFF = "Recognition is off until someone is enrolled. It is a convenience, not a lock.";
const NO_WALKS = "None yet. A walk is one pass in front of an analog sensor, with a quiet moment before and after.";

export async function peopleView(signal, chosen) {
  const first = await get("page/people");
  if (!first.rooms.length && !first.people.length && !server.status.former_names.length) {
    return empty(
      "people",
      "Names need an analog sensor on a wall",
      note(WHY),
      h("a.button.primary", { href: "#edit" }, "Place one"),
    );
  }
  const [enrolling, peopleGrid, walksGrid, paging] = [h(".stack"), h(".cards"), h(".cards"), h(".row")];
  const [showEnrolment, showPeople, showWalks, showPaging] = [enrolling, peopleGrid, walksGrid, paging].map(refiller);
  const walks = chosen ? enrolledWalks(chosen, refresh) : recentWalks(walksGrid, refresh);
  let turns = 0;

  async function refresh() {
    if (signal.aborted) return;
    const turn = ++turns;
    const overview = await get("page/people");
    const found = await walks.load(overview);
    if (turn !== turns) return;
    const { people, enrolment } = overview;
    const shown = people.filter(({ name }) => !chosen || name === chosen);
    const former = chosen ? [] : server.status.former_names;
    if (chosen && !shown.length && location.hash.includes("/") && !document.querySelector("dialog"))
      location.hash = "people";
    showEnrolment(enrolment, () => enrolment && enrolmentCard(enrolment, refresh));
    showPeople([people, former], () => [
      shown.map((one) => personCard(one, overview)),
      former.map(formerCard),
      !people.length && note(OFF),
    ]);
    const card = (walk) => walkCard(walk, people, refresh, enrolment?.left_out[walk.id]);
    showWalks([people, found, enrolment?.left_out], () => (found.length ? found.map(card) : note(NO_WALKS)));
    showPaging(walks.place(), walks.controls);
  }

  await refresh();
  server.poll(EVERY_MS, refresh, signal, { wait: true });
  const title = h("div", {}, h("h1", {}, "People"), note("Recognised by the way they walk past an analog sensor."));
  const enrol = { kind: "primary", symbol: "plus", disabled: !first.rooms.length };
  const action = chosen
    ? h("a.button.plain", { href: "#people" }, "Everyone")
    : button("Enrol someone", () => beginEnrolment(first.rooms), enrol);
  const heading = h("h2", {}, chosen ? "Enrolled walks" : "Recent walks");
  return h(".page", {}, h(".title", {}, title, action), enrolling, peopleGrid, heading, walksGrid, paging);
}

function recentWalks(grid, refresh) {
  let [limit, shown, more] = [RECENT, [], false];
  async function load() {
    const walks = await get("walks", { limit });
    // A new walk would move the one that the user is about to click.
    const aiming = grid.querySelector(".card:hover") && matchMedia("(hover: hover)").matches;
    more = walks.length === limit && limit < MOST_RECENT;
    return (shown = aiming ? shown.map((old) => walks.find(({ id }) => id === old.id) ?? old) : walks);
  }
  const extend = () => refresh((limit = Math.min(MOST_RECENT, 2 * limit)));
  return { load, place: () => more, controls: () => more && button("Show earlier walks", extend) };
}

/** Judging them takes the server a moment, so they are read again only when the gallery has changed. */
function enrolledWalks(name, refresh) {
  let [page, pages, walks, read] = [0, 0, [], null];
  async function load({ people }) {
    const state = JSON.stringify([people, page, server.pulse.revision]);
    if (state === read) return walks;
    ({ pages, walks } = await get("page/people/walks", { name, page }));
    if (!walks.length && page) return load({ people }, page--);
    read = state;
    return walks;
  }
  const turn = (symbol, label, to) =>
    iconButton(symbol, label, () => refresh((page = to)), { disabled: to < 0 || to >= pages });
  const controls = () =>
    pages > 1 && [
      turn("back", "Later walks", page - 1),
      note(`${page + 1} of ${pages}`),
      turn("forward", "Earlier walks", page + 1),
    ];
  return { load, place: () => [page, pages], controls };
}
