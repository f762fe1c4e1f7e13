"""Records that pills hold for the code as it is now, and decides which revisions say so too."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from pillbox.drift import anchors, baselines
from pillbox.drift.code import Code
from pillbox.drift.subject import Subject, split
from pillbox.errors import PillboxError
from pillbox.format import documents, names
from pillbox.git.ledger import Ledger
from pillbox.index.folder import IndexedFolder
from pillbox.model import FOR_DRIFT, Pill


def baseline(ledger: Ledger | None, pill: Pill) -> str | None:
    """None on the default branch, whose commits are not rewritten. None too if git fails: the write goes on."""
    if ledger and pill.files and not ledger.repository.is_on_default_branch():
        with suppress(PillboxError), ledger.snapshot() as head:
            return baselines.record(Code(head), Subject(pill))
    return None


def write(
    folder: IndexedFolder,
    ledger: Ledger | None,
    confirmed: list[Pill],
    *,
    for_drift: Collection[str] = (),
    with_files: bool = False,
) -> None:
    """One new file in each of the pills' folders. For those `for_drift`, it settles no pair of near-duplicates."""
    for place in dict.fromkeys(names.folder_of(pill.path) for pill in confirmed):
        here = [pill for pill in confirmed if names.folder_of(pill.path) == place]
        notes = {pill.id: anchors.note_for(pill, baseline(ledger, pill), with_files=with_files) for pill in here}
        notes = {id: note + FOR_DRIFT if id in for_drift else note for id, note in notes.items()}
        folder.write(f"{place}/{names.confirmation_name()}", documents.write_ids(notes, notes))


def is_implied(before: Pill, after: Pill, *, checked: bool) -> bool:
    """Whether a revision of a committed pill confirms it. `before` has its labels.

    `checked` says that whoever rewrote the content has compared it with the code. A pill that was not in doubt stays
    so, and that takes a new confirmation: the old ones are for another text, or other files.
    """
    is_rewritten = after.content_digest != before.content_digest
    if not after.files or not (is_rewritten or (after.files, after.symbols) != (before.files, before.symbols)):
        return False
    # Code that changed as it moved is no less in doubt for being cited in its new place.
    destinations = {each.moved_to for each in before.drift if each.change != "moved"}
    return (is_rewritten and checked) or (destinations | _in_doubt(before)).isdisjoint([*after.files, *after.symbols])


def symbols_after(before: Pill, files: Iterable[str], cited_symbols: Iterable[str], text: str) -> tuple[str, ...]:
    """The `symbols` of a labelled pill that is given new `files`.

    A flagged file stays watched for as long as the text names it, or dropping it from `files` would clear the flag.
    """
    files, cited_symbols = set(files), tuple(cited_symbols)
    kept = set(files) - {split(symbol)[0] for symbol in cited_symbols}
    still_named = [path for path in sorted(_in_doubt(before) - files) if names.name_of(path) in text]
    return (*(symbol for symbol in before.symbols if split(symbol)[0] in kept), *cited_symbols, *still_named)


def _in_doubt(pill: Pill) -> set[str]:
    return {each.path for each in pill.drift if each.change != "moved"}
