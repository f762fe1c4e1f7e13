"""What a whole `pillbox hook` process costs, beside `python -c "import json, sqlite3"` in the same run.

CORPUS is a JSON Lines file of {title, content}. The pills are committed, each cites a file, and 500 have a `before`
key. Every call is in a new conversation, and calls of all kinds are interleaved, so that a busy moment slows them all.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import pillbox
from benchmarks import harness
from benchmarks.branches import make_history
from benchmarks.harness import PILLBOX
from benchmarks.labels import SOURCES
from benchmarks.notes import Note, make_notes

FLOOR = "`import json, sqlite3`"
REPEATS = 21
GUARDS = 500
# One kind for each guarded pill, in turn.
BEFORE_KEYS = (
    "before_commands: [git task{number}]",
    "before_commands: [tool{number}x --apply]",
    "before_edits: [area{number}/settings.py]",
    "before_edits: ['area{number}/**/*.sql']",
)


class Moment(NamedTuple):
    """`speaks` is None where either answer is right."""

    name: str
    payload: dict[str, Any]
    speaks: bool | None
    target: float | None = None


def tool(name: str, event: str = "PostToolUse", error: str = "", **arguments: object) -> dict[str, Any]:
    return {"hook_event_name": event, "tool_name": name, "tool_input": arguments, "error": error}


def prompt(text: str) -> dict[str, Any]:
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def moments(project: Path, note: Note, issue: str, cited: str) -> list[Moment]:
    log = "\n".join([*(f"tests/test_{number}.py ... ok" for number in range(2_000)), f"Error: {note.title}"])
    return [
        Moment("Before a command", tool("Bash", "PreToolUse", command="git status && uv run pytest -q"), False, 2),
        Moment("Before an edit", tool("Edit", "PreToolUse", file_path=str(project / cited)), False, 2),
        Moment("Before a command that is held", tool("Bash", "PreToolUse", command="git task0"), True),
        Moment("A command that succeeds", tool("Bash", command="make"), False, 2.5),
        Moment("A file that no pill cites", tool("Read", file_path=str(project / "README.md")), False, 2.5),
        Moment("A prompt that is only small talk", prompt("yes, go ahead"), False, 2.5),
        Moment("A prompt that no pill bears on", prompt("rename the zebra crossing to pelican"), False, 5),
        Moment("A prompt that brings pills", prompt(note.title), None, 5),
        Moment("A whole issue as the prompt", prompt(issue), None, 5),
        Moment("A file that pills cite", tool("Read", file_path=str(project / cited)), True),
        Moment("A failure with 2,000 lines", tool("Bash", "PostToolUseFailure", log, command="make"), None),
        Moment("The start", {"hook_event_name": "SessionStart", "source": "startup"}, True),
    ]


def add_guards(project: Path) -> None:
    for number, path in enumerate(sorted(project.glob(".pillbox/*/*/[!_]*.md"))[:GUARDS]):
        key = BEFORE_KEYS[number % len(BEFORE_KEYS)].format(number=number)
        path.write_bytes(path.read_bytes().replace(b"---\n", f"---\n{key}\n".encode(), 1))
    harness.commit_all(project)


def timed(command: list[str], project: Path, feed: bytes = b"") -> tuple[float, bytes]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=project, input=feed, capture_output=True, check=True)
    if done.stderr:
        raise RuntimeError(done.stderr.decode())
    return (time.perf_counter() - start) * 1000, done.stdout


def measure(project: Path, notes: list[Note], issues: list[str], title: str, only: str = "") -> None:
    times: dict[str, list[float]] = defaultdict(list)
    spoke: dict[str, int] = defaultdict(int)
    with pillbox.Bottle(project, semantic=False) as bottle:
        cited = next(file for file in SOURCES if bottle.search(files=[file]).hits)
    for repeat in range(REPEATS):
        chosen = [it for it in moments(project, notes[repeat], issues[repeat], cited) if only in it.name]
        for moment in chosen:
            times[FLOOR].append(timed([sys.executable, "-c", "import json, sqlite3"], project)[0])
            payload = {"session_id": os.urandom(8).hex(), "cwd": str(project), **moment.payload}
            took, printed = timed([PILLBOX, "hook", "claude-code"], project, json.dumps(payload).encode())
            if moment.speaks not in (None, bool(printed)) and not only:
                raise RuntimeError(f"{moment.name}: a wrong answer: {printed!r}")
            times[moment.name].append(took)
            spoke[moment.name] += bool(printed)
    floor = median(times[FLOOR])
    rows = [[FLOOR, f"{floor:.0f}", "", "", ""]]
    for moment in chosen:
        took = median(times[moment.name])
        speaking = f"{spoke[moment.name]} of {REPEATS}"
        rows.append([moment.name, f"{took:.0f}", f"{took / floor:.1f}", str(moment.target or ""), speaking])
    harness.print_table([title, "Milliseconds", "÷ floor", "At most", "Spoke"], rows)


@contextmanager
def running_server(project: Path) -> Iterator[None]:
    with subprocess.Popen([PILLBOX, "mcp"], cwd=project, stdin=subprocess.PIPE):
        time.sleep(5)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--model", metavar="SOURCE", help="also time prompts with this model")
    options = parser.parse_args()
    # As an install does. A checkout may have no bytecode yet, or be told not to write any.
    compileall.compile_dir(Path(pillbox.__file__).parent, quiet=1)
    notes = make_notes(options.corpus, options.size)
    issues = [it["content"] for it in harness.json_lines(options.corpus) if len(it["content"]) > 1_500]
    with harness.scratch() as scratch:
        project = make_history(scratch / "project", notes)
        add_guards(project)
        harness.pillbox(project, "review", "--list")
        measure(project, notes, issues, "By keywords")
        if options.model:
            harness.pillbox(Path.cwd(), "model", "download", options.model)
            harness.pillbox(project, "reindex")
            measure(project, notes, issues, "With the model, alone", only="brings pills")
            with running_server(project):
                measure(project, notes, issues, "With the model, beside a server", only="brings pills")


if __name__ == "__main__":
    main()
