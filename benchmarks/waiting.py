"""How long a search waits behind a long command, and what the review queue and `status` cost a second time.

CORPUS is a JSON Lines file of {title, content}. Every pill is committed and cites a file, in a history
of as many commits as pills. The last table sets the first Review page beside the first index of the same bottle. For
the others, the index is built before anything is timed.
"""

import argparse
import asyncio
import json
import os
import re
import secrets
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

from mcp import Client

from benchmarks import harness, labels
from benchmarks.branches import make_history
from benchmarks.harness import PILLBOX, call, git
from benchmarks.notes import Note, make_notes, make_queries

TARGET = 0.25
REPEATS = 3
# A fault that `check` must find. The corpus may or may not have others.
PLANTED = Note("Planted fault", "Shown. <!-- Hidden from reviewers. -->")


class Answer(NamedTuple):
    text: str
    milliseconds: float


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise RuntimeError(fault)


def run(project: Path, *arguments: str) -> Answer:
    start = time.perf_counter()
    done = subprocess.run([PILLBOX, *arguments], cwd=project, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    took = (time.perf_counter() - start) * 1000
    expected = 1 if arguments[0] == "check" else 0
    require(done.returncode == expected, f"{arguments} exited with {done.returncode}: {done.stderr}")
    return Answer(done.stdout, took)


def changed_ids(listing: str) -> list[str]:
    return re.findall(r"^files changed: .*\n\[(\w+)\] ", listing, re.MULTILINE)


async def search(client: Client, query: str, expected: list[str]) -> float:
    start = time.perf_counter()
    reply = await call(client, "pill_search", query=query)
    took = (time.perf_counter() - start) * 1000
    require(bool(expected) and harness.listed_ids(reply) == expected, f"{query!r} should find {expected}: {reply}")
    return took


async def waits(project: Path, notes: list[Note]) -> None:
    async with harness.server([PILLBOX, "mcp"], project) as client:
        # A branch with a pill of its own gives `diff` something to describe.
        git(project, "checkout", "--quiet", "-b", "work")
        work = harness.written_id(await call(client, "prescription_open", title="More work"))
        await call(client, "pill_store", prescription_id=work, title="Only on this branch", content="Zebra.")
        harness.commit_all(project)
        pills = len(notes) + 1
        is_right = {
            "check": lambda text: "planted-fault" in text,
            "status": lambda text: f" {pills:,} live" in text,
            "export": lambda text: sum(json.loads(line)["type"] == "pill" for line in text.split("\n")[:-1]) == pills,
            "review --list": lambda text: bool(changed_ids(text)),
            "diff": lambda text: "Only on this branch" in text,
        }
        answers = {
            query: harness.listed_ids(await call(client, "pill_search", query=query))
            for query in make_queries(notes, 100)
        }
        idle = [await search(client, query, ids) for query, ids in answers.items()]
        rows = [["nothing", "", len(idle), f"{median(idle):.1f}", f"{max(idle):,.0f}", "", ""]]
        questions = cycle(answers.items())
        for command, check in is_right.items():
            # The first run may fill a cache, and so hold a lock that the second does not.
            for turn in ("first", "again"):
                other = asyncio.create_task(asyncio.to_thread(run, project, *command.split()))
                searches = []
                while not other.done():
                    searches.append(await search(client, *next(questions)))
                text, took = other.result()
                require(check(text), f"A wrong answer from `{command}`: {text[:1000]}")
                ratio = max(searches) / took
                figures = [f"{took:,.0f}", len(searches), f"{median(searches):.1f}", f"{max(searches):,.0f}"]
                rows.append([f"`{command}`, {turn}", *figures, f"{ratio:.3f}", "met" if ratio <= TARGET else "missed"])
    columns = ["Running meanwhile", "Its ms", "Searches", "Median search ms", "Slowest search ms", "Slowest ÷ its run"]
    harness.print_table([*columns, f"At most {TARGET}"], rows)


class ReviewCommand:
    """The queue as `pillbox review --list` prints it, changed by other commands."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self.work = json.loads(run(project, "prescription", "open", "More work", "--json").text)["id"]
        run(project, "search", "cache")

    def queue(self) -> Answer:
        return run(self.project, "review", "--list")

    def counts(self, text: str) -> Counter[str]:
        duplicates = re.findall(r"^near-duplicates: ", text, re.MULTILINE)
        return Counter(files_changed=len(changed_ids(text)), near_duplicates=len(duplicates))

    def confirm(self, id: str) -> None:
        run(self.project, "pill", "confirm", id)

    def discard(self, id: str) -> None:
        run(self.project, "pill", "discard", id)

    def store(self, note: Note) -> None:
        run(self.project, "pill", "store", "--", self.work, note.title, note.content)


class ReviewPage:
    """The queue as the Review page shows it, changed through the same server."""

    def __init__(self, port: int, token: str, bottle: str) -> None:
        self.port = port
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.pages = f"/bottles/{bottle}"
        self.api = f"/api/v1/bottles/{bottle}"
        # This finds nothing, so it builds the index and labels no pill.
        self.first_index = self.request("GET", f"{self.pages}/search?query=qqqqqq").milliseconds
        self.work = json.loads(self.request("POST", f"{self.api}/prescriptions", title="More work").text)["id"]
        self.request("GET", f"{self.pages}/search?query=cache")

    def request(self, method: str, path: str, **body: str) -> Answer:
        start = time.perf_counter()
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, json.dumps(body) if body else None, self.headers)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        require(response.status < 300, f"{method} {path} answered {response.status}: {text[:1000]}")
        return Answer(text, (time.perf_counter() - start) * 1000)

    def queue(self) -> Answer:
        return self.request("GET", f"{self.pages}/review")

    def counts(self, text: str) -> Counter[str]:
        totals = re.findall(r'data-total="(\w+)">([\d,]+)<', text)
        return Counter({kind: int(total.replace(",", "")) for kind, total in totals})

    def confirm(self, id: str) -> None:
        self.request("POST", f"{self.api}/pills/{id}/confirm")

    def discard(self, id: str) -> None:
        self.request("DELETE", f"{self.api}/pills/{id}")

    def store(self, note: Note) -> None:
        self.request("POST", f"{self.api}/pills", prescription_id=self.work, **note._asdict())


@contextmanager
def serving(project: Path) -> Iterator[ReviewPage]:
    token = secrets.token_urlsafe(32)
    command, variables = [PILLBOX, "serve", "--port", "0"], os.environ | {"PILLBOX_TOKEN": token}
    with subprocess.Popen(command, cwd=project, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(line for line in process.stdout or () if "http://" in line)
            yield ReviewPage(int(re.findall(r":(\d+)/", link)[0]), token, project.name)
        finally:
            process.terminate()


def review_costs(heading: str, review: ReviewCommand | ReviewPage, changed: list[str], notes: list[Note]) -> None:
    text, first = review.queue()
    counts = review.counts(text)
    require(counts["files_changed"] == len(changed), f"Expected {len(changed)} pills with changed files: {counts}")
    samples = defaultdict(list, {"First": [first]})

    def growth(measure: str, kind: str) -> int:
        nonlocal counts
        text, took = review.queue()
        samples[measure].append(took)
        before, counts = counts, review.counts(text)
        return counts[kind] - before[kind]

    for repeat in range(REPEATS):
        require(growth("With nothing changed", "files_changed") == 0, "The queue changed by itself")
        review.confirm(changed[2 * repeat])
        require(growth("After one confirmation", "files_changed") == -1, "A confirmed pill should leave the queue")
        review.discard(changed[2 * repeat + 1])
        require(growth("After one discard", "files_changed") == -1, "A discarded pill should leave the queue")
        # A near copy, so that a queue which ignores the new pill is caught.
        original = notes[-2 - repeat]
        review.store(Note(f"{original.title} again", original.content))
        require(growth("After one store", "near_duplicates") > 0, "A near copy should join the queue")
    rows = [[measure, f"{median(took):,.0f}", f"{median(took) / first:.3f}"] for measure, took in samples.items()]
    harness.print_table([heading, "Milliseconds", "÷ first"], rows)


def first_pages(scratch: Path, notes: list[Note]) -> None:
    bottles = {
        "No fingerprints, most flagged": make_history(scratch / "by-hand", notes),
        "Fingerprints, most flagged": labels.make_project(scratch / "most", notes),
        "Fingerprints, few flagged": labels.make_project(scratch / "few", notes, flag_every=100),
    }
    rows = []
    for name, project in bottles.items():
        with serving(project) as page:
            text, took = page.queue()
            flagged = page.counts(text)["files_changed"]
        listed = changed_ids(run(project, "review", "--list").text)
        require(flagged == len(listed), f"The page counts {flagged} flagged pills, and the command {len(listed)}")
        ratio = took / page.first_index
        figures = [f"{flagged:,}", f"{page.first_index:,.0f}", f"{took:,.0f}", f"{ratio:.2f}"]
        rows.append([name, *figures, "met" if ratio <= 1 else "missed"])
    columns = ["Bottle", "Flagged pills", "First index ms", "First Review page ms", "Page ÷ index", "At most 1"]
    harness.print_table(columns, rows)


def status_costs(project: Path, notes: list[Note]) -> None:
    run(project, "search", "cache")
    samples = defaultdict(list)
    for number, query in enumerate(make_queries(notes, 1 + REPEATS)):
        text, took = run(project, "search", query)
        require(bool(harness.listed_ids(text)), f"{query!r} found nothing")
        samples["`pillbox search`"].append(took)
        text, took = run(project, "status")
        require(f" {len(notes):,} live" in text, f"A wrong count of pills: {text}")
        samples["`pillbox status`, again" if number else "`pillbox status`, first"].append(took)
    base = median(samples["`pillbox search`"])
    rows = [[measure, f"{median(took):,.0f}", f"{median(took) / base:.2f}"] for measure, took in samples.items()]
    harness.print_table(["Command", "Milliseconds", "÷ search"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--size", type=int, default=10_000, help="how many pills: a multiple of 10, from 300")
    arguments = parser.parse_args()
    notes = [PLANTED, *make_notes(arguments.corpus, arguments.size - 1)]
    # Each table has its own copy of one history, so that no first cost finds another table's cache.
    with harness.scratch() as scratch:
        asyncio.run(waits(make_history(scratch / "waits", notes), notes))
        changed = changed_ids(run(scratch / "waits", "review", "--list").text)
        with serving(make_history(scratch / "page", notes)) as page:
            review_costs("The Review page", page, changed, notes)
        command = ReviewCommand(make_history(scratch / "command", notes))
        review_costs("`pillbox review --list`", command, changed, notes)
        status_costs(make_history(scratch / "status", notes), notes)
        first_pages(scratch, notes)


if __name__ == "__main__":
    main()
