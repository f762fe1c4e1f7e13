"""A store as it was at one moment."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from pillbox import model
from pillbox.drift import findings
from pillbox.errors import PillboxError, invalid
from pillbox.format import names
from pillbox.format.text import bounded
from pillbox.git.ledger import Ledger, fact
from pillbox.index import files, links, pills, prescriptions
from pillbox.index.filters import Filters
from pillbox.index.pills import Citing
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, Prescription, Results, amended
from pillbox.search import ranking
from pillbox.search.ranking import Searched
from pillbox.search.semantic.engine import Semantic
from pillbox.store import ids, labels

PILL_STATES = ("live", "superseded", "discarded", "all")


class View:
    """Pass `index` to the named queries of `pillbox.index` for whatever has no method here. `bottle` is its name."""

    def __init__(
        self, index: Snapshot, kind: names.IdKind, semantic: Semantic | None, bottle: str | None = None
    ) -> None:
        self.index = index
        self.bottle = bottle
        self._kind = kind
        self._semantic = semantic

    def search(
        self, query: str | None, filters: Filters, limit: int, offset: int = 0, shown_whole: int = -1
    ) -> Results:
        """Best match first; with no query, newest first."""
        return search_together([(self, filters)], query, limit, offset, shown_whole)

    def searched(self, filters: Filters) -> Searched:
        """This view's part in a search."""
        if filters.state not in PILL_STATES:
            raise invalid("`state` must be one of {choices}.", choices=", ".join(PILL_STATES))
        compound = bounded("compound", filters.compound or "", model.MAX_TITLE).strip()
        author = bounded("author", filters.author or "", model.MAX_TITLE).strip()
        return Searched(self.index, filters._replace(compound=compound, author=author), self._semantic)

    def read(self, id: str) -> Pill:
        return self.labelled(self.files_with_id(id)[:1])[0]

    def files_with_id(self, id: str) -> list[Pill]:
        """One pill, unless its file was copied. They have no labels."""
        return pills.with_id(self.index, ids.whole_id(self.index, self._kind, id))

    def folders_with_id(self, id: str) -> list[Prescription]:
        """One prescription, unless its folder was copied."""
        return prescriptions.with_id(self.index, ids.whole_id(self.index, "r", id))

    def prescription(self, id: str) -> Prescription:
        return self.folders_with_id(id)[0]

    def prescriptions(self, state: str | None, limit: int, offset: int = 0) -> tuple[list[Prescription], int | None]:
        """One page, newest first, and the offset of the next. Without a `state`, the open and the closed ones."""
        check_page(limit, offset)
        found = prescriptions.newest(self.index, prescription_states(state), limit + 1, offset)
        return found[:limit], offset + limit if found[limit:] else None

    def labelled(self, found: Sequence[Pill]) -> list[Pill]:
        """With what a reader should know beyond the file. A capsule has no labels."""
        return list(found)

    def not_in_git(self, folder: str) -> list[str]:
        """The files below `folder` of which git has no copy."""
        return list(files.digests_below(self.index, folder))


class WorkTreeView(View):
    """A bottle as it is on the disk. Where git cannot answer, its pills have no labels, and all else works.

    `pills_elsewhere` says which of some ids belong to pills of the repository's other bottles.
    """

    def __init__(
        self,
        index: Snapshot,
        semantic: Semantic,
        ledger: Ledger | None,
        bottle: str,
        pills_elsewhere: Callable[[set[str]], Collection[str]] | None = None,
    ) -> None:
        super().__init__(index, "p", semantic, bottle)
        self.ledger = ledger
        self._pills_elsewhere = pills_elsewhere
        self.git_failure: PillboxError | None = None

    def labelled(self, found: Sequence[Pill]) -> list[Pill]:
        return labels.label(self.index, self.ledger, self._with_links_elsewhere(found), self._note_failure)

    def searched(self, filters: Filters) -> Searched:
        if self.ledger and filters.files not in ((), (".",)):
            # If git fails here it fails for the labels too, and they say so.
            with suppress(PillboxError), self.ledger.snapshot() as head:
                filters = filters._replace(followed=findings.pills_moved_to(self.index, head, filters.files))
        return super().searched(filters)

    def drifted(self, citing: Sequence[Citing]) -> dict[str, findings.Finding]:
        """By the pills' paths. Where git cannot answer there are none, and `git_failure` says why."""
        if self.ledger and citing:
            try:
                with self.ledger.snapshot() as head:
                    return findings.drifted(self.index, head, citing)
            except PillboxError as error:
                self.git_failure = error
        return {}

    def has_commits(self) -> bool:
        if self.ledger:
            with suppress(PillboxError), self.ledger.snapshot() as head:
                return bool(fact(head, "head"))
        return False

    def uncommitted(self, folder: str = names.BOTTLE) -> list[str]:
        """The files below `folder` that HEAD lacks, or has otherwise. All of them, after a `git_failure`."""
        if not self.ledger:
            return []
        digests = files.digests_below(self.index, folder)
        try:
            with self.ledger.snapshot() as head:
                return [path for path, state in labels.standings_of(head, digests).items() if state == "uncommitted"]
        except PillboxError as error:
            self.git_failure = error
            return list(digests)

    def not_in_git(self, folder: str) -> list[str]:
        return self.uncommitted(folder) if self.ledger else super().not_in_git(folder)

    def _with_links_elsewhere(self, found: Sequence[Pill]) -> Sequence[Pill]:
        if not self._pills_elsewhere:
            return found
        missing = links.ids_not_here(self.index, [pill.path for pill in found])
        known = self._pills_elsewhere(set().union(*missing.values()))
        linked = []
        for pill in found:
            added = [id for id in missing.get(pill.path, ()) if id in known]
            linked.append(amended(pill, links=tuple(dict.fromkeys([*pill.links, *added]))) if added else pill)
        return linked

    def _note_failure(self, error: PillboxError) -> None:
        self.git_failure = error


class RefView(View):
    """A bottle as other commits have it. A pill is labelled with its `places`, or else with `ref`."""

    def __init__(self, index: Snapshot, ref: str, places: dict[str, list[str]], bottle: str) -> None:
        super().__init__(index, "p", None, bottle)
        self._ref = ref
        self._places = places

    def labelled(self, found: Sequence[Pill]) -> list[Pill]:
        return [replace(pill, found_in=tuple(self._places.get(pill.path, [self._ref]))) for pill in found]


def search_together(
    views: Sequence[tuple[View, Filters]], query: str | None, limit: int, offset: int = 0, shown_whole: int = -1
) -> Results:
    """As if their pills were in one bottle. The `problems` are those of the first."""
    check_page(limit, offset)
    searched = [view.searched(filters) for view, filters in views]
    results, sources = ranking.search(searched, clean_query(query), limit, offset, shown_whole)
    hits = list(results.hits)
    for source in set(sources):
        view, places = views[source][0], [place for place, each in enumerate(sources) if each == source]
        for place, pill in zip(places, view.labelled([hits[place].pill for place in places]), strict=True):
            hits[place] = amended(hits[place], pill=pill, bottle=view.bottle)
    return amended(results, hits=tuple(hits), problems=files.problems(views[0][0].index))


def clean_query(query: str | None) -> str:
    return bounded("query", query or "", model.MAX_QUERY).strip()


def prescription_states(state: str | None) -> tuple[str, ...]:
    if state and state not in (*prescriptions.STATES, "all"):
        raise invalid("`state` must be one of {choices}, all.", choices=", ".join(prescriptions.STATES))
    return prescriptions.STATES if state == "all" else (state,) if state else ("open", "closed")


def check_page(limit: int, offset: int) -> None:
    if not 1 <= limit <= model.MAX_RESULTS:
        raise invalid(
            "`limit` must be from 1 to {max_results}. Use `offset` for further pages.", max_results=model.MAX_RESULTS
        )
    if not 0 <= offset <= 10**9:
        raise invalid("`offset` must be from 0 to 1,000,000,000.")
