"""A file that people or other programs may change while the server runs."""

from __future__ import annotations

from pathlib import Path


class WatchedFile:
    """Asked about once a second, which also works where the system sends no notices, as on a network share."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read = self._seen = self._stamp()

    def about_to_read(self) -> None:
        self._read = self._stamp()

    def has_news(self) -> bool:
        """Whether it differs from what was read, and was the same when last asked, so that it is not half written."""
        before, self._seen = self._seen, self._stamp()
        return before == self._seen != self._read

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
