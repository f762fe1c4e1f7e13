"""What was just done, and how to take it back. Kept in memory, for the latest actions."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pillbox.review.journal import Journal

# A double click, on a slow connection.
_REPEAT_SECONDS = 10

_KEPT = 200

Value = TypeVar("Value")


@dataclass(frozen=True)
class Offer:
    """A button for the likely next step. It posts `fields` to `url`."""

    label: str
    url: str
    fields: list[tuple[str, str]]


@dataclass(frozen=True)
class Notice:
    """`bottles` names those that were acted on. The page that shows the notice may be about another."""

    text: str
    undo: list[Journal] = field(default_factory=list)
    offer: Offer | None = None
    bottles: tuple[str, ...] = ()
    commit_url: str = ""
    key: str = field(default_factory=lambda: secrets.token_hex(6))


class Notices:
    def __init__(self) -> None:
        self._by_key: Latest[Notice] = Latest()
        self._by_request: Latest[tuple[Notice, Callable[[], bool], float]] = Latest()

    def add(self, notice: Notice) -> None:
        self._by_key.put(notice.key, notice)

    def get(self, key: str) -> Notice | None:
        return self._by_key.get(key)

    def note_answer(self, request: str, notice: Notice, is_still_true: Callable[[], bool]) -> None:
        self._by_request.put(request, (notice, is_still_true, time.monotonic()))

    def earlier_answer(self, request: str) -> Notice | None:
        """If the same request was answered a moment ago, and that answer is still true."""
        if (found := self._by_request.get(request)) is None:
            return None
        notice, is_still_true, moment = found
        return notice if time.monotonic() - moment < _REPEAT_SECONDS and is_still_true() else None


class Latest(Generic[Value]):
    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self._lock = threading.Lock()

    def put(self, key: str, value: Value) -> None:
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > _KEPT:
                del self._values[next(iter(self._values))]

    def get(self, key: str) -> Value | None:
        with self._lock:
            return self._values.get(key)
