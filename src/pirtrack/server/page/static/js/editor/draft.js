// The site while it is being edited, with undo. Its shape is that of the site file.

import { get, post } from "../api.js";

export const PARTS = ["room", "door", "zone", "sensor"];
const MOST_UNDOS = 200;

/** Emits "change" when the site or picture has changed, and "select" when what the panel shows must be built anew. */
export class Draft extends EventTarget {
  selected = null;
  #keys = 0;

  async load() {
    const { site, picture, version, file } = await get("page/site");
    Object.assign(this, { site: { ...(site ?? { name: "Home" }) }, picture, version, file, selected: null });
    for (const part of PARTS) this.site[part] = (site?.[part] ?? []).map((entry) => this.#keyed(entry));
    [this.saved, this.origins] = [this.#snapshot(), this.#places()];
    [this.past, this.future, this.present] = [[], [], this.saved];
  }

  get dirty() {
    return this.present !== this.saved;
  }

  partOf(entry) {
    return PARTS.find((part) => this.site[part].includes(entry));
  }

  select(entry) {
    this.selected = entry ?? null;
    this.#emit("select");
  }

  add(part, entry) {
    this.site[part].push(this.#keyed(entry));
    return this.site[part].at(-1);
  }

  /** Shows what has been altered in place, without making it a step to undo: for the middle of a drag. */
  preview() {
    this.#emit("change");
  }

  /** Makes what has been altered in place one step. `rebuild` is false while the user is typing in the panel. */
  commit({ rebuild = true } = {}) {
    if (this.#snapshot() !== this.present) {
      [this.past, this.future] = [[...this.past, this.present].slice(-MOST_UNDOS), []];
      this.present = this.#snapshot();
    }
    this.#emit("change");
    if (rebuild) this.select(this.partOf(this.selected) && this.selected);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /** The site as the server takes it. Each entry that is in the file says where, so that its comments follow it. */
  table() {
    const entries = (part) =>
      this.#inFileOrder(part).map(({ key, ...entry }) => ({ ...entry, _origin: this.origins.get(key) }));
    return { ...this.site, ...Object.fromEntries(PARTS.map((part) => [part, entries(part)])) };
  }

  async save() {
    const [saved, origins] = [this.present, this.#places()];
    this.saving = true;
    this.#emit("change");
    try {
      const { version } = await post("page/site", { site: this.table(), picture: this.picture, version: this.version });
      Object.assign(this, { version, saved, origins });
    } finally {
      this.saving = false;
      this.#emit("change");
    }
  }

  #inFileOrder(part) {
    const place = ({ key }) => this.origins?.get(key) ?? Number.MAX_SAFE_INTEGER;
    return this.site[part].toSorted((a, b) => place(a) - place(b));
  }

  #places() {
    return new Map(PARTS.flatMap((part) => this.#inFileOrder(part).map(({ key }, place) => [key, place])));
  }

  #keyed(entry) {
    return { ...entry, key: ++this.#keys };
  }

  #snapshot() {
    return JSON.stringify({ site: this.site, picture: this.picture });
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.present);
    this.present = from.pop();
    Object.assign(this, JSON.parse(this.present));
    this.#emit("change");
    this.select(PARTS.flatMap((part) => this.site[part]).find(({ key }) => key === this.selected?.key));
  }

  #emit(type) {
    this.dispatchEvent(new Event(type));
  }
}
