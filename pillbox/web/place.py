"""The bottle that a page is about, or the capsules: its store, and the addresses of its pages."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple, Self
from urllib.parse import quote, urlencode

from pillbox.errors import PillboxError
from pillbox.history.history import History
from pillbox.history.results import HistoryResults, Why
from pillbox.review import nested
from pillbox.store import why
from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.store.monorepo import Covered
from pillbox.web import failures
from pillbox.web.site import Site


class Standing(NamedTuple):
    """`changes` is a question mark where some cannot be counted. The Changes page then gives the reason."""

    in_git: bool = False
    branch: str | None = None
    changes: int | str = 0


class Place:
    """`name` is None for the capsules. A place that `is_shown` becomes the one that the menu keeps to.

    Every link begins with `root`: a browser's secret path, or nothing for a program that sends the token.
    """

    def __init__(self, site: Site, root: str, name: str | None, *, is_shown: bool) -> None:
        self.site = site
        self.root = root
        self.name = name
        self.is_shown = is_shown
        self._opened: dict[str, Bottle] = {}

    @property
    def base(self) -> str:
        return self.bottle_url(self.name) if self.name else f"{self.root}/capsules"

    @property
    def has_no_bottle(self) -> bool:
        """Whether this is a repository that has at most the bottles of its packages."""
        return self.name in self.site.without_bottle()

    @property
    def bottle(self) -> Bottle:
        name = self.name or ""
        if name not in self._opened:
            if absence := self.site.absence(name):
                raise failures.as_error(name, absence)
            self._opened[name] = self.site.bottle(name)
        if self.is_shown:
            self.site.last_shown = name
        return self._opened[name]

    @property
    def store(self) -> Bottle | Capsules:
        return self.bottle if self.name else self.site.capsules

    @property
    def covered(self) -> Covered:
        """What the commands cover when they are run here. Finding that walks the work tree, so ask once."""
        workspace = self.site.workspace
        return self.site.introduce(workspace.covered() if self.has_no_bottle else workspace.covering(self.bottle))

    @property
    def history(self) -> History:
        return self.site.workspace.history() if self.has_no_bottle else self.bottle.history()

    @property
    def why(self) -> Callable[[str, int, HistoryResults], Why]:
        """Answers for a place in the code, with a limit and the commits that shaped it."""
        if self.has_no_bottle:
            return partial(why.in_workspace, self.site.workspace, self.history)
        return partial(why.in_bottle, self.bottle)

    def standing(self) -> Standing:
        covering = self.site.workspace.covering
        # The page may be the one that says why the bottle cannot be opened.
        with suppress(PillboxError):
            if self.name and (repository := self.history.repository()):
                try:
                    # Every page has this number, so it does not walk the work tree where it need not.
                    covered = self.covered if self.has_no_bottle else covering(self.bottle, thorough=False)
                    total = nested.count_uncommitted(covered)
                except PillboxError as error:
                    return Standing(True, repository.branch(), 0 if error.code == "bottle_not_found" else "?")
                return Standing(True, repository.branch(), "?" if total is None else total)
        return Standing()

    def in_bottle(self, name: str | None) -> Self:
        """The same request, about the bottle that a hit or a card is from. One that names none is from here."""
        if not name or name == self.name:
            return self
        other = copy(self)
        other.name, other.is_shown = name, False
        return other

    def bottle_url(self, name: str) -> str:
        return f"{self.root}/bottles/{quote(name, safe='')}"

    def pill_url(self, id: str) -> str:
        return f"{self.base}/pills/{quote(id)}" if self.name else f"{self.base}/{quote(id)}"

    def search_url(self, **filters: str) -> str:
        return with_query(f"{self.base}/search" if self.name else self.base, filters.items())

    def history_url(self, **asked: str) -> str:
        return with_query(f"{self.base}/history", asked.items())

    def commit_url(self, id: str) -> str:
        return f"{self.base}/commits/{id}"

    def why_url(self, path: str = "", symbol: str | None = None) -> str:
        return with_query(f"{self.base}/why", [("path", f"{path}#{symbol}" if symbol else path)])


def with_query(path: str, pairs: Iterable[tuple[str, object]]) -> str:
    query = urlencode([pair for pair in pairs if pair[1]], errors="replace")
    return f"{path}?{query}" if query else path
