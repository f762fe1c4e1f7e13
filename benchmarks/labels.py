"""What the git labels cost, on a history of 10,000 commits and 10,000 pills that each cite a file.

CORPUS is a JSON Lines file of {title, content}. The same bottle is searched over MCP with its
repository and without, and each query is new to both servers. Neither has a cache to begin with, as in a new clone.
Most pills' code has changed since they were written.
"""

import argparse
import asyncio
import random
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import harness
from benchmarks.harness import PILLBOX, call, git
from benchmarks.notes import Note, make_notes, make_queries, prescription_files
from benchmarks.speed import timed
from pillbox import Bottle
from pillbox.drift import fingerprints
from pillbox.drift.code import File
from pillbox.drift.seen import Piece
from pillbox.format.text import blob_id

SIZE = 10_000
SOURCES = [f"src/package{number % 40}/module{number}.py" for number in range(2_000)]


def source(limit: int, number: int) -> bytes:
    """A module of 120 lines. Its first function is the one that pills watch, and the others change with `number`."""
    others = "".join(f"\n\ndef step{place}(value):\n    return value * {place + number}\n" for place in range(30))
    return f"def limit():\n    return {limit}\n{others}".encode()


def entry_for(path: str, data: bytes) -> str:
    """As a store would write it."""
    return str(fingerprints.of_file(Piece(path, "definition", "limit"), File(path, blob_id(data), lambda: data)))


def history(notes: list[Note], *, by_hand: bool, flag_every: int) -> Iterator[bytes]:
    """A stream for `git fast-import`. Each commit changes a source file, and each tenth adds a prescription.

    One commit in `flag_every` changes the function that pills watch.
    """
    chance = random.Random(5)
    code: dict[str, bytes] = {}
    limits: dict[str, int] = {}
    for number in range(len(notes)):
        changed = [chance.choice(SOURCES)] if number else SOURCES
        if number % flag_every == 0:
            limits |= dict.fromkeys(changed, number)
        files = [(path, source(limits[path], number)) for path in changed]
        code.update(files)
        if number % 10 == 0:
            cited = tuple(chance.sample(SOURCES, 10))
            seen = () if by_hand else tuple(entry_for(path, code[path]) for path in cited)
            files += prescription_files(number // 10, notes[number : number + 10], cited, seen)
        yield b"commit refs/heads/main\ncommitter B <b@example.com> %d +0000\ndata 0\n" % (1_700_000_000 + number)
        yield from (b"M 100644 inline %b\ndata %d\n%b\n" % (path.encode(), len(data), data) for path, data in files)


def make_project(project: Path, notes: list[Note], *, by_hand: bool = False, flag_every: int = 1) -> Path:
    git(project.parent, "init", "--quiet", "--initial-branch=main", project)
    git(project, "fast-import", "--quiet", feed=b"".join(history(notes, by_hand=by_hand, flag_every=flag_every)))
    git(project, "reset", "--quiet", "--hard")
    Bottle.create(project).close()
    harness.commit_all(project)
    return project


async def measure(corpus: Path, scratch: Path, *, by_hand: bool) -> list[list[str]]:
    notes = make_notes(corpus, SIZE)
    project, plain = make_project(scratch / "project", notes, by_hand=by_hand), scratch / "plain"
    shutil.copytree(project / ".pillbox", plain / ".pillbox")
    async with harness.server([PILLBOX, "mcp"], project) as labelled, harness.server([PILLBOX, "mcp"], plain) as bare:
        for client in (labelled, bare):
            await call(client, "pill_search", query="qqqqqq")  # Builds the index, and finds nothing to label.
        first = await timed(call(labelled, "pill_search", query="cache"))
        queries = make_queries(notes, 540)
        cold = [await timed(call(labelled, "pill_search", query=query)) for query in queries[:40]]
        await call(labelled, "bottle_review", limit=1)  # Labels every pill.
        pairs = [
            [await timed(call(client, "pill_search", query=query)) for client in (labelled, bare)]
            for query in queries[40:]
        ]
        after_commits = []
        for number in range(5):
            work = harness.written_id(await call(labelled, "prescription_open", title="More work"))
            await call(
                labelled, "pill_store", prescription_id=work, title=f"zebra{number}", content="", files=SOURCES[:1]
            )
            (project / SOURCES[0]).write_text(f"change {number}")
            harness.commit_all(project)
            after_commits.append(await timed(call(labelled, "pill_search", query=f"zebra{number} cache")))
        if "files changed" not in await call(labelled, "pill_search", query="zebra0"):
            raise RuntimeError("A pill whose file changed has no label")
    with_labels, without = map(median, zip(*pairs, strict=True))
    return [
        ["Warm search, no repository", f"{without:.1f}", ""],
        ["Warm search, with labels", f"{with_labels:.1f}", f"{with_labels / without:.2f} × the above"],
        ["First labelled search, which lists HEAD", f"{first:,.0f}", ""],
        ["The next 40, median", f"{median(cold):.1f}", f"{median(cold) / with_labels:.1f} × a warm one"],
        ["The next 40, slowest", f"{max(cold):.1f}", f"{max(cold) / with_labels:.1f} × a warm one"],
        [
            "First search after a new commit",
            f"{median(after_commits):.0f}",
            f"{median(after_commits) / with_labels:.1f} × a warm one",
        ],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--by-hand", action="store_true", help="with pills that have no `seen`")
    given = parser.parse_args()
    with harness.scratch() as scratch:
        harness.print_table(
            ["Measure", "Milliseconds", "Ratio"], asyncio.run(measure(given.corpus, scratch, by_hand=given.by_hand))
        )


if __name__ == "__main__":
    main()
