"""What a branch does to the bottle, and which pills it puts in doubt, from its merge base to HEAD."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from pillbox.drift import evidence, findings, fingerprints, trail
from pillbox.drift.code import Code, Commit
from pillbox.drift.evidence import Evidence
from pillbox.drift.findings import Finding
from pillbox.drift.watching import SHALLOW, Difference
from pillbox.errors import PillboxError
from pillbox.format import documents, names
from pillbox.format.confirmations import Note
from pillbox.git.repository import Repository
from pillbox.git.runner import NotFetched
from pillbox.index import files, pills, prescriptions
from pillbox.index.prescriptions import Confirmation
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, Prescription, Problem
from pillbox.safety import screening
from pillbox.store.bottle import Bottle

VERBS = ("added", "revised", "superseded", "discarded", "restored", "confirmed", "removed")


@dataclass(frozen=True)
class Affected:
    """A flagged pill, and the files in which the branch changes what it is about."""

    pill: Pill
    files: tuple[str, ...]
    evidence: tuple[Evidence, ...] = ()


def affected(bottle: Bottle, index: Snapshot, start: str) -> list[Affected]:
    """The flagged pills of `index` that the branch from `start` to HEAD adds, or whose code it changes."""
    ledger = bottle.ledger()
    assert ledger
    with _needing_files_of(start), ledger.snapshot() as head:
        code = Code(head)
        base, drifted = code.at(start), findings.drifted(index, head, pills.live_citing(index))
        by_branch = _brought_by_branch(code, base, drifted)
        trail.read_ahead(code, (it for differences in by_branch.values() for it in differences))
        found = []
        for path, pill in sorted(pills.at_paths(index, by_branch).items()):
            is_new, differences = not base.entry(path), by_branch[path]
            # Where Pillbox cannot tell what was seen, the base stands in for it, unless the branch vouches.
            doubts = [it for it in differences if it.doubt and not (is_new or _is_confirmed(index, base, pill, it))]
            differences += [_as_change_since(code, base, it) for it in doubts]
            if shown := evidence.gather(code, pill, differences):
                found.append(Affected(pill, tuple(dict.fromkeys(each.drift.path for each in shown)), tuple(shown)))
    return sorted(found, key=lambda each: each.evidence[0].drift.change != "gone")


def _brought_by_branch(code: Code, base: Commit, drifted: dict[str, Finding]) -> dict[str, list[Difference]]:
    """The differences that the branch causes, by pill path: those since `base`, or all of them for a new pill."""
    cited = {piece.path for finding in drifted.values() for it in finding.differences for piece in (it.piece, it.now)}
    # Asked one by one, each would cost a git process.
    code.head.entries((base.id, path) for path in [*drifted, *cited])
    found = {
        path: [it for it in finding.differences if not base.entry(path) or _is_changed_since(code, base, it)]
        for path, finding in drifted.items()
    }
    return {path: differences for path, differences in found.items() if differences}


@contextmanager
def _needing_files_of(start: str) -> Iterator[None]:
    """A treeless clone does not even know which files the base has."""
    try:
        yield
    except NotFetched:
        raise PillboxError(
            "storage_error",
            "This partial clone lacks the base's files, and Pillbox never fetches. "
            "Run `git diff --stat {start} HEAD`, which fetches just those, and try again.",
            start=start[:12],
        ) from None


def _is_changed_since(code: Code, base: Commit, difference: Difference) -> bool:
    """Whether HEAD has the piece otherwise than the base, which may have it in an earlier place."""
    now = difference.now
    if submodule := code.tip.submodule_around(now.path):
        return base.entry(submodule.path) != code.tip.entry(submodule.path)
    if base.entry(now.path) and base.entry(now.path) == code.tip.entry(now.path):
        return False
    try:
        then = fingerprints.take(now, base, code.head)
        if then.is_gone:
            then = fingerprints.take(difference.piece, base, code.head)
    except NotFetched:
        return True  # A partial clone has only the file's id, which differs.
    return then.fingerprint != fingerprints.take(now, code.tip, code.head).fingerprint


def _is_confirmed(index: Snapshot, base: Commit, pill: Pill, difference: Difference) -> bool:
    """Whether the branch adds a confirmation that cannot be held against the code, and so is taken at its word."""
    folder = names.folder_of(pill.path)
    added = [it for it in prescriptions.confirmations(index, {folder}) if it.id == pill.id and not base.entry(it.path)]
    notes = [note for it in added if (note := Note.parse(it.note)).vouches_for(pill)]
    # A shallow clone has compared those that say what they saw, and found that HEAD differs.
    return any(not note.seen or difference.doubt != SHALLOW for note in notes)


def _as_change_since(code: Code, base: Commit, difference: Difference) -> Difference:
    with suppress(NotFetched):
        difference = difference._replace(accepted=(fingerprints.take(difference.piece, base, code.head),))
    symbol = difference.piece.name if difference.piece.kind == "definition" else None
    return difference._replace(drift=replace(difference.drift, symbol=symbol, change="changed"))


def span(repository: Repository, base: str | None) -> tuple[str, str]:
    """HEAD, and its merge base with `base` or the default branch."""
    head, default = repository.tips()
    if not head:
        raise PillboxError("not_found", "This branch has no commit yet. Commit first.")
    if not base and not default:
        raise PillboxError(
            "not_found",
            "Pillbox cannot tell which branch is the default. Fetch it and run `git remote set-head origin --auto`, "
            "or name the base: `diff BASE`, or `check --base BASE`.",
        )
    start = repository.git.merge_base(head, repository.resolve(base) if base else default)
    if not start and base and repository.shallow_commits():
        # The two histories are cut off above their common commit, so the base itself must do.
        start = repository.resolve(base)
    if not start:
        raise PillboxError(
            "not_found",
            "HEAD shares no commit with {base}. In a shallow clone, run `git fetch --unshallow`.",
            base=base or "the default branch",
        )
    return head, start


@dataclass(frozen=True)
class PillChange:
    """`fields` are those that a revision changed. `by` and `reason` are those of a confirmation."""

    change: str
    pill: Pill
    fields: tuple[str, ...] = ()
    by: str = ""
    reason: str = ""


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
    """A bottle at one commit. The pills and the prescriptions are by id."""

    pills: dict[str, Pill]
    prescriptions: dict[str, Prescription]
    confirmations: set[Confirmation]
    problems: tuple[Problem, ...]
    unreadable_pills: list[Pill]


def diff(bottle: Bottle, base: str | None = None) -> Diff:
    repository = bottle.require_repository("`pillbox diff`")
    head, start = span(repository, base)
    with bottle.snapshot():
        pass  # Each commit's index starts as a copy of the work tree's, so that one is built first.
    with _needing_files_of(start), bottle.snapshot_at(start) as view:
        before = _contents(view.index)
    not_fetched = _not_fetched(repository, start, before.problems)
    with bottle.snapshot_at(head) as view:
        after, in_doubt = _contents(view.index), affected(bottle, view.index, start)
    return Diff(
        base=base or "the default branch",
        merge_base=start,
        prescriptions=_grouped_changes(before, after, {problem.path for problem in not_fetched}),
        affected=in_doubt,
        problems=[problem for problem in after.problems if problem not in before.problems] + not_fetched,
    )


def all_removed(index: Snapshot) -> list[PrescriptionChanges]:
    """The changes that deleting this whole bottle makes."""
    return _grouped_changes(_contents(index), _Contents({}, {}, set(), (), []), set())


def _not_fetched(repository: Repository, commit: str, problems: tuple[Problem, ...]) -> list[Problem]:
    """Those of a commit's problems whose files a partial clone lacks."""
    blobs = repository.git.objects(f"{commit}:{repository.prefix}{problem.path}" for problem in problems)
    lacking = repository.git.lacking(filter(None, blobs)) if any(blobs) else set()
    return [problem for problem, blob in zip(problems, blobs, strict=True) if blob in lacking]


def _contents(index: Snapshot) -> _Contents:
    found = prescriptions.newest(index, prescriptions.STATES)
    by_folder = {each.path: each for each in found}
    unreadable = [problem.path for problem in files.unreadable(index) if names.kind_of(problem.path) == "pill"]
    return _Contents(
        {pill.id: pill for pill in reversed(pills.everything(index))},
        {each.id: each for each in found},
        set(prescriptions.confirmations(index)),
        files.problems(index),
        [_known_by_name(path, by_folder.get(names.folder_of(path))) for path in unreadable],
    )


def _known_by_name(path: str, prescription: Prescription | None) -> Pill:
    """All that can be said of a pill whose file cannot be read."""
    return Pill(
        id=names.implied_id("p", path),
        title=names.implied_title(path),
        content="",
        path=path,
        prescription_id=(prescription or documents.implied_prescription(names.folder_of(path))).id,
    )


def _grouped_changes(before: _Contents, after: _Contents, not_fetched: set[str]) -> list[PrescriptionChanges]:
    # The index has no prescription for a folder in which nothing can be read.
    implied = [documents.implied_prescription(names.folder_of(pill.path)) for pill in before.unreadable_pills]
    groups = {each.id: PrescriptionChanges(each, None) for each in implied}
    for id, prescription in (before.prescriptions | after.prescriptions).items():
        was = before.prescriptions.get(id)
        now = prescription.state if id in after.prescriptions else "removed"
        change = "opened" if was is None and now == "open" else None if was and was.state == now else now
        groups[id] = PrescriptionChanges(prescription, change)
    changes = _pill_changes(before, after, not_fetched)
    for each in sorted(changes, key=lambda each: (VERBS.index(each.change), each.pill.path)):
        groups[each.pill.prescription_id or ""].pills.append(each)
    return [group for group in groups.values() if group.change or group.pills]


def _pill_changes(before: _Contents, after: _Contents, not_fetched: set[str]) -> list[PillChange]:
    confirmed: dict[str, list[Note]] = defaultdict(list)
    for confirmation in sorted(after.confirmations - before.confirmations):
        confirmed[confirmation.id].append(Note.parse(confirmation.note))
    broken = {problem.path for problem in after.problems}
    changes = [
        PillChange("removed", pill)
        for id, pill in before.pills.items()
        if id not in after.pills and pill.path not in broken
    ]
    remaining = broken | {pill.path for pill in after.pills.values()}
    changes += [PillChange("removed", pill) for pill in before.unreadable_pills if pill.path not in remaining]
    for id, pill in after.pills.items():
        old = before.pills.get(id)
        if old is None:
            changes.append(PillChange("revised" if pill.path in not_fetched else "added", pill))
        fields = documents.differences(old, pill) if old else ()
        if fields:
            changes.append(PillChange("revised", pill, fields))
        if old and old.state != pill.state:
            changes.append(PillChange("restored" if pill.state == "live" else pill.state, pill))
        # New content comes with a confirmation of its own, which says nothing more.
        elif notes := [note for note in confirmed[id] if note.reason or (old and "content" not in fields)]:
            by = ", ".join(dict.fromkeys(note.by for note in notes if note.by))
            reason = " ".join(dict.fromkeys(note.reason for note in notes if note.reason))
            changes.append(PillChange("confirmed", pill, by=screening.plain(by), reason=screening.plain(reason)))
    return changes
