"""The commit whose code was seen by a pill or a confirmation that has no fingerprints.

That is the commit which added it, unless its baseline shows otherwise. Release 2 wrote one on a branch: the commit at
which the branch began, then digests of the code that the writer had.
"""

import re

from pillbox.drift import fingerprints, names
from pillbox.drift.code import Code, Commit
from pillbox.drift.outline import Outline
from pillbox.drift.subject import Subject
from pillbox.format.text import digest
from pillbox.git import ledger

_IN_NOTE = re.compile(r"[0-9a-f]{12} ([0-9a-f]{12}(?: [0-9a-f]{12})+)")
_LINES_IN_SHORT_FILE = 10


def in_note(note: str) -> str:
    found = _IN_NOTE.match(note)
    return found[1] if found else ""


def commit_seen(code: Code, subject: Subject, added: Commit, baseline: str) -> Commit:
    """The start of the branch, if a squash or a rebase has put the file on top of changes that its writer never saw."""
    if not baseline or code.head.is_cut_off_at(added.id):
        return added
    start, *digests = baseline.split()
    # The id is followed by the project's folder, if that has been renamed since.
    id, *folder = added.id.partition(":")
    base, parent = code.at("".join([start, *folder])), code.at("".join([f"{id}^", *folder]))
    entries = code.head.entries((commit.id, path) for commit in (base, parent) for path in subject.paths)
    if all(entries[base.id, path] == entries[parent.id, path] for path in subject.paths):
        return added

    def digest_at(commit: Commit) -> str:
        question = ("baseline", fingerprints.installation(), subject.key, commit.id)
        return code.head.verdict(question, lambda: _digest(subject, commit))

    # A baseline's digests say nothing of a folder, so there any change upstream counts as unseen.
    folders = [path for path in subject.paths if not added.file(path)]
    is_as_seen = digest_at(added) in digests
    if (is_as_seen and not folders) or not (branch_point := _branch_point(code, start, id)):
        return added
    upstream = code.at("".join([branch_point, *folder]))
    if not is_as_seen and digest_at(upstream) != digest_at(base):
        return base
    question = ("folders differ", fingerprints.installation(), subject.key, added.id, base.id, upstream.id)
    pieces = (piece for path in folders for piece in subject.pieces(path, added))
    changes = (not fingerprints.take(it, base).matches(fingerprints.take(it, upstream)) for it in pieces)
    return base if code.head.verdict(question, lambda: any(changes)) else added


def _branch_point(code: Code, start: str, commit: str) -> str:
    """The default branch's newest commit between these two. Empty if there is none, as on a branch never rewritten."""
    default = ledger.fact(code.head, "default") or code.tip.id

    def since_start(tip: str) -> list[str]:
        return code.git.text("rev-list", "--first-parent", tip, f"^{start}").split()

    def search() -> str:
        if not code.git.objects([start])[0]:
            return ""
        on_default = set(since_start(default))
        return next((it for it in since_start(commit)[1:] if it in on_default), "")

    return code.head.verdict(("branch point", code.head.repository.depth(), start, commit, default), search)


def _digest(subject: Subject, commit: Commit) -> str:
    """As a baseline holds it: of every definition that the pill names, or else of the lines with its names."""
    digests = []
    for path in subject.paths:
        file = commit.file(path)
        outline = fingerprints.outline_of(file) if file else Outline([], [], is_parsed=False)
        parts = [
            " ".join(it.digest for it in outline.definitions if it.name == name)
            for name in sorted(subject.all_named(path, outline.definitions))
        ]
        parts = parts or [line.text for line in outline.lines if subject.names & names.in_code(line.text)]
        if not parts and (not subject.names or len(outline.lines) <= _LINES_IN_SHORT_FILE):
            parts = [line.text for line in outline.lines]
        digests.append(digest(parts))
    return digest(digests)
