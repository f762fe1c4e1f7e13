"""What the writer of a pill, or of a confirmation, had before them on a branch.

A squash or a rebase gives the pill a new commit, which also holds what the default branch changed meanwhile. The
baseline shows that. It is the commit at which the branch left the default one, then digests of the pill's subject as
the branch had it, committed and not.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pillbox.drift import comparing
from pillbox.drift.code import NOTHING, Code, parse
from pillbox.drift.outline import Outline
from pillbox.drift.subject import Subject
from pillbox.format import paths
from pillbox.format.text import digest
from pillbox.git import ledger

_BASELINE = re.compile(r"([0-9a-f]{12})((?: [0-9a-f]{12})+)")


def record(code: Code, subject: Subject) -> str | None:
    """None where HEAD shares no commit with a default branch."""
    repository, default = code.head.repository, ledger.fact(code.head, "default")
    if not (code.tip and default):
        return None
    base = code.head.verdict(("merge base", code.tip, default), lambda: code.git.merge_base(code.tip, default))
    seen = [_state_at(code, subject, code.tip), _state(subject, lambda path: on_disk(repository.project, path))]
    return " ".join([base[:12], *dict.fromkeys(seen)]) if base else None


def base_of(baseline: str | None) -> str:
    """Empty if there is none, or if someone has made it unreadable."""
    found = _BASELINE.fullmatch(baseline or "")
    return found[1] if found else ""


def has_unseen_changes(code: Code, subject: Subject, commit: str, baseline: str | None) -> bool:
    """Whether `commit`, which added the pill or the confirmation, lies on changes that its writer never saw."""
    base = base_of(baseline)
    if not base or not code.object(base, "") or not code.object(f"{commit}^", ""):
        return False
    paths = {cited: comparing.path_of(code, base, cited) for cited in subject.files}
    differing = [cited for cited, path in paths.items() if code.object(base, path) != code.object(f"{commit}^", path)]
    if not differing:
        return False
    for cited in differing:
        path, then = paths[cited], code.object(base, paths[cited])
        # The digests do not cover a folder, a glob or release 1's `a.py#f`, so any change upstream counts.
        if cited != path or code.head.verdict(("is folder", then), partial(code.is_folder, then)):
            upstream = code.object(_branch_point(code, base, commit), path)
            if then != upstream and comparing.known_differences(code, subject, cited, path, then, upstream):
                return True
    seen = (baseline or "").split()[1:]
    if _state_at(code, subject, commit) in seen:
        return False
    return _state_at(code, subject, _branch_point(code, base, commit)) not in [*seen, _state_at(code, subject, base)]


def on_disk(project: Path, path: str) -> Outline:
    data = paths.read_in_project(project, path)
    return parse(path, data) if isinstance(data, bytes) else NOTHING


def _branch_point(code: Code, base: str, commit: str) -> str:
    """The newest commit below `commit` that is on the default branch's own line. It is `base` unless rewritten."""
    default = ledger.fact(code.head, "default") or code.tip

    def line(tip: str) -> list[str]:
        return code.git.text("rev-list", "--first-parent", tip, f"^{base}").split()

    def search() -> str:
        on_default = set(line(default))
        return next((each for each in line(f"{commit}^") if each in on_default), base)

    return code.head.verdict(("branch point", base, commit, default), search)


def _state_at(code: Code, subject: Subject, commit: str) -> str:
    code.look_up((commit, path) for path in subject.files)
    objects = {path: code.object(commit, path) for path in subject.files}
    return code.head.verdict(
        ("state", subject.key, *objects.values()),
        lambda: _state(subject, lambda path: code.outline(path, objects[path])),
    )


def _state(subject: Subject, outline_of: Callable[[str], Outline]) -> str:
    return digest(subject.state(path, outline_of(path)) for path in subject.files)
