// The frame round the views: navigation, theme, and what the server complains of.

import { Refusal } from "./api.js";
import { h, icon, setText, show } from "./dom.js";
import { sentence } from "./format.js";
import { server } from "./server.js";
import { switchTheme } from "./theme.js";
import { calibrateView } from "./views/calibrate.js";
import { editView } from "./views/edit.js";
import { historyView } from "./views/history.js";
import { liveView } from "./views/live.js";
import { peopleView } from "./views/people.js";
import { sensorsView } from "./views/sensors.js";
import { badge, button, empty, iconButton, toast } from "./widgets.js";

/** A view is a function of an AbortSignal, which tells it when to stop. It returns its element, or a promise of it. */
const VIEWS = {
  live: ["Live", liveView],
  history: ["History", historyView],
  sensors: ["Sensors", sensorsView],
  people: ["People", peopleView],
  calibrate: ["Calibrate", calibrateView],
  edit: ["Edit site", editView],
};

const [main, nav, notices] = ["main", "nav", "#notices"].map((selector) => document.querySelector(selector));
let current = { controller: new AbortController() };

async function route() {
  if (server.site === undefined) return;
  if (!server.site && !location.hash) history.replaceState(null, "", "#edit");
  const name = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "live";
  if (name !== current.name) main.scrollTop = 0;
  current.controller.abort();
  current = { name, controller: new AbortController() };
  const { signal } = current.controller;
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  const view = server.site || name === "edit" ? VIEWS[name][1] : invitation;
  try {
    const element = await view(signal);
    if (!signal.aborted) show(main, element);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (!signal.aborted) show(main, empty(name, sentence(error.message), button("Try again", route)));
  }
}

const invitation = () =>
  empty("room", "There is no site yet", h("a.button.primary", { href: "#edit" }, "Draw your rooms"));

function showNotices() {
  const lost = server.connected === false;
  const lines = lost ? ["Connection lost. What you see is out of date. Reconnecting…"] : server.pulse.problems;
  document.body.classList.toggle("offline", lost);
  if (notices.textContent !== lines.map(sentence).join(""))
    show(
      notices,
      lines.map((line) => h("p", {}, sentence(line))),
    );
}

const [simulated, connection] = [badge("Simulated"), h("span.connection")];
const logOut = h("form", { method: "post", action: "logout" }, iconButton("lock", "Log out", null, { type: "submit" }));

function showStatus() {
  [simulated.hidden, logOut.hidden] = [!server.status.simulated, !server.status.login];
  connection.dataset.connected = server.connected;
  setText(connection, server.connected === null ? "Connecting" : server.connected ? "Live" : "Offline");
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  toast(sentence(event.reason.message), "bad");
});
addEventListener("hashchange", route);
show(
  nav,
  Object.entries(VIEWS).map(([name, [label]]) => h("a", { href: `#${name}` }, icon(name), h("span", {}, label))),
);

server.addEventListener("site", () => {
  setText(document.querySelector("#site-name"), server.site?.name ?? "pirtrack");
  document.title = server.site ? `${server.site.name} · pirtrack` : "pirtrack";
  if (current.name !== "edit") route();
});
for (const type of ["connection", "status"]) server.addEventListener(type, showStatus);
for (const type of ["connection", "pulse"]) server.addEventListener(type, showNotices);
show(
  document.querySelector("#status"),
  simulated,
  connection,
  iconButton("theme", "Switch between light and dark", switchTheme),
  logOut,
);
showStatus();
server.connect();
