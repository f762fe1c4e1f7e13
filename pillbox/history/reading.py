"""Reads commits from git. Only plumbing commands are used, since the user's settings change what `git log` prints."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.git.repository import Repository
from pillbox.git.runner import EVERY_SUBMODULE, NotFetched, lines, seconds
from pillbox.history import messages, moves
from pillbox.history.messages import Message

_FIELDS = ("%H", "%P", "%aN", "%aE", "%at", "%ct", "%B")


class FileChange(NamedTuple):
    """From the project's root. `old_path` is given for a rename."""

    path: str
    old_path: str = ""


class Record(NamedTuple):
    """A commit as git gives it. `written` and `committed` are in seconds since 1970."""

    id: str
    message: Message
    author: str
    is_bot: bool
    parents: list[str]
    written: int
    committed: int
    changes: list[FileChange]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


class Reader:
    """It never fetches. A partial clone may lack the contents of files, and even the lists of them."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.git = repository.git

    def head(self) -> str:
        """Empty before the first commit."""
        return self.repository.tips()[0]

    def reachable(self, tip: str, most: int, without: str = "") -> list[str]:
        """Newest first."""
        span = [tip, f"^{without}"] if without else [tip]
        return self.git.text("rev-list", f"--max-count={most}", *span).split()

    def count(self, tip: str) -> int:
        """How many commits changed the project. All of them, where a partial clone lacks the trees that would tell."""
        if self.repository.prefix:
            try:
                here = self.git.text("rev-list", tip, "--", self.repository.prefix).split()
                return len({*here, *self.earlier_folders(tip)})
            except PillboxError:
                if not self.repository.is_partial():
                    raise
        return int(self.git.text("rev-list", "--count", tip))

    def earlier_folders(self, tip: str) -> dict[str, str]:
        """By id: where the project was, for its commits from before a move."""
        return moves.earlier_commits(self.git, tip, self.repository.prefix) if tip else {}

    def has_project(self, commit: str) -> bool:
        prefix = self.repository.prefix
        with suppress(NotFetched):
            return not prefix or bool(self.git.objects([f"{commit}:{prefix}"])[0])
        return True

    def paths(self, tip: str) -> list[str]:
        """The project's files at that commit."""
        prefix = self.repository.prefix
        listed = self.git.fields("ls-tree", "-r", "-z", "--name-only", tip, "--", *filter(None, [prefix]))
        return [path[len(prefix) :] for path in listed if not _is_in_a_bottle(path)]

    def submodules(self) -> list[str]:
        """Their folders, from the project's root and with a slash."""
        prefix, head = self.repository.prefix, self.head()
        with suppress(NotFetched):
            listed = self.git.tree("-r", "-d", head, "--", prefix or ".") if head else ()
            return [f"{entry.path[len(prefix) :]}/" for entry in listed if entry.kind == "commit"]
        return []

    def messages(self, ids: list[str]) -> list[Record]:
        """In the order given, with no changes yet."""
        if not ids:
            return []
        form = "--format=%x00" + "%x00".join(_FIELDS) + "%x00"
        output = self.git.text("rev-list", "--no-walk=unsorted", "--encoding=UTF-8", form, "--stdin", feed=lines(ids))
        # Before each commit's fields stands a heading of git's own.
        fields, step = output.split("\0"), len(_FIELDS) + 1
        return [_record(*fields[start : start + step - 1]) for start in range(1, len(fields), step)]

    def changes(self, records: list[Record], *, is_partial: bool) -> dict[str, list[FileChange]]:
        """By id, for those that are known to change something. A merge is compared with its first parent."""
        cut_off = self.repository.shallow_commits()
        feed = lines(" ".join([it.id, *it.parents[:1]]) for it in records if it.id not in cut_off)
        # Finding a file that was renamed and changed needs its contents.
        renames = "-M100%" if is_partial else "-M"
        options = ["--stdin", "--root", "-r", "-z", "--name-status", renames, "-l200", EVERY_SUBMODULE]
        try:
            fields = self.git.fields("diff-tree", *options, feed=feed) if feed else []
        except PillboxError:
            if not is_partial:
                raise
            fields = []
        return _changes_by_commit(fields)

    def for_the_index(self, ids: list[str], earlier_folders: Mapping[str, str], *, is_partial: bool) -> list[Record]:
        """Without the merges that have no message, and the commits that change nothing of the project but its pills."""
        with_message = [record for record in self.messages(ids) if record.message.headline]
        # A merge's files are those of its commits again. They are needed only to tell which project it is about.
        compared = [record for record in with_message if self.repository.prefix or not record.is_merge]
        changes = self.changes(compared, is_partial=is_partial)
        found = []
        for record in with_message:
            in_project = self.in_project(changes.get(record.id, []), earlier_folders.get(record.id))
            if in_project or record.id not in changes:
                record.changes.extend([] if record.is_merge else in_project)
                found.append(record)
        return found

    def in_project(self, changes: list[FileChange], folder: str | None = None) -> list[FileChange]:
        """`folder` is where the project was then, if it has moved since."""
        return [
            FileChange(path, self.path_in_project(change.old_path, folder))
            for change in changes
            if (path := self.path_in_project(change.path, folder))
        ]

    def path_in_project(self, path: str, folder: str | None) -> str:
        """Empty for a path outside the project, or in a bottle."""
        prefix = self.repository.prefix if folder is None else folder
        return path[len(prefix) :] if path.startswith(prefix) and not _is_in_a_bottle(path) else ""


def _is_in_a_bottle(path: str) -> bool:
    return names.BOTTLE in path and f"/{names.BOTTLE}/" in f"/{path}"


def _record(id: str, parents: str, author: str, address: str, written: str, committed: str, text: str) -> Record:
    message = messages.parse(text, is_merge=" " in parents)
    is_bot = messages.is_bot(author, address)
    return Record(id, message, author, is_bot, parents.split(), seconds(written), seconds(committed), [])


def _changes_by_commit(output: list[str]) -> dict[str, list[FileChange]]:
    changes: dict[str, list[FileChange]] = {}
    current: list[FileChange] = []
    fields = iter(output)
    for field in fields:
        if len(field) >= 40:
            current = changes[field] = []
        elif field.startswith("R"):
            old_path = next(fields)
            current.append(FileChange(next(fields), old_path))
        else:
            current.append(FileChange(next(fields)))
    return changes
