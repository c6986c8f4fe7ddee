"""Which sensor a column, a label or an entity of a recording is."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.states import state_of, state_word
from pirtrack.formats.text_file import TextFile

MAX_NAMES = 20_000


def folded(name: str) -> str:
    """Alike for names that differ only in letter case, or in how their accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def listing(names: Iterable[str], most: int = 12, longest: int = 80) -> str:
    shown = [name if name.isprintable() and 0 < len(name) < longest else repr(name[:longest]) for name in names]
    return ", ".join(shown[:most]) + f" and {len(shown) - most} more" * (len(shown) > most)


class SensorIds:
    """The names in one file, matched with the sensors that are wanted, and the file's words for their states."""

    def __init__(self, text: TextFile, wanted: Mapping[str, str | None] | None, options: TimeOptions) -> None:
        """`wanted` gives each sensor's kind, where that is known. None wants them all."""
        self._text, self.wanted = text, wanted
        self.on_off = {sensor: kind for sensor, kind in (wanted or {}).items() if kind and kind != "analog"}
        own = {True: options.on, False: options.off}
        self.own_words = {state_word(word): on for on, given in own.items() if given for word in given.split(",")}
        uses = Counter(folded(sensor) for sensor in wanted or ())
        self._in_any_case = {folded(sensor): sensor for sensor in wanted or () if uses[folded(sensor)] == 1}
        self.shared: Collection[str] = ()
        """Names that other files have too."""
        self.found: dict[str, str | None] = {}
        """Every name met so far. Those that are ignored have None."""

    def __getitem__(self, name: str) -> str | None:
        if name not in self.found:
            if len(self.found) >= MAX_NAMES:
                raise self._text.error(f"names more than {MAX_NAMES:,} sensors, the limit")
            self.found[name] = self._match(name)
        return self.found[name]

    def is_wanted(self, name: str) -> bool:
        return self.wanted is not None and self._match(name) is not None

    def state(self, word: str, sensor: str = "") -> bool | None:
        """Raises ValueError for a word that is no state."""
        if (on := self.own_words.get(state_word(word))) is not None:
            return on
        is_phone = sensor.startswith(("person.", "device_tracker."))
        return state_of(word, self.on_off.get(sensor, "person" if is_phone else None))

    def is_state(self, word: str, sensor: str = "") -> bool:
        try:
            self.state(word, sensor)
        except ValueError:
            return False
        return True

    def _match(self, name: str) -> str | None:
        with_stem = f"{self._text.part.stem}:{name}"
        if self.wanted is None:
            return with_stem if name in self.shared else name
        exact = [sensor for sensor in (with_stem, name) if sensor in self.wanted]
        return exact[0] if exact else self._in_any_case.get(folded(with_stem), self._in_any_case.get(folded(name)))
