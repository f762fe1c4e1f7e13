"""What a branch does to the bottle, from its merge base to HEAD."""

from dataclasses import dataclass, field

from pillbox.core.bottle import Bottle
from pillbox.files import formats
from pillbox.git.refs import UNREAD
from pillbox.index import files, pills, prescriptions
from pillbox.index.prescriptions import Confirmation
from pillbox.model import Pill, Prescription, Problem
from pillbox.operations.affected import Affected, affected, span

VERBS = ("added", "revised", "superseded", "discarded", "restored", "confirmed", "removed")


@dataclass(frozen=True)
class PillChange:
    """`fields` are those that a revision changed."""

    change: str
    pill: Pill
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class PrescriptionChanges:
    """`change` is what became of the prescription itself, if anything."""

    prescription: Prescription
    change: str | None
    pills: list[PillChange] = field(default_factory=list)


@dataclass(frozen=True)
class Diff:
    base: str
    merge_base: str
    prescriptions: list[PrescriptionChanges]
    affected: list[Affected]
    problems: list[Problem]


@dataclass(frozen=True)
class _Contents:
    pills: dict[str, Pill]
    prescriptions: dict[str, Prescription]
    confirmations: set[Confirmation]
    problems: tuple[Problem, ...]


def diff(bottle: Bottle, base: str | None = None) -> Diff:
    repository = bottle.require_repository("`pillbox diff`")
    head, start = span(repository, base)
    with bottle.snapshot():
        pass  # Each commit's index starts as a copy of the work tree's, so that one is built first.
    before, after = _contents(bottle, start), _contents(bottle, head)
    groups: dict[str, PrescriptionChanges] = {}
    for id, prescription in (before.prescriptions | after.prescriptions).items():
        was = before.prescriptions.get(id)
        now = prescription.state if id in after.prescriptions else "removed"
        change = "opened" if was is None and now == "open" else None if was and was.state == now else now
        groups[id] = PrescriptionChanges(prescription, change)
    changes = _pill_changes(before, after)
    for each in sorted(changes, key=lambda each: (VERBS.index(each.change), each.pill.path)):
        groups[each.pill.prescription_id or ""].pills.append(each)
    with bottle.snapshot_at(head) as view:
        in_doubt = affected(bottle, view.index, start)
    return Diff(
        base=base or "the default branch",
        merge_base=start,
        prescriptions=[group for group in groups.values() if group.change or group.pills],
        affected=in_doubt,
        problems=[problem for problem in after.problems if problem not in before.problems] + _not_fetched(before),
    )


def _not_fetched(contents: _Contents) -> list[Problem]:
    return [problem for problem in contents.problems if problem.message == UNREAD]


def _contents(bottle: Bottle, commit: str) -> _Contents:
    with bottle.snapshot_at(commit) as view:
        return _Contents(
            {pill.id: pill for pill in reversed(pills.everything(view.index))},
            {each.id: each for each in prescriptions.newest(view.index, prescriptions.STATES)},
            set(prescriptions.confirmations(view.index)),
            files.problems(view.index),
        )


def _pill_changes(before: _Contents, after: _Contents) -> list[PillChange]:
    confirmed = {it.id for it in after.confirmations - before.confirmations}
    broken = {problem.path for problem in after.problems}
    not_fetched = {problem.path for problem in _not_fetched(before)}
    changes = [
        PillChange("removed", pill)
        for id, pill in before.pills.items()
        if id not in after.pills and pill.path not in broken
    ]
    for id, pill in after.pills.items():
        old = before.pills.get(id)
        if old is None:
            changes.append(PillChange("revised" if pill.path in not_fetched else "added", pill))
            continue
        if fields := formats.differences(old, pill):
            changes.append(PillChange("revised", pill, fields))
        if old.state != pill.state:
            changes.append(PillChange("restored" if pill.state == "live" else pill.state, pill))
        elif id in confirmed and not fields:
            changes.append(PillChange("confirmed", pill))
    return changes
