"""What is wrong now, and what has been dropped."""

from __future__ import annotations

import logging
import threading
from collections import Counter

log = logging.getLogger("pirtrack")


class Troubles:
    """Shared by all threads. A problem is logged when it begins and when it ends, however long it lasts."""

    def __init__(self) -> None:
        self._problems: dict[str, str] = {}
        self._dropped: Counter[str] = Counter()
        self._lock = threading.Lock()

    def report(self, subject: str, sentence: str) -> None:
        if self._problems.get(subject) != sentence:
            self._problems[subject] = sentence
            log.warning("%s", sentence)

    def clear(self, subject: str) -> None:
        if self._problems.pop(subject, None):
            log.info("%s: working again", subject)

    def set(self, subject: str, holds: bool, sentence: str) -> None:
        self.report(subject, sentence) if holds else self.clear(subject)

    def drop(self, what: str, count: int = 1) -> None:
        with self._lock:
            self._dropped[what] += count

    def problems(self) -> list[str]:
        return list(self._problems.values())

    def dropped(self) -> dict[str, int]:
        with self._lock:
            return dict(self._dropped)
