"""A moment of a conversation, in the same form whichever client reported it."""

from typing import Literal, NamedTuple


class Touch(NamedTuple):
    """A file that the agent has read or edited. `path` is absolute, or from the event's `folder`. It may not exist."""

    path: str
    edited: bool = False
    # The first and the last line in hand, counted from 1, if it was only a part of the file.
    lines: tuple[int, int] | None = None
    # The code that an edit took out and put in, or the pattern that was searched for.
    code: str = ""


class Event(NamedTuple):
    """`compacted` is for a client that takes no text at that moment: its next event brings the start again."""

    kind: Literal["start", "compacted", "prompt", "tool"]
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
