"""A moment of a conversation, in the same form whichever client reported it."""

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple

MAX_TOUCHES = 100
MAX_CODE = 20_000
MAX_PATH = 4096
# The end of a range that runs to the end of its file.
LAST_LINE = 1_000_000_000

FILE_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")
MAX_PATCH = 1_000_000


class PrintedLine(NamedTuple):
    """`number` is 0 if the search printed none. `text` is stripped, and may be only a part of the line."""

    number: int
    text: str


class Touch(NamedTuple):
    """A file that the agent has read or edited. `path` is absolute, or from the event's `folder`. It may not exist."""

    path: str
    edited: bool = False
    # The first and the last line in hand, counted from 1, if it was only a part of the file.
    lines: tuple[int, int] | None = None
    # The code that an edit took out and put in, or the pattern that was searched for.
    code: str = ""
    # What a search printed of this file, which may be nothing. None if this was no search.
    printed: tuple[PrintedLine, ...] | None = None

    def printed_numbers(self, file_lines: list[str]) -> set[int]:
        """The numbers of the lines that a search printed. Output that the file does not have is another program's."""
        printed = self.printed or ()
        numbers = {
            line.number
            for line in printed
            if 0 < line.number <= len(file_lines) and line.text in file_lines[line.number - 1]
        }
        if texts := {line.text for line in printed if not line.number}:
            numbers.update(number for number, text in enumerate(file_lines, start=1) if text.strip() in texts)
        return numbers


class Event(NamedTuple):
    """`compacted` is for a client that takes no text at that moment: its next event brings the start again.

    `calling` comes before a call of one of Pillbox's own tools.
    """

    kind: Literal["start", "compacted", "prompt", "before", "calling", "tool"]
    conversation: str
    # The absolute working directory, or empty if the client gave none.
    folder: str = ""
    # Empty for the main agent.
    subagent: str = ""
    # For a start: the agent has lost what it was shown before, to a compaction or a clear.
    forgets: bool = False
    prompt: str = ""
    touches: tuple[Touch, ...] = ()
    # What a command printed, if it failed or if the client does not say whether it did.
    output: str = ""
    # True only if the client says so.
    failed: bool = False
    # The agent has run `git commit`, or has stored or revised a pill.
    committed: bool = False
    stored: bool = False
    # What the agent gave to one of Pillbox's own tools or commands, and what it got back.
    exchange: str = ""
    # The command line that is about to run.
    command: str = ""
    # The call's id in the client's transcript, if that marks which calls were sent together.
    call: str = ""
    transcript: str = ""
    # The client that sent it, which need not be the one that the hook's command names.
    client: str = ""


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


def patch_touches(patch: str) -> list[Touch]:
    """A move touches both paths: pills still cite the old one."""
    changes: dict[str, list[str]] = {}
    code: list[str] = []
    for line in patch[:MAX_PATCH].split("\n"):
        if line.startswith(FILE_HEADERS):
            if len(changes) == MAX_TOUCHES:
                break
            if not line.startswith("*** Move to: "):
                code = []
            code = changes.setdefault(line.partition(": ")[2].strip(), code)
        elif line.startswith("@@"):
            # The rest of this line names the function or class that the hunk is in.
            code.append(line[2:].strip())
        elif line.startswith(("+", "-")):
            code.append(line[1:])
    return [Touch(path, edited=True, code=join_code(lines)) for path, lines in changes.items()]
