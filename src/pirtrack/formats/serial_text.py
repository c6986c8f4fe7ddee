"""What an Arduino prints for the Serial Plotter, live or copied from the Serial Monitor."""

from __future__ import annotations

import io
import re
from binascii import crc_hqx
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, starmap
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
_CHECKED = re.compile(rb"(seq:[^\s;|]*),crc:(\d++)")
# What is no field takes the rest of the line, and has no value.
_FIELD = re.compile(
    r"(?:([^\W\d][\w.\-/ ]{0,80}+|\w[\w.\-/]{0,80}+) *+[:=][ \t]*+)?"
    r"([-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?:[\s,;|]++|\Z)|(?s:.++)"
)
_SEPARATOR = re.compile(r"[\s,;|]++")
_APART = re.compile(r"\d[;\s]")
SKETCH_RATE_HZ = 50.0
"""Of the project's own sketch, which is known by its label `seq`."""
MAX_LABELS = 256
MAX_LOST_LINES = 1000
SEQUENCE_WRAP = 1000


class SerialLine(NamedTuple):
    values: dict[str, float]
    """By label. Those that have none are value1, value2, ... by their place in the line."""
    stamp: str | None = None
    """The Serial Monitor's clock, as written."""
    checked: bool = False
    """It ended in the sketch's checksum, and that was right."""


class _Lines(NamedTuple):
    """The good lines of a block. Each field has an entry for each."""

    numbers: np.ndarray
    stamps: np.ndarray
    labels: list[tuple[str, ...]]
    values: dict[str, np.ndarray]
    """By label. NaN where a line has none."""


def parse_line(line: str) -> SerialLine | None:
    """`13:30:30.079 -> s1:512,s2:498`, with or without the clock and the labels. Anything else gives None."""
    stamp = _STAMP.match(line := line.replace('"', ""))
    rest = line[stamp.end() if stamp else 0 :].strip()
    as_printed = _SEPARATOR.sub(",", rest).rstrip(",") if rest.startswith("seq:") else ""  # before any spreadsheet
    body, checked, checksum = as_printed.rpartition(",crc:")
    if checked and not _is_right(body.encode(errors="replace"), checksum.encode(errors="replace")):
        return None
    rest = body if checked else rest
    if "," in rest and _APART.search(rest) and _has_decimal_commas(rest):
        rest = rest.replace(",", ".")
    if not 0 < len(fields := _FIELD.findall(rest)) <= MAX_LABELS or not fields[-1][1]:
        return None
    labels, numbers = zip(*fields, strict=True)
    values = dict(zip(_named(labels), map(float, numbers), strict=True))
    if len(values) < len(fields) or max(map(abs, values.values())) > LARGEST_NUMBER:
        return None
    return SerialLine(values, stamp[1] if stamp else None, bool(checked))


def _is_right(body: bytes, checksum: bytes) -> bool:
    return checksum == b"%d" % (crc_hqx(body, 0) % 1000)


def _pattern_like(line: str) -> str:
    """Finds the lines that differ from a good one only in their clock and their values, and gives those."""
    stamp = _STAMP.match(line)
    pattern, place = (re.escape(line[: stamp.start(1)]) + _CLOCK, stamp.end(1)) if stamp else ("()", 0)
    for field in _FIELD.finditer(line, len(line) - len(line[stamp.end() if stamp else 0 :].lstrip())):
        pattern, place = pattern + re.escape(line[place : field.start(2)]) + _PLAIN_NUMBER, field.end(2)
    return f"(?m)^{pattern}{re.escape(line[place:])}$"


@lru_cache(maxsize=64)
def _named(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(label.rstrip() or f"value{place}" for place, label in enumerate(labels, 1))


def _has_decimal_commas(values: str) -> bool:
    """Among values that are already apart, as in `2,5;1,7`."""
    return all(re.fullmatch(r"[^.,]*+(?<=\d),\d+", field) for field in re.split(r"[;\s]", values) if "," in field)


def is_stamped(line: str) -> bool:
    return _STAMP.match(line) is not None


def starts_serial_text(text: TextFile, index: int) -> bool:
    """Whether the line at this index has values, and either a clock or a later line like it."""
    if not (first := parse_line(text.head[index])):
        return False
    later = (parse_line(line) for _, line in islice(text.filled_lines(index + 1), EXAMPLE_ROWS))
    return bool(first.stamp) or any(line and line.values.keys() == first.values.keys() for line in later)


class SerialText:
    def __init__(self, text: TextFile, index: int, ids: SensorIds, options: TimeOptions) -> None:
        self.text, self.ids = text, ids
        examples = [*filter(None, (parse_line(line) for _, line in islice(text.filled_lines(index), EXAMPLE_ROWS)))]
        self._layout = Counter(tuple(line.values) for line in examples).most_common(1)[0][0]
        self._checked = False
        labels = [*dict.fromkeys(label for line in examples if self._whole(line) for label in line.values)]
        self._rate = options.rate or (SKETCH_RATE_HZ if "seq" in labels else None)
        self._stamped = not options.time_column and any(line.stamp for line in examples)
        self._time_label = options.time_column or (None if self._stamped else next(filter(is_time_name, labels), None))
        if self._time_label and self._time_label not in labels:
            raise text.error(f"has no value labelled {self._time_label!r}", index + 1)
        if not (self._stamped or self._time_label or self._rate):
            raise text.error(
                "has no clock and no header; give --rate, or --time-column value1 for a time in first place", index + 1
            )
        stamps = [line.values.get(self._time_label) if self._time_label else line.stamp for line in examples]
        known = [str(stamp) for stamp in stamps if stamp is not None]
        self.times = TimeReader(text, known, options, Numbers(), self._time_label or "")
        self._unlisted = {self._time_label} | ({"seq"} - {*(ids.wanted or ())})
        self.names = [label for label in labels if label not in self._unlisted]
        self._tick, self._labels_of_tick = 0, set[str]()
        self._last_line, self._sequence = "", 0.0

    def rows(self) -> Iterator[Rows]:
        if self.ids.wanted is None:
            self.ids.found |= {name: None for name in self.names if name.lower() in COUNTERS or is_time_name(name)}
        for block in self.text.blocks():
            lines = self._all_alike(block) or self._line_by_line(block)
            absent = np.full(len(lines.numbers), np.nan)
            if self._time_label:
                times = self.times.read(lines.values.get(self._time_label, absent), lines.numbers)
            elif self._stamped or not self._rate:
                times = self.times.read(lines.stamps, lines.numbers)
            else:
                times = np.array([*map(self._count, lines.labels, lines.values.get("seq", absent).tolist())])
                times = times / self._rate
            yield Rows(times, lines.numbers, self._by_sensor(lines), None, block.waited)

    def _by_sensor(self, lines: _Lines) -> dict[str, np.ndarray]:
        """Labels that differ only in letter case may mean one sensor."""
        if len(lines.values.keys() | self.ids.found) > MAX_LABELS:
            raise self.text.error(f"has more than {MAX_LABELS} labels, the limit")
        samples: dict[str, np.ndarray] = {}
        for label, values in lines.values.items():
            if label not in self._unlisted and (sensor := self.ids[label]):
                if sensor in samples and (both := np.isfinite(samples[sensor] + values)).any():
                    raise self.text.error(f"has two values for {sensor!r}", lines.numbers[both.argmax()])
                samples[sensor] = np.fmax(samples.get(sensor, values), values)
        return samples

    def _all_alike(self, block: Block) -> _Lines | None:
        """A board prints one line over and over, so numpy can read most blocks as a table."""
        first, text = parse_line(model := block.lines[0]), "\n".join(block.lines)
        if not first or not self._whole(first) or block.numbers[-1] == self.text.unended_line:
            return None
        if '"' in model or ("," in model and _APART.search(_STAMP.sub("", model, 1).strip())):
            return None  # its commas may be decimal
        pattern = re.compile(_pattern_like(model))
        table = np.fromregex(io.StringIO(text), pattern, "O" + ",f8" * (pattern.groups - 1))
        checked = sum(starmap(_is_right, _CHECKED.findall(text.encode()))) if first.checked else len(table)
        if not len(table) == checked == len(block.lines):
            return None
        self._last_line, self._checked = block.lines[-1], first.checked
        values = {label: table[f"f{place}"] for place, label in enumerate(first.values, 1)}
        return _Lines(block.numbers.start + np.arange(len(table)), table["f0"], [tuple(values)] * len(table), values)

    def _line_by_line(self, block: Block) -> _Lines:
        numbers, lines = [], []
        for number, text, line in zip(block.numbers, block.lines, map(parse_line, block.lines), strict=True):
            if not line or not self._whole(line):
                if _STAMP.sub("", text, 1).strip()[:1] not in ("", "#"):  # the sketch's notes begin with #
                    self.text.skip(number, f"{text.strip()[:40]!r} is not a whole line of values")
            elif number == self.text.unended_line and not line.checked and self._seems_cut(text):
                self.text.skip(number, "the last line seems cut short")
            else:
                numbers.append(number)
                lines.append(line)
                self._last_line, self._checked = text, line.checked
        labels = [tuple(line.values) for line in lines]
        every = islice(dict.fromkeys(chain(*dict.fromkeys(labels))), MAX_LABELS + 1)  # enough to refuse the file
        values = {label: np.array([line.values.get(label, np.nan) for line in lines]) for label in every}
        return _Lines(np.array(numbers, int), np.array([line.stamp or "" for line in lines], object), labels, values)

    def _whole(self, line: SerialLine) -> bool:
        """Values known by their place can be trusted only in a line that has all its places."""
        if self._checked:
            return line.checked
        return tuple(line.values) == self._layout or not any(
            re.fullmatch(r"value\d+", label) for label in (*line.values, *self._layout)
        )

    def _seems_cut(self, text: str) -> bool:
        return looks_cut(*(re.split(r"[\s,;|:=]", line.strip())[-1] for line in (text, self._last_line)))

    def _count(self, labels: tuple[str, ...], sequence: float) -> int:
        """Some sketches print each sensor on a line of its own: a new sample begins when a label comes again."""
        sequence = sequence if "seq" in labels else self._sequence
        if not self._labels_of_tick.isdisjoint(labels):
            advance = sequence - self._sequence + (SEQUENCE_WRAP if self._checked and sequence < self._sequence else 0)
            self._tick += int(advance) if 1 < advance <= MAX_LOST_LINES else 1
            self._labels_of_tick.clear()
        self._sequence = sequence
        self._labels_of_tick.update(labels)
        return self._tick
