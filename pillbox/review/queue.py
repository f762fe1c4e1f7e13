"""What a person should prune, most pressing first."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from pillbox.drift.evidence import Evidence
from pillbox.drift.findings import Finding
from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import dates
from pillbox.format.confirmations import Note
from pillbox.git import repository
from pillbox.index import files, pills, prescriptions
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, Prescription, Problem, places
from pillbox.render import evidence, replies
from pillbox.search import duplicates
from pillbox.store import flags
from pillbox.store.bottle import Bottle
from pillbox.store.monorepo import Covered, Member
from pillbox.store.view import WorkTreeView, check_page

# Of one page. Evidence costs a few git processes for each pill.
_MOST_EXPLAINED = 100

Kind = Literal[
    "problem", "drift_unknown", "files_gone", "source_gone", "rivals", "near_duplicates", "files_changed", "idle"
]
_KINDS = get_args(Kind)

_TITLES = {"rivals": "rival successors", "near_duplicates": "near-duplicates", "idle": "open and idle"}
_EXCERPT = 700
_EVIDENCE = 3_000


@dataclass(frozen=True)
class Item:
    """A `problem`, an `idle` prescription, or some pills: two or more rivals, a pair, or one.

    `files_gone` covers symbols too. `drift_unknown` has only its reason. `bottle` names a nested bottle.
    """

    kind: Kind
    reason: str
    pills: tuple[Pill, ...] = ()
    prescription: Prescription | None = None
    problem: Problem | None = None
    evidence: tuple[Evidence, ...] = ()
    bottle: str | None = None

    @property
    def can_be_confirmed(self) -> bool:
        """A confirmation does not settle which rival to keep."""
        return self.kind != "rivals"


@dataclass(frozen=True)
class Queue:
    """One page, of one `kind` or of all. `counts` are of the whole queue."""

    items: list[Item]
    counts: Counter[Kind]
    kind: str
    offset: int
    next_offset: int | None


class _Entry(NamedTuple):
    """An item whose pills are not loaded yet. Most entries of a long queue are only counted."""

    kind: Kind
    reason: str
    paths: tuple[str, ...] = ()
    prescription: Prescription | None = None
    problem: Problem | None = None


def queue(
    bottles: Bottle | Covered,
    kind: str = "",
    limit: int | None = None,
    offset: int = 0,
    *,
    explained: bool = True,
    from_the_top: bool = True,
) -> Queue:
    """The queue shrinks as it is worked. So a `kind` that is done gives all, and a page past the end gives the last.

    Without `from_the_top`, pills and prescriptions keep the paths that their own bottles know them by.
    """
    if kind and kind not in _KINDS:
        raise invalid("`kind` must be one of {choices}.", choices=", ".join(_KINDS))
    covered = Covered.only(bottles) if isinstance(bottles, Bottle) else bottles
    with ExitStack() as stack:
        views = [stack.enter_context(member.bottle.snapshot()) for member in covered.members]
        # Each with the place of its bottle among the members.
        entries: list[tuple[_Entry, int | None]] = [(_problem(failure), None) for failure in covered.failures]
        for place, (member, view) in enumerate(zip(covered.members, views, strict=True)):
            entries += [(entry, place) for entry in _entries(member.bottle, view)]
        entries.sort(key=lambda pair: _KINDS.index(pair[0].kind))
        counts = Counter(entry.kind for entry, _ in entries)
        kind = kind if kind in counts else ""
        entries = [pair for pair in entries if kind in ("", pair[0].kind)]
        if limit and offset >= len(entries):
            offset = max(len(entries) - 1, 0) // limit * limit
        end = len(entries) if limit is None else offset + limit
        shown = entries[offset:end]
        loaded = {
            place: _items(
                member,
                views[place],
                [entry for entry, at in shown if at == place],
                explained=explained,
                from_the_top=from_the_top,
            )
            for place, member in enumerate(covered.members)
        }
        items = [Item(it.kind, it.reason, problem=it.problem) if at is None else next(loaded[at]) for it, at in shown]
        return Queue(items, counts, kind, offset, end if end < len(entries) else None)


def page(bottles: Bottle | Covered, limit: int, offset: int) -> Queue:
    """For a caller that keeps its own place: a page past the end is empty."""
    check_page(limit, offset)
    found = queue(bottles, limit=limit, offset=offset)
    return found if found.offset == offset else Queue([], found.counts, "", offset, None)


def still_stands(bottle: Bottle, item: Item) -> bool:
    """False once one of its pills has been dealt with, perhaps in answer to another item."""
    try:
        with bottle.snapshot() as view:
            return all(view.files_with_id(pill.id)[0].state == "live" for pill in item.pills)
    except PillboxError as error:
        if error.code not in ("not_found", "conflict"):
            raise
        return False


def _entries(bottle: Bottle, view: WorkTreeView) -> Iterator[_Entry]:
    yield from map(_problem, files.problems(view.index))
    yield from (rivals := list(_rivals(view.index)))
    yield from _near_duplicates(bottle, view.index, rivals)
    yield from _drifted(view)
    yield from _without_source(view.index)
    yield from _idle(view.index)


def _problem(problem: Problem) -> _Entry:
    return _Entry("problem", problem.message, problem=problem)


def _items(
    member: Member, view: WorkTreeView, entries: list[_Entry], *, explained: bool, from_the_top: bool
) -> Iterator[Item]:
    origin = member if from_the_top else Member(member.bottle)
    found = pills.at_paths(view.index, {path for entry in entries for path in entry.paths})
    labelled = {pill.path: pill for pill in view.labelled(list(found.values()))}
    flagged = [entry.paths[0] for entry in entries if explained and entry.kind in ("files_gone", "files_changed")]
    explanations = flags.explain(view, [labelled[path] for path in flagged[:_MOST_EXPLAINED]])
    for kind, reason, paths, prescription, problem in entries:
        yield Item(
            kind,
            reason,
            tuple(origin.from_the_top(labelled[path]) for path in paths),
            prescription and origin.from_the_top(prescription),
            problem and member.from_the_top(problem),
            tuple(explanations[paths[0]].evidence) if len(paths) == 1 and paths[0] in explanations else (),
            view.bottle if member.prefix else None,
        )


def _rivals(index: Snapshot) -> Iterator[_Entry]:
    found = {pill.id: pill for pill in pills.rivals(index)}
    for ids in sorted({tuple(sorted([pill.id, *pill.rivals])) for pill in found.values()}):
        yield _Entry("rivals", Message("These replace the same pill. Keep one."), tuple(found[id].path for id in ids))


def _near_duplicates(bottle: Bottle, index: Snapshot, rivals: list[_Entry]) -> Iterator[_Entry]:
    confirmed = {it.id for it in prescriptions.confirmations(index) if Note.parse(it.note).purpose != "for drift"}
    raised = [set(entry.paths) for entry in rivals]
    with closing(duplicates.cache_in(bottle.folder.cache.folder)) as cache:
        pairs = duplicates.pairs(index, cache, bottle.semantic)
    id_at = pills.ids_at(index, {path for pair in pairs for path in pair})
    for pair in pairs:
        ids = {id_at[path] for path in pair}
        if len(ids) == 2 and not ids <= confirmed and not any(group.issuperset(pair) for group in raised):
            yield _Entry("near_duplicates", Message("These say nearly the same. Discard one, or confirm both."), pair)


def _drifted(view: WorkTreeView) -> Iterator[_Entry]:
    findings = view.drifted(pills.live_citing(view.index))
    if failure := view.git_failure or (view.ledger and repository.why_git_fails(view.ledger.repository)):
        yield _Entry("drift_unknown", flags.failed(failure))
    elif unknown := next((finding for finding in findings.values() if finding.has("unknown")), None):
        yield _Entry("drift_unknown", flags.why_unknown(unknown))
    for path, finding in findings.items():
        if finding.has("gone"):
            yield _Entry(
                "files_gone", Message("Gone since it was written: {places}.", places=_those(finding, "gone")), (path,)
            )
        elif finding.has("changed"):
            yield _Entry(
                "files_changed",
                Message("Changed since it was written: {places}.", places=_those(finding, "changed")),
                (path,),
            )


def _those(finding: Finding, change: str) -> str:
    return ", ".join(places(each for each in finding.drift if each.change == change))


def _without_source(index: Snapshot) -> Iterator[_Entry]:
    for pill in pills.without_source(index):
        reason = Message("Edited here, and no longer in {source}. Confirm it or discard it.", source=pill.source)
        yield _Entry("source_gone", reason, (pill.path,))


def _idle(index: Snapshot) -> Iterator[_Entry]:
    """An agent leaves the prescription of a finished task open, so one that has pills needs no attention."""
    open_now = [it for it in prescriptions.newest(index, ("open",)) if not (it.agent and it.pill_count)]
    latest = prescriptions.latest_pill_times(index, [prescription.path for prescription in open_now])
    for prescription in reversed(open_now):
        times = [time for time in (prescription.opened, latest.get(prescription.path)) if time]
        if times and (quiet := dates.now() - max(times)) >= prescriptions.IDLE:
            yield _Entry(
                "idle", Message("Open, with nothing new for {days} days.", days=quiet.days), prescription=prescription
            )


def heading(item: Item) -> str:
    where = f", in bottle {replies.inline(item.bottle, 60)}" if item.bottle else ""
    return f"{_TITLES.get(item.kind, item.kind.replace('_', ' '))}{where}: {replies.inline(item.reason, 600)}"


def item_text(item: Item, *, with_text: bool = False) -> str:
    lines = [heading(item)]
    for pill in item.pills[:10]:
        lines.append(f"[{pill.id}] {replies.inline(pill.title)}")
        if with_text and pill.content:
            rest = "… (pill_read or `pillbox pill show` has the rest)" if len(pill.content) > _EXCERPT else ""
            lines.append(replies.indented(pill.content[:_EXCERPT] + rest))
    if item.pills[10:]:
        lines.append(f"  and {replies.some([pill.id for pill in item.pills[10:]], 50)}")
    if item.prescription:
        lines.append(replies.prescription_item(item.prescription))
    if item.problem:
        lines.append(f"  {replies.inline(item.problem.path)}:{item.problem.line}")
    if item.kind in ("files_gone", "files_changed") and not item.evidence:
        lines.append(f"For the evidence: pillbox pill show {item.pills[0].id}")
    return "\n".join([*lines, *evidence.evidence(item.evidence, _EVIDENCE)])


def page_text(queue: Queue) -> str:
    """As many items as fit in a reply, and how to get the rest."""
    if not queue.counts:
        return "Nothing to review."
    blocks = [f"{replies.counted(queue.counts.total(), 'item')} to review, most pressing first."]
    room, next_offset = replies.MAX_REPLY - 200, queue.next_offset
    for place, item in enumerate(queue.items):
        block = item_text(item, with_text=True)[: replies.MAX_REPLY - 300]
        if (room := room - len(block) - 2) < 0:
            next_offset = queue.offset + place
            break
        blocks.append(block)
    if not queue.items:
        blocks.append("There are no more.")
    if next_offset is not None:
        blocks.append(f"There are more: repeat with offset={next_offset}.")
    return "\n\n".join(blocks)
