"""Compares what one pill watches with all that its writer and its confirmers saw."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pillbox.drift import fingerprints, moves, seen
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
_NO_SUBMODULE = Message("Drift is unknown, since the submodule is not checked out. Run `git submodule update --init`.")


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
        # Each entry, with the path of the pill or the confirmation that has it.
        self._stored: dict[Piece, list[tuple[Seen, str]]] = defaultdict(list)
        # Confirmations that say nothing of the code, since they were written by hand or by an earlier release.
        self._silent: list[str] = []
        notes = [(it.path, confirmations.Note.parse(it.note)) for it in confirmed]
        records = [(path, note.seen) for path, note in notes if note.vouches_for(pill)]
        for path, entries in [(pill.path, pill.seen), *records]:
            for entry in seen.parse(entries):
                if self.subject.cited_as(entry.piece):
                    self._stored[entry.piece].append((entry, path))
            if not entries and path != pill.path:
                self._silent.append(path)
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
        """Where nothing was recorded, they are chosen from the code of the commit that added the pill."""
        if cited not in self.unrecorded:
            return [piece for piece in self._stored if self.subject.cited_as(piece) == cited]
        commit = self.commit_of(self._pill.path)
        return self.subject.pieces(cited, commit) if commit else []

    def accepts(self, now: Seen, piece: Piece) -> Answer:
        """Whether anyone saw the piece as it is `now`, which may be in another place."""
        stored = self._stored.get(piece, [])
        if any(entry.fingerprint == now.fingerprint or (now.blob and entry.blob == now.blob) for entry, _ in stored):
            return "yes"
        answers = [self._accepts_by_commit(path, now, piece) for path in self._witnesses(piece)]
        for entry, path in stored:
            if entry.scheme != now.scheme and not (entry.is_gone or now.is_gone):
                answers.append(self._accepts_by_other_rules(entry, path, now))
        return "yes" if "yes" in answers else "unknown" if "unknown" in answers else "no"

    def versions(self, piece: Piece) -> tuple[Seen, ...]:
        """All that were seen of a piece, those in the pill first."""
        commits = filter(None, map(self.commit_of, self._witnesses(piece)))
        by_commits = [fingerprints.take(piece, commit, self._code.head) for commit in commits]
        return tuple(dict.fromkeys([*self._recorded(piece), *by_commits]))

    def commit_of(self, path: str) -> Commit | None:
        """The commit that added a pill or a confirmation."""
        added = self._code.head.additions([path])[path]
        return self._code.at(added) if added else None

    def _recorded(self, piece: Piece) -> tuple[Seen, ...]:
        return tuple(entry for entry, _ in self._stored.get(piece, []))

    def _suspects(self, cited: str) -> list[Piece]:
        """Its pieces, unless git's ids already show that nothing there has changed."""
        if cited not in self.unrecorded:
            return self.pieces(cited)
        commit = self.commit_of(self._pill.path)
        if commit is None:
            return []
        then, now = commit.entry(cited), self._code.tip.entry(cited)
        if then and then == now and not self._code.head.is_cut_off_at(commit.id):
            return []
        return self.pieces(cited) or self.subject.pieces(cited, self._code.tip)

    def _difference(self, cited: str, piece: Piece) -> Difference | None:
        file = self._code.tip.file(piece.path)
        if file and any(entry.blob == file.blob[:12] for entry in self._recorded(piece)):
            return None
        now = fingerprints.take(piece, self._code.tip, self._code.head)
        renamed = None
        if now.is_gone:
            if self._code.is_out_of_reach(piece.path):
                return Difference(Drift(path=cited, change="unknown"), piece, piece, doubt=_NO_SUBMODULE)
            renamed = moves.renamed_to(self._code, piece.path)
            now = self._moved(piece, renamed) or now
        answer = self.accepts(now, piece)
        if answer == "yes" and now.piece == piece:
            return None
        if answer == "unknown":
            doubt = SHALLOW if self._witnesses(piece) and self._code.head.repository.depth() else _OTHER_RULES
            return Difference(Drift(path=cited, change="unknown"), piece, now.piece, self._recorded(piece), doubt)
        drift = self._drift(cited, piece, now, is_same=answer == "yes", renamed=renamed)
        return Difference(drift, piece, now.piece, self.versions(piece)) if drift else None

    def _drift(self, cited: str, piece: Piece, now: Seen, *, is_same: bool, renamed: str | None) -> Drift | None:
        """In terms of what was cited. A symbol is named unless all of its file has met the same fate."""
        moved_to = now.piece.path if now.piece != piece else None
        has_file = bool(self._code.tip.entry(piece.path) or renamed)
        symbol = piece.name if piece.kind == "definition" else None
        if lies_in(piece.path, cited):
            folder_now = moves.renamed_to(self._code, cited) if moved_to and "*" not in cited else None
            if is_same:
                return (
                    None
                    if lies_in(now.piece.path, cited)
                    else Drift(path=cited, change="moved", moved_to=folder_now or moved_to)
                )
            is_there = moved_to or fingerprints.files_in(cited, self._code.tip)
            return Drift(path=cited, change="changed" if is_there else "gone", moved_to=folder_now)
        if is_same:
            return Drift(path=cited, symbol=None if moved_to == renamed else symbol, change="moved", moved_to=moved_to)
        if now.is_gone and not has_file:
            return Drift(path=cited, change="gone")
        return Drift(
            path=cited, symbol=symbol, change="gone" if now.is_gone and symbol else "changed", moved_to=moved_to
        )

    def _moved(self, piece: Piece, renamed: str | None) -> Seen | None:
        """The piece where it is now: wherever it is unchanged, or else where it has surely gone."""
        code = self._code
        if renamed and not (there := fingerprints.take(piece._replace(path=renamed), code.tip, code.head)).is_gone:
            return there
        blobs = sorted({it.blob for it in self.versions(piece) if it.blob})
        others = [piece._replace(path=path) for path in moves.candidates(code, piece, blobs)]
        found = [there for other in others if not (there := fingerprints.take(other, code.tip, code.head)).is_gone]
        same = {it.fingerprint for it in self.versions(piece)}
        if unchanged := [there for there in found if there.fingerprint in same]:
            return unchanged[0]
        # A namesake that was there all along is another thing.
        commit = self.commit_of(self._pill.path) if found and piece.kind == "definition" else None
        earlier = {it: fingerprints.take(it.piece, commit, code.head).fingerprint for it in found if commit}
        arrived = [it for it, then in earlier.items() if then == seen.GONE or then in same]
        return arrived[0] if len(arrived) == 1 else None

    def _witnesses(self, piece: Piece) -> list[str]:
        """The files that vouch for a piece without saying what they saw."""
        return self._silent if piece in self._stored else [self._pill.path, *self._silent]

    def _accepts_by_commit(self, path: str, now: Seen, piece: Piece) -> Answer:
        """A file with no fingerprint saw the code of the commit that added it. Until then, it holds as of now."""
        commit = self.commit_of(path)
        if commit is None:
            return "yes"
        then = [fingerprints.take(place, commit, self._code.head) for place in dict.fromkeys([piece, now.piece])]
        if all(it.fingerprint != now.fingerprint for it in then):
            return "no"
        # A shallow clone's oldest commit only seems to have added the file.
        return "unknown" if self._code.head.is_cut_off_at(commit.id) else "yes"

    def _accepts_by_other_rules(self, entry: Seen, path: str, now: Seen) -> Answer:
        """Another release or grammar made this fingerprint, so it is taken again, from the file that was seen."""
        code = self._code
        commit = None if (file := code.blob_starting(entry.piece.path, entry.blob)) else self.commit_of(path)
        if commit and not code.head.is_cut_off_at(commit.id):
            file = commit.file(entry.piece.path)
        then = fingerprints.of_file(entry.piece, file)
        if then.is_gone or then.scheme != now.scheme:
            return "unknown"
        return "yes" if then.fingerprint == now.fingerprint else "no"
