"""One session for each device that has logged in. It ends here, whatever that device keeps."""

from __future__ import annotations

import hmac
import json
import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path

from pirtrack.server.data_folder import read_kept, write_private

UNUSED_S = 30 * 86400
RENEW_AFTER_S = 86400
MAX_SESSIONS = 100


class Sessions:
    """The file holds no token, but its hash under the secret, so that a new secret ends every session."""

    def __init__(self, path: Path, secret: bytes, now: Callable[[], float] = time.time) -> None:
        self._path, self._secret, self._now = path, secret, now
        self._lock = threading.Lock()
        self._last_used = read_kept(path, _parse) or {}

    def begin(self) -> str:
        token = secrets.token_urlsafe(32)
        with self._lock:
            newest = sorted(self._last_used.items(), key=lambda session: session[1])[1 - MAX_SESSIONS :]
            self._last_used = dict(newest) | {self._key(token): self._now()}
            self._save()
        return token

    def is_open(self, token: str) -> bool:
        key, now = self._key(token), self._now()
        with self._lock:
            if key not in self._last_used or (unused_s := abs(now - self._last_used[key])) > UNUSED_S:
                return False
            if unused_s > RENEW_AFTER_S:
                self._last_used[key] = now
                self._save()
            return True

    def end(self, token: str) -> None:
        with self._lock:
            if self._last_used.pop(self._key(token), None) is not None:
                self._save()

    def _key(self, token: str) -> str:
        return hmac.new(self._secret, token.encode(), "sha256").hexdigest()

    def _save(self) -> None:
        try:
            write_private(self._path, json.dumps({"version": 1, "last_used": self._last_used}))
        except OSError:  # On a full disk, a session that has ended must not come back at the next start.
            self._path.unlink(missing_ok=True)


def _parse(content: bytes) -> dict[str, float]:
    return {key: float(used) for key, used in json.loads(content)["last_used"].items()}
