"""What `--ref '*'` costs, for the same 600 foreign pills beside a small bottle and a large one. Linux only.

CORPUS is a JSON Lines file of {title, content}. The 200 branches left main at points spread over
its history, so most are far behind. The bottle's own index is built before anything is timed.
"""

import argparse
import asyncio
import random
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from benchmarks import harness
from benchmarks.harness import PILLBOX, Cost, call, git
from benchmarks.labels import SOURCES
from benchmarks.notes import Note, make_notes, prescription_files
from benchmarks.peers import Peer
from benchmarks.speed import running

BRANCHES = 200
PILLS_PER_BRANCH = 3
# The oldest branch and the newest are among them.
SEARCHED_BRANCHES = (0, 40, 80, 120, 160, 199)
# Above any number that main's prescriptions take, so that no id is shared.
FIRST_FOREIGN_PRESCRIPTION = 20_000
PLAIN, FIRST, LATER = "plain search", "`--ref '*'`, first call", "`--ref '*'`, later calls"


def commit(branch: str, number: int, files: Iterable[tuple[str, bytes]], parent: str = "") -> bytes:
    """One commit for `git fast-import`. Without a parent, it follows the branch's last one in the stream."""
    header = f"commit refs/heads/{branch}\ncommitter B <b@example.com> {1_700_000_000 + number} +0000\ndata 0\n"
    if parent:
        header += f"from {parent}\n"
    changes = (b"M 100644 inline %b\ndata %d\n%b\n" % (path.encode(), len(data), data) for path, data in files)
    return header.encode() + b"".join(changes)


def make_history(project: Path, notes: list[Note]) -> Path:
    """A commit for each note. Each changes a source file, and each tenth adds ten pills that cite files."""
    git(project.parent, "init", "--quiet", "--initial-branch=main", project)
    harness.pillbox(project, "init")
    harness.commit_all(project)
    chance = random.Random(5)
    commits = [commit("main", 0, [(path, b"") for path in SOURCES], parent=git(project, "rev-parse", "HEAD"))]
    for number in range(len(notes)):
        files = [(chance.choice(SOURCES), b"%d\n" % number)]
        if number % 10 == 0:
            files += prescription_files(number // 10, notes[number : number + 10], tuple(chance.sample(SOURCES, 10)))
        commits.append(commit("main", number, files))
    git(project, "fast-import", "--quiet", feed=b"".join(commits))
    git(project, "reset", "--quiet", "--hard")
    return project


def add_branches(project: Path, notes: list[Note]) -> None:
    """Each branch's titles start with its name, a word that no other pill has."""
    history = git(project, "rev-list", "--reverse", "main").split()
    commits = []
    for number in range(BRANCHES):
        name = f"topic{number:03}"
        own = notes[number * PILLS_PER_BRANCH : (number + 1) * PILLS_PER_BRANCH]
        named = [Note(f"{name} {title}", content) for title, content in own]
        place = number * len(history) // BRANCHES
        files = prescription_files(FIRST_FOREIGN_PRESCRIPTION + number, named)
        commits.append(commit(name, place, files, parent=history[place]))
    git(project, "fast-import", "--quiet", feed=b"".join(commits))


def check_answer(reply: str, name: str, foreign: bool) -> None:
    """With `--ref '*'`, all of that branch's pills and none of main's. Without it, only main's."""
    titles = [line.partition("] ")[2] for line in reply.splitlines() if harness.listed_ids(line)]
    if not titles or any(title.startswith("topic") != foreign for title in titles):
        raise RuntimeError(f"Expected pills from {'other branches' if foreign else 'main'} alone: {reply}")
    if foreign and sum(title.startswith(name) for title in titles) != PILLS_PER_BRANCH:
        raise RuntimeError(f"Expected every pill of {name}: {reply}")


def by_command(project: Path) -> dict[str, list[Cost]]:
    subprocess.run([PILLBOX, "search", "cache"], cwd=project, check=True, capture_output=True)
    costs = defaultdict(list)
    for number in SEARCHED_BRANCHES:
        name = f"topic{number:03}"
        for measure in (PLAIN, LATER if FIRST in costs else FIRST):
            options = [] if measure == PLAIN else ["--ref", "*"]
            reply, cost = harness.measured(project, "search", f"{name} cache", *options)
            check_answer(reply, name, foreign=measure != PLAIN)
            costs[measure].append(cost)
    return costs


async def by_server(project: Path) -> dict[str, list[Cost]]:
    # Built by another process, so that the server's peak is that of searching and not of indexing.
    subprocess.run([PILLBOX, "search", "cache"], cwd=project, check=True, capture_output=True)
    costs = defaultdict(list)
    async with running(Peer([PILLBOX, "mcp"], project)) as server:
        await call(server.client, "pill_search", query="cache")
        # A peak never falls, so all the plain searches come first.
        for options in ({}, {"ref": "*"}):
            for number in SEARCHED_BRANCHES:
                name = f"topic{number:03}"
                start = time.perf_counter()
                reply = await call(server.client, "pill_search", query=f"{name} cache", **options)
                cost = Cost((time.perf_counter() - start) * 1000, server.megabytes())
                check_answer(reply, name, foreign=bool(options))
                foreign_measure = LATER if FIRST in costs else FIRST
                costs[foreign_measure if options else PLAIN].append(cost)
    return costs


def report(heading: str, samples: dict[int, dict[str, list[Cost]]]) -> None:
    def typical(size: int, measure: str) -> Cost:
        times, peaks = zip(*samples[size][measure], strict=True)
        return Cost(median(times), max(peaks))

    def ratios(cost: Cost, base: Cost) -> str:
        return f"{cost.milliseconds / base.milliseconds:.2f}, {cost.megabytes / base.megabytes:.2f}"

    smallest = min(samples)
    rows = []
    for size in samples:
        for measure in (PLAIN, FIRST, LATER):
            cost = typical(size, measure)
            compared = [ratios(cost, typical(size, PLAIN)), ratios(cost, typical(smallest, measure))]
            rows.append([measure, f"{size:,}", f"{cost.milliseconds:,.1f}", f"{cost.megabytes:.0f}", *compared])
    comparisons = ["Time, memory ÷ plain", f"Time, memory ÷ at {smallest:,}"]
    harness.print_table([heading, "Pills on main", "Milliseconds", "Peak MB", *comparisons], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000], help="pills on main")
    arguments = parser.parse_args()
    foreign = make_notes(arguments.corpus, BRANCHES * PILLS_PER_BRANCH, seed=6)
    commands, servers = {}, {}
    with harness.scratch() as scratch:
        for size in arguments.sizes:
            notes = make_notes(arguments.corpus, size)
            # Each has its own repository, so that both first calls find nothing cached about the branches.
            for_command, for_server = scratch / f"command-{size}", scratch / f"server-{size}"
            for project in (for_command, for_server):
                add_branches(make_history(project, notes), foreign)
            commands[size] = by_command(for_command)
            servers[size] = asyncio.run(by_server(for_server))
    report("Command (memory: it or its largest git)", commands)
    report("Warm MCP server (memory: it alone, so far)", servers)


if __name__ == "__main__":
    main()
