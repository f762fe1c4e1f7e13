"""Claude Code's logs: `~/.claude/projects/FOLDER/ID.jsonl`. Subagents' are a level deeper, or `agent-ID.jsonl`."""

import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pillbox.importers.agent_files import claude_slug
from pillbox.learn import logs
from pillbox.learn.logs import Log, Search, Transcript

_BOOKKEEPING = (
    *("summary", "file-history-snapshot", "system", "attachment", "queue-operation", "last-prompt", "mode"),
    *("permission-mode", "custom-title", "ai-title", "agent-name", "pr-link", "api-request-route", "cost-state"),
    "bridge-session",
)
_NOT_TYPED_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isVisibleInTranscriptOnly", "planContent")
_NOT_TYPED_OPENINGS = (
    *("<task-notification", "<agent-notification", "<command-", "<local-command-", "<bash-"),
    *("[Request interrupted", "Implement the following plan:", "Stop hook feedback:"),
    "This session is being continued from a previous conversation",
)
_REJECTION = re.compile(r"(?:The user doesn't want|Permission for this tool use).*?the user said:(.*)", re.DOTALL)
_AFTER_REJECTION = "Note: The user's next message may contain"
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>.*?<command-args>(.*)</command-args>", re.DOTALL)
_BARE_COMMAND = re.compile(r"/[\w:-]+\s*")
# Beside a tool's output there can be the words that came with an approval, a rejection or an answer.
_SIGNS_OF_TYPING = (b'"text"', b"the user said:", b'"answers"')
# A record says what kind it is within this many bytes.
_HEAD = 1500
_TURNS_KEPT = 12


def find(search: Search) -> Iterator[Log]:
    # `/a/b-c` and `/a/b/c` get the same name, so only the records can say whose a log is.
    names = set(map(claude_slug, search.roots))

    def identify(path: Path) -> Log | None:
        first = logs.first_record(path, "cwd")
        folder = str(first.get("cwd") or "")
        if path.name.startswith("agent-") or not (folder or path.parent.name in names):
            return None
        started = logs.moment(first.get("timestamp"))
        return Log("claude-code", path.stem, path, folder, started, logs.stamp(path), partial(read, path))

    projects = search.folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    return search.logs(search.paths(projects, "*", "*.jsonl"), identify)


def read(path: Path) -> Transcript:
    """Nearly all of a log is the agent's turns and its tools' output, which are parsed only where they are needed."""
    transcript = Transcript()
    turns: deque[bytes] = deque(maxlen=_TURNS_KEPT)
    queue = _Queue(transcript)
    version = None
    for line in logs.lines(path):
        head = line[:_HEAD]
        if b'"type":"progress"' in head:
            continue
        if b'"tool_use_id"' in head and not any(sign in line for sign in _SIGNS_OF_TYPING):
            continue
        if b'"role":"assistant"' in head:
            transcript.note_reply()
            turns.append(line)
            continue
        record = logs.parsed(line)
        if record.get("version", version) != version:
            transcript.is_just_resumed = version is not None
            version = record["version"]
        if line.strip() and record.get("type") not in _BOOKKEEPING:
            transcript.has_content = True
        if record.get("type") == "assistant":
            transcript.note_reply()
            turns.append(line)
        elif record.get("type") in ("user", "attachment", "queue-operation"):
            transcript.folder = str(record.get("cwd") or transcript.folder)
            _add(transcript, record, turns, queue)
    queue.drop_duplicates()
    return transcript


class _Queue:
    """A message that is typed while the agent works is queued. Older versions may log it nowhere else."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._keys: set[str] = set()
        self.not_wanted: set[str] = set()
        # Versions that log attachments log each queued message again, and say who sent it.
        self.is_logged_again = False

    def add(self, text: str, time: object) -> None:
        if text.startswith(_NOT_TYPED_OPENINGS) or _BARE_COMMAND.fullmatch(text):
            return
        # Apart from the transcript, since a queue does not show that the log's other records are understood.
        queued = Transcript(last_turn=self._transcript.last_turn, folder=self._transcript.folder)
        queued.typed([text], time)
        self._transcript.messages += queued.messages
        self._keys.update(message.key for message in queued.messages)

    def drop_duplicates(self) -> None:
        messages = self._transcript.messages
        others = [message for message in messages if message.key not in self._keys]
        unwanted = self.not_wanted | {message.text for message in others}
        kept = [message for message in messages if message.key not in self._keys or message.text not in unwanted]
        self._transcript.messages = others if self.is_logged_again else kept


def _add(transcript: Transcript, record: dict[str, Any], turns: deque[bytes], queue: _Queue) -> None:
    time, id = record.get("timestamp"), record.get("uuid")
    match record:
        case {"operation": "enqueue", "content": str(text)}:
            _find_last_turn(transcript, turns)
            queue.add(text, time)
        case {"operation": "popAll", "content": str(text)}:
            queue.not_wanted.add(text.strip())
        case {"attachment": dict(attachment)}:
            queue.is_logged_again = True
            is_prompt = attachment.get("type") == "queued_command" and attachment.get("commandMode") in (None, "prompt")
            if is_prompt and _is_from_a_person(record) and _is_from_a_person(attachment):
                _find_last_turn(transcript, turns)
                transcript.typed(_typed_parts(attachment.get("prompt")), time, id)
        case {"message": {"content": str() | list()}} if not _is_from_a_person(record):
            transcript.typed([], time)
            queue.not_wanted.update(text.strip() for text in logs.texts(record["message"]["content"]))
        case {"toolUseResult": {"questions": questions, "answers": dict(answers)}}:
            offered = [
                option for question in logs.objects(questions) for option in logs.objects(question.get("options"))
            ]
            labels = {word for option in offered for word in str(option.get("label")).split(", ")}
            for question, answer in answers.items():
                if isinstance(answer, str) and not labels.issuperset(answer.split(", ")):
                    transcript.said(question)
                    transcript.typed([answer], time, id)
        case {"message": {"content": content}}:
            for result in logs.objects(content):
                # A page or a file that a tool fetched can hold the same words, but is no error.
                error = "".join(logs.texts(result.get("content"))) if result.get("is_error") else ""
                if rejection := _REJECTION.match(error):
                    _find_last_turn(transcript, turns, call=result.get("tool_use_id"))
                    transcript.typed([rejection[1].partition(_AFTER_REJECTION)[0]], time, id)
            if logs.texts(content):
                _find_last_turn(transcript, turns)
                transcript.typed(_typed_parts(content), time, id)


def _is_from_a_person(record: dict[str, Any]) -> bool:
    match record:
        case {"origin": {"kind": kind}} if kind != "human":
            return False
    return not any(record.get(flag) for flag in _NOT_TYPED_FLAGS)


def _typed_parts(content: object) -> list[str]:
    """Of a slash command, its name and arguments, if it has any."""
    parts = []
    for text in map(str.lstrip, logs.texts(content)):
        if text.startswith("<command-") and (command := _COMMAND.search(text)) and command[2].strip():
            parts.append(f"{command[1]} {command[2].strip()}")
        elif not text.startswith(_NOT_TYPED_OPENINGS):
            parts.append(text)
    return parts


def _find_last_turn(transcript: Transcript, turns: deque[bytes], call: object = None) -> None:
    """Gives the transcript the agent's last words or call. `call` picks the rejected one of calls made at once."""
    for line in reversed(turns):
        match logs.parsed(line):
            case {"isSidechain": True}:
                continue
            case {"message": {"content": content}}:
                parts = [{"text": content}] if isinstance(content, str) else logs.objects(content)
                for part in reversed(parts):
                    match part:
                        case {"type": "tool_use", "name": str(tool)} if call in (None, part.get("id")):
                            return transcript.tried(tool, part.get("input"))
                        case {"text": str(text)} if text.strip():
                            return transcript.said(text)
    return None
