"""Making touches, within limits that keep a huge tool call cheap."""

import os
from collections.abc import Iterable

from pillbox.operations.recall.event import Touch

MAX_TOUCHES = 100
MAX_CODE = 20_000
MAX_PATH = 4096
# The end of a range that runs to the end of its file.
LAST_LINE = 1_000_000_000


def line_range(first: int, last: int) -> tuple[int, int] | None:
    first, last = max(first, 1), min(last, LAST_LINE)
    if last < first or (first, last) == (1, LAST_LINE):
        return None
    return first, last


def join_code(pieces: Iterable[str]) -> str:
    # Half for each piece, so that long old code leaves room for the new.
    return "\n".join(piece[: MAX_CODE // 2] for piece in pieces if piece)[:MAX_CODE]


def is_file_rather_than_folder(path: str) -> bool:
    """For what a search was given. A path that is not there counts as a file if it has an extension."""
    return os.path.isfile(path) or (bool(os.path.splitext(path)[1]) and not os.path.isdir(path))


def usable(touches: Iterable[Touch]) -> tuple[Touch, ...]:
    """Without repeats, and without what cannot be a path."""
    kept = dict.fromkeys(touch for touch in touches if 0 < len(touch.path) <= MAX_PATH and "\0" not in touch.path)
    return tuple(kept)[:MAX_TOUCHES]
