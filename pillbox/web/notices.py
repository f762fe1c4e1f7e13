"""What was just done, and how to take it back. Kept in memory, for the latest actions."""

import secrets
import threading
from dataclasses import dataclass, field

from pillbox.operations.pruning import Step

_KEPT = 200


@dataclass
class Notice:
    text: str
    undo: list[Step] = field(default_factory=list)
    key: str = field(default_factory=lambda: secrets.token_hex(6))


class Notices:
    def __init__(self) -> None:
        self._notices: dict[str, Notice] = {}
        self._lock = threading.Lock()

    def add(self, notice: Notice) -> None:
        with self._lock:
            self._notices[notice.key] = notice
            if len(self._notices) > _KEPT:
                del self._notices[next(iter(self._notices))]

    def get(self, key: str) -> Notice | None:
        return self._notices.get(key)

    def take(self, key: str) -> Notice | None:
        with self._lock:
            return self._notices.pop(key, None)
