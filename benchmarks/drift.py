"""How many pills are flagged as a project's real history is replayed, and whether the outdated ones are among them.

Give pairs of DATA and REPOSITORY. DATA is a folder with `pills.jsonl` ({n, title, content, compound, files}),
`commits.json` ({base, checkpoints: {name: commit}}) and `labels.json` ({checkpoints: {name: [{n, label}]}}), where a
label is `outdated` or `still true`. REPOSITORY is a git repository that has those commits, and is only read.

The pills are stored at the base, and each checkpoint is merged in turn, with no pill confirmed. The burden comes from a
second replay: it counts flags over the first 100 first-parent commits, merged one by one, with every flagged pill
confirmed after each. It leaves out cited folders. The floor flags a pill whenever a cited path changes.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import harness
from benchmarks.harness import git
from pillbox import Bottle, Pill

MOST_MERGES = 100


class Project(NamedTuple):
    data: Path
    repository: Path
    base: str
    checkpoints: dict[str, str]
    # The pills that cite one of these files are stored with `watch: false`.
    unwatched: frozenset[str]


class Flags(NamedTuple):
    """Each member is the name of a checkpoint or a commit, with a pill's number."""

    by_file: set[tuple[str, int]]
    pillbox: set[tuple[str, int]]


def read_project(data: Path, repository: Path, unwatched: list[str]) -> Project:
    commits = json.loads((data / "commits.json").read_text(encoding="utf-8"))
    return Project(data, repository, commits["base"], commits["checkpoints"], frozenset(unwatched))


def start_replay(project: Project, clone: Path) -> dict[int, Pill]:
    """A clone at the base, with the pills committed. Returns them by number."""
    git(clone.parent, "clone", "--quiet", "--shared", "--no-checkout", project.repository, clone)
    git(clone, "checkout", "--quiet", "-B", "main", project.base)
    git(clone, "remote", "remove", "origin")
    for branch in git(clone, "branch", "--format=%(refname:short)").split():
        if branch != "main":
            git(clone, "branch", "--delete", "--force", branch)
    with Bottle.create(clone) as bottle:
        work = bottle.open_prescription("Work").id
        pills = {
            it["n"]: bottle.store(
                work,
                it["title"],
                it["content"],
                compound=it["compound"],
                files=it["files"],
                watch=project.unwatched.isdisjoint(it["files"]),
            ).pill
            for it in harness.json_lines(project.data / "pills.jsonl")
        }
    harness.commit_all(clone)
    return pills


def merge(clone: Path, commit: str) -> None:
    git(clone, "merge", "--quiet", "--no-edit", commit)


def changed_files(clone: Path, before: str, after: str) -> set[str]:
    return set(git(clone, "diff", "--name-only", "--no-renames", "-z", before, after).split("\0"))


def flagged_paths(bottle: Bottle, pill: Pill) -> set[str]:
    labelled = bottle.read(pill.id)
    if any(drift.change == "unknown" for drift in labelled.drift):
        raise RuntimeError(f"The drift of {pill.title!r} is unknown")
    return {*labelled.files_changed, *labelled.files_gone}


def at_checkpoints(project: Project, clone: Path) -> Flags:
    pills, flags = start_replay(project, clone), Flags(set(), set())
    with Bottle(clone, semantic=False) as bottle:
        for name, commit in project.checkpoints.items():
            merge(clone, commit)
            files = changed_files(clone, project.base, commit)
            changed = files | {folder.as_posix() for file in files for folder in Path(file).parents}
            for number, pill in pills.items():
                if changed.intersection(pill.files):
                    flags.by_file.add((name, number))
                if flagged_paths(bottle, pill):
                    flags.pillbox.add((name, number))
    return flags


def burden(project: Project, clone: Path) -> Flags:
    pills, flags = start_replay(project, clone), Flags(set(), set())
    folders = {path for pill in pills.values() for path in pill.files if (clone / path).is_dir()}
    last = list(project.checkpoints.values())[-1]
    commits = git(clone, "rev-list", "--first-parent", "--reverse", f"{project.base}..{last}").split()
    with Bottle(clone, semantic=False) as bottle:
        for commit in commits[:MOST_MERGES]:
            merge(clone, commit)
            changed = changed_files(clone, f"{commit}^", commit)
            flags.by_file.update((commit, number) for number, pill in pills.items() if changed.intersection(pill.files))
            flagged = [number for number, pill in pills.items() if flagged_paths(bottle, pill) - folders]
            flags.pillbox.update((commit, number) for number in flagged)
            if flagged:
                bottle.confirm(pills[number].id for number in flagged)
                harness.commit_all(clone)
    return flags


def measure(project: Project, scratch: Path) -> Iterator[list[object]]:
    name = project.data.name
    checkpoints = json.loads((project.data / "labels.json").read_text(encoding="utf-8"))["checkpoints"]
    labels = {(checkpoint, it["n"]): it["label"] for checkpoint in checkpoints for it in checkpoints[checkpoint]}
    outdated = {key for key, label in labels.items() if label == "outdated"}
    flags = at_checkpoints(project, scratch / "checkpoints")
    burdens = burden(project, scratch / "burden")
    for rule, flagged, cleared in zip(("any change to a file", "Pillbox"), flags, burdens, strict=True):
        share = f"{len(cleared) / len(burdens.by_file):.2f}" if burdens.by_file else ""
        missed = ", ".join(f"pill {number} at {checkpoint}" for checkpoint, number in sorted(outdated - flagged))
        caught = f"{len(outdated & flagged)} of {len(outdated)}"
        yield [name, rule, f"{len(flagged)} of {len(labels)}", caught, len(cleared), share, missed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=lambda path: Path(path).resolve(), metavar="DATA REPOSITORY")
    parser.add_argument("--no-watch", action="append", default=[], metavar="PATH", help="for pills that cite this file")
    given = parser.parse_args()
    paths = given.paths
    if len(paths) % 2:
        parser.error("give a REPOSITORY after each DATA")
    rows: list[list[object]] = []
    for data, repository in zip(paths[::2], paths[1::2], strict=True):
        with harness.scratch() as scratch:
            rows += measure(read_project(data, repository, given.no_watch), scratch)
    harness.print_table(["Project", "Rule", "Flagged", "Outdated caught", "Burden", "÷ the floor's", "Missed"], rows)


if __name__ == "__main__":
    main()
