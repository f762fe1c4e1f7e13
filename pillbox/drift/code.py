"""The project's code as a commit or the work tree has it. Paths are from the project's root."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from pillbox.errors import PillboxError
from pillbox.format import disk, names, paths
from pillbox.format.text import MAX_FILE_BYTES, blob_id
from pillbox.git import ledger, status
from pillbox.git.ledger import Entry, Head
from pillbox.git.repository import Repository, ignored
from pillbox.git.runner import Git, NotFetched

_MOST_AT_ONCE = 300


class File(NamedTuple):
    """`blob` is git's id for its content, which is read only if that id does not settle the question."""

    path: str
    blob: str
    read: Callable[[], bytes]


class Tree(Protocol):
    def file(self, path: str) -> File | None: ...

    def files_below(self, folder: str) -> list[File]:
        """Without those of any bottle. A submodule counts as one file."""


class Blobs:
    """Git's objects, each read at most once."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._read: dict[str, bytes] = {}
        self._expected: set[str] = set()

    def expect(self, ids: Iterable[str]) -> None:
        """These are read along with the next one, since each question to git costs a process."""
        self._expected.update(ids)

    def is_read(self, id: str) -> bool:
        return id in self._read

    def read(self, id: str) -> bytes:
        if id not in self._read:
            wanted = [id, *(self._expected.pop() for _ in range(min(len(self._expected), _MOST_AT_ONCE)))]
            try:
                sizes = self._git.sizes(wanted)
            except NotFetched:
                sizes = self._git.sizes([id])
            small = [it for it, size in sizes.items() if size <= MAX_FILE_BYTES]
            self._read |= {it: _stand_in(it) for it in sizes} | dict(zip(small, self._git.blobs(small), strict=True))
        return self._read[id]

    def file(self, path: str, id: str) -> File:
        return File(path, id, partial(self.read, id))


class Commit:
    """The code of one commit."""

    def __init__(self, head: Head, blobs: Blobs, id: str) -> None:
        self.id = id
        self._head = head
        self._blobs = blobs

    def entry(self, path: str) -> Entry | None:
        return self._head.entry(self.id, path)

    def file(self, path: str) -> File | None:
        entry = self.entry(path)
        return self._file(path, entry) if entry and entry.kind == "blob" else None

    def files_below(self, folder: str) -> list[File]:
        entries = self._head.entries_below(self.id, folder)
        return [self._file(path, entry) for path, entry in entries.items() if not _is_in_a_bottle(path)]

    def submodule_around(self, path: str) -> File | None:
        """With the commit that it is at for its `blob`."""
        while path:
            if entry := self.entry(path):
                return File(path, entry.object, bytes) if entry.kind == "commit" else None
            path = names.folder_of(path)
        return None

    def _file(self, path: str, entry: Entry) -> File:
        def read() -> bytes:
            if entry.kind != "blob":
                return _stand_in(entry.object)
            if self._blobs.is_read(entry.object):
                return self._blobs.read(entry.object)
            # The work tree usually has the very same bytes, and reading them there takes no process.
            data = paths.read_in_project(self._head.repository.project, path)
            return data if isinstance(data, bytes) and _is_blob(entry.object, data) else self._blobs.read(entry.object)

        return File(path, entry.object, read)


class Disk:
    """The work tree, as git would commit it: after its clean filters, and without the files that it ignores."""

    def __init__(self, head: Head, committed: Commit) -> None:
        self._project = head.repository.project
        self._head = head
        self._committed = committed
        self._files: dict[str, File | None] = {}

    def file(self, path: str) -> File | None:
        if path not in self._files:
            self._files[path] = self._look_at(path)
        return self._files[path]

    def files_below(self, folder: str, *, untracked: bool = True) -> list[File]:
        found: dict[str, File | None] = {file.path: file for file in self._committed.files_below(folder)}
        for changed in status.changed_files(self._head.repository, folder):
            if not _is_in_a_bottle(changed.path) and (changed.is_tracked or untracked):
                # A submodule is no file on the disk, so it stays as HEAD has it.
                found[changed.path] = None if changed.is_gone else self.file(changed.path) or found.get(changed.path)
        return [file for _, file in sorted(found.items()) if file]

    def _look_at(self, path: str) -> File | None:
        committed, place = self._committed.file(path), self._project / path
        if not paths.exists_in_project(self._project, path):
            return committed if committed and path in self._head.repository.left_out(path) else None
        if not (os.path.islink(place) or os.path.isfile(place)) or (not committed and _is_ignored(place)):
            return None
        if os.path.islink(place):
            target = os.fsencode(os.readlink(place))
            return File(path, blob_id(target), lambda: target)
        data = disk.attempt(self._project, path)
        if committed and isinstance(data, bytes) and _is_blob(committed.blob, data):
            return File(path, committed.blob, lambda: data)
        return _cleaned(self._head, path, data if isinstance(data, bytes) else None, committed)


class Code:
    """The trees of one project, for as long as `head` is open."""

    def __init__(self, head: Head) -> None:
        self.head = head
        self.git = head.repository.git
        self.prefix = head.repository.prefix
        self.blobs = Blobs(self.git)
        self.tip = self.at(ledger.fact(head, "head"))
        self.disk = Disk(head, self.tip)

    def at(self, commit: str) -> Commit:
        return Commit(self.head, self.blobs, commit)

    def that_added(self, path: str) -> Commit | None:
        """The commit that added a pill or a confirmation."""
        added = self.head.additions([path])[path]
        return self.at(added) if added else None

    def blob_starting(self, path: str, start: str) -> File | None:
        """The version of a file that someone saw, if this clone has it."""
        try:
            found = self.git.objects([start], ("blob",))[0]
        except NotFetched:
            return None
        return self.blobs.file(path, found) if found else None

    def is_out_of_reach(self, path: str) -> bool:
        """Whether the path lies in a submodule that is not checked out."""
        submodule = self.tip.submodule_around(names.folder_of(path))
        return bool(submodule and not (self.head.repository.project / submodule.path / ".git").exists())


def _cleaned(head: Head, path: str, data: bytes | None, committed: File | None) -> File:
    """`data` is None for a file that is too large to load."""
    git, from_root = head.repository.git, head.repository.prefix + path
    file = os.stat(head.repository.project / path)
    question = path, blob_id(data) if data is not None else (file.st_size, file.st_mtime_ns, file.st_ctime_ns)
    if (id := head.memo().get(question)) is None:
        id = head.memo()[question] = git.text("hash-object", "--", from_root)
    if committed and id == committed.blob:
        return committed
    if data is None:
        return File(path, id, partial(_stand_in, id))
    if _is_blob(id, data):
        return File(path, id, lambda: data)

    def filtered() -> bytes:
        import tempfile

        # Git gives a filter's output only as an object, and that must not land in the repository.
        with tempfile.TemporaryDirectory() as objects:
            apart = git.with_objects_in(objects)
            if apart.text("hash-object", "-w", "--", from_root) != id:
                raise PillboxError("storage_error", "{path} has just changed. Try again.", path=path)
            return Blobs(apart).read(id)

    return File(path, id, filtered)


def _is_ignored(file: Path) -> bool:
    """No teammate has such a file, and a fingerprint could give away a secret in it. A submodule has its own rules."""
    folder = Path(os.path.realpath(file.parent))
    owner = Repository.around(folder)
    return owner is None or bool(ignored(owner.git.folder, [folder / file.name]))


def _is_blob(id: str, data: bytes) -> bool:
    """Git may have checked a text out with CRLF, and may name objects by SHA-256."""
    algorithm = "sha1" if len(id) == 40 else "sha256"
    return blob_id(data, algorithm) == id or (
        b"\0" not in data and blob_id(data.replace(b"\r\n", b"\n"), algorithm) == id
    )


def _stand_in(id: str) -> bytes:
    """For what is too large to load. It reads as a binary file, which differs whenever the id does."""
    return b"\0" + id.encode()


def _is_in_a_bottle(path: str) -> bool:
    return f"/{names.BOTTLE}/" in f"/{path}"
