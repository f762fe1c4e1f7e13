"""A pill's anchors are the commits at which it was known to hold. It has drifted if HEAD differs from them all."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pillbox.drift import baselines, comparing
from pillbox.drift.code import Code
from pillbox.drift.subject import Subject
from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.format.text import digest
from pillbox.git import ledger
from pillbox.git.ledger import Addition, Head
from pillbox.git.runner import NotFetched
from pillbox.index import pills, prescriptions
from pillbox.index.pills import Citing
from pillbox.index.prescriptions import Confirmation
from pillbox.index.snapshot import Snapshot
from pillbox.model import FOR_DRIFT, Drift, Pill

_FOLDERS_AHEAD = 25
_SECONDS_AHEAD = 1.0
# Only a hand-written pill can cite more. Its files are not compared, since each may cost a git process.
_MOST_FILES = 1_000


class Finding(NamedTuple):
    """How HEAD differs from `anchor`. `first` is the pill's oldest anchor."""

    anchor: str
    first: str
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
    too_broad = {pill.path: _unknown(pill.files[:1]) for pill in citing if len(pill.files) > _MOST_FILES}
    citing = [pill for pill in citing if pill.path not in too_broad]
    if not citing:
        return too_broad
    answers: dict[_Question, Finding | None] = head.memo()
    questions = _questions(index, citing)
    ahead: dict[_Question, Finding | None] = {}
    if unanswered := [question for question in questions if question not in answers]:
        answers.update(dict(_answer(index, head, unanswered)))
        if head.works_ahead:
            ahead = _work_ahead(index, head)
            answers.update(ahead)
    findings = {question.pill.path: finding for question in questions if (finding := answers[question])}
    _note_moves(head, findings | {question.pill.path: finding for question, finding in ahead.items() if finding})
    return findings | too_broad


def _unknown(files: Sequence[str]) -> Finding:
    return Finding("", "", tuple(Drift(path=file, change="unknown") for file in files))


def note_for(pill: Pill, baseline: str | None, *, with_files: bool = False) -> str:
    """What a confirmation records beside the pill's id: which text it saw, and on which code.

    `with_files`, it also lapses once the pill cites other files.
    """
    return f"{_seen(pill, with_files=with_files)} {baseline or ''}".strip()


def _note_moves(head: Head, findings: dict[str, Finding]) -> None:
    """So that the pill can be found from the file to which its code has moved."""
    moves = {(it.moved_to, path) for path, finding in findings.items() for it in finding.drift if it.moved_to}
    if moves:
        head.note_followed(moves.difference(ledger.followed(head)))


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


def _work_ahead(index: Snapshot, head: Head) -> dict[_Question, Finding | None]:
    """For some of the pills that new commits have brought, so that later searches need no git process each."""
    end = time.monotonic() + _SECONDS_AHEAD
    answers: dict[_Question, Finding | None] = {}
    # Whatever goes wrong with another pill is for the search that finds it to report.
    with suppress(PillboxError):
        citing = pills.citing_in(index, head.take_new_folders(_FOLDERS_AHEAD))
        citing = [pill for pill in citing if len(pill.files) <= _MOST_FILES]
        for question, finding in _answer(index, head, _questions(index, citing)) if citing else ():
            answers[question] = finding
            if time.monotonic() > end:
                break
    return answers


def _answer(index: Snapshot, head: Head, questions: list[_Question]) -> Iterator[tuple[_Question, Finding | None]]:
    added = ledger.additions(head, {path for question in questions for path in _paths(question)})
    loaded = pills.at_paths(index, [question.pill.path for question in questions])
    witnesses = {question: _witnesses(question, loaded[question.pill.path], added) for question in questions}
    commits = {it: [added[path].commit for path in _paths(it) if path in added] for it in questions}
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
    versions = (
        (code.object(commit, file), code.object(code.tip, file))
        for question in questions
        for commit in commits[question]
        for file in question.pill.files
    )
    code.expected = [object for then, now in versions if then != now for object in (then, now) if object][::-1]
    for question in questions:
        pill = loaded[question.pill.path]
        # A confirmation that is not committed yet holds as of now.
        holds_now = not all(path in added for path in _vouching(question, pill))
        try:
            finding = _find(code, Subject(pill), witnesses[question], cut_off, holds_now=holds_now)
        except NotFetched:
            finding = _unknown(pill.files)
        yield question, finding


def _paths(question: _Question) -> list[str]:
    return [question.pill.path, *(confirmation.path for confirmation in question.confirmations), *question.summaries]


def _witnesses(question: _Question, pill: Pill, added: dict[str, Addition]) -> list[_Witness]:
    """Oldest first. There are none if the pill is not committed yet, for it holds as of now."""
    if pill.path not in added:
        return []
    summaries = [_Witness(added[path], is_summary=True) for path in question.summaries if path in added]
    vouching = _vouching(question, pill).items()
    return sorted([*(_Witness(added[path], baseline) for path, baseline in vouching if path in added), *summaries])


def _vouching(question: _Question, pill: Pill) -> dict[str, str]:
    """The paths of the pill and of the confirmations that saw it as it is, each with its baseline."""
    vouching = {pill.path: pill.baseline or ""}
    for confirmation in question.confirmations:
        seen, _, baseline = confirmation.note.removesuffix(FOR_DRIFT).partition(" ")
        # Release 1 does not record what it saw.
        if seen in ("", _seen(pill, with_files=False), _seen(pill, with_files=True)):
            vouching[confirmation.path] = baseline
    return vouching


def _seen(pill: Pill, *, with_files: bool) -> str:
    return digest([pill.content, *pill.files, *pill.symbols]) if with_files else pill.content_digest


def _find(
    code: Code, subject: Subject, witnesses: list[_Witness], cut_off: set[str], *, holds_now: bool
) -> Finding | None:
    """Against the newest anchor at which the pill's subject was as it is now, or else against the newest of all."""
    anchors = _anchors(code, subject, witnesses)
    findings = []
    for anchor in [code.tip] if anchors and holds_now else reversed(anchors):
        finding = Finding(anchor, anchors[0], tuple(comparing.since(code, subject, anchor, anchors[0])))
        if not finding.has("changed", "gone") and anchor in cut_off and not holds_now:
            # The commit only seems to have added the pill, since the clone's history starts there.
            finding = Finding(anchor, anchors[0], tuple(Drift(path=file, change="unknown") for file in subject.files))
        if not finding.has("changed", "gone", "unknown"):
            return finding if finding.drift else None
        findings.append(finding)
    return findings[0] if findings else None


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
