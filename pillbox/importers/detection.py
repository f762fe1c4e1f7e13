"""Hands each file to the first importer that recognises it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pillbox.errors import invalid
from pillbox.format import names
from pillbox.format.text import Unreadable
from pillbox.importers import (
    claude_memory,
    decisions,
    engram,
    export,
    instructions,
    notes,
    rules,
    rust_pillbox,
    server_memory,
    sources,
)
from pillbox.importers.batch import Batch, Source, UnknownFormat
from pillbox.importers.importer import Candidate, Importer

_LOCAL = (
    "is kept for one project, but its capsules apply in every project. "
    "Remove those that hold only there with `pillbox capsule discard ID`."
)

# A narrow format stands above a broad one. The last two take all the Markdown that is left.
IMPORTERS: list[type[Importer]] = [
    rust_pillbox.RustPillbox,
    export.Export,
    server_memory.ServerMemory,
    engram.Engram,
    instructions.Instructions,
    rules.Rules,
    claude_memory.ClaudeMemory,
    decisions.Decisions,
    notes.Notes,
]


def read(paths: Iterable[Path], batch: Batch) -> None:
    importers = [importer(batch) for importer in IMPORTERS]
    found = _sources(paths, batch)
    for source in found:
        candidate = Candidate(source, batch)
        if source.ignored and candidate.may_be_private:
            batch.skip(source.name, "git ignores it, so it may be private. Name it to import it")
            continue
        try:
            _read_file(candidate, importers)
        except Unreadable as fault:
            # One bad note need not stop its folder. The files of a database or an export belong together.
            if source.named or not candidate.is_markdown:
                line = f":{fault.line}" if fault.line > 1 else ""
                raise invalid(
                    "{name}{line}: {reason} Nothing was imported.", name=source.name, line=line, reason=fault.message
                ) from fault
            batch.skip(source.name, f"line {fault.line}: {fault.message}" if fault.line > 1 else fault.message)
    for importer in importers:
        importer.finish()
    # The user chose these files, and only they can tell their taste from what holds in that project alone.
    capsule_files = {item.source.partition("#")[0] for item in batch.items.values() if item.personal}
    for source in found:
        if source.name in capsule_files and batch.scopes.is_local(source.path):
            batch.note(source.name, _LOCAL)


def read_instructions(paths: Iterable[Path], batch: Batch) -> list[Source]:
    """Reads those of the files that are instructions or rules. Returns the ones that could not be read."""
    importers = [instructions.Instructions(batch), rules.Rules(batch)]
    unread = []
    for source in (source for path in paths for source in sources.find(path, batch)):
        try:
            _read_file(Candidate(source, batch), importers)
        except Unreadable:
            unread.append(source)
    return unread


def _read_file(candidate: Candidate, importers: list[Importer]) -> None:
    for importer in importers:
        if importer.recognises(candidate):
            importer.read(candidate)
            return
    if candidate.source.named:
        *others, last = (importer.description for importer in importers)
        raise Unreadable(
            "{reason} Pillbox imports {choices}, and {last}.",
            reason=_why_unknown(candidate),
            choices=", ".join(others),
            last=last,
        )
    candidate.batch.skipped.append(UnknownFormat(candidate.source.name))


def _why_unknown(candidate: Candidate) -> str:
    if not candidate.is_json:
        return "The file is in an unknown format."
    return "The JSON is in an unknown format." if candidate.first_row() else "The file is empty."


def _sources(paths: Iterable[Path], batch: Batch) -> list[Source]:
    found: dict[Path, Source] = {}
    taken: set[tuple[str, bool]] = set()
    for given in paths:
        listed = sources.find(given, batch)
        for source in listed:
            if first := found.get(source.path):
                # A file that the user chose stays chosen, though an earlier folder holds it too.
                found[source.path] = replace(
                    first,
                    named=first.named or source.named,
                    in_personal_folder=first.in_personal_folder or source.in_personal_folder,
                    ignored=first.ignored and source.ignored,
                )
                continue
            if (source.name, source.personal) in taken and not sources.claude_project(source.path):
                raise invalid(
                    "Two of the sources go by the name {name}. Import the folder that holds both.", name=source.name
                )
            if (
                batch.project
                and source.path.is_relative_to(batch.project / names.BOTTLE)
                and names.kind_of(source.name)
            ):
                raise invalid("{name} is in the bottle already. Give a file from outside it.", name=source.name)
            taken.add((source.name, source.personal))
            found[source.path] = source
        if given.name == names.BOTTLE and not listed:
            raise invalid(
                "{given} has no pillbox.db. To copy a bottle, import what `pillbox export` writes there.", given=given
            )
    return sorted(found.values(), key=lambda source: source.path)
