"""The PIRILS paper's tables and figures, drawn again from an experiment."""

from __future__ import annotations

import math

import numpy as np
import shapely

from pirtrack.evaluation.scores import score
from pirtrack.frames import Frame
from pirtrack.papers.pirils.experiment import Experiment
from pirtrack.papers.pirils.features import RATE_HZ, WINDOW, code, shuffle_sample
from pirtrack.papers.pirils.protocol import Validation, response_times
from pirtrack.papers.pirils.records import cells_of
from pirtrack.papers.pirils.scores import mean_absolute_errors, neighbours, reliability
from pirtrack.plotting.canvas import COLOURS
from pirtrack.plotting.html_page import PUBLISHED_COLOUR, Comparison, Report
from pirtrack.plotting.tracks import draw_site

PAPER = (
    "\N{LEFT DOUBLE QUOTATION MARK}Multi-Target PIR Indoor Localization and Tracking System with Artificial "
    "Intelligence\N{RIGHT DOUBLE QUOTATION MARK}, Sensors 22(23), 9450, 2022."
)
PUBLISHED_ACCURACY = {Validation.PLAIN: 0.44, Validation.LEAKING: 0.64}
PUBLISHED_PARTS = {
    "True cell, first order": 0.49,
    "Next cell, first order": 0.13,
    "True cell, swapped": 0.13,
    "Next cell, swapped": 0.04,
}
PUBLISHED_MAE = {"Target 1": (0.52, 0.43, 0.67), "Target 2": (0.43, 0.52, 0.67), "All": (0.48, 0.48, 0.68)}
PUBLISHED_DEVIATION_M = 1.03
MOST_DRAWN = 8


def write_report(experiment: Experiment, simulated: bool) -> Report:
    report = Report("PIRILS, reproduced", PAPER, simulated=simulated)
    for part in (_data, _histograms, _stability, _reliability, _error, _run, _windows, _cost):
        part(report, experiment)
    return report


def _data(report: Report, experiment: Experiment) -> None:
    train, cells = experiment.train, cells_of(experiment.site, experiment.room)
    epochs = experiment.training.curves[Validation.PLAIN].shape[1]
    report.section("Data", f"Site: {experiment.site.name}. A record is 256 samples at 50 Hz.")
    rows = [
        Comparison("People", experiment.people, 2),
        Comparison("Labels", len(train.labels()[0]), 64),
        Comparison("Training records", len(train.cells), 320),
        Comparison("Evaluation records", len(experiment.test.cells), 320),
        Comparison("Epochs", epochs, 50),
    ]
    report.compare("The size of the experiment (section 4.1).", rows)
    sensors = [sensor.id for sensor in experiment.site.analog_rooms[experiment.room]]
    seen = [[cell.name, *row.astype(int), code(row)] for cell, row in zip(cells, train.coverage, strict=True)]
    report.table("Which sensors see each cell, and the code of that (Table 2).", ["", *sensors, "Code"], seen)


def _histograms(report: Report, experiment: Experiment) -> None:
    train, quantiser = experiment.train, experiment.training.classifiers[WINDOW].quantiser
    classes, labels = train.labels()
    variety = (quantiser.histograms(train.samples) > 0.05).sum(axis=1)
    label = max(range(len(classes)), key=lambda n: variety[labels == n][:5].sum())
    own, cells = train.samples[labels == label][:5], cells_of(experiment.site, experiment.room)
    where = " and ".join(cells[cell].name for cell in classes[label])
    sensors = experiment.site.analog_rooms[experiment.room][:MOST_DRAWN]
    report.section("Histograms", "Each sensor is on or off by its short-time energy, and the states make one code.")
    caption = f"One record with people in {where}, shaded where a sensor is on, and its histogram (Figure 2)."
    with report.figure(caption, 1, 2, width_ratios=[3, 2]) as (traces, bars):
        seconds, states = np.arange(WINDOW) / RATE_HZ, quantiser.states(own)[0]
        swings = (own[0] - quantiser.rest) / (2.2 * np.nanmax(np.abs(own - quantiser.rest)) or 1)
        for row in range(len(sensors)):
            traces.fill_between(seconds, row - 0.45, row + 0.45, states[:, row], color="#e3ecf7", linewidth=0)
            traces.plot(seconds, row + swings[:, row], color=COLOURS[0], linewidth=1)
        traces.set_yticks(range(len(sensors)), [sensor.id for sensor in sensors])
        traces.set(xlabel="seconds")
        histograms = quantiser.histograms(own) * WINDOW
        shown = np.sort(np.argsort(-histograms.sum(axis=0), kind="stable")[:16])
        names = [str(value) for value in quantiser.codes[shown]]
        bars.bar(names, histograms[0, shown])
        bars.set(xlabel="code", ylabel="samples")
        bars.tick_params(axis="x", labelsize=7.5)
    made = shuffle_sample(histograms, np.zeros(len(own)), np.random.default_rng(0))
    caption = "That label's records, and those that Shuffle Sampling makes of their bins (Figure 3). A colour a record."
    with report.figure(caption, 1, 2, height=2.6, sharey=True) as both:
        for axes, title, group in zip(both, ("Measured", "Generated"), (histograms, made), strict=True):
            for n, histogram in enumerate(group):
                axes.bar(np.arange(len(shown)) + 0.17 * (n - 2), histogram[shown], 0.17)
            axes.set_xticks(range(len(shown)), names)
            axes.set(title=title, xlabel="code")
        both[0].set_ylabel("samples")


def _stability(report: Report, experiment: Experiment) -> None:
    curves = {way: folds.mean(axis=0) for way, folds in experiment.training.curves.items()}
    classes, labels = experiment.train.labels()
    _, same_cells, orders = np.unique(np.sort(classes, axis=1), axis=0, return_inverse=True, return_counts=True)
    report.section(
        "Cross-validation",
        "A generated record is made of measured records' bins. Generating before the split therefore puts pieces of "
        "the test records into the training set. Generating inside each fold does not, and tests on measured records.",
        "A label says who is in which cell, but the sensors hardly tell people apart. A model that finds the cells and "
        f"guesses the order has an accuracy of {np.mean(1 / orders[same_cells.ravel()][labels]):.2f}.",
    )
    rows = [Comparison(f"Accuracy: {way}", curves[way][-1, 1, 1], PUBLISHED_ACCURACY.get(way)) for way in Validation]
    report.compare("The share of held-out records with exactly the right label, over five folds (section 4.5).", rows)
    report.table(
        "The same, in more detail.",
        ["", "Accuracy", "Lowest fold", "Highest fold", "Accuracy in any order"],
        [
            [way, last[:, 1].mean(), last[:, 1].min(), last[:, 1].max(), last[:, 2].mean()]
            for way, last in ((way, folds[:, -1, 1]) for way, folds in experiment.training.curves.items())
        ],
    )
    caption = "Learning curves, as means of the folds (Figure 7). Solid: held-out records. Dotted: training records."
    with report.figure(caption, 1, 2, height=3.4) as both:
        for field, (axes, name) in enumerate(zip(both, ("cross-entropy", "accuracy"), strict=True)):
            for colour, (way, curve) in zip(COLOURS, curves.items(), strict=False):
                epochs = np.arange(len(curve)) + 1
                axes.plot(epochs, curve[:, 0, field], ":", color=colour)
                axes.plot(epochs, curve[:, 1, field], color=colour, label=None if field else way)
            axes.set(xlabel="epoch", ylabel=name, ylim=0)
        both[0].figure.legend(loc="outside upper center", ncols=3)


def _reliability(report: Report, experiment: Experiment) -> None:
    adjacent = neighbours([cell.shape for cell in cells_of(experiment.site, experiment.room)])
    parts = reliability(experiment.test.cells, experiment.found, adjacent)
    report.section("Reliability", "Algorithm 1 gives full marks for the true cell and half for one next to it.")
    rows = [Comparison(name, ours, theirs) for (name, theirs), ours in zip(PUBLISHED_PARTS.items(), parts, strict=True)]
    report.compare("On the evaluation records (Equation 9).", [Comparison("Reliability", sum(parts), 0.79), *rows])
    with report.figure("The four parts, and what is left of a perfect score (Figure 8).", height=2.6) as axes:
        for shift, values, colour, label in (
            (-0.2, [*parts], COLOURS[0], report.ours),
            (0.2, [*PUBLISHED_PARTS.values()], PUBLISHED_COLOUR, report.published),
        ):
            bars = axes.bar(np.arange(5) + shift, [*values, 1 - sum(values)], 0.4, color=colour, label=label)
            axes.bar_label(bars, fmt="%.2f")
        axes.set_xticks(range(5), [*PUBLISHED_PARTS, "Missed"])
        axes.legend()


def _error(report: Report, experiment: Experiment) -> None:
    errors = experiment.offsets()
    distances, (in_x, in_y, combined) = np.linalg.norm(errors, axis=2).ravel(), mean_absolute_errors(errors)
    report.section("Error", "Between the centres of the true and the found cells, in the order with the least error.")
    rows = [
        Comparison("MAE in x (m)", in_x, 0.48),
        Comparison("MAE in y (m)", in_y, 0.48),
        Comparison("MAE, the two combined (m)", combined, 0.68),
        Comparison("Mean distance (m)", distances.mean()),
        Comparison("Standard deviation in x and y (m)", errors.std(), PUBLISHED_DEVIATION_M),
    ]
    report.compare("On the evaluation records (section 4.5).", rows)
    targets = {f"Target {n + 1}": errors[:, n] for n in range(experiment.people)} | {"All": errors}
    report.table(
        f"MAE by target, in metres (Table 3). {report.ours} first, then {report.published}.",
        ["", "x", "y", "Combined", "Published x", "Published y", "Published combined"],
        [[name, *mean_absolute_errors(own), *PUBLISHED_MAE.get(name, [None] * 3)] for name, own in targets.items()],
    )
    caption = "The density of the errors in x and y (Figure 9), and the distribution of the distances (Figure 11)."
    with report.figure(caption, 1, 2) as (density, cumulative):
        reach = max(3.0, np.abs(errors).max() + 0.5)
        metres = np.linspace(-reach, reach, 201)
        density.hist(errors.ravel(), np.linspace(-reach, reach, 8), density=True, color="#c9dbf0")
        for deviation, colour, label in (
            (max(errors.std(), 0.1), COLOURS[0], report.ours),
            (PUBLISHED_DEVIATION_M, PUBLISHED_COLOUR, report.published),
        ):
            gaussian = np.exp(-0.5 * (metres / deviation) ** 2) / (deviation * math.sqrt(2 * math.pi))
            density.plot(metres, gaussian, color=colour, label=label)
        density.set(xlabel="error (m)", ylabel="density")
        density.legend(title="Fitted Gaussian", loc="upper left", fontsize=8)
        cumulative.ecdf(distances, label=report.ours)
        cumulative.axvline(0.68, color=PUBLISHED_COLOUR, label=f"{report.published}: its MAE")
        cumulative.set(xlabel="distance (m)", ylabel="share at or under it", ylim=(0, 1.02))
        cumulative.legend(loc="lower right")


def _paths(frames: list[Frame]) -> list[np.ndarray]:
    """For each track, rows of time, x and y."""
    rows = np.array([(p.track, frame.time, p.x, p.y) for frame in frames for p in frame.people], float).reshape(-1, 4)
    return [rows[rows[:, 0] == track, 1:] for track in np.unique(rows[:, 0])[:MOST_DRAWN]]


def _run(report: Report, experiment: Experiment) -> None:
    report.section("A run")
    if experiment.run is None:
        report.text("No run was given. Add --run, with people who go from cell to cell, to see them followed.")
        return
    truth, found = list(experiment.run[1]), experiment.tracked()
    report.text("People leave their cells here. Each answer is about the last 5.12 s, and stands for the next 5.12 s.")
    rows = [
        Comparison("Run, PIRILS: mean distance (m)", score(truth, found).mean_error),
        Comparison("Run, default tracker, not fitted (m)", score(truth, experiment.tracked(None)).mean_error),
    ]
    report.compare("From the true positions, at every moment.", rows)
    with report.figure("True paths as lines, and what PIRILS answers as dots (Figure 10).", height=3.8) as whole:
        figure = whole.figure
        whole.remove()
        axes = figure.subplot_mosaic([["plan", "x"], ["plan", "y"]], width_ratios=[2, 3])
        draw_site(axes["plan"], experiment.site)
        start = truth[0].time if truth else 0
        for colour, path in zip(COLOURS, _paths(truth), strict=False):
            axes["plan"].plot(*path[:, 1:].T, color=colour, linewidth=0.7, alpha=0.7)
            for column, name in enumerate("xy", 1):
                axes[name].plot(path[:, 0] - start, path[:, column], color=colour, linewidth=1)
        for path in _paths(found):
            for column, name in enumerate("xy", 1):
                axes[name].plot(path[:, 0] - start, path[:, column], "o", color="#1d2530", markersize=3.5, alpha=0.6)
                axes[name].set_ylabel(f"{name} (m)")
        axes["y"].set_xlabel("seconds")


def _windows(report: Report, experiment: Experiment) -> None:
    windows = list(experiment.training.classifiers)
    errors = {"In their cells": [np.linalg.norm(experiment.offsets(window), axis=2).mean() for window in windows]}
    if experiment.run:
        errors["On the run"] = [score(experiment.run[1], experiment.tracked(n)).mean_error for n in windows]
    report.section(
        "Window length",
        "The paper leaves this open. The model is trained again on the same records, cut short or joined to others of "
        "their label. A longer window has more evidence about people who stay, and is later for people who move.",
    )
    seconds = [window / RATE_HZ for window in windows]
    rows = zip(windows, seconds, *errors.values(), strict=True)
    report.table(f"Mean distance in metres. {report.ours}.", ["Samples", "Seconds", *errors], rows)
    with report.figure("Error against window length.", height=2.6) as axes:
        for label, values in errors.items():
            axes.plot(range(len(windows)), values, "o-", label=label)
        axes.set_xticks(range(len(windows)), [f"{value:g} s" for value in seconds])
        axes.set(ylabel="mean distance (m)", ylim=0)
        axes.legend()


def _cost(report: Report, experiment: Experiment) -> None:
    stages = response_times(experiment.training.classifiers[WINDOW], experiment.test.samples)
    density = len(experiment.site.analog_rooms[experiment.room]) / shapely.area(experiment.site.floor(experiment.room))
    report.section("Cost", "Our times are those of the computer that made this report.")
    rows = [
        Comparison("Response time (s)", sum(stages), 5.32),
        Comparison("Collection (s)", stages[0], 5.0),
        Comparison("Preprocessing (ms)", 1000 * stages[1], 310.0),
        Comparison("Network (ms)", 1000 * stages[2], 12.0),
        Comparison("Sensors per square metre", density, 0.36),
    ]
    report.compare("Response time by stage, and density (Table 4).", rows)
