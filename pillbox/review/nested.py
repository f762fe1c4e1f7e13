"""`check` and `diff` over a bottle and those nested in its project. Paths are from the top."""

from collections.abc import Iterator
from dataclasses import replace

from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.git import refs
from pillbox.model import Problem
from pillbox.review import check as checking
from pillbox.review import diff as comparing
from pillbox.review.changes import Group, Uncommitted, count
from pillbox.review.diff import Diff, PrescriptionChanges
from pillbox.store.monorepo import Covered, Member


def check(covered: Covered, *, drift: bool = False, base: str | None = None) -> list[Problem]:
    found = list(covered.failures)
    for member in covered.members:
        problems = checking.check(member.bottle) + (checking.unconfirmed(member.bottle, base) if drift else [])
        found += map(member.from_the_top, problems)
    return found


def fix(covered: Covered, encoding: str | None = None) -> checking.Fixed:
    done = checking.Fixed()
    for member in covered.members:
        fixed = checking.fix(member.bottle, encoding)
        done.written.extend(member.prefix + path for path in fixed.written)
        done.left_alone.extend(map(member.from_the_top, fixed.left_alone))
    return done


def diff(covered: Covered, base: str | None) -> Diff:
    if not covered.members:
        raise PillboxError(
            "storage_error", "{path}: {reason}", path=covered.failures[0].path, reason=covered.failures[0].message
        )
    diffs = [(member, comparing.diff(member.bottle, base)) for member in covered.members]
    groups = [_from_the_top(member, group) for member, each in diffs for group in each.prescriptions]
    return replace(
        diffs[0][1],
        prescriptions=[*groups, *_of_deleted_bottles(covered, diffs[0][1].merge_base)],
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


def _of_deleted_bottles(covered: Covered, start: str) -> Iterator[PrescriptionChanges]:
    """A bottle that the branch deletes whole is not in the work tree, so only git can name it."""
    bottle = covered.members[0].bottle
    repository = bottle.require_repository("`pillbox diff`")
    deleted = repository.git.fields("diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", start, "HEAD")
    for path in map(repository.git.folder.joinpath, deleted):
        project = path.parent.parent
        if (
            path.parts[-2:] != (names.BOTTLE, names.SETTINGS)
            or path.exists()
            or not project.is_relative_to(covered.top)
        ):
            continue
        with refs.at_commit(repository.for_project(project), start, bottle.folder.cache) as index:
            groups = comparing.all_removed(index)
        member = Member(bottle, "".join(f"{part}/" for part in project.relative_to(covered.top).parts))
        yield from (_from_the_top(member, group) for group in groups)


def left_out(covered: Covered) -> list[Problem]:
    """What may hold changes that cannot be listed: bottles that cannot be opened, and files that git ignores."""
    ignored = [member.from_the_top(it) for member in covered.members for it in checking.ignored(member.bottle)]
    return [*covered.failures, *ignored]


def count_uncommitted(covered: Covered) -> int | None:
    """None if a bottle cannot be opened, or git ignores one. Quick enough for every page, unlike `left_out`."""
    if covered.failures:
        return None
    repositories = [member.bottle.require_repository("Counting the uncommitted changes") for member in covered.members]
    feed = "".join(f"./{repository.bottle}/{names.SETTINGS}\0" for repository in repositories).encode()
    git = repositories[0].git.with_patterns()
    if git.run("check-ignore", "--no-index", "--stdin", "-z", feed=feed, allow=(0, 1)):
        return None
    return sum(count(member.bottle) for member in covered.members)


def with_uncommitted_files(covered: Covered) -> list[str]:
    """The names of the nested bottles that have some."""
    nested = [member for member in covered.members if member.prefix]
    return [member.bottle.name() for member in nested if uncommitted(replace(covered, members=[member]))]


def uncommitted_changes(covered: Covered) -> list[Group]:
    """With their diffs."""
    groups = []
    for member in covered.members:
        pending = Uncommitted(member.bottle)
        for group in pending.groups:
            changes = [
                replace(
                    pending.with_diff(change),
                    key=change.key if group.prescription else member.prefix + change.key,
                    pill=change.pill and member.from_the_top(change.pill),
                )
                for change in group.changes
            ]
            groups.append(Group(group.prescription and member.from_the_top(group.prescription), changes))
    return groups


def _from_the_top(member: Member, group: PrescriptionChanges) -> PrescriptionChanges:
    changes = [replace(change, pill=member.from_the_top(change.pill)) for change in group.pills]
    return replace(group, prescription=member.from_the_top(group.prescription), pills=changes)
