"""The one exception that Pillbox raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

Code = Literal[
    "bottle_not_found",
    "not_found",
    "prescription_required",
    "validation_error",
    "conflict",
    "unsupported_format",
    "storage_error",
]


class PillboxError(Exception):
    """A failure, with a stable `code` and a `message` that says what to do."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Stale(PillboxError):
    """The pill has changed since the version that the caller saw."""


class Overtaken(PillboxError):
    """Another program saved the file while this one was about to replace it. Nothing was written."""

    def __init__(self, path: str) -> None:
        super().__init__("conflict", f"Another program has just saved {path}, so it was left as it is. Try again.")


class Busy(PillboxError):
    """Time ran out while waiting for a lock or an index. Trying again later can work."""


def invalid(message: str) -> PillboxError:
    return PillboxError("validation_error", message)


@contextmanager
def storage_errors(action: str) -> Iterator[None]:
    """Turn what the operating system refuses into `storage_error`."""
    try:
        yield
    except OSError as error:
        raise PillboxError(
            "storage_error",
            f"Could not {action}: {error.strerror or error}. "
            "Check the permissions and the free space there, then try again.",
        ) from error


def unexpected(error: Exception) -> PillboxError:
    """What a front end says of an exception that nothing foresaw."""
    if isinstance(error, OSError):
        return PillboxError("storage_error", f"{error}. Check the path, its permissions and the free space.")
    return PillboxError("storage_error", f"Pillbox hit a bug ({error!r}). Please report it, with what you did.")
