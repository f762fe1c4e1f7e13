"""Whether to remind an agent that it has done real work and stored nothing."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from pillbox.index import citations
from pillbox.index.snapshot import Snapshot
from pillbox.operations.recall.conversations import Conversation
from pillbox.operations.recall.event import Event

_SEVERAL_FILES = 3


def is_due(event: Event, conversation: Conversation) -> bool:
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
    for path in citations.created_between(index, first, last):
        # `created` is only to the second.
        with suppress(OSError):
            if os.stat(project / path).st_mtime > conversation.began:
                return True
    return False
