"""Whether two calls were sent at once. Claude Code marks that in its transcript, where they share a message's id.

Its `PostToolBatch` event would cost a process for each batch, and if one were lost, a repeated call would be held
again. If the transcript does not tell, the call runs.
"""

import os
import time
from contextlib import suppress

from pillbox.recall import limits
from pillbox.recall.payloads import list_field, object_field, text_field

_TAIL_BYTES = 2 << 20


def sent_with(transcript: str, call: str, earlier: set[str]) -> set[str]:
    """Those of the `earlier` calls that are of this call's batch. Empty if it cannot tell, so that a repeat runs."""
    if not call or not os.path.isfile(transcript):
        return set()
    # The client writes its transcript a moment after it has started the hook.
    end = time.monotonic() + limits.wait(limits.TRANSCRIPT)
    while call not in (messages := _messages_of(transcript, (*earlier, call))) and time.monotonic() < end:
        time.sleep(0.02)
    return {other for other in earlier - {call} if messages.get(call) and messages.get(other) == messages[call]}


def _messages_of(transcript: str, calls: tuple[str, ...]) -> dict[str, str]:
    """For each call that the end of the transcript has, the id of the model's message that made it."""
    lines = []
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
        lines = file.read(_TAIL_BYTES).decode(errors="replace").split("\n")
    messages = {}
    for line in lines:
        if any(call in line for call in calls):
            record = object_field({"record": line}, "record")
            message = object_field(record, "message") if record.get("type") == "assistant" else {}
            for block in list_field(message, "content"):
                if isinstance(block, dict):
                    messages[text_field(block, "id")] = text_field(message, "id")
    return messages
