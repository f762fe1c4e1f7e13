"""How a tool call ended, which each client reports in its own way."""

import re
from typing import NamedTuple

from pillbox.hooks.fields import Fields, list_field, number_field, object_field, text_field

RESPONSE_FIELDS = ("tool_response", "toolResult", "tool_result", "tool_output")
OUTPUT_FIELDS = ("stdout", "stderr", "output", "llmContent", "textResultForLlm", "text_result_for_llm")

# The last line of a command's output, in the clients that give its exit code there.
EXIT_LINES = {
    "gemini": r"(?:^|\n)Exit Code: (-?\d{1,10})(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z",
    "copilot": r"<[^<>\n]*exit code (-?\d{1,10})>\Z",
    "vscode": r"Command exited with code (-?\d{1,10})\Z",
}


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
