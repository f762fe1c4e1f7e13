"""A pill's anchors are the commits at which it was known to hold. It has drifted if HEAD differs from them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pillbox.drift import baselines, comparing, moves
from pillbox.drift.code import Code
from pillbox.drift.subject import Subject, digest
from pillbox.files import names
from pillbox.git import ledger
from pillbox.git.ledger import Addition, Head
from pillbox.index import pills, prescriptions
from pillbox.index.pills import Citing
from pillbox.index.prescriptions import Confirmation
from pillbox.index.snapshot import Snapshot
from pillbox.model import Drift, Pill


class Finding(NamedTuple):
    """How HEAD differs from `anchor`."""

    anchor: str
    drift: tuple[Drift, ...]

    def has(self, *changes: str) -> bool:
        return any(each.change in changes for each in self.drift)


class _Question(NamedTuple):
    """All that a pill's drift depends on, apart from git's commits."""

    pill: Citing
    confirmations: tuple[Confirmation, ...]
    # The paths of its prescription's summaries.
    summaries: tuple[str, ...]


class _Witness(NamedTuple):
    """A committed file that vouches for a pill."""

    added: Addition
    baseline: str = ""
    is_summary: bool = False


def drifted(index: Snapshot, head: Head, citing: Sequence[Citing]) -> dict[str, Finding]:
    """By path, for those of the pills that have drifted, moves included. `head` must have its history."""
    if not citing:
        return {}
    answers: dict[_Question, Finding | None] = head.memo()
    questions = _questions(index, citing)
    if unanswered := [question for question in questions if question not in answers]:
        answers.update(_answer(index, head, unanswered))
    return {question.pill.path: finding for question in questions if (finding := answers[question])}


def note_for(pill: Pill, baseline: str | None) -> str:
    """What a confirmation records beside the pill's id: which text it saw, and on which code."""
    return f"{digest([pill.content])} {baseline or ''}".strip()


def _questions(index: Snapshot, citing: Sequence[Citing]) -> list[_Question]:
    folders = [names.folder_of(pill.path) for pill in citing]
    summaries: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for path in pills.summary_paths(index, set(folders)):
        summaries[names.folder_of(path)] += (path,)
    confirmations: dict[tuple[str, str], tuple[Confirmation, ...]] = defaultdict(tuple)
    for confirmation in prescriptions.confirmations(index, set(folders)):
        confirmations[names.folder_of(confirmation.path), confirmation.id] += (confirmation,)
    return [
        _Question(pill, confirmations.get((folder, pill.id), ()), summaries[folder])
        for pill, folder in zip(citing, folders, strict=True)
    ]


def _answer(index: Snapshot, head: Head, questions: list[_Question]) -> dict[_Question, Finding | None]:
    # One git process now for every pill that new commits have brought, rather than one in each later search.
    ahead = _questions(index, pills.citing_in(index, head.take_new_folders()))
    added = ledger.additions(head, {path for question in (*questions, *ahead) for path in _paths(question)})
    loaded = pills.at_paths(index, [question.pill.path for question in questions])
    witnesses = {question: _witnesses(question, loaded[question.pill.path], added) for question in questions}
    commits = {it: [added[path].commit for path in _paths(it) if path in added] for it in (*questions, *ahead)}
    code = Code(head)
    wanted = {(commit, file) for it in commits for commit in (*commits[it], code.tip) for file in it.pill.files}
    wanted = {(commit, path) for commit, file in wanted for path in comparing.paths_to_look_up(file)}
    for question in questions:
        for witness in witnesses[question]:
            if base := baselines.base_of(witness.baseline):
                wanted |= {
                    (at, file) for at in (base, f"{witness.added.commit}^") for file in ("", *question.pill.files)
                }
    code.look_up(wanted)
    cut_off = head.repository.shallow_commits()
    return {it: _find(code, Subject(loaded[it.pill.path]), witnesses[it], cut_off) for it in questions}


def _paths(question: _Question) -> list[str]:
    return [question.pill.path, *(confirmation.path for confirmation in question.confirmations), *question.summaries]


def _witnesses(question: _Question, pill: Pill, added: dict[str, Addition]) -> list[_Witness]:
    """Oldest first. There are none if the pill or a confirmation is not committed yet, for it holds as of now."""
    vouching = {pill.path: pill.baseline or ""}
    for confirmation in question.confirmations:
        text, _, baseline = confirmation.note.partition(" ")
        # Release 1 does not record the text.
        if text in ("", digest([pill.content])):
            vouching[confirmation.path] = baseline
    if not all(path in added for path in vouching):
        return []
    summaries = [_Witness(added[path], is_summary=True) for path in question.summaries if path in added]
    return sorted([*(_Witness(added[path], baseline) for path, baseline in vouching.items()), *summaries])


def _find(code: Code, subject: Subject, witnesses: list[_Witness], cut_off: set[str]) -> Finding | None:
    """Against the newest anchor at which the pill's subject was as it is now, or else against the newest of all."""
    findings = []
    for anchor in reversed(_anchors(code, subject, witnesses)):
        finding = Finding(anchor, tuple(comparing.since(code, subject, anchor)))
        if not finding.has("changed", "gone") and anchor in cut_off:
            # The commit only seems to have added the pill, since the clone's history starts there.
            finding = Finding(anchor, tuple(Drift(path=file, change="unknown") for file in subject.files))
        if not finding.has("changed", "gone", "unknown"):
            return _with_earlier_moves(code, subject, witnesses, finding)
        findings.append(finding)
    return findings[0] if findings else None


def _with_earlier_moves(code: Code, subject: Subject, witnesses: list[_Witness], fresh: Finding) -> Finding | None:
    """A file that had already moved when the pill was confirmed is still followed."""
    oldest = witnesses[0].added.commit
    known = {each.path for each in fresh.drift}
    moved = [
        Drift(path=file, change="moved", moved_to=destination)
        for file in subject.files
        if file not in known and not code.object(code.tip, file) and code.object(oldest, file)
        if (destination := moves.of_file(code, file))
    ]
    return Finding(fresh.anchor, (*fresh.drift, *moved)) if fresh.drift or moved else None


def _anchors(code: Code, subject: Subject, witnesses: list[_Witness]) -> list[str]:
    anchors = []
    rewritten = [it for it in witnesses if baselines.has_unseen_changes(code, subject, it.added.commit, it.baseline)]
    for witness in witnesses:
        if witness in rewritten:
            anchors.append(baselines.base_of(witness.baseline))
        # A summary was rewritten along with the rest of its branch.
        elif not (witness.is_summary and rewritten):
            anchors.append(witness.added.commit)
    return list(dict.fromkeys(anchors))
