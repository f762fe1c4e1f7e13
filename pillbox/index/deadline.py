"""A limit on waiting, for a caller that would rather give up than be late. It holds in the thread that sets it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_local = threading.local()


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Meanwhile, locks, git and indexing give up after `seconds`, each with a `storage_error`."""
    outer = getattr(_local, "end", None)
    _local.end = time.monotonic() + seconds
    try:
        yield
    finally:
        _local.end = outer


def remaining(otherwise: float) -> float:
    """The seconds that are left, or `otherwise` if that is less or there is no deadline."""
    end: float | None = getattr(_local, "end", None)
    return otherwise if end is None else max(0.0, min(otherwise, end - time.monotonic()))
