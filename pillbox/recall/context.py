"""What an agent should know at the start of a task."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TYPE_CHECKING

from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import names
from pillbox.index import counts, deadline, files, pills, prescriptions
from pillbox.index.filters import Filters
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, Prescription, Problem, Results, from_bottle, naming_bottles
from pillbox.store import monorepo, registry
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
_SUMMARIES = 5
_COMMITS = 3
# In seconds: how long the context waits for a first index of the history.
_HISTORY_PATIENCE = 0.3
# No pinned pill takes fewer characters than this.
_SHORTEST_ITEM = 60
# An id in brackets, a space and a line end.
_SHORTEST_TITLE_LINE = 15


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
    compounds: list[tuple[str, int]]
    # Pills that are in none of the lists above, of which only the titles are shown.
    others: list[Pill]
    other_count: int
    # Of the first bottle alone.
    live_count: int
    # The repository's other bottles that it draws on: each one's name, and the way to its project.
    neighbours: Sequence[tuple[str, str]] = ()
    # What the history has on the query, or why it could not be asked.
    history: "HistoryResults | PillboxError | None" = None
    # Whether the bottle is empty, in a repository that has commits.
    has_only_commits: bool = False

    def pills(self) -> list[Pill]:
        return [*self.pinned, *self.summaries, *self.others]


@dataclass(frozen=True)
class Pinned:
    """Pinned pills, or capsules. Some may be missing: those in `unreadable` files, and any after a `failure`."""

    pills: Sequence[Pill] = ()
    unreadable: Sequence[Problem] = ()
    # How many more are known to be pinned.
    unread: int = 0
    failure: PillboxError | None = None


def gather(
    bottle: Bottle,
    query: str | None = None,
    paths: Iterable[str] = (),
    max_chars: int = DEFAULT_BUDGET,
    *,
    with_history: bool = True,
) -> Context:
    """The query and the files are asked about separately: a pill on either is worth knowing."""
    if max_chars < SMALLEST_BUDGET:
        raise invalid("`max_chars` must be at least {smallest_budget}.", smallest_budget=SMALLEST_BUDGET)
    budget = min(max_chars, LARGEST_BUDGET)
    bottles, failures = monorepo.applying(bottle, paths)
    query = (query or "").strip()
    history = _history(bottle, query) if query and with_history else None
    with ExitStack() as stack:
        views = [stack.enter_context(each.bottle.snapshot()) for each in bottles]
        parts = [_of_one_bottle(each.bottle, view, budget) for each, view in zip(bottles, views, strict=True)]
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


def pinned_capsules(capsules: Capsules) -> Pinned:
    with capsules.snapshot() as view:
        return Pinned(pills.newest(view.index, Filters(pinned=True)), files.unreadable(view.index))


def _of_one_bottle(bottle: Bottle, view: WorkTreeView, budget: int) -> Context:
    index = view.index
    pinned = pills.newest(index, Filters(pinned=True), budget // _SHORTEST_ITEM)
    summaries = pills.newest(index, Filters(compound="summary"), _SUMMARIES)
    others = _others(index, budget)
    labelled = {pill.path: pill for pill in view.labelled([*pinned, *summaries, *others])}
    # Asking git for the author takes a process, so it is done only where it can change the order.
    me = bottle.author() if counts.authors_at_work(index) > 1 else None
    compounds = counts.compounds(index)
    return Context(
        budget=budget,
        name=bottle.directory.name,
        problems=files.problems(index),
        pinned=[labelled[pill.path] for pill in pinned],
        pinned_count=counts.pills(index, Filters(pinned=True)),
        open_now=prescriptions.newest(index, ("open",), _OPEN, first_by=me),
        open_count=counts.prescription_states(index)["open"],
        summaries=[labelled[pill.path] for pill in summaries],
        compounds=compounds,
        # A pill whose files are gone is the likeliest to mislead.
        others=sorted(
            (labelled[pill.path] for pill in others), key=lambda pill: any(it.change == "gone" for it in pill.drift)
        ),
        other_count=counts.unpinned_facts(index),
        live_count=sum(count for _, count in compounds),
    )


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

    compounds: Counter[str] = sum((Counter(dict(part.compounds)) for part in parts), Counter())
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
        summaries=in_turns([part.summaries for part in parts])[:_SUMMARIES],
        compounds=compounds.most_common(),
        others=in_turns([part.others for part in parts]),
        other_count=sum(part.other_count for part in parts),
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


def _others(index: Snapshot, budget: int) -> list[Pill]:
    """As many as could be named within the budget, most useful first.

    Work that is under way comes first. Then decisions, conventions and the like come before plain notes, and a pill
    that cites no file before one that does, since opening that file will recall it anyway. Then the newest.
    """
    outlines = pills.outlines(index, budget // _SHORTEST_TITLE_LINE)
    chosen = []
    for outline in sorted(outlines, key=lambda it: (not it.is_in_open_work, it.is_note, it.cites_a_file)):
        if (budget := budget - outline.title_length - _SHORTEST_TITLE_LINE) < 0:
            break
        chosen.append(outline.path)
    found = pills.at_paths(index, chosen)
    return [found[path] for path in chosen if path in found]
