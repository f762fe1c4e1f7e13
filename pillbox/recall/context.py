"""What an agent should know at the start of a task."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import dates, names
from pillbox.index import counts, deadline, files, pills, prescriptions
from pillbox.index.filters import Filters
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, Prescription, Problem, Results, from_bottle, has_before_key, naming_bottles
from pillbox.recall import digested
from pillbox.recall.digested import Digested
from pillbox.recall.event import Event
from pillbox.store import labels, monorepo, registry
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.view import View, WorkTreeView, search_together

if TYPE_CHECKING:
    from pillbox.history.results import HistoryResults

DEFAULT_BUDGET = 6_000
SMALLEST_BUDGET = 200
LARGEST_BUDGET = 25_000

_OPEN = 5
_MATCHES = 8
_SUMMARIES = 2
_COMMITS = 3
# In seconds: how long the context waits for a first index of the history.
_HISTORY_PATIENCE = 0.3
# No pinned pill takes fewer characters than this.
_SHORTEST_ITEM = 60
# What a title's line adds to it: an id in brackets, a space and a line end.
_AROUND_TITLE = 15
# Of the budget, for the titles of a bottle that is too large to list.
_GENERAL_SHARE = 0.2
# More than a start has room to name.
_OTHER_CAPSULES = 100


@dataclass(frozen=True, kw_only=True)
class Context:
    """More than may fit in `budget` characters. Each list is in order of importance, and each count is of all."""

    budget: int
    name: str
    problems: tuple[Problem, ...]
    pinned: list[Pill]
    pinned_count: int
    open_now: list[Prescription]
    open_count: int
    for_query: Results | None = None
    for_files: Results | None = None
    summaries: list[Pill]
    # Pills that are in none of the lists above.
    others: list[Pill]
    other_count: int
    # The ids of the pills that come with all their text, if there is room.
    wanted_whole: frozenset[str]
    # Of the first bottle alone.
    live_count: int
    # The repository's other bottles that it draws on: each one's name, and the way to its project.
    neighbours: Sequence[tuple[str, str]] = ()
    # What the history has on the query, or why it could not be asked.
    history: "HistoryResults | PillboxError | None" = None
    # Whether the bottle is empty, in a repository that has commits.
    has_only_commits: bool = False
    digested: Digested = field(default_factory=Digested)

    def pills(self) -> list[Pill]:
        return [*self.pinned, *self.summaries, *self.others, *self.digested.read, *self.digested.others]

    def without_digested(self) -> "Context":
        """Without the pills that the agent has read in the digest."""
        read = {pill.id for pill in self.digested.read}
        pinned = {pill.id for pill in self.digested.read if pill.pinned}
        return replace(
            self,
            pinned=[pill for pill in self.pinned if pill.id not in read],
            pinned_count=self.pinned_count - len(pinned),
            summaries=[pill for pill in self.summaries if pill.id not in read],
            others=[pill for pill in self.others if pill.id not in read],
            other_count=self.other_count - len(read - pinned - {pill.id for pill in self.summaries}),
        )


@dataclass(frozen=True)
class Pinned:
    """Pinned pills, or capsules. Some may be missing: those in `unreadable` files, and any after a `failure`."""

    pills: Sequence[Pill] = ()
    unreadable: Sequence[Problem] = ()
    # How many more are known to be pinned.
    unread: int = 0
    failure: PillboxError | None = None
    # The newest capsules that are not pinned. Their count is None if nobody looked.
    others: Sequence[Pill] = ()
    other_count: int | None = None


def gather(
    bottle: Bottle,
    query: str | None = None,
    paths: Iterable[str] = (),
    max_chars: int = DEFAULT_BUDGET,
    *,
    with_history: bool = True,
    by_hook: bool = False,
    start: Event | None = None,
) -> Context:
    """The query and the files are asked about separately: a pill on either is worth knowing.

    `by_hook` says that the agent did not ask, and that the hook will bring each pill that has a `before` key.
    With the `start` of a conversation, each bottle is compared with the digest that its client has read.
    """
    if max_chars < SMALLEST_BUDGET:
        raise invalid("`max_chars` must be at least {smallest_budget}.", smallest_budget=SMALLEST_BUDGET)
    budget = min(max_chars, LARGEST_BUDGET)
    bottles, failures = monorepo.applying(bottle, paths)
    query = (query or "").strip()
    history = _history(bottle, query) if query and with_history else None
    with ExitStack() as stack:
        views = [stack.enter_context(each.bottle.snapshot()) for each in bottles]
        parts = [_of_one_bottle(it.bottle, view, budget, by_hook) for it, view in zip(bottles, views, strict=True)]
        if start:
            parts = [
                replace(part, digested=digested.compare(view, it.bottle.directory, start))
                for part, it, view in zip(parts, bottles, views, strict=True)
            ]
        context = parts[0] if len(parts) == 1 else _merged(parts, [each.bottle for each in bottles])
        with_files = [(view, Filters(files=it.files)) for it, view in zip(bottles, views, strict=True) if it.files]
        is_mixed = len(views) > 1
        return replace(
            context,
            problems=(*failures, *_git_problem(views[0]), *context.problems),
            for_query=_search([(view, Filters()) for view in views], query, is_mixed) if query else None,
            for_files=_search(with_files, None, is_mixed) if with_files else None,
            history=history,
            has_only_commits=not any(part.live_count for part in parts) and views[0].has_commits(),
        )


def of_capsules(capsules: Capsules) -> Pinned:
    with capsules.snapshot() as view:
        pinned = pills.newest(view.index, Filters(pinned=True))
        newest = pills.newest(view.index, Filters(), len(pinned) + _OTHER_CAPSULES)
        return Pinned(
            pinned,
            files.unreadable(view.index),
            others=[capsule for capsule in newest if not capsule.pinned],
            other_count=counts.pills(view.index, Filters()) - len(pinned),
        )


def _of_one_bottle(bottle: Bottle, view: WorkTreeView, budget: int, by_hook: bool) -> Context:
    index = view.index
    live_count = counts.pills(index, Filters())
    pinned_count = counts.pills(index, Filters(pinned=True))
    pinned = pills.newest(index, Filters(pinned=True), budget // _SHORTEST_ITEM)
    summaries = [pill for pill in pills.newest(index, Filters(compound="summary"), _SUMMARIES) if not pill.pinned]
    room_for_titles = budget - live_count * _AROUND_TITLE
    if room_for_titles > 0 and counts.title_characters(index) <= room_for_titles:
        others = [pill for pill in pills.newest(index, Filters()) if not pill.pinned]
        wanted_whole = pinned + summaries + [pill for pill in others if not (by_hook and has_before_key(pill))]
    else:
        wanted_whole = [] if by_hook else pills.guarding(index, budget // _SHORTEST_ITEM)
        others = wanted_whole + _general(index, int(budget * _GENERAL_SHARE))
    others = [pill for pill in others if pill not in summaries]
    labelled = {pill.path: pill for pill in view.labelled([*pinned, *summaries, *others])}
    # Agents leave finished work open, and hand over the rest in a summary. One that asks still gets their ids.
    under_way = [it for it in _under_way(bottle, view) if not (by_hook and it.agent and it.pill_count)]
    return Context(
        budget=budget,
        name=bottle.directory.name,
        problems=files.problems(index),
        pinned=[labelled[pill.path] for pill in pinned],
        pinned_count=pinned_count,
        open_now=under_way[:_OPEN],
        open_count=len(under_way),
        summaries=[labelled[pill.path] for pill in summaries],
        others=sorted((labelled[pill.path] for pill in others), key=_order),
        other_count=live_count - pinned_count - len(summaries),
        wanted_whole=frozenset(pill.id for pill in wanted_whole),
        live_count=live_count,
    )


def _general(index: Snapshot, room: int) -> list[Pill]:
    """As many as can be named in that room."""
    chosen = []
    for pill in pills.general(index, room // _AROUND_TITLE):
        room -= len(pill.title) + _AROUND_TITLE
        if room < 0:
            break
        chosen.append(pill)
    return chosen


def _order(pill: Pill) -> tuple[bool, ...]:
    """Rules first. A pill whose files are gone is the likeliest to mislead, so it comes last."""
    is_gone = any(drift.change == "gone" for drift in pill.drift)
    compound = pill.compound.lower()
    return is_gone, not has_before_key(pill), compound != "convention", compound == "summary"


def _under_way(bottle: Bottle, view: WorkTreeView) -> list[Prescription]:
    """The open prescriptions that are neither idle nor merged, the user's own first."""
    latest = prescriptions.not_idle(view.index, dates.now())
    if latest and view.ledger:
        # If git fails here it fails for the labels too, and they say so.
        with suppress(PillboxError), view.ledger.snapshot() as head:
            standings = labels.standings_of(head, {file.path: file.digest for file in latest})
            latest = [file for file in latest if standings[file.path] != "merged"]
    found = prescriptions.in_folders(view.index, [file.folder for file in latest])
    # Asking git for the author takes a process, so it is done only where it can change the order.
    me = bottle.author() if len({prescription.author for prescription in found}) > 1 else None
    return sorted(found, key=lambda prescription: prescription.author != me)


def _git_problem(view: WorkTreeView) -> list[Problem]:
    """Without this, a pill with no label would pass for one that is merged and sound."""
    if view.git_failure is None or not deadline.remaining(1):
        return []
    message = Message("Git fails here, so labels are missing. {reason}", reason=view.git_failure.message)
    return [Problem(path=names.BOTTLE, message=message)]


def _merged(parts: list[Context], bottles: list[Bottle]) -> Context:
    """The bottles take turns in each list, so that a large one cannot crowd out the rest. Open work is the first's."""
    prefixes = [monorepo.prefix(bottles[0], bottle.directory) for bottle in bottles]
    bottle_names = [registry.remember(bottle.home, bottle.directory) for bottle in bottles]

    def in_turns(lists: list[list[Pill]]) -> list[Pill]:
        named = [
            [from_bottle(replace(pill, path=prefix + pill.path), name) for pill in found]
            for found, name, prefix in zip(lists, bottle_names, prefixes, strict=True)
        ]
        return [pill for turn in zip_longest(*named) for pill in turn if pill]

    return replace(
        parts[0],
        name=bottle_names[0],
        neighbours=list(zip(bottle_names[1:], prefixes[1:], strict=True)),
        problems=tuple(
            replace(problem, path=prefix + problem.path)
            for part, prefix in zip(parts, prefixes, strict=True)
            for problem in part.problems
        ),
        pinned=in_turns([part.pinned for part in parts]),
        pinned_count=sum(part.pinned_count for part in parts),
        summaries=in_turns([part.summaries for part in parts]),
        others=in_turns([part.others for part in parts]),
        other_count=sum(part.other_count for part in parts),
        wanted_whole=frozenset(id for part in parts for id in part.wanted_whole),
        digested=Digested(
            in_turns([part.digested.read for part in parts]),
            in_turns([part.digested.others for part in parts]),
            [line for part in parts for line in part.digested.corrections],
        ),
    )


def _search(views: Sequence[tuple[View, Filters]], query: str | None, is_mixed: bool) -> Results:
    found = search_together(views, query, _MATCHES)
    if not is_mixed:
        return found
    return replace(found, hits=naming_bottles(found.hits))


def _history(bottle: Bottle, query: str) -> "HistoryResults | PillboxError":
    try:
        return bottle.history().search(query, limit=_COMMITS, patience=_HISTORY_PATIENCE)
    except PillboxError as error:
        return error
