// The frame round the views: navigation, theme, and what the server complains of.

import { Refusal, Unreachable } from "./api.js";
import { h, icon, setText, show } from "./dom.js";
import { sentence } from "./format.js";
import { server } from "./server.js";
import { switchTheme } from "./theme.js";
import { firstView, VIEWS } from "./views/index.js";
import { badge, button, empty, iconButton, toast } from "./widgets.js";

const [main, nav, notices] = ["main", "nav", "#notices"].map((selector) => document.querySelector(selector));
let current = { controller: new AbortController() };

async function route() {
  if (server.site === undefined) return;
  const [asked, ...rest] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, asked) ? asked : firstView(server.site);
  if (name !== asked) history.replaceState(null, "", `#${name}`);
  if (name !== current.name) main.scrollTop = 0;
  current.controller.abort();
  current = { name, controller: new AbortController() };
  const { signal } = current.controller;
  const { view, under = name, withoutSite } = VIEWS[name];
  for (const link of nav.children) link.setAttribute("aria-current", link.hash === `#${under}` && "page");
  try {
    const element = await (server.site || withoutSite ? view : invitation)(signal, decoded(rest.join("/")));
    if (!signal.aborted) show(main, element);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (signal.aborted) return;
    show(main, empty(under, sentence(error.message), button("Try again", route)));
    if (error instanceof Unreachable) server.poll(1000, route, signal, { wait: true });
  }
}

/** Unlike decodeURIComponent, this takes a stray percent sign as it is. */
const decoded = (text) => new URLSearchParams(`text=${text}`).get("text");

const invitation = () =>
  empty("room", "There is no site yet", h("a.button.primary", { href: `#${firstView(null)}` }, "Set it up"));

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
const logOut = h("form", { method: "post", action: "logout" }, button("Log out", null, { type: "submit" }));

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
  Object.entries(VIEWS).map(([name, { tab }]) => tab && h("a", { href: `#${name}` }, icon(name), h("span", {}, tab))),
);

server.addEventListener("site", () => {
  setText(document.querySelector("#site-name"), server.site?.name ?? "pirtrack");
  document.title = server.site ? `${server.site.name} · pirtrack` : "pirtrack";
  if (!VIEWS[current.name]?.withoutSite) route();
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
