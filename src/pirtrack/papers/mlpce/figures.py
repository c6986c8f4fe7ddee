"""The walker recognition paper's figures, redrawn under their own numbers."""

from __future__ import annotations

import numpy as np

from pirtrack.formats.gallery import Gallery
from pirtrack.papers.mlpce.method import Mlpce, Subject
from pirtrack.papers.mlpce.regression import FREQUENCIES, TARGETS, left_out_predictions, rmsep, spectral_feature
from pirtrack.plotting.canvas import COLOURS
from pirtrack.plotting.html_page import PUBLISHED_COLOUR, Comparison, Report
from pirtrack.readings import Readings, Signal
from pirtrack.signal.walks import HOP_S, RATE_HZ, WINDOW, find_walks, window_power
from pirtrack.walk import Walk

SPEEDS = ("slow", "moderate", "fast")


def _first_two(method: Mlpce) -> list[tuple[str, Subject]]:
    return list(method.subjects.items())[:2]


def _seen(gallery: Gallery, method: Mlpce, name: str) -> list[Walk]:
    """The walks behind this person's spectra, in their order."""
    return [walk for walk in gallery.people[name] if method.sensor in walk.signals][-len(method.subjects[name].F) :]


def event_windows(report: Report, signal: Signal) -> None:
    walks = list(find_walks([Readings({"": signal})]))[:4]
    start, end = max(walks[0].start - 3, signal.times[0]), walks[-1].end + 3
    times = np.arange(start, end, 1 / RATE_HZ)
    values, ends = np.interp(times, *signal), np.arange(start + 1.5, end, HOP_S)
    caption = "Fig. 5. The signal, its windowed power spectrum, the power in the walking band, and the event windows."
    with report.figure(caption, 3, 1, height=5, sharex=True) as (raw, spectrum, power):
        raw.plot(times - start, values, linewidth=0.8)
        spectrum.specgram(values, WINDOW, RATE_HZ, detrend="mean", noverlap=WINDOW - 10, pad_to=256, cmap="magma")
        power.plot(ends - start - WINDOW / RATE_HZ / 2, 10 * np.log10(window_power(signal, ends)[0] + 1e-12))
        for walk in walks:
            for axes in (raw, power):
                axes.axvspan(walk.start - start, walk.end - start, color=COLOURS[1], alpha=0.15, linewidth=0)
        raw.set(ylabel="reading")
        spectrum.set(ylabel="Hz", ylim=(0, 8))
        power.set(ylabel="power (dB)", xlabel="seconds")


def events_and_spectra(report: Report, gallery: Gallery, method: Mlpce) -> None:
    with report.figure("Figs. 6 and 7. One walk each at moderate speed, and its feature.", 1, 2) as (events, spectra):
        for name, subject in _first_two(method):
            index = int(np.argmax(subject.levels == 1))
            walk = _seen(gallery, method, name)[index]
            times, values = walk.signals[method.sensor]
            events.plot(times - walk.start, values, linewidth=0.9)
            spectra.plot(FREQUENCIES, subject.F[index], linewidth=0.9, label=name)
        events.set(xlabel="seconds", ylabel="reading")
        spectra.set(xlabel="Hz", ylabel="magnitude")
        spectra.legend()


def spectra_by_speed(report: Report, method: Mlpce) -> None:
    people = _first_two(method)
    caption = "Fig. 8. All of a person's enrolled features, by speed level."
    with report.figure(caption, len(people), 3, height=4, sharex=True, sharey=True, squeeze=False) as grid:
        for row, (name, subject), colour in zip(grid, people, COLOURS, strict=False):
            for level, axes in enumerate(row):
                axes.plot(FREQUENCIES, subject.F[subject.levels == level].T, color=colour, alpha=0.25, linewidth=0.5)
                axes.set(title=f"{name}, {SPEEDS[level]}", xlim=(0, 5))
        grid[-1, 1].set(xlabel="Hz")


def factors(report: Report, method: Mlpce) -> None:
    caption = "Fig. 9. Leave-one-out RMSEP against the number of factors. The dot is the k that is used."
    with report.figure(caption, 1, 2, sharey=True) as both:
        for axis, axes in enumerate(both):
            for name, subject in method.subjects.items():
                ks = np.arange(1, len(subject.errors) + 1)
                axes.plot(ks, subject.errors[:, axis], "o-", markevery=[subject.k - 1], label=name)
            axes.set(title=f"{'xy'[axis]} axis", xlabel="k", ylabel="RMSEP")
        both[1].legend()
    chosen = zip(_first_two(method), ("first", "second"), (10, 12), strict=False)
    rows = [Comparison(f"Factors k, {place} person", subject.k, k) for (_, subject), place, k in chosen]
    report.compare("The k of the least RMSEP.", rows)


def clusters(report: Report, method: Mlpce) -> None:
    people, line = _first_two(method), np.linspace(-1.7, 1.7, 200)
    plane = np.stack(np.meshgrid(line, line), axis=-1)
    caption = "Fig. 10. The decision plane, with contours at 0.1, 0.4 and 0.7 of each cluster's peak. Grey: the others."
    with report.figure(caption, 1, len(people), height=4, squeeze=False) as grid:
        for axes, (name, subject) in zip(grid[0], people, strict=True):
            for other in method.subjects.values():
                if other is not subject:
                    axes.plot(*(other.F @ subject.R).T, ".", color=PUBLISHED_COLOUR, markersize=2)
            for level, cluster in enumerate(subject.clusters):
                axes.plot(*(subject.F[subject.levels == level] @ subject.R).T, ".", markersize=3, label=SPEEDS[level])
                height = np.exp(cluster.log_density(plane) - cluster.log_density(cluster.mean))
                axes.contour(line, line, height, [0.1, 0.4, 0.7], colors=COLOURS[level], linewidths=0.7)
            axes.set(title=name, aspect=1, xlim=line[[0, -1]], ylim=line[[0, -1]])
        grid[0, 0].legend(loc="upper right")


def noise(report: Report, gallery: Gallery, method: Mlpce) -> None:
    name, subject = _first_two(method)[0]
    walks, rng, M = _seen(gallery, method, name), np.random.default_rng(0), TARGETS[subject.levels]
    loudness = np.mean([walk.signals[method.sensor].values.std() for walk in walks])
    shares, errors = np.linspace(0.01, 0.1, 10), []
    for share in shares:
        F = []
        for walk in walks:
            times, values = walk.signals[method.sensor]
            noisy = Signal(times, values + rng.normal(0, share * loudness, len(values)))
            F.append(spectral_feature(noisy, walk.start, walk.end))
        errors.append(float(rmsep(left_out_predictions(np.array(F), M)[subject.k - 1], M).mean()))
    caption = f"Fig. 11. RMSEP of {name}'s walks under a tenfold range of added noise. The paper gives no unit."
    with report.figure(caption, height=2.5) as axes:
        axes.plot(100 * shares, errors, "o-")
        axes.set(xlabel="noise, as a percentage of the signal", ylabel="RMSEP")
    ends = [("least", errors[0], 0.2243), ("most", errors[-1], 0.2558)]
    report.compare(
        "RMSEP.", [Comparison(f"RMSEP with the {word} noise", ours, theirs, ".3f") for word, ours, theirs in ends]
    )


def rocs(report: Report, method: Mlpce) -> None:
    if not method.rocs:
        report.text("With one person enrolled there are no impostors, and no ROC curve.")
        return
    with report.figure("Fig. 12. ROC curves. Each threshold lies where its curve meets the equal error line.") as axes:
        for name, roc in method.rocs.items():
            axes.plot(roc.false_positives, roc.true_positives, "o-", markevery=[roc.equal_error], label=name)
        axes.plot([0, 1], [1, 0], ":", color=PUBLISHED_COLOUR)
        axes.set(xlabel="false positive rate", ylabel="true positive rate", aspect=1)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
