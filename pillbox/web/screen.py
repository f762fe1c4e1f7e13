"""The form fields that say what a page showed: written into the page, and read from the action that it sends.

`id` names a pill or prescription, as `BOTTLE/ID` if it is in another bottle. `seen:` and that name hold its version.
"""

from collections.abc import Iterable

from starlette.datastructures import QueryParams

from pillbox.model import Pill, Prescription
from pillbox.review import seen
from pillbox.review.pruning import Selection
from pillbox.review.seen import Seen
from pillbox.store.store import Store
from pillbox.web.place import Place

_SEEN = "seen:"


class Screen:
    def __init__(self, place: Place, given: QueryParams) -> None:
        self._place = place
        self._given = given
        self._heads: dict[Store, tuple[str, str]] = {}
        self._ticked: set[str] = set()

    def commit(self, bottle: str | None = None) -> str:
        """HEAD, when first asked. A page asks before it gathers evidence, so the evidence is never the older."""
        return self._head(bottle)[0]

    def branch(self, bottle: str | None = None) -> str:
        return self._head(bottle)[1]

    def name(self, record: Pill | Prescription, bottle: str | None = None) -> str:
        return record.id if bottle in (None, self._place.name) else f"{bottle}/{record.id}"

    def version(
        self, record: Pill | Prescription, bottle: str | None = None, beside: Iterable[Pill] = ()
    ) -> tuple[str, str]:
        """The name and value of a hidden field."""
        if isinstance(record, Pill):
            shown = seen.of_pill(record, self.commit(bottle), self.branch(bottle), beside)
        else:
            shown = seen.of_prescription(self._store(bottle), record)
        return _SEEN + self.name(record, bottle), str(shown)

    def is_first_tick(self, name: str) -> bool:
        is_first = name not in self._ticked
        self._ticked.add(name)
        return is_first

    def has_versions(self) -> bool:
        return all(_SEEN + name in self._given for name in self._given.getlist("id"))

    def selection(self) -> Selection:
        given = self._given
        selection: dict[Store, dict[str, list[Seen]]] = {}
        for name in given.getlist("id"):
            # No capsule's page reaches into a bottle.
            bottle, _, id = name.rpartition("/") if self._place.name else ("", "", name)
            selection.setdefault(self._store(bottle), {})[id] = list(map(Seen.parse, given.getlist(_SEEN + name)))
        return selection

    def bottle_of(self, store: Store) -> str | None:
        """The name by which the request called one of its selection's stores."""
        names = {name.rpartition("/")[0] for name in self._given.getlist("id")}
        return next((name for name in names if name and self._store(name) is store), None)

    def _head(self, bottle: str | None) -> tuple[str, str]:
        store = self._store(bottle)
        if store not in self._heads:
            self._heads[store] = seen.head_commit(store), seen.head_branch(store)
        return self._heads[store]

    def _store(self, bottle: str | None) -> Store:
        return self._place.in_bottle(bottle).store
