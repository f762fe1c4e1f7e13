"""The project's code as commits have it. Paths are from the project's root."""

from collections.abc import Iterable

from pillbox.drift.outline import Outline
from pillbox.errors import PillboxError
from pillbox.format.text import MAX_FILE_BYTES
from pillbox.git import ledger
from pillbox.git.ledger import Head
from pillbox.git.runner import NotFetched, lines
from pillbox.index import deadline

NOTHING = Outline([], [], is_parsed=True)
_MOST_OUTLINES = 64
_MOST_LOADED_AHEAD = 300

# By object and file name. Many pills cite the same file, and parsing is most of what drift costs.
_outlines: dict[tuple[str, str], Outline] = {}


class Code:
    """For as long as `head` is open. An object is git's id of a file or folder, and is empty where there is none."""

    def __init__(self, head: Head) -> None:
        self.head = head
        self.git = head.repository.git
        self.prefix = head.repository.prefix
        self.tip = ledger.fact(head, "head")
        self._objects: dict[str, str] = {}
        self._contents: dict[str, bytes | None] = {"": b""}
        self._not_fetched: set[str] = set()
        # The objects that are likely to be loaded next, last first.
        self.expected: list[str] = []

    def look_up(self, places: Iterable[tuple[str, str]]) -> None:
        """Ask for many pairs of a commit and a path at once, since each question to git costs a process."""
        places = {(commit, path) for commit, path in places if f"{commit}:{path}" not in self._objects}
        at_tip = {path for commit, path in places if commit == self.tip and path}
        found = ledger.at_head(self.head, at_tip) if at_tip else {}
        self._objects |= {f"{self.tip}:{path}": found[path].object if path in found else "" for path in at_tip}
        if others := {f"{commit}:{path}" for commit, path in places if commit != self.tip or not path}:
            self._objects |= self.head.objects(others)

    def object(self, commit: str, path: str) -> str:
        if f"{commit}:{path}" not in self._objects:
            self.look_up([(commit, path)])
        return self._objects[f"{commit}:{path}"]

    def load(self, objects: Iterable[str]) -> None:
        """As `look_up`, for contents."""
        asked = set(objects)
        if asked & self._not_fetched:
            raise NotFetched
        wanted = sorted(asked - self._contents.keys())
        if wanted and self.expected:
            wanted = sorted({*wanted, *self.expected[-_MOST_LOADED_AHEAD:]})
            del self.expected[-_MOST_LOADED_AHEAD:]
            self._contents = {object: self._contents[object] for object in ("", *asked) if object in self._contents}
        try:
            self._read(wanted)
        except NotFetched:
            self._not_fetched |= self.git.lacking(wanted)
            self._read([object for object in wanted if object not in self._not_fetched])
            if asked & self._not_fetched:
                raise

    def _read(self, objects: list[str]) -> None:
        listed = self.git.text("cat-file", "--batch-check", "--buffer", feed=lines(objects)) if objects else ""
        wanted = []
        for object, line in zip(objects, listed.splitlines(), strict=True):
            kind, _, size = line.removeprefix(f"{object} ").partition(" ")
            if kind == "tree":
                self._contents[object] = None
            elif kind == "blob" and int(size) > MAX_FILE_BYTES:
                self._contents[object] = _stand_in(object)
            else:
                wanted.append(object)
        for object, (kind, data) in zip(wanted, self.git.contents(wanted), strict=True):
            self._contents[object] = data if kind == "blob" else None

    def is_too_large(self, object: str) -> bool:
        return self.content(object) == _stand_in(object)

    def is_folder(self, object: str) -> bool:
        self.load([object])
        return self._contents[object] is None

    def content(self, object: str) -> bytes:
        self.load([object])
        return self._contents[object] or b""

    def outline(self, path: str, object: str) -> Outline:
        if not object:
            return NOTHING
        key = object, path.rpartition("/")[2]
        if (found := _outlines.get(key)) is None:
            if len(_outlines) >= _MOST_OUTLINES:
                _outlines.clear()
            found = _outlines[key] = parse(path, self.content(object))
        return found


def _stand_in(object: str) -> bytes:
    """For a file that is too large to load. It reads as a binary file, which differs whenever the id does."""
    return b"\0" + object.encode()


def parse(path: str, source: bytes) -> Outline:
    if not deadline.remaining(1):
        raise PillboxError("storage_error", "There was no time left to compare the code. Try again.")
    # Imported only now: most searches find every verdict in the cache.
    from pillbox.drift.parsing.outlines import outline

    return outline(path, source)
