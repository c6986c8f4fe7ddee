"""A diagnosis in words and as a picture."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import fill, indent
from typing import Any

import numpy as np

from pirtrack.diagnostics.diagnosis import GAP_S, TRACE_POINTS, Diagnosis, Findings
from pirtrack.diagnostics.quality import Grade, Quality
from pirtrack.formats.clock import Clock, duration
from pirtrack.formats.sensor_ids import listing
from pirtrack.plotting.canvas import COLOURS, picture, thinning_step, time_axis
from pirtrack.signal.health import ADVICE, Condition

MAX_PLOTTED = 48
BRIEF_S = 5.0
"""A fault that is over in this time gets no advice."""
PASSING_OUTAGES = 0.01
"""Nor does being unavailable for this share of the time, if that has ended: a hub's restarts do it to every sensor."""
MUCH_CLIPPING = 0.3
"""Healthy amplifiers clip in about a tenth of the samples of a close walk."""
SHADES = {
    Condition.UNAVAILABLE: "#b4bac4",
    Condition.WARMING_UP: "#f0d442",
    Condition.DEAD: "#7f5aa2",
    Condition.STUCK: "#d55e00",
    Condition.CHATTERING: "#cc79a7",
}
_WASH: dict[str, Any] = {"alpha": 0.5, "zorder": 0}


def describe(diagnosis: Diagnosis, clock: Clock) -> str:
    """A table for each kind of sensor, and then what is wrong and what to try."""
    start, end = diagnosis.start, diagnosis.end
    analog, switches = (
        [["analog", "signal", "condition", "rate", "range", "swing", "noise", "clipping"]],
        [["on/off", "condition", "went on", "hold"]],
    )
    notes: dict[str, list[str]] = {}
    for sensor, found in _in_order(diagnosis).items():
        shares = found.shares(end)
        verdict = ", ".join(f"{c} {_percent(share)}" if len(shares) > 1 else c for c, share in shares.items())
        row = [listing([sensor]), verdict or "too short to tell"]
        if found.kind == "analog":
            ends = dict.fromkeys(f"{round(value, 3):g}" for value in _extremes(found)) if found.count else {}
            span = "always " * (len(ends) == 1) + " to ".join(ends)
            quality = found.quality or Quality(Grade.SILENT)
            signs = [_shown(quality.noise or found.mean("noise"), "{:.2%}"), _shown(found.mean("clipping"), "{:.0%}")]
            rate, swing = _shown(found.rate, "{:.1f} Hz"), _shown(quality.swing, "{:.0%}")
            analog.append([row[0], quality.grade, row[1], rate, span, swing, *signs])
        else:
            switches.append([*row, str(found.count), "" if found.hold is None else duration(found.hold)])
        for note in _notes(found, shares):
            notes.setdefault(note, []).append(sensor)
    if diagnosis.others:
        notes["Left out, as no motion sensor or door by its name."] = sorted(diagnosis.others)
    parts = [f"{duration(end - start)}, from {clock.format(start)} to {clock.format(end)}"]
    parts += [_table(rows) for rows in (analog, switches) if len(rows) > 1]
    return "\n\n".join(parts + (_paragraphs(notes) or ["No fault was found."]))


def describe_wave_test(qualities: Mapping[str, Quality]) -> str:
    rows = [["channel", "signal", "swing", "noise", "rate"]]
    notes: dict[str, list[str]] = {}
    for sensor, quality in qualities.items():
        measured = _shown(quality.swing, "{:.0%}"), _shown(quality.noise, "{:.2%}"), _shown(quality.rate, "{:.1f} Hz")
        rows.append([listing([sensor]), quality.grade, *measured])
        notes.setdefault(quality.advice, []).append(sensor)
    return "\n\n".join([_table(rows), *_paragraphs(notes)])


def _paragraphs(notes: Mapping[str, list[str]]) -> list[str]:
    return [f"{fill(listing(sensors), 100)}\n{indent(fill(note, 100), '  ')}" for note, sensors in notes.items()]


def _notes(found: Findings, shares: dict[Condition, float]) -> Iterator[str]:
    if found.kind == "analog" and found.count > 1:
        if found.quality and found.quality.grade is not Grade.GOOD:
            yield found.quality.advice  # whatever conditions it had follow from this
            return
        if (found.mean("clipping") or 0) > MUCH_CLIPPING and Condition.STUCK not in shares:
            yield "It clips a lot, which hides detail. Lower its gain."
        if found.gaps:
            yield f"Gaps of over {GAP_S:g} s: {found.gaps}, {duration(found.gap_seconds)} in all."
    for condition, share in shares.items():
        if condition is Condition.UNAVAILABLE and share < PASSING_OUTAGES and found.changes[-1][1] is not condition:
            continue
        if condition is Condition.STUCK and found.kind != "analog":
            yield "Stuck: It stayed on far longer than it holds. An off message was lost, or its output is shorted."
        elif condition is not Condition.OK and (share > 0.5 or share * (found.last - found.first) > BRIEF_S):
            yield f"{condition.capitalize()}: {ADVICE[condition]}"


def _in_order(diagnosis: Diagnosis) -> dict[str, Findings]:
    """Signals as the file has them, and then on/off sensors by name."""
    return dict(sorted(diagnosis.sensors.items(), key=lambda pair: "" if pair[1].kind == "analog" else pair[0]))


def _extremes(found: Findings) -> tuple[float, float]:
    return found.trace[:, 1].min(), found.trace[:, 2].max()


def _percent(share: float) -> str:
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def _shown(value: float | None, form: str) -> str:
    return "" if value is None else form.format(value)


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def plot_diagnosis(diagnosis: Diagnosis, clock: Clock, path: str | Path, title: str = "") -> None:
    """Each sensor's trace, shaded where it is faulty. Of very many sensors, the faultiest are drawn."""
    from matplotlib.patches import Patch

    start, end, sensors = diagnosis.start, diagnosis.end, _in_order(diagnosis)
    worst = sorted(sensors, key=lambda sensor: sensors[sensor].shares(end).get(Condition.OK, 0))[:MAX_PLOTTED]
    drawn = {sensor: found for sensor, found in sensors.items() if sensor in worst}
    heights = [0.85 if found.kind == "analog" else 0.27 for found in drawn.values()] or [1]
    with picture(path, 11, sum(heights) + 1.2) as figure:
        more = f" ({len(drawn)} of {len(sensors)} sensors)" if len(drawn) < len(sensors) else ""
        figure.suptitle(title + more, x=0.01, ha="left")
        rows = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
        unit, shaded = time_axis(rows[-1], clock, start, end), set()
        for axes, (sensor, found) in zip(rows, drawn.items(), strict=False):
            axes.set_ylabel(sensor.removeprefix("binary_sensor.")[-48:], rotation=0, ha="right", va="center")
            times, values = np.repeat(found.trace[:, 0], 3), found.trace[:, 1:].ravel()
            if found.kind == "analog":
                gap = max(GAP_S, 3 * thinning_step(end - start, TRACE_POINTS))
                values = np.where(np.diff(times, prepend=times[:1]) > gap, np.nan, values)
                axes.plot(times / unit, values, color=COLOURS[0], linewidth=0.6)
            else:
                times, values = np.append(times, end) / unit, np.append(values, values[-1] if len(values) else 0)
                axes.fill_between(times, values, step="post", color=COLOURS[0], linewidth=0.4)
                axes.set(yticks=[], ylim=(0, 1.4))
                axes.spines[["left", "bottom"]].set_visible(False)
            axes.tick_params(bottom=axes is rows[-1])
            spells = found.spells(end)
            for condition, shade in SHADES.items():
                if spans := [
                    (since / unit, (until - since) / unit) for since, until, own in spells if own is condition
                ]:
                    axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=shade, **_WASH)
                    shaded.add(condition)
        figure.align_ylabels()
        if handles := [Patch(color=shade, label=c, **_WASH) for c, shade in SHADES.items() if c in shaded]:
            figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
