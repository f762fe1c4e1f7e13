"""What a tool call did or will do. The clients' names for tools and arguments do not clash, so one table serves all."""

import os

from pillbox.recall.event import (
    LAST_LINE,
    MAX_TOUCHES,
    Event,
    Touch,
    is_file_rather_than_folder,
    join_code,
    line_range,
    patch_touches,
    usable,
)
from pillbox.recall.payloads import (
    RESPONSE_FIELDS,
    Fields,
    all_text,
    command_result,
    list_field,
    number_field,
    object_field,
    reports_an_error,
    text_field,
    was_stopped,
)

# In lower case.
SHELL_TOOLS = {"bash", "shell", "powershell", "exec_command", "shell_command", "run_shell_command", "run_in_terminal"}
READ_TOOLS = {"read", "view", "read_file", "read_many_files", "notebookread"}
SEARCH_TOOLS = {"grep", "rg", "grep_search", "search_file_content"}
EDIT_TOOLS = {
    *("edit", "multiedit", "notebookedit", "write", "create", "delete", "replace", "write_file", "strreplace"),
    *("str_replace", "str_replace_editor", "editnotebook", "editfiles", "create_file", "edit_notebook_file"),
    *("replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file", "apply_patch", "patch"),
}
STORING_TOOLS = ("pill_store", "pill_revise", "prescription_close")
SHOWING_TOOLS = ("pill_read", "pill_search", "bottle_context")

ARGUMENT_FIELDS = ("tool_input", "toolArgs")
PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file", "target_notebook")
CODE_FIELDS = (
    *("old_string", "old_str", "oldString", "new_string", "new_str", "newString"),
    *("content", "contents", "file_text", "new_source", "newCode", "code"),
)


def describe_tool_call(event: Event, sender: str, payload: Fields, is_failure: bool) -> Event | None:
    """`event` with what the call did, or None if it did nothing that recall has a use for."""
    tool = text_field(payload, "tool_name", "toolName").lower()
    arguments = object_field(payload, *ARGUMENT_FIELDS)
    if tool in SHELL_TOOLS:
        return _describe_command(event, sender, payload, arguments, is_failure)
    if is_failure or reports_an_error(payload):
        return None
    if _is_one_of(tool, STORING_TOOLS + SHOWING_TOOLS):
        exchange = all_text([arguments, *map(payload.get, RESPONSE_FIELDS)])
        return event._replace(stored=_is_one_of(tool, STORING_TOOLS), exchange=exchange)

    touches: list[Touch] = []
    if tool in READ_TOOLS or (tool == "str_replace_editor" and arguments.get("command") == "view"):
        touches = [Touch(path, lines=_lines_read(sender, arguments)) for path in _paths(arguments)]
    elif tool in SEARCH_TOOLS:
        touches = _searched(event.folder, arguments, command_result(sender, payload, is_failure).output)
    elif tool in EDIT_TOOLS:
        touches = _edited(payload, arguments)
    kept = usable(touches)
    return event._replace(touches=kept) if kept else None


def describe_coming_call(event: Event, sender: str, payload: Fields) -> Event | None:
    """`event` with what the call is about to run and edit. None if it will do neither, and is not Pillbox's own."""
    tool = text_field(payload, "tool_name", "toolName").lower()
    arguments = object_field(payload, *ARGUMENT_FIELDS)
    if tool in SHELL_TOOLS and (command := _command_line(arguments)):
        from pillbox.recall.shell.effects import describe_coming_command

        return describe_coming_command(event, command, _command_folder(sender, arguments))
    if tool in EDIT_TOOLS and arguments.get("command") != "view" and (kept := usable(_edited(payload, arguments))):
        return event._replace(touches=kept)
    return event._replace(kind="calling") if event.call and tool.startswith("mcp__pillbox__") else None


def _edited(payload: Fields, arguments: Fields) -> list[Touch]:
    # Copilot's arguments for a patch are the patch itself.
    patch = text_field(arguments, "command", "input", "patch", "patchText") or text_field(payload, *ARGUMENT_FIELDS)
    return _edits(arguments, _lines_edited(payload)) or patch_touches(patch)


def _is_one_of(tool: str, own: tuple[str, ...]) -> bool:
    """Clients join the server's name on with `__`, `_`, `-` or `/`. Cursor leaves it out, and writes `MCP:`."""
    return tool.removeprefix("mcp:") in own or ("pillbox" in tool and tool.endswith(own))


def _paths(arguments: Fields) -> list[str]:
    if path := text_field(arguments, *PATH_FIELDS) or text_field(arguments, "paths"):
        return [path]
    listed = list_field(arguments, "files", "paths", "include")[:MAX_TOUCHES]
    return [path for path in listed if isinstance(path, str) and "*" not in path]


def _searched(event_folder: str, arguments: Fields, output: str) -> list[Touch]:
    from pillbox.recall.searches import with_printed_lines

    pattern = join_code([text_field(arguments, "pattern", "query")])
    paths = [os.path.normpath(path) for path in _paths(arguments)]
    files = [path for path in paths if is_file_rather_than_folder(os.path.join(event_folder, path))]
    # Gemini's paths start at the folder that it searched.
    folders = [text_field(arguments, "dir_path"), ""]
    return with_printed_lines([Touch(path, code=pattern, printed=()) for path in files], output, event_folder, folders)


def _lines_read(sender: str, arguments: Fields) -> tuple[int, int] | None:
    view_range = list_field(arguments, "view_range")
    if len(view_range) == 2:
        arguments = {"start_line": view_range[0], "end_line": view_range[1]}
    first = number_field(arguments, "start_line", "startLine")
    last = number_field(arguments, "end_line", "endLine")
    if (offset := number_field(arguments, "offset")) is not None:
        # Only Gemini counts from 0.
        first = offset + 1 if sender == "gemini" else offset
    first = max(first or 1, 1)
    if limit := number_field(arguments, "limit"):
        last = first + limit - 1
    return line_range(first, LAST_LINE if last is None or last == -1 else last)


def _lines_edited(payload: Fields) -> tuple[int, int] | None:
    """Only Claude Code gives them. Several hunks give no range, because the lines between them were not edited."""
    hunks = list_field(object_field(payload, "tool_response"), "structuredPatch")
    if len(hunks) != 1 or not isinstance(hunks[0], dict):
        return None
    first, count = number_field(hunks[0], "newStart"), number_field(hunks[0], "newLines")
    return line_range(first, first + count - 1) if first and count else None


def _edits(arguments: Fields, lines: tuple[int, int] | None) -> list[Touch]:
    """One touch for each file. The edits of a multi-edit may share the call's file, or name their own."""
    code_by_path: dict[str, list[str]] = {}
    for edit in (arguments, *list_field(arguments, "edits", "replacements")[:MAX_TOUCHES]):
        if isinstance(edit, dict):
            for path in _paths(edit) or _paths(arguments):
                code_by_path.setdefault(path, []).append(join_code(text_field(edit, name) for name in CODE_FIELDS))
    return [Touch(path, True, lines, join_code(code)) for path, code in code_by_path.items()]


def _describe_command(event: Event, sender: str, payload: Fields, arguments: Fields, is_failure: bool) -> Event | None:
    # Imported here, so that the other tools do not pay for it.
    from pillbox.recall.shell.effects import describe_command

    command = _command_line(arguments)
    if not command or was_stopped(payload):
        return None
    result = command_result(sender, payload, is_failure)
    described = describe_command(event, command, _command_folder(sender, arguments), result)
    return described if described != event else None


def _command_line(arguments: Fields) -> str:
    words = [word for word in list_field(arguments, "command")[:1000] if isinstance(word, str)]
    return text_field(arguments, "command", "cmd") or " ".join("'" + word.replace("'", "'\\''") + "'" for word in words)


def _command_folder(sender: str, arguments: Fields) -> str:
    # Codex's `cwd` is already the command's own folder.
    return "" if sender == "codex" else text_field(arguments, "workdir", "dir_path", "working_directory", "cwd")
