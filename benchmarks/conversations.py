"""The time and memory of `pillbox conversations`, beside `json.loads` in the same run, and what its pages hold.

python -m benchmarks.conversations LOGS.jsonl LABELS.jsonl NAME REPOSITORY

LOGS lists Claude Code logs as {"repo", "client", "conversation", "blob"}. Those whose `repo` is NAME are taken from the
git REPOSITORY. LABELS has a {"key"} for each message that must be shown: see `label_key`.
"""

import argparse
import hashlib
import json
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks import harness

ROUNDS = 3


def label_key(text: str) -> str:
    return hashlib.sha256(" ".join(text.split())[:200].encode()).hexdigest()[:6]


def lay_out(blobs: dict[str, str], repository: Path, home: Path, project: Path) -> list[Path]:
    """As if each conversation had taken place in the project."""
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
    folder.mkdir(parents=True)
    cwd = f'"cwd":{json.dumps(str(project))}'.encode()
    for id, blob in blobs.items():
        log = subprocess.run(["git", "cat-file", "-p", blob], cwd=repository, check=True, capture_output=True).stdout
        (folder / f"{id}.jsonl").write_bytes(re.sub(rb'"cwd": ?"[^"]*"', lambda _: cwd, log))
    return list(folder.iterdir())


def milliseconds_to_parse(logs: list[Path]) -> float:
    start = time.perf_counter()
    for log in logs:
        with log.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    json.loads(line)
    return (time.perf_counter() - start) * 1000


def every_page(project: Path) -> list[str]:
    pages: list[str] = []
    while not pages or "--mark-read && " in pages[-1].splitlines()[-1]:
        pages.append(harness.measured(project, "conversations")[0])
        harness.pillbox(project, "conversations", "--mark-read")
    return pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("name")
    parser.add_argument("repository", type=Path)
    given = parser.parse_args()
    rows = [
        row for row in harness.json_lines(given.logs) if (row["repo"], row["client"]) == (given.name, "Claude Code")
    ]
    labelled = {row["key"] for row in harness.json_lines(given.labels)}

    with harness.scratch() as home:
        project = home / "project"
        harness.git(home, "init", project)
        harness.pillbox(project, "init")
        logs = lay_out({row["conversation"]: row["blob"] for row in rows}, given.repository, home, project)
        megabytes = sum(log.stat().st_size for log in logs) / 1e6
        floors, costs = [], []
        for _ in range(ROUNDS):
            floors.append(milliseconds_to_parse(logs))
            costs.append(harness.measured(project, "conversations")[1])
        status = harness.measured(project, "status")[1]
        pages = every_page(project)

    messages = re.findall(r"^>.*\n((?:  .*\n)+)", "\n".join(pages), re.MULTILINE)
    floor, first_page = median(floors), median(cost.milliseconds for cost in costs)
    sizes = [len(page.encode()) for page in pages]
    figures = {
        "Logs": f"{len(logs)}, {megabytes:.0f} MB",
        "`json.loads` of every line": f"{floor:,.0f} ms",
        "The first page, which reads every log": f"{first_page:,.0f} ms, {first_page / floor:.2f} of that",
        "Its peak memory": f"{max(cost.megabytes for cost in costs):.0f} MB",
        "`pillbox status`": f"{status.milliseconds:,.0f} ms",
        "Pages": f"{len(pages)}, the largest {max(sizes):,} bytes",
        "All pages": f"{len(messages):,} messages, {sum(sizes):,} bytes",
        "Labelled messages shown": f"{len(labelled & set(map(label_key, messages)))} of {len(labelled)}",
    }
    harness.print_table(["What", "Measured"], figures.items())


if __name__ == "__main__":
    main()
