// Fitting a model to the walks, comparing it, and switching over.

import { get, post } from "../api.js";
import { h, show } from "../dom.js";
import { metres, sentence } from "../format.js";
import { server } from "../server.js";
import { badge, button, card, note, progress, toast } from "../widgets.js";

/** `beforeFit` ends the walk. */
export function fitCard(beforeFit, signal) {
  const [body, bar] = [h(".stack"), progress(0, "Fitting")];
  let shown;

  async function refresh() {
    const { fit, in_use, lacking } = await get("page/calibration");
    const running = fit?.progress !== undefined;
    bar.value = fit?.progress ?? 0;
    const key = JSON.stringify([running || fit, in_use, lacking]);
    if (key === shown) return;
    shown = key;
    if (running)
      return show(
        body,
        bar,
        note("This takes some minutes. Tracking goes on, and you may leave this page."),
        button("Cancel", act("cancel")),
      );
    show(
      body,
      in_use &&
        h(
          ".row.apart",
          {},
          badge("Calibration in use", "good"),
          button("Stop using it", act("use", { fitted: false })),
        ),
      h("p.advice", { role: "status" }, sentence(lacking ?? fit?.error ?? "")),
      fit?.result && comparison(fit.result),
      fit?.result?.better
        ? h(".row.even", {}, button("Discard", act("cancel")), button("Switch over", switchOver, { kind: "primary" }))
        : button("Fit to the walk", start, { disabled: Boolean(lacking) }),
    );
  }

  const act = (path, content) => async () => refresh(await post(`page/calibration/${path}`, content));
  const start = async () => act("fit")(await beforeFit());
  async function switchOver() {
    await act("use", { fitted: true })();
    toast("The calibration is in use");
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
