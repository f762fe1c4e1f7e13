"""What is remembered of each conversation: which pills it was shown, and whether it has been reminded to store.

Each has a small folder among the caches. It holds ids, times and a folder, never a word of a prompt, and it expires.
"""

import json
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pillbox.index import lock, lookups
from pillbox.index.snapshot import Snapshot
from pillbox.recall.event import Event

# How much of a pill an agent has been given. At the last, it has also been told that its edit puts the pill in doubt.
COUNTED, TITLE, TEXT, DOUBTED = 1, 2, 3, 4

KEPT_DAYS = 14
_MOST_KEPT = 500
_MOST_AGENTS = 50
_MOST_PILLS = 2_000
_STATE = "state.json"
# An agent that has edited this many is reminded to store.
_SEVERAL_FILES = 3


class Conversation:
    """A subagent has been shown nothing of what its parent was, so each has a list of its own."""

    def __init__(self, saved: dict[str, Any], subagent: str) -> None:
        self.began: float = saved.get("began") or time.time()
        # Where it began, which is where its server is.
        self.folder: str = saved.get("folder", "")
        self.has_started: bool = saved.get("has_started", False)
        self.is_owed_start: bool = saved.get("is_owed_start", False)
        self.needs_no_reminder: bool = saved.get("needs_no_reminder", False)
        # Checksums of the paths that it has edited.
        self.edited: list[int] = saved.get("edited", [])
        # How often each pill was given for a prompt, a file or an error.
        self.recalled: dict[str, int] = saved.get("recalled", {})
        self.agents: dict[str, dict[str, int]] = saved.get("agents", {})
        # For each agent, the pills that hold no further call, each with the id of the call that brought it, if any.
        self.cleared: dict[str, dict[str, str]] = saved.get("cleared", {})
        # The version of each pill that the main agent read in the digest, when the conversation began.
        self.digested: dict[str, str] = saved.get("digested", {})
        self._agent = _key(subagent)

    def level(self, id: str) -> int:
        return self.agents.get(self._agent, {}).get(id, 0)

    def note(self, id: str, level: int) -> None:
        shown = self.agents.setdefault(self._agent, {})
        if level > shown.get(id, 0) and (level > COUNTED or len(shown) < _MOST_PILLS):
            shown[id] = level
        if len(self.agents) > _MOST_AGENTS:
            oldest = next(agent for agent in self.agents if agent != _key(""))
            del self.agents[oldest]
            self.cleared.pop(oldest, None)

    def cleared_by(self, id: str) -> str | None:
        """None if the pill would hold a call. No level tells that, since a text may have been cut or left out."""
        return self.cleared.get(self._agent, {}).get(id)

    def clear(self, id: str, call: str = "") -> None:
        self.cleared.setdefault(self._agent, {})[id] = call

    def note_whole(self, id: str, call: str = "") -> None:
        self.note(id, TEXT)
        if self.cleared_by(id) is None:
            self.clear(id, call)

    def forget(self) -> None:
        self.cleared.pop(self._agent, None)
        self.agents.pop(self._agent, None)

    def saved(self) -> str:
        return json.dumps({name: value for name, value in vars(self).items() if not name.startswith("_")})


def folder_in(cache: Path) -> Path:
    return cache / "recall"


@contextmanager
def opened(cache: Path, id: str, subagent: str) -> Iterator[Conversation | None]:
    """None if nothing can be remembered there. It is locked, since the hooks of parallel calls run at once."""
    folder = folder_in(cache) / _key(id)
    with ExitStack() as stack:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            yield None
            return
        stack.enter_context(lock.locked(folder))
        saved = _load(folder)
        conversation = Conversation(saved, subagent)
        before = conversation.saved() if saved else ""
        yield conversation
        if conversation.saved() != before:
            # Not `disk.write`, whose two syncs the agent would wait for. A power cut can only repeat a pill.
            (folder / "new").write_text(conversation.saved())
            os.replace(folder / "new", folder / _STATE)


def forget(cache: Path, id: str, subagent: str) -> None:
    """It leaves no trace where the conversation has no record."""
    if os.path.isdir(folder_in(cache) / _key(id)):
        with opened(cache, id, subagent) as conversation:
            if conversation:
                conversation.forget()


def expire(cache: Path) -> None:
    """Leaves room for a conversation that is about to start."""
    by_age = sorted(_last_changes(cache), reverse=True)
    for place, (changed, folder) in enumerate(by_age):
        if place >= _MOST_KEPT - 1 or time.time() - changed > KEPT_DAYS * 86_400:
            with suppress(OSError):
                for file in folder.iterdir():
                    file.unlink()
                folder.rmdir()


def recall_counts(cache: Path) -> Counter[str]:
    """How often each pill was recalled, in the conversations that have not expired."""
    counts: Counter[str] = Counter()
    for changed, folder in _last_changes(cache):
        if time.time() - changed <= KEPT_DAYS * 86_400:
            counts.update(_load(folder).get("recalled", {}))
    return counts


def note_run(cache: Path, client: str) -> None:
    with suppress(OSError):
        folder_in(cache).mkdir(parents=True, exist_ok=True)
        (folder_in(cache) / f"ran-{client}").touch()


def last_run(cache: Path, client: str) -> float | None:
    with suppress(OSError):
        return (folder_in(cache) / f"ran-{client}").stat().st_mtime
    return None


def is_reminder_due(event: Event, conversation: Conversation) -> bool:
    """Also takes note of the event's edits, whose paths are from the project's root."""
    conversation.needs_no_reminder |= event.stored
    if conversation.needs_no_reminder:
        return False
    edits = [zlib.crc32(touch.path.encode(errors="replace")) for touch in event.touches if touch.edited]
    conversation.edited = list(dict.fromkeys(conversation.edited + edits))[:_SEVERAL_FILES]
    # A subagent's edits count, but storing is left to the agent that sees the whole task.
    return not event.subagent and (event.committed or len(conversation.edited) == _SEVERAL_FILES)


def has_stored_unseen(index: Snapshot, project: Path, conversation: Conversation) -> bool:
    """Whether a pill was written since the conversation began, by a way that no hook reports."""
    first, last = (time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(it)) for it in (conversation.began, time.time()))
    for path in lookups.created_between(index, first, last):
        # `created` is only to the second.
        with suppress(OSError):
            if os.stat(project / path).st_mtime > conversation.began:
                return True
    return False


def _last_changes(cache: Path) -> Iterator[tuple[float, Path]]:
    with suppress(OSError), os.scandir(folder_in(cache)) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.is_dir(follow_symlinks=False):
                    yield entry.stat().st_mtime, Path(entry.path)


def _load(folder: Path) -> dict[str, Any]:
    """A file that is damaged, or is another version's, counts as a new conversation."""
    with suppress(OSError, ValueError):
        saved = json.loads((folder / _STATE).read_bytes())
        blank = json.loads(Conversation({}, "").saved())
        if isinstance(saved, dict) and all(type(saved.get(name)) is type(value) for name, value in blank.items()):
            return saved
    return {}


def _key(id: str) -> str:
    """Safe as a file name, whatever the client sent. hashlib would take longer to import than this is worth."""
    data = id.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"
