"""How fast the history is indexed and searched, beside git in the same run.

python -m benchmarks.history_speed ISSUES.jsonl REPOSITORY

The repository should have about 20,000 commits. The texts of the issues that are about it are the queries.
"""

import argparse
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

import anyio

from benchmarks import harness
from pillbox.history.history import History

ROUNDS = 5
Row = tuple[str, float, str, float, float]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def git_log(clone: Path, *options: str) -> float:
    return seconds(lambda: subprocess.run(["git", "log", *options], cwd=clone, stdout=subprocess.DEVNULL, check=True))


def first_search(clone: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of `pillbox history` with no index."""
    shutil.rmtree(clone / ".git" / "pillbox", ignore_errors=True)
    _, cost = harness.measured(clone, "history", "crash")
    return cost.milliseconds / 1000, cost.megabytes


def indexing(clone: Path) -> list[Row]:
    floors, firsts = [], []
    for _ in range(ROUNDS):
        floors.append(git_log(clone, "--name-only"))
        cold = first_search(clone)[0]
        firsts.append(cold - seconds(lambda: harness.pillbox(clone, "history", "crash")))
    first = median(firsts)
    commits, checkouts = [], []
    with closing(History(clone)) as history:
        for number in range(ROUNDS):
            history.search("crash")
            (clone / "new.py").write_text(str(number))
            harness.git(clone, "add", "new.py")
            harness.git(clone, "commit", "--quiet", "--message", f"Fix crash {number}")
            commits.append(seconds(lambda: history.search("crash")))
            harness.git(clone, "checkout", "--quiet", "--force", "--detach", "HEAD~20")
            checkouts.append(seconds(lambda: history.search("crash")))
    return [
        ("First index", first, "`git log --name-only`", median(floors), 2),
        ("A search after one new commit", median(commits), "the first index", first, 1 / 20),
        ("A search after a checkout 20 commits away", median(checkouts), "the first index", first, 1 / 20),
    ]


async def searching(clone: Path, texts: list[str]) -> Row:
    ours, greps = [], []
    async with harness.server([harness.PILLBOX, "mcp"], clone) as client:
        await harness.call(client, "history_search", query="crash")
        for text in texts:
            start = time.perf_counter()
            await harness.call(client, "history_search", query=text)
            ours.append(time.perf_counter() - start)
            greps.append(git_log(clone, "-i", "-F", f"--grep={max(text.split()[:8], key=len)}"))
    return "A whole issue over MCP", median(ours), "one `git log --grep`", median(greps), 1


def replay(source: Path, target: Path, count: int) -> None:
    """A repository of `count` commits, which repeats the messages and paths of `source`."""
    log = harness.git(source, "log", "--no-merges", "--name-only", "--no-renames", "--format=%x00%B%x00").split("\0")
    commits = list(zip(log[1::2], log[2::2], strict=True))
    stream = []
    for number in range(count):
        message, paths = commits[number % len(commits)]
        stream.append(f"commit refs/heads/main\ncommitter A <a@example.com> {10**9 + number * 600} +0000\n")
        stream.append(f"data {len(message.encode())}\n{message}\n")
        stream += [f"M 644 inline {path}\ndata 8\n{number:8}\n" for path in paths.split("\n")[:20] if path]
    harness.git(target.parent, "init", "--quiet", "--initial-branch=main", target)
    harness.git(target, "fast-import", "--quiet", feed="".join(stream).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("issues", type=Path)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--scale", type=int, default=20_000, help="Compare this many with ten times as many; 0 skips.")
    arguments = parser.parse_args()
    with harness.scratch() as home:
        clone = home / "clone"
        harness.git(home, "clone", "--quiet", arguments.repository.resolve(), clone)
        ids = set(harness.git(clone, "rev-list", "HEAD").split())
        texts = [issue["text"] for issue in harness.json_lines(arguments.issues) if issue["base"] in ids]
        print(f"{len(ids):,} commits, {len(texts)} issues\n")
        rows = [*indexing(clone), anyio.run(searching, clone, texts)]
        memory = ""
        if count := arguments.scale:
            replay(clone, home / "small", count)
            replay(clone, home / "large", 10 * count)
            small, large = first_search(home / "small"), first_search(home / "large")
            rows.append((f"First search of {10 * count:,} commits", large[0], f"that of {count:,}", small[0], 12))
            memory = f"Peak memory: {small[1]:.0f} MB, and {large[1]:.0f} MB for ten times the commits."
    harness.print_table(
        ["Measure", "Seconds", "Divided by", "Seconds", "Result", "At most", "Met"],
        [
            [
                name,
                f"{ours:.3f}",
                basis,
                f"{theirs:.3f}",
                f"{ours / theirs:.3g}",
                most,
                "yes" if ours <= most * theirs else "no",
            ]
            for name, ours, basis, theirs, most in rows
        ],
    )
    print(memory)


if __name__ == "__main__":
    main()
