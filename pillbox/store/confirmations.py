"""Who vouches for a pill, and for which code: its writer, whoever confirms it, and whoever gives it new content."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from pillbox.drift import findings, recording, seen
from pillbox.drift.code import Code
from pillbox.drift.subject import Subject, split
from pillbox.errors import PillboxError
from pillbox.format import documents, names
from pillbox.format.confirmations import Note, Purpose, version_of
from pillbox.git.ledger import Ledger
from pillbox.index.folder import IndexedFolder
from pillbox.model import Pill
from pillbox.store.view import WorkTreeView


def seen_by_writer(ledger: Ledger | None, pill: Pill) -> tuple[str, ...]:
    """Only git can say which files are safe to fingerprint. Without it, the commit that adds the pill will count."""
    if ledger and pill.files and pill.watch:
        with suppress(PillboxError), ledger.snapshot() as head:
            return tuple(map(str, recording.first_sight(Code(head), Subject(pill))))
    return ()


def seen_after_revision(view: WorkTreeView, before: Pill, after: Pill, *, vouches: bool) -> tuple[str, ...]:
    """Confirmations lapse with a revision, so one that `vouches` for nothing takes over what they saw."""
    subject = Subject(after)
    if view.ledger and after.files and (after.watch or (vouches and before.seen)):
        with suppress(PillboxError), view.ledger.snapshot() as head:
            code = Code(head)
            watched = findings.watched(view.index, code, [before])[before.path]
            record = recording.rewritten if vouches else recording.carried_over
            return tuple(map(str, record(code, watched, subject)))
    # What was seen for the old content must not outlive it.
    return () if vouches else tuple(str(it) for it in seen.parse(before.seen) if subject.cited_as(it.piece))


def has_new_subject(before: Pill, after: Pill) -> bool:
    """Whether an edit may change what is watched. A new title does so only if it names other code."""
    is_cited_alike = (after.files, after.symbols, after.watch) == (before.files, before.symbols, before.watch)
    return not is_cited_alike or Subject(after).names != Subject(before).names


def notes(view: WorkTreeView, pills: Sequence[Pill], *, as_distinct: bool) -> dict[str, Note]:
    """By each pill's path, what a confirmation of it would say now, apart from who made it and why."""
    found = {pill.path: Note(version_of(pill), "as distinct" if as_distinct else "", pill.title) for pill in pills}
    watching = [pill for pill in pills if pill.files and (pill.watch or pill.seen) and not as_distinct]
    if not (view.ledger and watching):
        return found
    flagged = {pill.path for pill in view.labelled(watching) if pill.files_changed or pill.files_gone}
    with view.ledger.snapshot() as head:
        code = Code(head)
        for path, watched in findings.watched(view.index, code, watching).items():
            purpose: Purpose = "for drift" if path in flagged or recording.unseen(code, watched) else ""
            entries = tuple(map(str, recording.second_sight(code, watched)))
            found[path] = found[path]._replace(purpose=purpose, seen=entries)
    return found


def write(folder: IndexedFolder, confirmed: Sequence[tuple[Pill, Note]]) -> None:
    """One new file in each of the pills' folders."""
    for place in dict.fromkeys(names.folder_of(pill.path) for pill, _ in confirmed):
        here = {pill.id: str(note) for pill, note in confirmed if names.folder_of(pill.path) == place}
        folder.write(f"{place}/{names.confirmation_name()}", documents.write_ids(here, here))


def symbols_after(before: Pill, files: Iterable[str], cited_symbols: Iterable[str], text: str) -> tuple[str, ...]:
    """The `symbols` of a labelled pill that is given new `files`.

    A flagged file stays watched for as long as the text names it, or dropping it from `files` would clear the flag.
    """
    files, cited_symbols = set(files), tuple(cited_symbols)
    kept = files - {split(symbol)[0] for symbol in cited_symbols}
    in_doubt = {each.path for each in before.drift if each.change != "moved" and each.moved_to not in files}
    still_named = [path for path in sorted(in_doubt - files) if names.name_of(path) in text]
    return (*(symbol for symbol in before.symbols if split(symbol)[0] in kept), *cited_symbols, *still_named)
