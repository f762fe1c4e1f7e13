"""A mapping that forgets its oldest entries. Safe to share between threads."""

import threading
from typing import Generic, TypeVar

_KEPT = 200

Value = TypeVar("Value")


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
