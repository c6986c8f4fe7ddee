// In the demo: where people truly are, and someone who walks to where the visitor clicks.

import { post } from "../api.js";
import { h, setText } from "../dom.js";
import { Crowd } from "../plan/crowd.js";
import { server } from "../server.js";
import { toggle } from "../widgets.js";

const LOOK_AHEAD_S = 0.6; // frames are this far behind, so the truth is held back to match

/** Returns the switch for the true positions. */
export function simulation(floor, signal) {
  const truth = new Crowd(floor, { truth: true });
  const hint = floor.element.appendChild(h("p.hint.floating", {}, "Click a room to walk someone there"));
  let [steered, recent] = [null, []];
  server.watch(
    "pulse",
    () => {
      const people = (server.pulse.truth ?? []).map((person) => ({ ...person, steered: person.track === steered }));
      recent = [...recent.filter(({ time }) => time > server.now - LOOK_AHEAD_S), { time: server.now, people }];
      truth.show(recent[0]);
    },
    signal,
  );
  floor.element.classList.add("steerable");
  floor.onTap = async (point) => {
    const [x, y] = floor.toScreen(point);
    const ripple = floor.surface.appendChild(h(".ripple", { style: { translate: `${x}px ${y}px` } }));
    setTimeout(() => ripple.remove(), 900);
    setText(hint, "Click outside the rooms to send them away");
    const room = floor.roomAt(point);
    ({ track: steered } = await post("page/steer", { room: room?.name, at: room?.measured ? point : null }));
  };
  return toggle("True positions", true, (on) => (truth.element.hidden = !on), "truth");
}
