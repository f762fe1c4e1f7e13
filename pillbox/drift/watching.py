"""Compares what one pill watches with all that its writer and its confirmers saw."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pillbox.drift import baselines, fingerprints, moves, seen
from pillbox.drift.code import Code, Commit
from pillbox.drift.seen import Piece, Seen
from pillbox.drift.subject import Subject, lies_in
from pillbox.errors import Message
from pillbox.format import confirmations
from pillbox.git.runner import NOT_FETCHED, NotFetched
from pillbox.index.prescriptions import Confirmation
from pillbox.model import Drift, Pill

Answer = Literal["yes", "no", "unknown"]

SHALLOW = Message(
    "Drift is unknown in a shallow clone, since this pill or its confirmation does not say what code it saw. "
    "Run `git fetch --unshallow`, or confirm the pill."
)
_PARTIAL = Message("Drift is unknown, since the earlier code cannot be read. {reason}", reason=NOT_FETCHED)
_OTHER_RULES = Message(
    "Drift is unknown, since another version of Pillbox recorded what was seen, and this clone lacks that code. "
    "Check the pill against the code, and confirm it."
)


class Difference(NamedTuple):
    """A piece that HEAD does not have where and as it was seen. `now` is where it is, if it is anywhere."""

    drift: Drift
    piece: Piece
    now: Piece
    accepted: tuple[Seen, ...] = ()
    # Why Pillbox cannot tell, if the change is `unknown`.
    doubt: str = ""


class Watched:
    """One pill's pieces, each with the versions that were seen for its present text."""

    def __init__(self, code: Code, pill: Pill, confirmed: Sequence[Confirmation]) -> None:
        self.subject = Subject(pill)
        self._code = code
        self._pill = pill
        self._stored: dict[Piece, list[Seen]] = defaultdict(list)
        notes = {it.path: confirmations.Note.parse(it.note) for it in confirmed}
        notes = {path: note for path, note in notes.items() if note.vouches_for(pill)}
        by_writer = seen.parse(pill.seen)
        by_readers = seen.parse(entry for note in notes.values() for entry in note.seen)
        checked = {entry.piece for entry in by_readers}
        for entry in [*by_writer, *by_readers]:
            # Flagged code that a narrower citation leaves out is watched only until someone confirms the pill.
            is_settled = checked and entry.piece not in checked and self.subject.is_left_out(entry.piece)
            if self.subject.cited_as(entry.piece) and not is_settled:
                self._stored[entry.piece].append(entry)
        # Confirmations that say nothing of the code, since they were written by hand or by an earlier release.
        self._silent = [path for path, note in notes.items() if not note.seen]
        self._baselines = {pill.path: pill.baseline or ""} | {it.path: baselines.in_note(it.note) for it in confirmed}
        self._commits: dict[str, Commit | None] = {}
        self._in_pill = {self.subject.cited_as(entry.piece) for entry in by_writer}
        recorded = set(map(self.subject.cited_as, self._stored))
        self.unrecorded = [cited for cited in self.subject.paths if cited not in recorded]

    def differences(self) -> list[Difference]:
        """Of HEAD. The work tree may yet have what was seen."""
        found: list[Difference] = []
        for cited in self.subject.paths:
            try:
                found += filter(None, (self._difference(cited, piece) for piece in self._suspects(cited)))
            except NotFetched:
                whole = Piece(cited, "file")
                found.append(Difference(Drift(path=cited, change="unknown"), whole, whole, doubt=_PARTIAL))
        return found

    def pieces(self, cited: str) -> list[Piece]:
        """Where nothing was recorded, they are chosen from the commits that added the pill and its confirmations."""
        if cited not in self.unrecorded:
            return [piece for piece in self._stored if self.subject.cited_as(piece) == cited]
        commits = filter(None, map(self._commit_seen, [self._pill.path, *self._silent]))
        found = list(dict.fromkeys(piece for commit in commits for piece in self._chosen(cited, commit)))
        return [piece for piece in found if piece.name] or found

    def accepts(self, now: Seen, piece: Piece) -> Answer:
        """Whether anyone saw the piece as it is `now`, which may be in another place."""
        if any(entry.matches(now) for entry in self.recorded(piece)):
            return "yes"
        answers = [self._accepts_by_commit(path, now, piece) for path in self._witnesses(piece)]
        answers += [self._accepts_by_other_rules(entry, now) for entry in self.recorded(piece)]
        return "yes" if "yes" in answers else "unknown" if "unknown" in answers else "no"

    def recorded(self, piece: Piece) -> tuple[Seen, ...]:
        return tuple(self._stored.get(piece, []))

    def versions(self, piece: Piece) -> tuple[Seen, ...]:
        """All that were seen of a piece, those in the pill first."""
        commits = filter(None, map(self._commit_seen, self._witnesses(piece)))
        by_commits = [fingerprints.take(piece, commit, self._code.head) for commit in commits]
        return tuple(dict.fromkeys([*self.recorded(piece), *by_commits]))

    def _commit_seen(self, path: str) -> Commit | None:
        """By the pill or one of its confirmations, where it has no fingerprint. None until it is committed."""
        if path not in self._commits:
            added = self._code.that_added(path)
            self._commits[path] = added and baselines.commit_seen(
                self._code, self.subject, added, self._baselines[path]
            )
        return self._commits[path]

    def _chosen(self, cited: str, commit: Commit) -> list[Piece]:
        """The choice is cached, since it takes a parser, which a hook has no time to load."""
        question = ("pieces", fingerprints.installation(), self.subject.key, cited, commit.id)
        return [Piece(*it) for it in self._code.head.verdict(question, lambda: self.subject.pieces(cited, commit))]

    def _suspects(self, cited: str) -> list[Piece]:
        """Its pieces, unless git's ids already show that nothing there has changed."""
        if cited not in self.unrecorded:
            return self.pieces(cited)
        commit = self._commit_seen(self._pill.path)
        if commit is None:
            return []
        then, now = commit.entry(cited), self._code.tip.entry(cited)
        if then and then == now and not self._code.head.is_cut_off_at(commit.id):
            return []
        return self.pieces(cited) or self._chosen(cited, self._code.tip)

    def _difference(self, cited: str, piece: Piece) -> Difference | None:
        code = self._code
        file = code.tip.file(piece.path)
        if file and any(entry.blob == file.blob[:12] for entry in self.recorded(piece)):
            return None
        now = fingerprints.take(piece, code.tip, code.head)
        if now.is_gone:
            # HEAD never has the code of a submodule, so that is for the work tree to settle.
            if code.tip.submodule_around(piece.path):
                return Difference(Drift(path=cited, change="gone"), piece, piece, self.recorded(piece))
            now = moves.follow(code, piece, self.versions(piece), self._pill.path)
        answer = self.accepts(now, piece)
        if answer == "unknown":
            doubt = SHALLOW if self._witnesses(piece) and code.head.repository.depth() else _OTHER_RULES
            return Difference(Drift(path=cited, change="unknown"), piece, now.piece, self.recorded(piece), doubt)
        if answer == "yes" and (now.piece == piece or now.is_gone or lies_in(now.piece.path, cited)):
            return None
        place = now.piece if code.tip.entry(now.piece.path) else piece
        drift = self._drift(cited, piece, now._replace(piece=place), is_same=answer == "yes")
        # A commit from after a move lacks the piece at its old path, which does not mean that anyone saw it gone.
        versions = [it for it in self.versions(piece) if not (it.is_gone and now.is_gone)]
        return Difference(drift, piece, place, tuple(versions))

    def _drift(self, cited: str, piece: Piece, now: Seen, *, is_same: bool) -> Drift:
        """In terms of what was cited. A symbol is named unless all of its file has met the same fate."""
        code = self._code
        moved_to = now.piece.path if now.piece != piece else None
        symbol = piece.name if piece.kind == "definition" else None
        if lies_in(piece.path, cited):
            folder = moves.last_path(code, cited) if moved_to and "*" not in cited else cited
            folder_now = folder if folder != cited else None
            if is_same:
                return Drift(path=cited, change="moved", moved_to=folder_now or moved_to)
            is_there = moved_to or fingerprints.files_in(cited, code.tip)
            return Drift(path=cited, change="changed" if is_there else "gone", moved_to=folder_now)
        if is_same:
            with_its_file = moved_to == moves.last_path(code, piece.path)
            return Drift(path=cited, symbol=None if with_its_file else symbol, change="moved", moved_to=moved_to)
        if now.is_gone and not code.tip.entry(now.piece.path):
            return Drift(path=cited, change="gone")
        return Drift(
            path=cited, symbol=symbol, change="gone" if now.is_gone and symbol else "changed", moved_to=moved_to
        )

    def _witnesses(self, piece: Piece) -> list[str]:
        """The files that vouch for a piece without saying what they saw."""
        is_in_pill = self.subject.cited_as(piece) in self._in_pill
        # A clone that may lack the pill's commit goes by what a later reader has recorded.
        if is_in_pill or (piece in self._stored and self._code.head.repository.depth()):
            return self._silent
        return [self._pill.path, *self._silent]

    def _accepts_by_commit(self, path: str, now: Seen, piece: Piece) -> Answer:
        """A file with no fingerprint saw the code of the commit that added it. Until then, it holds as of now."""
        commit = self._commit_seen(path)
        if commit is None:
            return "yes"
        then = fingerprints.take(piece, commit, self._code.head)
        if then.is_gone:
            then = fingerprints.take(now.piece, commit, self._code.head)
        if not then.matches(now):
            return "no"
        # A shallow clone's oldest commit only seems to have added the file.
        return "unknown" if self._code.head.is_cut_off_at(commit.id) else "yes"

    def _accepts_by_other_rules(self, entry: Seen, now: Seen) -> Answer:
        """If another release or grammar made the fingerprint, it is taken again, from the file that was seen."""
        path = now.piece.path
        if entry.is_gone or now.piece.kind == "folder" or not self._code.tip.file(path):
            return "no"
        if entry.scheme == (fingerprints.scheme(path) if now.is_gone else now.scheme):
            return "no"
        then = fingerprints.of_file(now.piece, self._code.blob_starting(path, entry.blob), self._code.head)
        return "unknown" if then.is_gone else "yes" if then.matches(now) else "no"
