"""Reads commits from git. Only plumbing commands are used, since the user's settings change what `git log` prints."""

from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.format import names
from pillbox.git.repository import Repository
from pillbox.git.runner import lines, seconds
from pillbox.history import messages
from pillbox.history.messages import Message, Reverted

_FIELDS = ("%H", "%P", "%aN", "%aE", "%at", "%ct", "%B")
# Of a merge that was reverted. A longer branch was more likely merged by mistake than rejected.
_MOST_REVERTED = 50


class FileChange(NamedTuple):
    """From the project's root. `old_path` is given for a rename."""

    path: str
    old_path: str = ""


class Record(NamedTuple):
    id: str
    message: Message
    author: str
    is_bot: bool
    parents: list[str]
    written: int
    committed: int
    changes: list[FileChange]
    reverts: list[Reverted]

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
        return self.git.text("rev-list", f"--max-count={most}", *span, "--").split()

    def count(self, tip: str) -> int:
        """Those that changed the project. All of them, where a partial clone lacks the trees that would tell."""
        if self.repository.prefix:
            try:
                return int(self.git.text("rev-list", "--count", tip, "--", self.repository.prefix))
            except PillboxError:
                if not self.repository.is_partial():
                    raise
        return int(self.git.text("rev-list", "--count", tip, "--"))

    def paths(self, tip: str) -> list[str]:
        """The project's files at that commit."""
        prefix = self.repository.prefix
        listed = self.git.fields("ls-tree", "-r", "-z", "--name-only", tip, "--", *filter(None, [prefix]))
        return [path[len(prefix) :] for path in listed if not is_in_a_bottle(path)]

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
        options = ["--stdin", "--root", "-r", "-z", "--name-status", renames, "-l200"]
        try:
            fields = self.git.fields("diff-tree", *options, feed=feed) if feed else []
        except PillboxError:
            if not is_partial:
                raise
            fields = []
        return _changes_by_commit(fields)

    def for_the_index(self, ids: list[str], *, is_partial: bool) -> list[Record]:
        """Without the merges that have no message, and the commits that change nothing of the project but its pills."""
        told = [record for record in self.messages(ids) if record.message.headline]
        # A merge's files are those of its commits again. They are needed only to tell which project it is about.
        compared = [record for record in told if self.repository.prefix or not record.is_merge]
        changes = self.changes(compared, is_partial=is_partial)
        found = []
        for record in told:
            in_project = self.in_project(changes.get(record.id, []))
            if in_project or record.id not in changes:
                record.changes.extend([] if record.is_merge else in_project)
                record.reverts.extend(self._reverted_by(record))
                found.append(record)
        return found

    def in_project(self, changes: list[FileChange]) -> list[FileChange]:
        prefix = self.repository.prefix
        kept = [change for change in changes if change.path.startswith(prefix) and not is_in_a_bottle(change.path)]
        if not prefix:
            return kept
        return [
            FileChange(path[len(prefix) :], old_path[len(prefix) :] if old_path.startswith(prefix) else "")
            for path, old_path in kept
        ]

    def _reverted_by(self, record: Record) -> list[Reverted]:
        """Reverting a merge undoes every commit that it brought."""
        found = messages.reverted(record.message)
        for merge in [each for each in found if each.mainline][:5]:
            span = [merge.id, f"^{merge.mainline}", "--"]
            brought = self.git.text("rev-list", f"--max-count={_MOST_REVERTED + 1}", *span, allow=(0, 128)).split()
            if len(brought) <= _MOST_REVERTED:
                found += map(Reverted, brought)
        return found


def is_in_a_bottle(path: str) -> bool:
    return names.BOTTLE in path and f"/{names.BOTTLE}/" in f"/{path}"


def _record(id: str, parents: str, author: str, address: str, written: str, committed: str, text: str) -> Record:
    message = messages.parse(text, is_merge=" " in parents)
    is_bot = messages.is_bot(author, address)
    return Record(id, message, author, is_bot, parents.split(), seconds(written), seconds(committed), [], [])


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
