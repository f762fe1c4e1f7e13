"""The one exception that Pillbox raises on purpose, and the messages that it carries."""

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


class Message(str):
    """English text that keeps its `template` and `arguments`, so that a page can say it in another language.

    An argument may be a message itself. A template with no arguments is not formatted, so it may hold any braces.
    """

    template: str
    arguments: dict[str, object]

    def __new__(cls, template: str, /, **arguments: object) -> "Message":
        if isinstance(template, Message) and not arguments:
            return template
        message = super().__new__(cls, template.format(**arguments) if arguments else template)
        message.template, message.arguments = template, arguments
        return message


class PillboxError(Exception):
    """A failure, with a stable `code` and a `message` that says what to do. The `arguments` fill the message in."""

    def __init__(self, code: Code, message: str, **arguments: object) -> None:
        self.code = code
        self.message = Message(message, **arguments)
        super().__init__(code, self.message)

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Stale(PillboxError):
    """The pill has changed since the version that the caller saw."""


class Overtaken(PillboxError):
    """Another program saved the file while this one was about to replace it. Nothing was written."""

    def __init__(self, path: str) -> None:
        super().__init__(
            "conflict", Message("Another program has just saved {path}, so it was left as it is. Try again.", path=path)
        )


class Busy(PillboxError):
    """Time ran out while waiting for a lock or an index. Trying again later can work."""


def invalid(message: str, /, **arguments: object) -> PillboxError:
    return PillboxError("validation_error", message, **arguments)


@contextmanager
def storage_errors(action: Message) -> Iterator[None]:
    """Turn what the operating system refuses into `storage_error`."""
    try:
        yield
    except OSError as error:
        raise PillboxError(
            "storage_error",
            "Could not {action}: {strerror}. Check the permissions and the free space there, then try again.",
            action=action,
            strerror=error.strerror or error,
        ) from error


def unexpected(error: Exception) -> PillboxError:
    """What a front end says of an exception that nothing foresaw."""
    if isinstance(error, OSError):
        return PillboxError(
            "storage_error", "{error}. Check the path, its permissions and the free space.", error=error
        )
    return PillboxError(
        "storage_error", "Pillbox hit a bug ({error!r}). Please report it, with what you did.", error=error
    )
