"""Reading a client's JSON, in which any field may be missing or of the wrong type, and how a tool call ended."""

import json
import re
from collections import Counter
from typing import Any, NamedTuple

Fields = dict[str, Any]

RESPONSE_FIELDS = ("tool_response", "toolResult", "tool_result", "tool_output")
OUTPUT_FIELDS = ("stdout", "stderr", "output", "content", "llmContent", "textResultForLlm", "text_result_for_llm")

# The last line of a command's output, in the clients that give its exit code there.
EXIT_LINES = {
    "gemini": r"(?:^|\n)Exit Code: (-?\d{1,10})(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z",
    "copilot": r"<[^<>\n]*exit code (-?\d{1,10})>\Z",
    "vscode": r"Command exited with code (-?\d{1,10})\Z",
}

_MOST_LINES = 2_000
_LONGEST_LINE = 400
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
# These mean an error even if the client does not say that the command failed. Both patterns are for lower case.
_CLEAR = r"error\b[ ]?[:\[(!]|exception\b[:(]|panic(?::|ked)|fatal\b|\bfail(?:ed|ure)?\b[: ]|err!|segmentation fault"
_POSSIBLE = (
    r"error|exception|fail|cannot|can't|could not|couldn't|unable|denied|refused|not found|no such|undefined|missing"
    r"|invalid|illegal|unknown|unexpected|unsupported|timed out|expired|abort|assert"
)


def text_field(fields: Fields, *names: str) -> str:
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and value:
            return value
    return ""


def number_field(fields: Fields, *names: str) -> int | None:
    for name in names:
        value = fields.get(name)
        if type(value) is int:
            return value
    return None


def list_field(fields: Fields, *names: str) -> list[Any]:
    for name in names:
        value = fields.get(name)
        if isinstance(value, list):
            return value
    return []


def object_field(fields: Fields, *names: str) -> Fields:
    """Cursor and older versions of Copilot send some objects as JSON inside a string."""
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and value.startswith("{"):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                continue
        if isinstance(value, dict):
            return value
    return {}


def all_text(value: object) -> str:
    """Every string in it. Each client wraps an MCP tool's reply in its own way."""
    if isinstance(value, str):
        decoded = object_field({"json": value}, "json")
        return all_text(decoded) if decoded else value
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return "\n".join(map(all_text, parts))


class CommandResult(NamedTuple):
    output: str
    # None if the client does not say.
    failed: bool | None


def reports_an_error(payload: Fields) -> bool:
    """Whether the tool itself failed, though the client sent its ordinary event."""
    response = object_field(payload, *RESPONSE_FIELDS)
    if response.get("error") or response.get("isError") or response.get("is_error"):
        return True
    if text_field(response, "resultType", "result_type") not in ("", "success"):
        return True
    # Codex's answers to a patch that did not apply.
    text = text_field(payload, "tool_response")
    return text.startswith(("apply_patch verification failed", "Exit code: 1\nWall time"))


def was_stopped(payload: Fields) -> bool:
    """A command that the user interrupted or refused says nothing about the project."""
    return payload.get("is_interrupt") is True or payload.get("failure_type") == "permission_denied"


def command_result(sender: str, payload: Fields, is_failure: bool) -> CommandResult:
    if is_failure:
        output = text_field(payload, "error", "error_message")
        if output.startswith("Exit code "):
            output = output.partition("\n")[2]
        return CommandResult(output, failed=True)
    if sender == "codex" and isinstance(payload.get("tool_response"), str):
        # Bare output, even if it looks like JSON.
        return CommandResult(payload["tool_response"], failed=None)

    response = object_field(payload, *RESPONSE_FIELDS)
    output = _output(response) if response else text_field(payload, *RESPONSE_FIELDS)
    exit_code = number_field(response, "exitCode", "exit_code")
    if sender == "opencode":
        exit_code = number_field(object_field(response, "metadata"), "exit")
    if sender == "gemini":
        output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        output = output.removeprefix("Output: ")
    if sender in EXIT_LINES:
        output = output.rstrip()
        if found := re.compile(EXIT_LINES[sender]).search(output, max(0, len(output) - 500)):
            output, exit_code = output[: found.start()], int(found[1])

    if reports_an_error(payload):
        return CommandResult(output, failed=True)
    if exit_code is not None:
        return CommandResult(output, failed=exit_code != 0)
    # Claude Code has another event for a failure, and Gemini leaves out an exit code of 0.
    return CommandResult(output, failed=False if sender in ("claude-code", "gemini") else None)


def _output(response: Fields) -> str:
    texts = [text_field(response, name) for name in OUTPUT_FIELDS]
    texts += [text_field(part, "text") for part in list_field(response, "llmContent") if isinstance(part, dict)]
    return "\n".join(filter(None, texts))


def error_lines(output: str, *, failed: bool) -> list[str]:
    """Without repeats. If a command failed and no line says why, every line is a candidate."""
    output = re.sub(_COLOUR, "", output) if "\x1b" in output else output
    lines = [stripped for line in output.splitlines() if (stripped := line.strip())]
    # Thousands of lines often differ only in a number.
    distinct = list({re.sub(r"\d+", "0", line[:_LONGEST_LINE]): line for line in dict.fromkeys(lines)}.values())
    pattern = re.compile(f"{_CLEAR}|{_POSSIBLE}" if failed else _CLEAR)
    found: list[str] = []
    for number, line in enumerate(distinct):
        if mark := pattern.search(line.lower()):
            found.append(line[max(0, mark.start() - _LONGEST_LINE // 2) :])
            if line.endswith(":"):
                found += distinct[number + 1 : number + 2]
    if failed:
        found = found + distinct[-2:] if found else distinct
    if len(found) > _MOST_LINES:
        found = _likeliest(found)
    return list(dict.fromkeys(line[:_LONGEST_LINE] for line in found))


def _likeliest(lines: list[str]) -> list[str]:
    """The first, the last, and those that start unlike the rest, as a cause does among thousands of `FAILED` lines."""
    ends = _MOST_LINES // 4
    starts = Counter(line.partition(" ")[0] for line in lines)
    middle = sorted(lines[ends:-ends], key=lambda line: starts[line.partition(" ")[0]])
    return lines[:ends] + middle[: _MOST_LINES - 2 * ends] + lines[-ends:]
