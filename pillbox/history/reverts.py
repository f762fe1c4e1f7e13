"""Which commits were reverted. A message only names candidates, and the two diffs decide."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from pillbox.git.runner import Change, NotFetched, lines
from pillbox.history import commits, messages
from pillbox.history.commits import Indexed, Renames
from pillbox.history.messages import Mention
from pillbox.history.reading import Reader
from pillbox.index.connection import IN_LIST, Connection, json_list

# Of a merge that was reverted. A longer branch was more likely merged by mistake than rejected.
_MOST_BROUGHT = 50
_MOST_NAMESAKES = 5
_MOST_BYTES_COMPARED = 4 << 20
_BYTES_READ_AT_ONCE = 8 << 20
# Of a change to one file. Giving `TTL = 60` another value already takes two thirds of its phrases away.
_LEAST_SHARE_FOR_PARTLY = 0.75
_LEAST_SHARE_FOR_WHOLLY = 0.9

Verdict = Literal["wholly", "partly", "no", "unknown"]


class _Edit(NamedTuple):
    """What one commit did to one file, in phrases of three words. Whole lines would take any edit for a removal."""

    added: Counter[bytes]
    removed: Counter[bytes]

    @property
    def size(self) -> int:
        return self.added.total() + self.removed.total()


class _Candidates(NamedTuple):
    """The commits that one mention may mean, newest first. Only the first that proves to be undone counts."""

    revert: Indexed
    commits: list[Indexed]
    is_explicit: bool


def judge(db: Connection, reader: Reader) -> None:
    """Turns the mentions into reverts. The commits that they name must have been indexed."""
    mentions: dict[int, list[Mention]] = defaultdict(list)
    for row, *fields in db.execute("SELECT * FROM mentions"):
        mentions[row].append(Mention(*fields))
    if not mentions:
        return
    reverts = {commit.row: commit for commit in commits.at_rows(db, mentions)}
    names = _Names(db, reader)
    waiting = [it for row, revert in reverts.items() for it in names.candidates(mentions[row], revert)]
    diffs = _Diffs(db, reader, {(commit, it.revert) for it in waiting for commit in it.commits})
    found: dict[tuple[int, str], bool] = {}
    for revert, candidates, is_explicit in waiting:
        for commit in candidates:
            if (verdict := diffs.verdict(commit, revert, is_explicit=is_explicit)) != "no":
                found[revert.row, commit.id] = verdict == "partly"
                break
    with db.writing():
        # Another process may have judged these meanwhile, or HEAD may have left them.
        still_waiting = set(db.execute("SELECT row, commits.id FROM mentions CROSS JOIN commits USING (row)"))
        judged = {row for row, revert in reverts.items() if (row, revert.id) in still_waiting}
        db.insert("reverts", [(row, id, is_partial) for (row, id), is_partial in found.items() if row in judged])
        db.execute(f"DELETE FROM mentions WHERE row {IN_LIST}", (json_list(judged),))


class _Names:
    """Finds commits by the start of their id, their pull request and their headline."""

    def __init__(self, db: Connection, reader: Reader) -> None:
        self._db = db
        self._git = reader.git
        self._rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, id, number, headline in db.execute("SELECT row, id, pull_request, headline FROM commits"):
            for key in (("id", id[:7]), ("pull_request", number), ("headline", messages.bare_headline(headline))):
                self._rows[key].append(row)

    def candidates(self, mentions: list[Mention], revert: Indexed) -> Iterator[_Candidates]:
        """Subjects repeat. Where git's own line names the commit, a subject adds only its cherry-picks."""
        certain = [self._with_id(it.name) for it in mentions if it.kind == "id" and it.is_explicit]
        written = {commit.written for found in certain for commit in found} if all(certain) else set()
        for mention in mentions:
            for found in self._meant(mention, revert, written if mention.kind == "headline" else set()):
                yield _Candidates(revert, found, mention.is_explicit)

    def _meant(self, mention: Mention, revert: Indexed, written: set[int]) -> Iterator[list[Indexed]]:
        """A merge stands for itself and each commit that it brought. Any other must be `written` then, if given."""
        if mention.kind == "id":
            found = [commit for commit in self._with_id(mention.name) if commit != revert]
            # A merge with no message of its own is not in the index.
            merges = [commit.id for commit in found if commit.is_merge] if found else [mention.name]
        else:
            named = commits.at_rows(self._db, self._rows[mention.kind, mention.name])
            found = sorted((it for it in named if it.moment < revert.moment), key=lambda it: it.moment, reverse=True)
            merges = [commit.id for commit in found if commit.is_merge][:1]
        yield [it for it in found if not it.is_merge and (not written or it.written in written)][:_MOST_NAMESAKES]
        for merge in merges:
            yield from map(self._with_id, self._brought(merge, mention.mainline))

    def _with_id(self, start: str) -> list[Indexed]:
        return [it for it in commits.at_rows(self._db, self._rows["id", start[:7]]) if it.id.startswith(start)]

    def _brought(self, merge: str, mainline: str) -> list[str]:
        span = [merge, f"^{mainline or merge + '^'}", "--"]
        with suppress(NotFetched):
            ids = self._git.text("rev-list", f"--max-count={_MOST_BROUGHT + 1}", *span, allow=(0, 128)).split()
            return ids if len(ids) <= _MOST_BROUGHT else ids[:1]
        return []


class _Diffs:
    """Contents are compared here and not by git, so no setting or attribute has a say."""

    def __init__(self, db: Connection, reader: Reader, pairs: set[tuple[Indexed, Indexed]]) -> None:
        """Each pair is a commit and what may be its revert."""
        ids = {commit.id for pair in pairs for commit in pair}
        self._git = reader.git
        self._renames = Renames.of(db)
        self._new_paths = {(row, old): new for row, old, new in db.execute("SELECT row, old_path, path FROM renames")}
        # By commit, and by path from the project's root. A commit is missing if this clone cannot tell.
        self._changes: dict[str, dict[str, Change]] = {}
        records = reader.messages(sorted(ids - reader.repository.shallow_commits()))
        feed = lines(" ".join([record.id, *record.parents[:1]]) for record in records)
        earlier = commits.earlier_folders(db)
        with suppress(NotFetched):
            changes = list(self._git.changes("--stdin", "--root", feed=feed))
            self._changes = {record.id: {} for record in records}
            for change in changes:
                if path := reader.path_in_project(change.path, earlier.get(change.revision)):
                    self._changes[change.revision][path] = change
        compared = [
            (change, later)
            for pair in pairs
            for change, later in self._by_file(*pair)
            if later and not _is_opposite(change, later)
        ]
        self._edits: dict[tuple[str, str], _Edit] = {}
        with suppress(NotFetched):
            self._read_edits(list(dict.fromkeys((it.old, it.new) for both in compared for it in both)))

    def verdict(self, commit: Indexed, revert: Indexed, *, is_explicit: bool) -> Verdict:
        """Where the diffs cannot tell, an explicit message is believed."""
        if commit.id not in self._changes or revert.id not in self._changes:
            return "wholly" if is_explicit else "no"
        verdicts = {self._of_file(change, later) for change, later in self._by_file(commit, revert)}
        if verdicts & {"wholly", "partly"} or (is_explicit and "unknown" in verdicts):
            return "partly" if verdicts & {"partly", "no"} else "wholly"
        return "no"

    def _by_file(self, commit: Indexed, revert: Indexed) -> Iterator[tuple[Change, Change | None]]:
        """Each change of the commit, with the revert's change to the same file."""
        own, later = self._changes.get(commit.id, {}), dict(self._changes.get(revert.id, {}))
        # A file that the revert renamed was not deleted. A rename that it takes back is compared path by path.
        for path, change in list(later.items()):
            new_path = self._new_paths.get((revert.row, path))
            if new_path in later and new_path not in own:
                later[path] = later[new_path] = change._replace(new=later[new_path].new)
        by_present_path = {self._renames.path_now(path, revert.moment): change for path, change in later.items()}
        for path, change in own.items():
            yield change, later.get(path) or by_present_path.get(self._renames.path_now(path, commit.moment))

    def _of_file(self, change: Change, later: Change | None) -> Verdict:
        """The later change undoes the first if it takes most of that back, or does little else."""
        if later is None:
            return "no"
        if _is_opposite(change, later):
            return "wholly"
        first, second = self._edits.get((change.old, change.new)), self._edits.get((later.old, later.new))
        # An edit has no size if it only changed the layout, or the order of lines.
        if not (first and second and first.size):
            return "unknown"
        undone = (first.added & second.removed).total() + (first.removed & second.added).total()
        if undone >= _LEAST_SHARE_FOR_WHOLLY * first.size:
            return "wholly"
        return "partly" if undone >= _LEAST_SHARE_FOR_PARTLY * first.size or 2 * undone > second.size else "no"

    def _read_edits(self, blob_pairs: list[tuple[str, str]]) -> None:
        """Leaves out a version that is too large, or that is not in this clone, as a submodule's commit is not."""
        if not blob_pairs:
            return
        blobs = {blob for pair in blob_pairs for blob in pair if blob}
        present = list(blobs - self._git.lacking(blobs))
        sizes = {"": 0} | (self._git.sizes(present) if present else {})
        readable = {blob for blob, size in sizes.items() if size <= _MOST_BYTES_COMPARED}
        batches: dict[int, list[tuple[str, str]]] = defaultdict(list)
        total = 0
        for old, new in filter(readable.issuperset, blob_pairs):
            total += sizes[old] + sizes[new]
            batches[total // _BYTES_READ_AT_ONCE].append((old, new))
        for batch in batches.values():
            wanted = list({blob for pair in batch for blob in pair if blob})
            contents = {"": b"", **dict(zip(wanted, self._git.blobs(wanted), strict=True))}
            self._edits |= {(old, new): _edit(contents[old], contents[new]) for old, new in batch}


def _is_opposite(change: Change, later: Change) -> bool:
    return (later.old, later.new) == (change.new, change.old)


def _edit(old: bytes, new: bytes) -> _Edit:
    before, after = Counter(old.splitlines()), Counter(new.splitlines())
    growth = Counter({line: after[line] - before[line] for line, _ in before.items() ^ after.items()})
    added, removed = _phrases(+growth), _phrases(-growth)
    return _Edit(added - removed, removed - added)


def _phrases(changed: Counter[bytes]) -> Counter[bytes]:
    phrases: Counter[bytes] = Counter()
    for line in changed.elements():
        words = [b"", *re.findall(rb"\w+|\S", line), b""]
        phrases.update(b" ".join(words[start : start + 3]) for start in range(len(words) - 2))
    return phrases
