// Every view of the page, by the name that follows # in its address.

import { server } from "../server.js";
import { calibrateView } from "./calibrate.js";
import { editView } from "./edit.js";
import { historyView } from "./history.js";
import { liveView } from "./live.js";
import { peopleView } from "./people.js";
import { sensorsView } from "./sensors.js";
import { setupView } from "./setup.js";
import { waveView } from "./wave.js";

/**
 * view(signal, argument)  returns an element, or a promise of one. The signal aborts when it must stop, and the
 *                         argument is the text after the slash in #name/argument
 * tab                     the label of its tab, whose icon has the view's name in icons.svg
 * under                   instead of a tab of its own: the view whose tab is lit
 * withoutSite             it works before there is a site, and is left alone when the site changes
 */
export const VIEWS = {
  live: { view: liveView, tab: "Live" },
  history: { view: historyView, tab: "History" },
  sensors: { view: sensorsView, tab: "Sensors" },
  wave: { view: waveView, under: "sensors", withoutSite: true },
  people: { view: peopleView, tab: "People" },
  calibrate: { view: calibrateView, tab: "Calibrate" },
  edit: { view: editView, tab: "Edit site", withoutSite: true },
  setup: { view: setupView, under: "edit", withoutSite: true },
};

/** Where the page opens. */
export const firstView = (site) => (site ? "live" : server.status.hass ? "setup" : "edit");
