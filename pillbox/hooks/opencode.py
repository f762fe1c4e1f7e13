"""What the OpenCode plugin, opencode.js, sends: the `input` and `output` of a plugin hook, `cwd` and `parentID`."""

from pillbox.hooks.fields import Fields, list_field, object_field, text_field
from pillbox.hooks.senders import working_folder
from pillbox.hooks.tools import describe_tool_call
from pillbox.operations.recall.event import Event


def parse(event_name: str, payload: Fields) -> Event | None:
    given = object_field(payload, "input")
    session = text_field(given, "sessionID") or text_field(object_field(given, "properties"), "sessionID")
    if not session:
        return None
    parent = text_field(payload, "parentID")
    event = Event("start", parent or session, working_folder(payload), subagent=session if parent else "")

    name = event_name or text_field(given, "type")
    if name in ("system.transform", "experimental.chat.system.transform"):
        return event
    if name == "session.compacted":
        # The plugin keeps the answer for the requests that follow.
        return event._replace(forgets=True)
    if name == "chat.message":
        parts = list_field(object_field(payload, "output"), "parts")
        prompt = "\n".join(text_field(part, "text") for part in parts if _is_typed_text(part))
        return event._replace(kind="prompt", prompt=prompt) if prompt.strip() else None
    if name == "tool.execute.after":
        call = {"tool_name": given.get("tool"), "tool_input": given.get("args"), "tool_response": payload.get("output")}
        return describe_tool_call(event._replace(kind="tool"), "opencode", call, is_failure=False)
    return None


def _is_typed_text(part: object) -> bool:
    # Synthetic parts are attached files and what plugins have added.
    return isinstance(part, dict) and part.get("type") == "text" and not part.get("synthetic")
