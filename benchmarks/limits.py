"""Input past each limit is refused under a cap on memory and time; below the limits, time is linear.

    python -m benchmarks.limits

Times are processor time, so other work on the machine matters little. Needs `resource` (not Windows).
"""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import PILLBOX, print_table, scratch
from pillbox import Bottle
from pillbox.format import documents
from pillbox.format.text import Unreadable
from pillbox.recall.event import Event
from pillbox.recall.payloads import CommandResult
from pillbox.recall.shell.effects import describe_command
from pillbox.safety import credentials, page

MOST_BYTES = 512 << 20
MOST_SECONDS = 10
# Ten times the text may take this many times as long. A quadratic step would take about a hundred.
MOST_GROWTH = 25

_ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
_PROSE = "Retry the café's webhook (see https://example.com/a, or ask ops@example.com) `three` times.\n"


@dataclass(frozen=True)
class Excess:
    """A command, words that its refusal must have, and a file that it meets: bytes, or a size to fill with NULs."""

    command: list[str]
    words: str
    path: str = "input"
    data: Callable[[], bytes | int] = bytes


def _pill(header: str, words: str) -> Excess:
    return Excess(["check"], words, ".pillbox/hostile.md", lambda: f"---\n{header}\n---\n".encode())


def _import(path: str, data: Callable[[], bytes | int], words: str) -> Excess:
    return Excess(["import", path], words, path, data)


_STORE = ["pill", "store", "r"]
EXCESSES = {
    "Title of 256 characters": Excess([*_STORE, "x" * 256, "Text"], "limit is 255"),
    "Compound of 256 characters": Excess([*_STORE, "Title", "Text", "-c", "x" * 256], "limit is 255"),
    "Content of 100,001 characters": Excess([*_STORE, "Title"], "limit is 100,000", data=lambda: b"x" * 100_001),
    "101 files": Excess([*_STORE, "Title", "Text", *(f"-f{n}.py" for n in range(101))], "limit is 100"),
    "Query of 100,001 characters": Excess(["search", "x" * 100_001], "limit is 100,000"),
    "2 GiB on standard input": Excess([*_STORE, "Title"], "1 MiB", data=lambda: 2 << 30),
    "Pill of 2 GiB": Excess(["check"], "1 MiB", ".pillbox/hostile.md", lambda: 2 << 30),
    "Header of 100,000 lines": _pill("files:" + "\n  - a" * 100_000, "5,000 lines"),
    "Header nested 500,000 deep": _pill("x: " + "[" * 500_000, "20 levels"),
    "Header with aliases that double 60 times": _pill(_ALIASES, "aliases"),
    "Import that expands to 4 GiB": _import("a.jsonl.gz", lambda: gzip.compress(b" " * (1 << 22)) * 1024, "64 MiB"),
    "Import of 2 GiB of Markdown": _import("a.md", lambda: 2 << 30, "16 MiB"),
    "Import of JSON nested 1,000,000 deep": _import("a.json", lambda: b"[" * 1_000_000, "nests"),
    "Import of 20,000,000 JSON objects": _import("a.json", lambda: b"[" + b"{}," * 20_000_000, "2,000,000"),
    "Import with aliases that double 60 times": _import(
        "a.md", lambda: f"---\n{_ALIASES}---\nText".encode(), "aliases"
    ),
}


def cap(seconds: int = MOST_SECONDS) -> None:
    """For a child process: end it if it passes the time, and fail its allocations past the memory."""
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


def refusal(excess: Excess, project: Path) -> tuple[bool, str, float]:
    """Whether the real command refused it by name, what it said, and the seconds that it took."""
    path, data = project / excess.path, excess.data()
    with path.open("wb") as file:
        file.truncate(data) if isinstance(data, int) else file.write(data)
    before = os.times()
    with path.open("rb") as file:
        done = subprocess.run(
            [PILLBOX, *excess.command], cwd=project, stdin=file, capture_output=True, text=True, preexec_fn=cap
        )
    path.unlink()
    said = done.stdout + done.stderr
    return done.returncode == 1 and excess.words in said, said, sum(os.times()[2:4]) - sum(before[2:4])


# Each shape is a start, and a piece that is repeated after it.
_PEM = "-----BEGIN " + "PRIVATE KEY-----"
SHAPES: dict[str, list[tuple[str, str]]] = {
    "Redaction": [
        ("", _PROSE),
        *(("", piece) for piece in ("sk-", "eyJ", "eyJaaaaaaaaa.", "-eyJaaaaaaaaa", "\\neyJ", "%20eyJ", "SG.", "a")),
        *(("@", piece) for piece in ("://", "://a:", "://a:b@", "://a:${", "authorization: ", "secret access key=")),
        *(("", piece) for piece in (_PEM, f"{_PEM}\n{'A' * 16}\n", "ghp_" + "a1" * 18 + " ", "glpat-", "AIza-")),
        *(
            ("", piece)
            for piece in ("key", "token=", "password=a1", "|key|\n", "mysql -p", "curl ", "@://a:/", "pw: _")
        ),
        *(("", piece) for piece in ("tokens=[", "key=", "token ", "pw=abcdef ", "password: a(", "tokens:\n - ")),
        (_PEM, " A" + "a" * 15),
        ("glpat-" + "a" * 20, ".aa"),
    ],
    "Hidden text": [
        ("", _PROSE),
        *(("", piece) for piece in ("<a ", "<", "`", "`<", "[a]:", "<!-", "\u200d", "a\u200d", "\u200b\n", "```\n")),
        *(("é", piece) for piece in ("\u200d", "\U0001f3f4\U000e0061", "\x1b ")),
        ("<!--a--> ", "![[a]("),
        ("<", "a"),
        ("[a]:", " "),
        ("```", " `"),
    ],
    "Header parsing": [
        ("---\ntitle: A\n---\n", _PROSE),
        *(("", piece) for piece in ("\n", " ", "a", "\\", "```\n", "#", "a\n", "\\<<<<<<< \n", "-\n")),
        *((f"---\n{start}", piece) for start in ("title: ", "files: ") for piece in ("a ", " #", "a,", "{a", '" ')),
        *(("---\ntitle: a", piece) for piece in (" ", "\n" + " " * 30 + "a", "\n#" + "a" * 30)),
        *(("---\nfiles:", piece) for piece in ("\n  - " + "a/" * 15, " \\", " [a]", " '")),
        ("---\nfiles: [", "a, "),
        ("---\nfiles: [", "\\"),
        ('---\ntitle: "', "\\t"),
        ("---\nx: [", "&a b, "),
        ("---\nsupersedes: ", "p8h2m4qzt7c, "),
        ("---\ncreated: ", "1"),
        ("---\nx:\n  - " + "a" * 30, "\n    b: " + "c" * 30),
        ("---\n", " "),
    ],
    "A hook's shell command": [
        ("git commit; cat ", _PROSE),
        *(
            ("git commit; cat ", piece)
            for piece in ("a", "' ", '"$(cat <<E\n', "cat a|", "cd a;", "<<E\n", "bash -c ", "\\", "\n[a ")
        ),
    ],
    "Search with snippets": [
        ("", _PROSE),
        *(("retry ", piece) for piece in ("retry ", "retry", "aretry ", "retrx ", "Retry", "é", "缓存", "ﷺ", " ")),
        ("retry a", "\u0301"),
        ("retry a", "\u0301\u0316"),
    ],
}


def shaped(shape: tuple[str, str], size: int) -> str:
    start, piece = shape
    return (start + piece * (size // len(piece)))[: size - 6] + ".\n---\n"


def _parse(source: str) -> None:
    with suppress(Unreadable):
        documents.parse(".pillbox/a.md", source.encode())


def _follow(command: str) -> None:
    describe_command(Event("tool", "session", "/shop"), command, "", CommandResult(command, None))


_WORK: dict[str, Callable[[str], object]] = {
    "Redaction": credentials.redact,
    "Hidden text": lambda text: list(page.hidden_lines(text)),
    "Header parsing": _parse,
    "A hook's shell command": _follow,
}


@contextmanager
def work_on(subject: str, source: str) -> Iterator[Callable[[], object]]:
    if subject in _WORK:
        yield lambda: _WORK[subject](source)
        return
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bottle = stack.enter_context(Bottle.create(folder))
        (folder / ".pillbox/a.md").write_text(f"---\ntitle: A\n---\n{source}", encoding="utf-8")
        time.sleep(0.06)  # Until then, the file is too new to trust, and each search reads it again.
        yield lambda: bottle.search("retry webhook 缓存").hits[0].snippet


def _seconds(subject: str, source: str) -> float:
    with work_on(subject, source) as work:
        times = []
        while len(times) < 6 and sum(times[1:]) < 1:
            started = time.process_time()
            work()
            times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    faults = []
    with scratch() as folder:
        (project := folder / "shop").mkdir()
        with Bottle.create(project) as bottle:
            bottle.open_prescription("Work")
        rows = []
        for name, excess in EXCESSES.items():
            refused, said, seconds = refusal(excess, project)
            rows.append([name, excess.words, f"{seconds:.2f} s"])
            faults += [] if refused else [f"{name}: {said[:300]}"]
        print_table(["Input", "The refusal names", "Time, with start-up"], rows)
        rows = []
        for subject, shapes in SHAPES.items():
            times = [[_seconds(subject, shaped(shape, size)) * 1000 for size in (10_000, 100_000)] for shape in shapes]
            steepest = max(large / small for small, large in times)
            for name, (small, large) in (("prose", times[0]), ("slowest", max(times[1:], key=lambda pair: pair[1]))):
                rows.append([subject, name, f"{small:.2f} ms", f"{large:.2f} ms", f"{large / small:.0f}"])
            rows[-1][1] = f"slowest of {len(shapes) - 1} hostile"
            rows[-1][4] += f" (steepest: {steepest:.0f})"
            for shape, (small, large) in zip(shapes, times, strict=True):
                if large > small * MOST_GROWTH:
                    faults.append(f"{subject} of {shape!a}: {small:.2f} ms, then {large:.2f} ms")
        print_table(["Work", "Text", "10,000 characters", "100,000", "Growth"], rows)
    print(*faults, f"{len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
