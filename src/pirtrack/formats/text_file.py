"""The lines of one text, a block at a time."""

from __future__ import annotations

import codecs
import io
import time
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.containers import OLD_WORKBOOK, SQLITE, ZIP, Part

BLOCK_BYTES = 1 << 18
MAX_SHARES = 16
MAX_LINE_CHARACTERS = 1_000_000
MAX_HEAD_LINES = 1000
MAX_HEAD_CHARACTERS = 2_000_000
NAMED_SKIPS = 5

_NOT_TEXT = {ZIP: "a zip or a workbook", OLD_WORKBOOK: "a workbook", SQLITE: "a database"}


class UnrecognisedError(InputError):
    """The text is not of the kind that was wanted."""


class Block(NamedTuple):
    numbers: range
    lines: list[str]
    waited: float = 0.0
    """Seconds for which a pipe was silent before this block."""


def is_blank(line: str) -> bool:
    """Spreadsheets keep the separators of an empty row."""
    return not line.strip(' \t,;|"')


class TextFile:
    """One pass over a text, with its faults reported by line."""

    def __init__(self, part: Part, texts_at_once: int = 1) -> None:
        """Texts that are read side by side get smaller blocks."""
        self._block_bytes = BLOCK_BYTES // min(texts_at_once, MAX_SHARES)
        self.part, self.name = part, part.name
        self.done = 0.0
        """The share that has been read, where the size is known."""
        self.head: list[str] = []
        self.unended_line = 0
        """The number of the last line once it has been read, if it has no line end and so may be cut short."""
        self.skipped = 0
        self._head_size = 0
        self._blocks = self._read()

    def has_line(self, index: int) -> bool:
        """Lengthen `head` up to this index, if the text goes so far."""
        while index >= len(self.head) and self._head_size < MAX_HEAD_CHARACTERS:
            if (block := next(self._blocks, None)) is None:
                break
            self.head += block.lines
            self._head_size += sum(map(len, block.lines))
        return index < len(self.head)

    def filled_lines(self, start: int = 0) -> Iterator[tuple[int, str]]:
        """The index and the text of each line near the start that has something in it."""
        index = start
        while index < start + MAX_HEAD_LINES and self.has_line(index):
            if not is_blank(self.head[index]):
                yield index, self.head[index]
            index += 1

    def blocks(self, start: int = 0) -> Iterator[Block]:
        """Everything from this index of `head` on."""
        if self.head[start:]:
            yield Block(range(start + 1, len(self.head) + 1), self.head[start:])
        self.head = []
        yield from self._blocks

    def preview(self) -> Iterator[str]:
        """The whole text in pieces, apart from this pass. A pipe has none."""
        for block in () if self.part.piped else TextFile(self.part).blocks():
            yield "\n".join(block.lines)

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}: line {line}: {cause}" if line else f"{self.name}: {cause}")

    def unrecognised(self, cause: str) -> InputError:
        """The error for a text in which nothing could be found."""
        start = "".join(self.head[:20])
        if not start.strip():
            cause = "is empty"
        elif "\0" in start or "\ufffd" in start:
            cause = "is not UTF-8 text; save it as CSV in UTF-8"
        return UnrecognisedError(f"{self.name}: {cause}")

    def warn(self, text: str) -> None:
        warnings.warn(f"{self.name}: {text}", InputWarning, stacklevel=2)

    def skip(self, line: int, cause: object) -> None:
        self.skipped += 1
        if self.skipped <= NAMED_SKIPS:
            self.warn(f"line {line}: skipped: {cause}")

    def sum_up(self) -> None:
        if self.skipped > NAMED_SKIPS:
            self.warn(f"skipped {self.skipped - NAMED_SKIPS} more like these")

    def _read(self) -> Iterator[Block]:
        # A board's boot text is not UTF-8, and must cost only its own lines.
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True)
        number, rest, asked = 1, "", time.monotonic()
        for data, done in self.part.read(self._block_bytes):
            self.done = done
            if number == 1 and (kinds := [kind for start, kind in _NOT_TEXT.items() if data.startswith(start)]):
                raise UnrecognisedError(f"{self.name}: is {kinds[0]}; give it as a file of its own")
            *lines, rest = (rest + decoder.decode(data)).split("\n")
            if len(rest) > MAX_LINE_CHARACTERS:
                raise self.error(f"is longer than {MAX_LINE_CHARACTERS:,} characters, the limit", number + len(lines))
            if lines:
                waited = time.monotonic() - asked if self.part.piped else 0.0
                yield Block(range(number, number + len(lines)), lines, waited)
                number, asked = number + len(lines), time.monotonic()
        if rest := rest + decoder.decode(b"", final=True):
            self.unended_line = 0 if rest.endswith("\n") else number
            yield Block(range(number, number + 1), [rest.removesuffix("\n")])
