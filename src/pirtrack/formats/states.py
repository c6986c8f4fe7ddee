"""The words for on and off, in files and from live sources alike."""

from __future__ import annotations

import unicodedata

STATES: dict[str, bool | None] = {
    **dict.fromkeys(("on", "true", "yes", "high", "open", "opened"), True),
    **dict.fromkeys(("off", "false", "no", "low", "close", "closed"), False),
    **dict.fromkeys(("detected", "motion", "motion detected", "occupied", "occ", "active", "present"), True),
    **dict.fromkeys(("clear", "no motion", "not detected", "unoccupied", "unocc", "not occupied", "vacant"), False),
    **dict.fromkeys(("inactive", "absent"), False),
    **dict.fromkeys(("playing", "buffering", "running", "home"), True),
    **dict.fromkeys(("paused", "idle", "standby", "stopped", "not home", "away"), False),
    **dict.fromkeys(("unavailable", "unknown", "offline", "fault"), None),
}
"""In lower case, with spaces for underscores. None is unavailable. The levels 0 and 1 are not among them."""

_LEVELS = {"1": True, "1.0": True, "1,0": True, "0": False, "0.0": False, "0,0": False}
_AT_HOME = frozenset(("home", "on", "true", "present", "1", "1.0"))


def state_word(value: object) -> str:
    """A value as `STATES` spells it."""
    return unicodedata.normalize("NFKC", str(value)).strip().strip('".').lower().replace("_", " ")


def state_of(value: object, kind: str | None = None) -> bool | None:
    """On, off, or None for unavailable, from a sensor of this kind. Raises ValueError for what is no state."""
    word = state_word(value)
    if kind == "person" and word and STATES.get(word, False) is not None:
        return word in _AT_HOME  # any other word is the name of a zone
    if word in _LEVELS:
        return _LEVELS[word]
    if word not in STATES:
        raise ValueError(f"{str(value).strip()[:40]!r} is not on or off")
    return STATES[word]
