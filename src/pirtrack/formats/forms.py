"""Which form a recording has, by its content."""

from __future__ import annotations

from itertools import islice

from pirtrack.formats.casas import CasasLog, starts_casas_log
from pirtrack.formats.cells import is_number
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.dates import is_spelled
from pirtrack.formats.history import SENSOR_COLUMNS, STATE_COLUMNS, History, history_columns
from pirtrack.formats.samples import Samples
from pirtrack.formats.sensor_ids import SensorIds
from pirtrack.formats.serial_text import SerialText, is_stamped, starts_serial_text
from pirtrack.formats.table import DELIMITERS, EXAMPLE_ROWS, Table, header_at, split
from pirtrack.formats.text_file import TextFile

Form = Samples | SerialText | History | CasasLog


def recognise(text: TextFile, ids: SensorIds, options: TimeOptions) -> Form:
    """The form of the first line that has one."""
    for index, line in text.filled_lines():
        if starts_casas_log(line, ids):
            return CasasLog(text, index, ids, options)
        if starts_serial_text(text, index):
            return SerialText(text, index, ids, options)
        if is_stamped(line):
            continue
        if table := header_at(text, index, lambda table: table.time_columns(options.time_column)):
            columns = history_columns(table, ids, options)
            below = islice(text.filled_lines(index + 1), EXAMPLE_ROWS)
            if columns and table.delimiter == " " and any(starts_casas_log(line, ids) for _, line in below):
                continue  # a heading above a CASAS log, whose lines may have further fields
            return History(table, columns, ids, options) if columns else Samples(table, ids, options)
        if table := _untimed_header(text, index, ids):
            if options.time_column:
                raise text.error(f"has no column {options.time_column!r}", index + 1)
            return Samples(table, ids, options)
    raise text.unrecognised(_nearest_miss(text, options))


def _nearest_miss(text: TextFile, options: TimeOptions) -> str:
    if any(line.strip() == "[[room]]" for _, line in text.filled_lines()):
        return "is a site file, where a recording is needed"
    for index, line in islice(text.filled_lines(), EXAMPLE_ROWS):
        table = Table(text, index, max(DELIMITERS.strip(" "), key=line.count))
        if len(table.names) < 2:
            continue
        if times := table.time_columns(options.time_column):
            first = next((repr(row[times[0]][:40]) for row in table.examples), "no whole row")
            return f"line {index + 1}: found {first} under {table.names[times[0]]!r}, where times should be"
        if is_spelled(table.names[0]) and is_number(table.names[1]):
            return f"line {index + 1}: has samples, but no header above them; add one like time,s1,s2"
        if table.find(*SENSOR_COLUMNS) is not None and table.find(*STATE_COLUMNS) is not None:
            return f"line {index + 1}: has no column {options.time_column or 'last_changed'!r}"
    if options.time_column:
        return f"has no column {options.time_column!r}"
    return "is no table with a header and times, Serial Monitor text, Home Assistant history or CASAS log"


def _untimed_header(text: TextFile, index: int, ids: SensorIds) -> Table | None:
    """Names with as many numbers below them. A board's greeting is told apart by having no commas or known names."""
    for delimiter in DELIMITERS:
        table = Table(text, index, delimiter)
        known = any(name in (ids.wanted or ()) for name in table.names)
        if not (known or (len(table.names) > 1 and delimiter != " ")):
            continue
        if any(is_number(name) or is_spelled(name) or ":" in name for name in table.names):
            continue
        for _, line in islice(text.filled_lines(index + 1), 1):
            cells = split(line.rstrip(delimiter), delimiter)
            if len(cells) == len(table.names) and all(is_number(cell) or is_spelled(cell) for cell in cells):
                return table
    return None
