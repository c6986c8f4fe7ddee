// What the server says right now, kept fresh over a WebSocket that comes back by itself.

import { address, get, Refusal, Unreachable } from "./api.js";

const SILENCE_MS = 4000;
const RETRY_MS = 1000;

/** Emits "connection", "site", "status", "frame" and "pulse", each after the field of that name has changed. */
class Server extends EventTarget {
  connected = null;
  site = undefined; // null while there is no site file
  picture = null;
  status = {};
  frame = { time: 0, people: [] };
  pulse = { time: 0, activity: {}, problems: [] };
  #revision = null;

  /** The server's clock, which a replay sets apart from the browser's. */
  get now() {
    return this.pulse.time;
  }

  /** Calls `listener` now, and on each such event until `signal` aborts. */
  watch(type, listener, signal) {
    this.addEventListener(type, listener, { signal });
    listener();
  }

  /** Runs `work` again each time `ms` have passed since it finished, while the page is visible and connected. */
  async poll(ms, work, signal, { wait = false } = {}) {
    const pause = () => new Promise((resolve) => setTimeout(resolve, ms));
    if (wait) await pause();
    while (!signal.aborted) {
      try {
        if (this.connected && !document.hidden) await work();
      } catch (error) {
        if (!(error instanceof Unreachable)) Promise.reject(error); // to the page's handler, without ending the loop
      }
      await pause();
    }
  }

  /** Runs `work`, and again after each outage that gets in its way. */
  async insist(work, signal) {
    while (!signal.aborted) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  connect() {
    const url = new URL(address("live", { pulse: true }), location);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    const lost = () => {
      clearTimeout(watchdog);
      socket.onclose = socket.onmessage = null;
      socket.close();
      this.#revision = null;
      this.#set("connection", { connected: false });
      setTimeout(() => this.#retry(), RETRY_MS);
    };
    // A link that has dropped in silence, as Wi-Fi does, never closes the socket.
    let watchdog = setTimeout(lost, 3 * SILENCE_MS);
    socket.onclose = lost;
    socket.onmessage = ({ data }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(lost, SILENCE_MS);
      this.#receive(JSON.parse(data));
    };
  }

  async refresh() {
    const [site, picture, status] = await Promise.all([get("site"), get("page/picture"), get("status")]);
    this.#set("status", { status });
    const changed = JSON.stringify([site, picture]) !== JSON.stringify([this.site, this.picture]);
    if (changed || this.site === undefined) this.#set("site", { site, picture });
  }

  /** A refused socket does not say why, so ask over HTTP first: that leads to the login if one is needed. */
  #retry() {
    get("status").then(
      () => this.connect(),
      () => setTimeout(() => this.#retry(), RETRY_MS),
    );
  }

  #receive(message) {
    if (message.type === "frame") this.#set("frame", { frame: message });
    if (message.type !== "pulse") return;
    this.#set("pulse", { pulse: message });
    if (!this.connected) this.#set("connection", { connected: true });
    if (message.revision === this.#revision) return;
    this.#revision = message.revision;
    this.refresh().catch((error) => {
      this.#revision = null;
      if (!(error instanceof Refusal)) throw error;
    });
  }

  #set(type, fields) {
    Object.assign(this, fields);
    this.dispatchEvent(new Event(type));
  }
}

export const server = new Server();
