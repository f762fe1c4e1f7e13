"""A search of every bottle, beside one bottle that holds all their pills, and beside searching each in turn.

DATA is as for benchmarks/retrieval.py. Each set is split over five bottles of very different sizes: once at random,
and once in the order of its file, which keeps a subject together. For the time, the largest set is split over twenty.
"""

import argparse
import asyncio
import random
import time
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import mean, median

from benchmarks import harness
from benchmarks.harness import PILLBOX, call, git
from benchmarks.retrieval import Record, scores
from pillbox import Bottle
from pillbox.store import registry

SHARES = (0.01, 0.03, 0.08, 0.23, 0.65)


def bottles_of(parts: list[list[Record]], folder: Path) -> tuple[list[Path], dict[str, str]]:
    """The projects, which only the home store in `folder` knows, and the record behind each pill."""
    projects, sources = [], {}
    for number, records in enumerate(parts):
        (project := folder / f"project-{number}").mkdir(parents=True)
        git(project, "init", "--quiet")
        Bottle.create(project).close()
        with Bottle(project, watch=True) as bottle:
            work = bottle.open_prescription("Work").id
            for record in records:
                sources.setdefault(bottle.store(work, record["title"][:255], record["content"]).pill.id, record["id"])
        harness.commit_all(project)
        registry.remember(folder / "home", project)
        projects.append(project)
    return projects, sources


def split(records: list[Record], shares: tuple[float, ...]) -> list[list[Record]]:
    ends = [round(share * len(records)) for share in accumulate(shares, initial=0)]
    return [records[start:end] for start, end in pairwise(ends)]


async def mrr(parts: list[list[Record]], queries: list[list[Record]], folder: Path) -> list[float]:
    projects, sources = bottles_of(parts, folder)
    found = []
    async with harness.server([PILLBOX, "mcp"], projects[0], PILLBOX_HOME=str(folder / "home")) as client:
        for asked in queries:
            ranks = []
            for query in asked:
                ids = harness.listed_ids(await call(client, "pill_search", query=query["text"], bottle="*"))
                ranks.append(scores([sources[id] for id in ids], query["relevant"])[1])
            found.append(mean(ranks))
    return found


async def times(records: list[Record], texts: list[str], folder: Path) -> tuple[float, float]:
    """The median seconds of one search of twenty bottles, and of searching each of them."""
    projects, _ = bottles_of(split(records, (0.05,) * 20), folder)
    together, in_turn = [], []
    async with harness.server([PILLBOX, "mcp"], projects[0], PILLBOX_HOME=str(folder / "home")) as client:
        for text in texts:
            start = time.perf_counter()
            await call(client, "pill_search", query=text, bottle="*")
            together.append(time.perf_counter() - start)
            start = time.perf_counter()
            for project in projects:
                await call(client, "pill_search", query=text, bottle=str(project))
            in_turn.append(time.perf_counter() - start)
    return median(together), median(in_turn)


async def measure(sets: list[Path], scratch: Path) -> None:
    rows = []
    for folder in sets:
        corpus = harness.json_lines(folder / "corpus.jsonl")
        group = corpus[0]["group"]
        records = [record for record in corpus if record["group"] == group]
        files = sorted(folder.glob("queries*.jsonl"), key=lambda path: path.stem)
        queries = [[query for query in harness.json_lines(path) if query["group"] == group] for path in files]
        shuffled = random.Random(1).sample(records, len(records))
        splits = [[records], split(shuffled, SHARES), split(records, SHARES)]
        columns = [await mrr(parts, queries, scratch / f"{folder.name}-{n}") for n, parts in enumerate(splits)]
        for path, *figures in zip(files, *columns, strict=True):
            rows.append(
                [folder.name + path.stem.removeprefix("queries"), len(records), *(f"{it:.3f}" for it in figures)]
            )
    harness.print_table(["MRR@10", "Pills", "One bottle", "Five, at random", "Five, in order"], rows)
    largest = max(sets, key=lambda folder: (folder / "corpus.jsonl").stat().st_size)
    texts = [query["text"] for query in harness.json_lines(largest / "queries.jsonl")]
    together, in_turn = await times(harness.json_lines(largest / "corpus.jsonl"), texts, scratch / "twenty")
    print(f"Twenty bottles: {together * 1000:.0f} ms, which is {20 * together / in_turn:.1f} single searches.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    sets = sorted(path.parent.resolve() for path in parser.parse_args().data.glob("**/corpus.jsonl"))
    with harness.scratch() as scratch:
        asyncio.run(measure(sets, scratch))


if __name__ == "__main__":
    main()
