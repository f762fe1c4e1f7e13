"""A pill's anchors are the commits at which it was known to hold. It has drifted if HEAD differs from them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pillbox.files import names
from pillbox.git import ledger
from pillbox.git.ledger import Head
from pillbox.index import pills, prescriptions
from pillbox.index.pills import Citing
from pillbox.index.snapshot import Snapshot


class Drift(NamedTuple):
    """The cited files that differ from the pill's newest anchor."""

    changed: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()


class _Question(NamedTuple):
    """All that a pill's drift depends on, apart from HEAD."""

    pill: Citing
    confirmations: tuple[str, ...]
    # The paths of its prescription's summaries.
    summaries: tuple[str, ...]


def drifted(index: Snapshot, head: Head, citing: Sequence[Citing]) -> dict[str, Drift]:
    """By path, for those of the pills that have drifted. `head` must have its history."""
    if not citing:
        return {}
    answers: dict[_Question, Drift | None] = head.memo()
    questions = _questions(index, citing)
    if unanswered := [question for question in questions if question not in answers]:
        # One git process now for every pill that the new commits concern, rather than one in each later search.
        if new_folders := ledger.new_folders(head):
            unanswered += _questions(index, pills.citing_in(index, new_folders))
        answers.update(_answer(head, unanswered, new_folders))
    return {question.pill.path: drift for question in questions if (drift := answers[question])}


def _questions(index: Snapshot, citing: Sequence[Citing]) -> list[_Question]:
    folders = [names.folder_of(pill.path) for pill in citing]
    summaries: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for path in pills.summary_paths(index, set(folders)):
        summaries[names.folder_of(path)] += (path,)
    confirmations: dict[tuple[str, str], tuple[str, ...]] = defaultdict(tuple)
    for path, id in prescriptions.confirmations(index, set(folders)):
        confirmations[names.folder_of(path), id] += (path,)
    return [
        _Question(pill, confirmations.get((folder, pill.id), ()), summaries[folder])
        for pill, folder in zip(citing, folders, strict=True)
    ]


def _answer(head: Head, questions: list[_Question], new_folders: list[str]) -> dict[_Question, Drift | None]:
    added = ledger.additions(
        head, {path for it in questions for path in (it.pill.path, *it.confirmations, *it.summaries)}
    )
    anchors = {question: _anchors(question, added) for question in questions}
    wanted = {f"{anchor}:{file}" for it in questions for anchor in anchors[it] for file in it.pill.files}
    then = head.objects(wanted, new_folders)
    at_head = ledger.at_head(head, {file for question in questions for file in question.pill.files})
    now = {path: file.object for path, file in at_head.items()}
    return {question: _compare(question.pill.files, anchors[question], then, now) for question in questions}


def _anchors(question: _Question, added: dict[str, ledger.Addition]) -> list[str]:
    """Oldest first: the commits that added the pill, its confirmations, and its prescription's summaries."""
    vouching = (question.pill.path, *question.confirmations)
    if not all(path in added for path in vouching):
        return []  # The pill or a confirmation of it is not committed yet, so it holds as of now.
    return [it.commit for it in sorted(added[path] for path in (*vouching, *question.summaries) if path in added)]


def _compare(files: tuple[str, ...], anchors: list[str], then: dict[str, str], now: dict[str, str]) -> Drift | None:
    differing: list[str] = []
    for anchor in anchors:
        differing = [file for file in files if then[f"{anchor}:{file}"] != now.get(file, "")]
        if not differing:
            break
    if not differing:
        return None
    return Drift(tuple(file for file in differing if file in now), tuple(file for file in differing if file not in now))
