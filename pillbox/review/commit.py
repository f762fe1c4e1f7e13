"""Commits the bottle's changes, or some of them, and nothing else."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import names
from pillbox.git import status
from pillbox.git.status import Refused as Refused
from pillbox.index import files, pills
from pillbox.index.filters import covering
from pillbox.model import Problem
from pillbox.render import replies
from pillbox.review import check, encodings
from pillbox.review.changes import Change, Group, Uncommitted, Verb
from pillbox.safety.hidden import inline
from pillbox.store.bottle import Bottle
from pillbox.store.monorepo import Member

LONGEST_MESSAGE = 20_000
_LONGEST_SUBJECT = 72
_MOST_LINES = 50
_IMPERATIVES: dict[Verb, str] = {
    "stored": "store",
    "revised": "revise",
    "confirmed": "confirm",
    "discarded": "discard",
    "restored": "restore",
    "removed": "remove",
    "closed": "close",
    "opened": "open",
    "moved": "move",
    "edited": "edit",
    "added": "add",
}


@dataclass(frozen=True)
class Committed:
    """`commit` is None if there was nothing to commit, or it was a dry run."""

    commit: str | None
    message: str
    paths: list[str]


@dataclass(frozen=True)
class Outcome(Committed):
    """With what a person should be told. `groups` say what `paths` hold."""

    groups: list[Group]
    # The titles of changes that were not chosen, but share a file with one that was.
    brought_along: list[str] = field(default_factory=list)
    # The titles of new pills that stay behind, though a committed pill links to, supersedes or is superseded by them.
    related_pills_left: list[str] = field(default_factory=list)
    # The uncommitted files that the pills cite. A teammate would get the pills without that code.
    cited_files_left: list[str] = field(default_factory=list)
    added_by_hooks: list[str] = field(default_factory=list)


class Unfit(PillboxError):
    """A file that should not reach the team."""

    def __init__(self, problem: Problem) -> None:
        message = Message(
            "{path}:{line}: {reason} Nothing was committed.",
            path=inline(problem.path, 400),
            line=problem.line,
            reason=problem.message,
        )
        super().__init__("validation_error", message)
        self.problem = problem


class Unfinished(PillboxError):
    def __init__(self, operation: str) -> None:
        super().__init__(
            "conflict", Message("A {operation} is under way. Finish or abort it with git first.", operation=operation)
        )
        self.operation = operation


class Chosen(NamedTuple):
    """Some of one bottle's changes."""

    member: Member
    pending: Uncommitted
    changes: list[Change]

    def going(self) -> Uncommitted:
        """What committing them would commit. A file may bring others: one confirmation can list several pills."""
        paths = {path for change in self.changes for path in self.pending.needed_by(change)}
        return self.pending if len(paths) == len(self.pending.files) else Uncommitted(self.member.bottle, paths)


def commit(bottle: Bottle, message: str | None = None, ids: Iterable[str] = (), *, dry_run: bool = False) -> Outcome:
    """With `ids`, only those pills, and all the changes of those prescriptions."""
    require_ready(member := Member(bottle))
    pending = Uncommitted(bottle)
    named = [_named(pending, id) for id in ids]
    chosen = [change for changes in named for change in changes] if named else list(pending.changes.values())
    return commit_chosen([Chosen(member, pending, chosen)], message, dry_run=dry_run)


def require_ready(member: Member) -> None:
    if operation := member.bottle.require_repository("`pillbox commit`").unfinished():
        raise Unfinished(operation)
    if ignored := check.ignored(member.bottle):
        raise Unfit(member.from_the_top(ignored[0]))


def commit_chosen(choices: list[Chosen], message: str | None, *, dry_run: bool = False) -> Outcome:
    """The bottles are of one repository, and get one commit."""
    # No lock is held over `git commit`: its hooks may run `pillbox check`.
    if len(message or "") > LONGEST_MESSAGE:
        raise invalid(
            "The message is over the limit of {limit:,} characters. Shorten it.",
            limit=LONGEST_MESSAGE,
        )
    plan = Outcome(None, "", [], [])
    changed: list[status.ChangedFile] = []
    for chosen in choices:
        going = chosen.going()
        _refuse_faults(chosen.member, list(going.files))
        _add_to(plan, chosen, going)
        repository = chosen.member.bottle.require_repository("`pillbox commit`")
        changed += [file._replace(path=repository.prefix + file.path) for file in going.files.values()]
    if not changed:
        return plan
    plan = replace(plan, message=(message or "").strip() or suggested_message(plan.groups))
    if dry_run:
        return plan
    status.commit_only(repository.for_project(repository.git.folder), changed, plan.message)
    added = set(status.paths_in_last_commit(repository)) - {file.path for file in changed}
    return replace(plan, commit=repository.tips()[0], added_by_hooks=sorted(added))


def _add_to(plan: Outcome, chosen: Chosen, going: Uncommitted) -> None:
    member, pending, changes = chosen
    brought = {change.key for change in pending.brought_by(changes)}
    plan.paths.extend(member.prefix + path for path in going.files)
    plan.groups.extend(going.groups)
    plan.brought_along.extend(
        title_of(change, group) for group in pending.groups for change in group.changes if change.key in brought
    )
    plan.related_pills_left.extend(_related_pills_left(pending, going))
    plan.cited_files_left.extend(member.prefix + path for path in _cited_files_left(member.bottle, list(going.files)))


def suggested_message(groups: list[Group]) -> str:
    """New work goes by its title, and pruning by a tally. The body lists what was done."""
    changes = [change for group in groups for change in group.changes]
    if not changes:
        return ""
    works = [group.prescription for group in groups if group.prescription]
    subject = f"Pillbox: {_tally(changes)}"
    if len(works) == 1 and any("stored" in change.verbs for change in changes):
        subject = f"Pillbox: {inline(works[0].title, 60)}"
    elif len(subject) > _LONGEST_SUBJECT:
        done = {verb for change in changes for verb in change.verbs}
        verbs = ", ".join(imperative for verb, imperative in _IMPERATIVES.items() if verb in done)
        subject = inline(f"Pillbox: {len(changes):,} changes ({verbs})", _LONGEST_SUBJECT)
    lines = [
        f"- {', '.join(change.verbs).capitalize()}: {inline(title_of(change, group), 100)}"
        for group in groups
        for change in group.changes
    ]
    rest = [f"- and {len(lines) - _MOST_LINES:,} more"] if lines[_MOST_LINES:] else []
    return "\n".join([subject, "", *lines[:_MOST_LINES], *rest])


def title_of(change: Change, group: Group) -> str:
    if change.pill:
        return change.pill.title
    return f"the prescription {group.prescription.title}" if group.prescription else change.key


def _cited_files_left(bottle: Bottle, paths: list[str]) -> list[str]:
    with bottle.snapshot() as view:
        cited = dict.fromkeys(file for pill in pills.citing_at(view.index, paths) for file in pill.files)
    if not cited:
        return []
    changed = status.changed_files(bottle.require_repository("`pillbox commit`"))
    touched = covering(tuple(file.path for file in changed))
    return [path for path in cited if path in touched]


def _related_pills_left(pending: Uncommitted, going: Uncommitted) -> list[str]:
    related = {
        id
        for change in going.changes.values()
        if change.pill and {"stored", "revised"} & set(change.verbs)
        for id in (*change.pill.links, *change.pill.supersedes, *change.pill.superseded_by)
    }
    return [
        change.pill.title
        for key, change in pending.changes.items()
        if key in related and change.pill and "stored" in change.verbs and change.pill.path not in going.files
    ]


def _named(pending: Uncommitted, given: str) -> list[Change]:
    """The start of an id will do, if it is unique among the changes."""
    start = given.strip().strip("[]").lower()
    known = {change.key: [change] for change in pending.changes.values()}
    known |= {group.prescription.id: group.changes for group in pending.groups if group.prescription}
    found = [given] if given in known else [key for key in known if start and key.startswith(start) and "/" not in key]
    if len(found) > 1:
        raise invalid(
            "More than one change has an id that starts with {start}: {choices}. Give more of it.",
            start=start,
            choices=", ".join(found[:10]),
        )
    if not found:
        raise PillboxError(
            "not_found",
            "{given!r} has no uncommitted change, so nothing was committed. See `pillbox diff --uncommitted`.",
            given=given[:60],
        )
    return known[found[0]]


def _refuse_faults(member: Member, paths: list[str]) -> None:
    """History would keep a credential for good, and pass a broken file on to everyone."""
    bottle, going = member.bottle, set(paths)
    with bottle.snapshot() as view:
        problems = [problem for problem in files.problems(view.index) if problem.path in going]
    present = [path for path in paths if names.kind_of(path) and bottle.folder.exists(path)]
    problems += [problem for path in present for problem in check.unsafe(bottle.folder, path)]
    problems += encodings.marked_binary(bottle, present)
    for problem in problems:
        if problem.severity == "error":
            raise Unfit(member.from_the_top(problem))


def _tally(changes: list[Change]) -> str:
    """Such as "confirm 12 pills, discard 3 pills, close 1 prescription"."""
    counts = Counter(
        (verb, "pill" if change.pill else "file" if "/" in change.key else "prescription")
        for change in changes
        for verb in change.verbs
    )
    ordered = sorted(counts.items(), key=lambda item: list(_IMPERATIVES).index(item[0][0]))
    return ", ".join(f"{_IMPERATIVES[verb]} {n:,} {noun}{'' if n == 1 else 's'}" for (verb, noun), n in ordered)


def cautions(done: Outcome) -> list[str]:
    """Where a commit holds more than was chosen, or less than its pills rest on."""
    sentences = [
        ("Not chosen, but in a file that is committed whole: {}.", done.brought_along),
        ("A commit hook added: {}.", done.added_by_hooks),
        (
            "These pills link to, supersede or are superseded by pills that stay uncommitted: {}.",
            done.related_pills_left,
        ),
        (
            "These pills cite files that are not committed yet: {}. "
            "Commit those before you push, or teammates get the pills without their code.",
            done.cited_files_left,
        ),
    ]
    return [sentence.format(replies.some(list(map(replies.inline, names)))) for sentence, names in sentences if names]
