"""What an Arduino prints for the Serial Plotter, live or copied from the Serial Monitor."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from pirtrack.formats.cells import LARGEST_NUMBER, Numbers
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.rows import Rows
from pirtrack.formats.samples import COUNTERS
from pirtrack.formats.sensor_ids import SensorIds
from pirtrack.formats.table import EXAMPLE_ROWS, is_time_name, looks_cut
from pirtrack.formats.text_file import Block, TextFile
from pirtrack.formats.times import TimeReader

_CLOCK = r"((?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d++)?)"
_STAMP = re.compile(rf"\s*+{_CLOCK}\s*+-?>")
_PLAIN_NUMBER = r"(-?[0-9]{1,15}+(?:\.[0-9]++)?+)"
_FIELD = re.compile(
    r"(?:([^\W\d][\w.\-/ ]{0,80}+|\w[\w.\-/]{0,80}+) *+[:=][ \t]*+)?"
    r"([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?:[\s,;|]++|\Z)"
)
_APART = re.compile(r"\d[;\s]")
MAX_LABELS = 256
MAX_LOST_LINES = 1000


class SerialLine(NamedTuple):
    values: dict[str, float]
    """By label. Those that have none are value1, value2, ... by their place in the line."""
    stamp: str | None = None
    """The Serial Monitor's clock, as written."""


def parse_line(line: str) -> SerialLine | None:
    """`13:30:30.079 -> s1:512,s2:498`, with or without the clock and the labels. Anything else gives None."""
    stamp = _STAMP.match(line := line.replace('"', ""))
    rest = line[stamp.end() if stamp else 0 :].strip()
    if "," in rest and _APART.search(rest) and _has_decimal_commas(rest):
        rest = rest.replace(",", ".")
    values: dict[str, float] = {}
    place = 0
    while place < len(rest):
        if not (field := _FIELD.match(rest, place)):
            return None
        label, value, place = field[1].rstrip() if field[1] else f"value{len(values) + 1}", float(field[2]), field.end()
        if label in values or abs(value) > LARGEST_NUMBER or len(values) == MAX_LABELS:
            return None
        values[label] = value
    return SerialLine(values, stamp[1] if stamp else None) if values else None


def _has_decimal_commas(values: str) -> bool:
    """Among values that are already apart, as in `2,5;1,7`."""
    return all(re.fullmatch(r"[^.,]*+(?<=\d),\d+", field) for field in re.split(r"[;\s]", values) if "," in field)


def _pattern_like(line: str) -> re.Pattern[str] | None:
    """Finds the lines that differ from a good one only in their clock and their values, and gives those."""
    stamp = _STAMP.match(line)
    start = stamp.end() if stamp else 0
    if '"' in line or ("," in line[start:] and _APART.search(line, start)):
        return None
    pattern = re.escape(line[: stamp.start(1)]) + _CLOCK if stamp else "()"
    place = stamp.end(1) if stamp else 0
    for field in _FIELD.finditer(line, start):
        pattern, place = pattern + re.escape(line[place : field.start(2)]) + _PLAIN_NUMBER, field.end(2)
    return re.compile(f"^{pattern}{re.escape(line[place:])}$", re.MULTILINE)


def is_stamped(line: str) -> bool:
    return _STAMP.match(line) is not None


def starts_serial_text(text: TextFile, index: int) -> bool:
    """Whether the line at this index has values, and either a clock or a later line like it."""
    if not (first := parse_line(text.head[index])):
        return False
    later = (parse_line(line) for _, line in islice(text.filled_lines(index + 1), EXAMPLE_ROWS))
    return bool(first.stamp) or any(line and line.values.keys() == first.values.keys() for line in later)


class _Lines(NamedTuple):
    """The good lines of a block. Each field has an entry for each."""

    numbers: Sequence[int]
    stamps: Sequence[str]
    labels: Sequence[tuple[str, ...]]
    values: dict[str, np.ndarray]
    """By label. NaN where a line has none."""


class SerialText:
    def __init__(self, text: TextFile, index: int, ids: SensorIds, options: TimeOptions) -> None:
        self.text, self.ids, self._rate = text, ids, options.rate
        examples = [*filter(None, (parse_line(line) for _, line in islice(text.filled_lines(index), EXAMPLE_ROWS)))]
        self._layout = Counter(tuple(line.values) for line in examples).most_common(1)[0][0]
        labels = [*dict.fromkeys(label for line in examples if self._whole(line) for label in line.values)]
        self._stamped = not options.time_column and any(line.stamp for line in examples)
        self._time_label = options.time_column or (None if self._stamped else next(filter(is_time_name, labels), None))
        if self._time_label and self._time_label not in labels:
            raise text.error(f"has no value labelled {self._time_label!r}", index + 1)
        if not (self._stamped or self._time_label or options.rate):
            raise text.error(
                "has no clock and no header; give --rate, or --time-column value1 for a time in first place", index + 1
            )
        stamps = [*filter(None, self._stamps(_by_label(range(len(examples)), examples)))]
        self.times = TimeReader(text, stamps, options, Numbers(), self._time_label or "")
        self.names = [label for label in labels if label != self._time_label]
        self._tick, self._labels_of_tick = 0, set[str]()
        self._last_line, self._sequence = "", 0.0

    def rows(self) -> Iterator[Rows]:
        if self.ids.wanted is None:
            self.ids.found |= {name: None for name in self.names if name.lower() in COUNTERS or is_time_name(name)}
        for block in self.text.blocks():
            lines = self._all_alike(block) or self._line_by_line(block)
            if self._stamped or self._time_label or not self._rate:
                times = self.times.read(self._stamps(lines), lines.numbers)
            else:
                sequence = lines.values.get("seq", np.zeros(len(lines.numbers))).tolist()
                times = np.array([*map(self._count, lines.labels, sequence)]) / self._rate
            if len(lines.values.keys() | self.ids.found) > MAX_LABELS:
                raise self.text.error(f"has more than {MAX_LABELS} labels, the limit")
            yield Rows(times, np.array(lines.numbers, int), self._by_sensor(lines), None, block.waited)

    def _by_sensor(self, lines: _Lines) -> dict[str, np.ndarray]:
        """Labels that differ only in letter case may mean one sensor."""
        samples: dict[str, np.ndarray] = {}
        for label, values in lines.values.items():
            if label != self._time_label and (sensor := self.ids[label]):
                if sensor in samples and (both := np.isfinite(samples[sensor] + values)).any():
                    raise self.text.error(f"has two values for {sensor!r}", lines.numbers[both.argmax()])
                samples[sensor] = np.fmax(samples.get(sensor, values), values)
        return samples

    def _all_alike(self, block: Block) -> _Lines | None:
        """The quick way, for a block whose lines are all like its first."""
        first, count = parse_line(block.lines[0]), len(block.lines)
        if self.text.unended_line or not first or not self._whole(first):
            return None
        pattern = _pattern_like(block.lines[0])
        if not pattern or len(found := pattern.findall("\n".join(block.lines))) < count:
            return None
        stamps, *columns = zip(*found, strict=True)
        values = {label: np.array(column, float) for label, column in zip(first.values, columns, strict=True)}
        self._last_line = block.lines[-1].strip()
        return _Lines(range(block.first, block.first + count), stamps, [tuple(values)] * count, values)

    def _line_by_line(self, block: Block) -> _Lines:
        numbers, lines = [], []
        for number, text in enumerate(block.lines, block.first):
            if not (text := text.strip()):
                continue
            line = parse_line(text)
            if not line or not self._whole(line):
                self.text.skip(number, f"{text[:40]!r} is not a whole line of values")
            elif number == self.text.unended_line and looks_cut(_last_value(text), _last_value(self._last_line)):
                self.text.skip(number, "the last line seems cut short")
            else:
                numbers.append(number)
                lines.append(line)
                self._last_line = text
        return _by_label(numbers, lines)

    def _whole(self, line: SerialLine) -> bool:
        """Values known by their place can be trusted only in a line that has all its places."""
        return tuple(line.values) == self._layout or not any(
            re.fullmatch(r"value\d+", label) for label in (*line.values, *self._layout)
        )

    def _stamps(self, lines: _Lines) -> Sequence[str]:
        if not self._time_label:
            return lines.stamps
        times = lines.values.get(self._time_label, np.full(len(lines.numbers), np.nan))
        return ["" if math.isnan(time) else repr(time) for time in times.tolist()]

    def _count(self, labels: tuple[str, ...], sequence: float) -> int:
        """Some sketches print each sensor on a line of its own: a new sample begins when a label comes again."""
        if not self._labels_of_tick.isdisjoint(labels):
            advance = sequence - self._sequence  # our own sketch numbers its lines
            self._tick += int(advance) if 1 < advance <= MAX_LOST_LINES else 1
            self._labels_of_tick.clear()
        if "seq" in labels:
            self._sequence = sequence
        self._labels_of_tick.update(labels)
        return self._tick


def _by_label(numbers: Sequence[int], lines: Sequence[SerialLine]) -> _Lines:
    labels = [tuple(line.values) for line in lines]
    # One past the limit is enough to refuse the file.
    every = islice(dict.fromkeys(chain(*dict.fromkeys(labels))), MAX_LABELS + 1)
    values = {label: np.array([line.values.get(label, np.nan) for line in lines]) for label in every}
    return _Lines(numbers, [line.stamp or "" for line in lines], labels, values)


def _last_value(line: str) -> str:
    return re.split(r"[\s,;|:=]", line)[-1]
