// Fitting a model to the walks, comparing it, and switching over. Each of those steps has a way back.

import { get, post } from "../api.js";
import { h, refiller } from "../dom.js";
import { metres, sentence } from "../format.js";
import { server } from "../server.js";
import { badge, button, card, note, progress, toast, warn } from "../widgets.js";

const RUNNING = "This takes some minutes. Tracking goes on, and you may leave this page.";
const RESUMED = "The server was restarted, so the fit has begun again.";

/** `beforeFit` ends the walk. */
export function fitCard(beforeFit, signal) {
  const [body, bar] = [h(".stack"), progress(0, "Fitting")];
  const showBody = refiller(body);
  const act = async (path, content) => refresh(await post(`page/calibration/${path}`, content));
  const row = (...children) => h(".row.apart", {}, children);

  async function refresh() {
    const { fit, in_use, kept, earlier, lacking } = await get("page/calibration");
    bar.value = fit?.progress ?? 0;
    showBody([fit && { ...fit, progress: 0 }, in_use, kept, earlier, lacking], () => [
      kept &&
        row(
          in_use ? badge("Calibration in use", "good") : badge("It no longer fits", "warn"),
          button("Stop using it", () => use(null)),
        ),
      earlier &&
        row(
          note("An earlier calibration is kept."),
          button("Use that", () => use("earlier")),
        ),
      ["waiting", "running"].includes(fit?.state) ? running(fit) : ended(fit, lacking),
    ]);
  }

  const running = (fit) => [bar, note(RUNNING), fit.starts > 1 && note(RESUMED), button("Cancel", () => cancel(fit))];

  function ended(fit, lacking) {
    const dismiss = (dismissed) => () => act(`fit/${fit.id}/dismiss`, { dismissed });
    const offered = fit?.result && !fit.dismissed;
    return [
      h("p.advice", { role: "status" }, sentence(lacking ?? fit?.error ?? "")),
      offered && comparison(fit.result),
      fit?.dismissed && row(note("The last fit is kept."), button("Show it", dismiss(false))),
      offered && fit.result.better
        ? h(
            ".row.even",
            {},
            button("Discard", dismiss(true)),
            button("Switch over", () => use("fitted"), { kind: "primary" }),
          )
        : button("Fit to the walk", start, { disabled: Boolean(lacking) }),
    ];
  }

  async function start() {
    await beforeFit();
    await act("fit");
  }
  async function cancel(fit) {
    if (await warn("Cancel the fit?", "The walk is kept, but the fit would start from the beginning.", "Cancel it")) {
      await act(`fit/${fit.id}/cancel`);
    }
  }
  async function use(model) {
    await act("use", { model });
    toast(model ? "The calibration is in use" : "The calibration is put aside");
  }

  server.poll(1000, refresh, signal);
  return card("Fit and compare", body);
}

function comparison({ before, after, better, findings }) {
  const figure = (label, error) => h("div", {}, note(label), h("strong.figure", {}, metres(error)));
  return [
    h(".row.even", {}, figure("Uncalibrated", before), figure("Calibrated", after)),
    note(
      "The mean error on a part of the walk that the fit did not see.",
      !better && " It is no better, so there is nothing to switch to.",
    ),
    findings.map((finding) => h("p.advice", {}, sentence(finding))),
  ];
}
