"""Who vouches for a pill, and for which code: its writer, whoever confirms it, and whoever gives it new content."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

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


def seen_by_writer(project: Path, ledger: Ledger | None, pill: Pill) -> tuple[str, ...]:
    """If git fails, the write goes on with the files as they lie on the disk."""
    if not (pill.files and pill.watch):
        return ()
    subject = Subject(pill)
    if ledger:
        with suppress(PillboxError), ledger.snapshot() as head:
            return tuple(map(str, recording.first_sight(Code(head), subject, subject.paths)))
    return tuple(map(str, recording.without_git(project, subject)))


def seen_after_revision(project: Path, view: WorkTreeView, before: Pill, after: Pill) -> tuple[str, ...]:
    """For a revision that vouches for nothing. Confirmations lapse with it, so the pill takes over what they saw."""
    if not (view.ledger and after.watch):
        subject = Subject(after)
        kept = [entry for entry in seen.parse(before.seen) if subject.cited_as(entry.piece)]
        return tuple(map(str, kept)) or seen_by_writer(project, None, after)
    with view.ledger.snapshot() as head:
        code = Code(head)
        watched = findings.watched(view.index, code, [before])[before.path]
        return tuple(map(str, recording.carried_over(code, watched, Subject(after))))


def notes(view: WorkTreeView, project: Path, pills: Sequence[Pill], *, as_distinct: bool) -> dict[str, Note]:
    """By each pill's path, what a confirmation of it would say now, apart from who made it and why."""
    found = {pill.path: Note(version_of(pill), "as distinct" if as_distinct else "", pill.title) for pill in pills}
    watching = [pill for pill in pills if pill.files and pill.watch and not as_distinct]
    if not view.ledger:
        return found | {it.path: found[it.path]._replace(seen=seen_by_writer(project, None, it)) for it in watching}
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
