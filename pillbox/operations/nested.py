"""`check` and `diff` over a bottle and those nested in its project. Paths are from the top."""

from dataclasses import replace

from pillbox.core.covered import Covered, Member
from pillbox.errors import PillboxError
from pillbox.model import Problem
from pillbox.operations import check as checking
from pillbox.operations import diff as comparing
from pillbox.operations.diff import Diff, PrescriptionChanges


def check(covered: Covered, *, drift: bool = False, base: str | None = None) -> list[Problem]:
    found = list(covered.failures)
    for member in covered.members:
        problems = checking.check(member.bottle) + (checking.unconfirmed(member.bottle, base) if drift else [])
        found += map(member.from_the_top, problems)
    return found


def fix(covered: Covered) -> list[str]:
    return [member.prefix + path for member in covered.members for path in checking.fix(member.bottle)]


def diff(covered: Covered, base: str | None) -> Diff:
    if not covered.members:
        raise PillboxError("storage_error", f"{covered.failures[0].path}: {covered.failures[0].message}")
    diffs = [(member, comparing.diff(member.bottle, base)) for member in covered.members]
    return replace(
        diffs[0][1],
        prescriptions=[_from_the_top(member, group) for member, each in diffs for group in each.prescriptions],
        affected=[replace(it, pill=member.from_the_top(it.pill)) for member, each in diffs for it in each.affected],
        problems=[*covered.failures, *(member.from_the_top(it) for member, each in diffs for it in each.problems)],
    )


def uncommitted(covered: Covered) -> list[str]:
    """The bottles' files that a diff does not cover."""
    found = []
    for member in covered.members:
        with member.bottle.snapshot() as view:
            found += [member.prefix + path for path in view.uncommitted()]
    return found


def _from_the_top(member: Member, group: PrescriptionChanges) -> PrescriptionChanges:
    changes = [replace(change, pill=member.from_the_top(change.pill)) for change in group.pills]
    return replace(group, prescription=member.from_the_top(group.prescription), pills=changes)
