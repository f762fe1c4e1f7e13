"""The commits that changed some pieces of code since they were as someone saw them.

Only git's plumbing is asked, since the user's settings change what `git log` prints.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pillbox.drift import fingerprints
from pillbox.drift.code import Blobs, Code, File
from pillbox.drift.seen import Seen
from pillbox.drift.watching import Difference
from pillbox.format import names
from pillbox.git import file_histories
from pillbox.git.file_histories import PathHistory
from pillbox.git.runner import Git, NotFetched

# Of the commits that touched a path, and of the files out of which a definition may have moved.
_MOST_SEARCHED = 40
# A folder needs no parsing, and has no blob by which to find what was seen if the walk stops short of it.
_MOST_SEARCHED_FOR_FOLDER = 300
# Most walks end within this many versions, so those are read together.
_LIKELY_READ = 5
# With fewer files, it is quicker to ask git for the history of each.
_LEAST_FILES_READ_TOGETHER = 8


class Version(NamedTuple):
    """A file or folder of one commit. `place` is its path from the top of the repository."""

    commit: str
    place: str


def read_ahead(code: Code, differences: Iterable[Difference]) -> None:
    """Reads the histories of these files together, if they are many, so that each `Trail` need not ask git."""
    memo = code.head.memo()
    files = {it.now.path for it in differences if it.now.kind != "folder" and it.drift.change in ("changed", "gone")}
    tops = [Version(code.tip.id, code.prefix + path) for path in sorted(files) if code.tip.file(path)]
    places = [top.place for top in tops if ("history", "", top) not in memo]
    if len(places) < _LEAST_FILES_READ_TOGETHER:
        return
    # What a partial clone lacks, each trail finds out for itself.
    with suppress(NotFetched):
        for place, history in file_histories.of_files(code.git, code.tip.id, places, _MOST_SEARCHED).items():
            memo["history", "", Version(code.tip.id, place)] = history
            code.blobs.expect(_latest_blobs(history))


class Trail:
    """Walks back from HEAD, through renames and moves. All the pieces are in one file, or are one folder."""

    def __init__(self, code: Code, differences: list[Difference]) -> None:
        self._head = code.head
        self._differences = differences
        self._piece = differences[0].now
        self._cut_off = code.head.repository.shallow_commits()
        self._objects: dict[Version, str] = {}
        self._taken: dict[Version, list[Seen]] = {}
        path = _without_wildcards(self._piece.path)
        self.git, self.blobs, self.submodule = code.git, code.blobs, ""
        self.now = Version(code.tip.id, (code.prefix + path).rstrip("/"))
        if submodule := code.tip.submodule_around(path):
            self.submodule = submodule.path
            self.git = Git(code.head.repository.project / submodule.path)
            self.blobs = Blobs(self.git)
            self.now = Version(submodule.blob, path[len(submodule.path) + 1 :])
        self._places: dict[str, None] = {}
        # Newest first.
        self.commits: list[str] = []
        # The latest version that was as someone saw it, if the walk came to one.
        self.start: Version | None = None
        self.is_complete = True

    def is_at_hand(self) -> bool:
        """False for a submodule that is not checked out, or that lacks the commit which HEAD names."""
        return (self.git.folder / ".git").exists() and bool(self.git.objects([self.now.commit])[0])

    def walk(self) -> None:
        try:
            self._walk_from(self.now)
        except NotFetched:
            self.is_complete = False

    def pathspecs(self) -> list[str]:
        """For a command that a reader runs: the places that the pieces have had, as far as the walk went."""
        return [f":/{place}" for place in self._places]

    def tree(self, version: Version) -> "_Tree":
        return _Tree(self, version, _without_wildcards(self._piece.path))

    def object_at(self, version: Version) -> str:
        """Git's id for the file. Empty if there is none."""
        if version not in self._objects:
            self._objects[version] = self.git.objects([":".join(version)], ("blob",))[0]
        return self._objects[version]

    def _walk_from(self, top: Version) -> None:
        self._places[top.place] = None
        history = self._history(top)
        # What lies behind a version that was seen is no news, even if another branch leads there too.
        settled: set[str] = set()
        wanted = set(list(history)[:1])
        for commit, parents in history.items():
            if commit in settled:
                settled.update(parents)
            elif commit in wanted:
                version = Version(commit, top.place)
                if self._was_seen(version):
                    self.start = self.start or version
                    settled.update(parents)
                else:
                    wanted.update(self._step_back(version, parents))
        if wanted.difference(settled, history):
            self.is_complete = False

    def _step_back(self, version: Version, parents: list[str]) -> list[str]:
        """Notes the commit if it changed the pieces. Returns the parents in which to look further."""
        if version.commit in self._cut_off:
            self.is_complete = False
            return []
        after = self._fingerprints(version)
        earlier = [Version(parent, version.place) for parent in parents]
        if unchanged := [it.commit for it in earlier if self._fingerprints(it) == after]:
            return unchanged[:1]
        if len(parents) > 1 and self._only_joins(version, earlier):
            return parents
        has_arrived = all(piece.is_gone for it in earlier for piece in self._pieces(it))
        origin = self._origin(version) if has_arrived else None
        if origin is None or self._fingerprints(origin) != after:
            self.commits.append(version.commit)
        if origin:
            self._walk_from(origin)
        return [] if origin else parents

    def _only_joins(self, merge: Version, parents: list[Version]) -> bool:
        """Whether a merge has changed nothing that one of its sides had not."""
        after, sides = self._contents(merge), list(map(self._contents, parents))
        return set.intersection(*sides) <= after <= set.union(*sides)

    def _contents(self, version: Version) -> set[str]:
        """A folder's paths, or else the pieces' lines."""
        if self._piece.kind == "folder":
            return {file.path for file in fingerprints.files_in(self._piece.path, self.tree(version))}
        if (file := self.tree(version).file(self._piece.path)) is None:
            return set()
        outline = fingerprints.outline_of(file)
        return {line.text for it in self._differences for line in fingerprints.lines_of(it.now, outline)}

    def _history(self, top: Version) -> dict[str, list[str]]:
        """The commits that touched a path, children first, each with the nearest such commits before it."""
        memo, question = self._head.memo(), ("history", self.submodule, top)
        if question not in memo:
            most = _MOST_SEARCHED_FOR_FOLDER if self._piece.kind == "folder" else _MOST_SEARCHED
            memo[question] = file_histories.of_path(self.git, *top, most)
        history: PathHistory = memo[question]
        self._objects |= {Version(commit, top.place): id for commit, id in history.objects.items()}
        self.blobs.expect(_latest_blobs(history))
        return history.parents

    def _origin(self, version: Version) -> Version | None:
        """Where the pieces were before this commit brought them here."""
        parent = self.git.objects([f"{version.commit}^"])[0]
        if not parent:
            return None
        for old, new in self.git.renames(parent, version.commit):
            if f"{new}/".startswith(f"{version.place}/") and old.endswith(rest := new[len(version.place) :]):
                return Version(parent, old.removesuffix(rest))
        if self._piece.kind != "definition":
            return None
        extension = version.place.rpartition(".")[2]
        others = [it for it in self.git.changes(parent, version.commit) if it.old and it.path.endswith(extension)]
        for other in others[:_MOST_SEARCHED]:
            before, after = Version(parent, other.path), Version(version.commit, other.path)
            self._objects |= {before: other.old, after: other.new}
            if not self._pieces(before)[0].is_gone and self._pieces(after)[0].is_gone:
                return before
        return None

    def _pieces(self, version: Version) -> list[Seen]:
        if version not in self._taken:
            self._taken[version] = [self._take(it, version) for it in self._differences]
        return self._taken[version]

    def _take(self, difference: Difference, version: Version) -> Seen:
        try:
            return fingerprints.take(difference.now, self.tree(version), self._head)
        except NotFetched:
            # A partial clone still knows the file that was seen by its id.
            for entry in difference.accepted:
                if entry.blob and self.object_at(version).startswith(entry.blob):
                    return entry
            raise

    def _fingerprints(self, version: Version) -> list[str]:
        return [it.fingerprint for it in self._pieces(version)]

    def _was_seen(self, version: Version) -> bool:
        return all(
            any(it.fingerprint == own.fingerprint or (own.blob and it.blob == own.blob) for it in difference.accepted)
            for own, difference in zip(self._pieces(version), self._differences, strict=True)
        )


class _Tree:
    """A version, under the path that it has now."""

    def __init__(self, trail: Trail, version: Version, path: str) -> None:
        self._trail = trail
        self._version = version
        self._path = path

    def file(self, path: str) -> File | None:
        blob = self._trail.object_at(self._version)
        return self._trail.blobs.file(path, blob) if blob else None

    def files_below(self, folder: str) -> list[File]:
        listed = self._trail.git.tree("-r", ":".join(self._version), allow=(0, 128))
        return [
            self._trail.blobs.file(f"{self._path}/{it.path}".lstrip("/"), it.id)
            for it in sorted(listed)
            if f"/{names.BOTTLE}/" not in f"/{it.path}"
        ]


def _latest_blobs(history: PathHistory) -> list[str]:
    return [id for id in history.objects.values() if id][:_LIKELY_READ]


def _without_wildcards(path: str) -> str:
    """Release 1 stored a glob as it came. This is the folder in which it matches."""
    return path.partition("*")[0].rpartition("/")[0] if "*" in path else path
