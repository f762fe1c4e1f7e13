"""A pill has drifted if neither HEAD nor the work tree has a piece of its code as anyone saw it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pillbox.drift import fingerprints, moves
from pillbox.drift.code import Code
from pillbox.drift.subject import lies_in
from pillbox.drift.watching import Difference, Watched
from pillbox.errors import Message
from pillbox.format import names
from pillbox.git import ledger
from pillbox.git.ledger import Head
from pillbox.index import pills, prescriptions
from pillbox.index.filters import covering
from pillbox.index.pills import Citing
from pillbox.index.prescriptions import Confirmation
from pillbox.index.snapshot import Snapshot
from pillbox.model import Drift, Pill

# Only a hand-written pill can cite more. Its files are not compared, since each may cost a git process.
_MOST_FILES = 1_000
_NO_SUBMODULE = Message("Drift is unknown, since the submodule is not checked out. Run `git submodule update --init`.")

# All that HEAD's differences from a pill depend on.
_Question = tuple[Citing, tuple[Confirmation, ...]]


class Finding(NamedTuple):
    drift: tuple[Drift, ...]
    differences: tuple[Difference, ...] = ()

    def has(self, *changes: str) -> bool:
        return any(each.change in changes for each in self.drift)


def drifted(index: Snapshot, head: Head, citing: Sequence[Citing]) -> dict[str, Finding]:
    """By path, for those of the pills that have drifted, moves included."""
    too_broad = [pill for pill in citing if len(pill.files) > _MOST_FILES]
    findings = {pill.path: Finding((Drift(path=pill.files[0], change="unknown"),)) for pill in too_broad}
    citing = [pill for pill in citing if pill.path not in findings]
    if not citing:
        return findings
    code = Code(head)
    confirmed = _confirmations(index, citing)
    questions = [(pill, confirmed[pill.path]) for pill in citing]
    answers: dict[_Question, list[Difference]] = head.memo()
    answers.update(dict(_answer(index, code, [question for question in questions if question not in answers])))
    for question in questions:
        if differences := [left for it in answers[question] if (left := _with_work_tree(code, it))]:
            findings[question[0].path] = Finding(
                tuple(dict.fromkeys(it.drift for it in differences)), tuple(differences)
            )
    # So that a pill can be found from the file to which its code has moved.
    if moved := {(it.moved_to, path) for path, found in findings.items() for it in found.drift if it.moved_to}:
        head.note_followed(moved.difference(ledger.followed(head)))
    return findings


def watched(index: Snapshot, code: Code, found: Sequence[Pill]) -> dict[str, Watched]:
    """By each pill's path."""
    confirmed = _confirmations(index, list(map(Citing.of, found)))
    return {pill.path: Watched(code, pill, confirmed[pill.path]) for pill in found}


def pills_moved_to(index: Snapshot, head: Head, files: tuple[str, ...]) -> tuple[str, ...]:
    """The paths of the pills whose code has moved to these files.

    Only those whose files were touched since the last call are looked at again.
    """
    known, touched = ledger.followed(head), ledger.touched(head)
    citing = pills.live_citing(index) if "" in touched else pills.live_citing_any(index, touched)
    citing += pills.citing_at(index, [pill for to, pill in known if to in touched or _overlaps(to, files)])
    # A pill that a merge has just brought may cite a path that moved long ago.
    citing += pills.citing_in(index, [path for path in touched if path.partition("/")[0] == names.BOTTLE])
    findings = drifted(index, head, citing)
    # `drifted` has noted the moves, so nothing is left to follow from these paths.
    head.note_followed((), touched)
    destinations = [(path, it.moved_to) for path, finding in findings.items() for it in finding.drift if it.moved_to]
    return tuple(sorted({path for path, destination in destinations if _overlaps(destination, files)}))


def _overlaps(destination: str, files: tuple[str, ...]) -> bool:
    return destination in covering(files) or not covering((destination,)).isdisjoint(files)


def _confirmations(index: Snapshot, citing: Sequence[Citing]) -> dict[str, tuple[Confirmation, ...]]:
    """By each pill's path. Only those in its own folder count."""
    found: dict[tuple[str, str], list[Confirmation]] = defaultdict(list)
    for confirmation in prescriptions.confirmations(index, {names.folder_of(pill.path) for pill in citing}):
        found[names.folder_of(confirmation.path), confirmation.id].append(confirmation)
    return {pill.path: tuple(found[names.folder_of(pill.path), pill.id]) for pill in citing}


def _answer(index: Snapshot, code: Code, questions: list[_Question]) -> Iterator[tuple[_Question, list[Difference]]]:
    if not questions:
        return
    loaded = pills.at_paths(index, [pill.path for pill, _ in questions])
    watching = {it: Watched(code, loaded[it[0].path], it[1]) for it in questions if loaded[it[0].path].watch}
    # Each question to git or to its cache has a fixed cost, so these are asked for all the pills at once.
    code.head.entries((code.tip.id, path) for pill, _ in watching for path in pill.files)
    if unrecorded := {pill.path: it.unrecorded for (pill, _), it in watching.items() if it.unrecorded}:
        added = code.head.additions(unrecorded)
        then = code.head.entries((added[pill], path) for pill in unrecorded for path in unrecorded[pill])
        changed = [entry for (_, path), entry in then.items() if entry != code.tip.entry(path)]
        code.blobs.expect(entry.object for entry in changed if entry and entry.kind == "blob")
    # Pills that cite the same files come together, while the outlines of those are still at hand.
    for question in sorted(questions, key=lambda question: question[0].files):
        yield question, watching[question].differences() if question in watching else []


def _with_work_tree(code: Code, difference: Difference) -> Difference | None:
    """None if the work tree has what was seen, as when a pill is committed before its code."""
    piece, now, drift = difference.piece, difference.now, difference.drift
    if drift.change == "gone" and code.is_out_of_reach(piece.path):
        return Difference(Drift(path=drift.path, change="unknown"), piece, piece, doubt=_NO_SUBMODULE)
    if now.kind == "folder":
        # To look costs a `git status`, so that stops once the folder has had a commit since it was seen.
        at_head = fingerprints.take(now, code.tip)
        if not at_head.is_gone and at_head.fingerprint[2:] not in [it.blob for it in difference.accepted]:
            return difference
    here = fingerprints.take(piece, code.disk, code.head)
    if here.is_gone and drift.change == "moved":
        return difference
    on_disk = moves.on_disk(code, now) if here.is_gone else here
    if any(it.matches(on_disk) for it in difference.accepted):
        return None
    if not here.is_gone and drift.change in ("gone", "moved"):
        # HEAD lacks it only because it is new, or lies in a submodule.
        symbol = piece.name if piece.kind == "definition" and not lies_in(piece.path, drift.path) else None
        return difference._replace(drift=Drift(path=drift.path, symbol=symbol, change="changed"), now=piece)
    return difference
