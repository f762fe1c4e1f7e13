"""The user's own preferences, in the home store."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pillbox.errors import PillboxError
from pillbox.format import names, paths
from pillbox.index.filters import Filters
from pillbox.index.folder import IndexedFolder
from pillbox.model import Results, Saved
from pillbox.safety.cleaning import Cleaner
from pillbox.store.store import Store


class Capsules(Store):
    noun = "capsule"
    kind = "c"

    def __init__(self, home: Path, *, watch: bool = False, semantic: bool = True) -> None:
        folder = IndexedFolder(home, names.CAPSULES, paths.capsules_cache(home), watch=watch)
        super().__init__(folder, home, watch=watch, semantic=semantic)

    def store(self, title: str, content: str, **header: Any) -> Saved:
        cleaner = Cleaner()
        draft = self._draft(cleaner, title, content, header)
        with self.locked():
            return replace(self._add(names.CAPSULES, draft), redacted=cleaner.redacted)

    def search(
        self,
        query: str | None = None,
        *,
        compound: str | None = None,
        state: str = "live",
        limit: int = 10,
        offset: int = 0,
    ) -> Results:
        with self.snapshot() as view:
            return view.search(query, Filters(state=state, compound=compound), limit, offset)

    def _require_usable(self) -> None:
        # A home that cannot be written can still be read.
        with suppress(PillboxError):
            paths.prepare_home_store(self.home)
