"""How often a search of the history points to the file that a real issue's fix changed.

python -m benchmarks.history_files ISSUES.jsonl REPOSITORY...

Each line of the file has `repo`, `base`, `text` and `files`. Give a clone of each repository that it names.
"""

import argparse
import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks import harness
from pillbox.git.runner import Git
from pillbox.history.history import History
from pillbox.index import analysis

_NOT_SOURCE = re.compile(r"(?:^|/)(?:tests?|testing|docs?|examples?)/")


def is_source(path: str) -> bool:
    return path.endswith(".py") and not _NOT_SOURCE.search(path)


def telling_words(text: str) -> list[str]:
    words, joined = analysis.split(text)
    return [word for word in words + joined if len(word) > 2 and word not in analysis.stop_words("en")]


class CodeSearch:
    """FTS5's BM25 over the source files of one commit, with identifiers split as Pillbox splits them."""

    def __init__(self, folder: Path) -> None:
        self._git = Git(folder)
        self._db = sqlite3.connect(":memory:")
        self._db.execute(
            "CREATE VIRTUAL TABLE code USING fts5(path UNINDEXED, object UNINDEXED, words, tokenize=porter)"
        )

    def files(self, commit: str, text: str) -> list[str]:
        listed = (line.partition("\t") for line in self._git.fields("ls-tree", "-r", "-z", commit))
        wanted = {(path, details.split()[2]) for details, _, path in listed if is_source(path)}
        known = set(self._db.execute("SELECT path, object FROM code"))
        self._db.executemany("DELETE FROM code WHERE path = ? AND object = ?", known - wanted)
        new = list(wanted - known)
        for (path, object), source in zip(new, self._git.blobs([object for _, object in new]), strict=True):
            words = telling_words(f"{path} {source.decode(errors='replace')}")
            self._db.execute("INSERT INTO code VALUES (?, ?, ?)", (path, object, " ".join(words)))
        asked = " OR ".join(f'"{word}"' for word in dict.fromkeys(telling_words(text)))
        return [path for (path,) in self._db.execute("SELECT path FROM code(?) ORDER BY rank LIMIT 5", (asked,))]


def by_grep(folder: Path, text: str) -> list[str]:
    """The files that the latest commits with one of the title's three longest words changed most often."""
    words = sorted(set(telling_words(text.partition("\n")[0])), key=lambda word: (-len(word), word))[:3]
    patterns = [f"--grep={word}" for word in words]
    changed = harness.git(folder, "log", "-100", "-i", "-F", *patterns, "--name-only", "--format=").split("\n")
    present = set(harness.git(folder, "ls-tree", "-r", "--name-only", "HEAD").split("\n"))
    return [path for path, _ in Counter(changed).most_common() if path in present]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("issues", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    arguments = parser.parse_args()
    waiting = harness.json_lines(arguments.issues)
    # By method and repository: for each issue, whether a file of its fix came first, and among the first five.
    outcomes: dict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    with harness.scratch() as home:
        for number, repository in enumerate(arguments.repositories):
            clone = home / str(number)
            harness.git(home, "clone", "--quiet", "--no-checkout", repository.resolve(), clone)
            times = dict(line.split() for line in harness.git(clone, "log", "--all", "--format=%H %ct").split("\n"))
            issues = sorted((issue for issue in waiting if issue["base"] in times), key=lambda it: times[it["base"]])
            waiting = [issue for issue in waiting if issue["base"] not in times]
            code = CodeSearch(clone)
            with closing(History(clone)) as history:
                for issue in issues:
                    harness.git(clone, "update-ref", "--no-deref", "HEAD", issue["base"])
                    for method, paths in (
                        ("Pillbox", [file.path for file in history.search(issue["text"]).files]),
                        ("BM25 over the code", code.files(issue["base"], issue["text"])),
                        ("`git log --grep`", by_grep(clone, issue["text"])),
                    ):
                        right = [path in issue["files"] for path in paths if is_source(path)]
                        for group in (issue["repo"], "all"):
                            outcomes[method, group].append((any(right[:1]), any(right[:5])))
    if waiting:
        parser.error(f"No repository has the base of {len(waiting)} issues, such as {waiting[0]['repo']}'s.")
    rows = [
        [method, group, len(found), *(f"{sum(column) / len(found):.2f}" for column in zip(*found, strict=True))]
        for (method, group), found in sorted(outcomes.items(), key=lambda item: item[0][1])
    ]
    harness.print_table(["Method", "Repository", "Issues", "First", "In five"], rows)


if __name__ == "__main__":
    main()
