"""The bottle that a page is about, or the capsules: its store, and the addresses of its pages."""

from collections.abc import Iterable
from functools import cached_property
from urllib.parse import quote, urlencode

from pillbox.store.bottle import Bottle
from pillbox.store.capsules import Capsules
from pillbox.web import failures
from pillbox.web.site import Site


class Place:
    """`name` is None for the capsules. A place that `is_shown` becomes the one that the menu keeps to.

    Every link begins with `root`: a browser's secret path, or nothing for a program that sends the token.
    """

    def __init__(self, site: Site, root: str, name: str | None, *, is_shown: bool) -> None:
        self.site = site
        self.root = root
        self.name = name
        self.is_shown = is_shown
        self.base = self.bottle_url(name) if name else f"{root}/capsules"

    @cached_property
    def bottle(self) -> Bottle:
        name = self.name or ""
        if absence := self.site.absence(name):
            raise failures.as_error(name, absence)
        bottle = self.site.bottle(name)
        if self.is_shown:
            self.site.last_shown = name
        return bottle

    @property
    def store(self) -> Bottle | Capsules:
        return self.bottle if self.name else self.site.capsules

    def in_bottle(self, name: str | None) -> "Place":
        """The bottle that a hit is from. A hit that names none is from here."""
        if not name or name == self.name:
            return self
        return Place(self.site, self.root, name, is_shown=False)

    def bottle_url(self, name: str) -> str:
        return f"{self.root}/bottles/{quote(name, safe='')}"

    def pill_url(self, id: str) -> str:
        return f"{self.base}/pills/{quote(id)}" if self.name else f"{self.base}/{quote(id)}"

    def search_url(self, **filters: str) -> str:
        return with_query(f"{self.base}/search" if self.name else self.base, filters.items())

    def history_url(self, **asked: str) -> str:
        return with_query(f"{self.base}/history", asked.items())

    def why_url(self, path: str = "", symbol: str | None = None) -> str:
        return with_query(f"{self.base}/why", [("path", f"{path}#{symbol}" if symbol else path)])


def with_query(path: str, pairs: Iterable[tuple[str, object]]) -> str:
    query = urlencode([pair for pair in pairs if pair[1]], errors="replace")
    return f"{path}?{query}" if query else path
