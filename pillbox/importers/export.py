"""Our own export: JSON Lines with a record for each file. Every later release must read version 1."""

import re
from datetime import datetime
from typing import Any

from pillbox.errors import PillboxError
from pillbox.format import confirmations, dates, documents, names, text
from pillbox.format.fields import FIELDS, Field
from pillbox.format.text import Unreadable
from pillbox.importers.batch import Batch, Copy
from pillbox.importers.importer import Candidate, Importer
from pillbox.importers.rows import Row
from pillbox.model import Pill, Prescription
from pillbox.store.export import KINDS, TYPE, VERSION, agree, without_credentials

MAX_BYTES = 256 << 20
_PATH = re.compile(rf"(?:{re.escape(names.BOTTLE)}|{names.CAPSULES})(?:/[^./\\\0-\x1f][^/\\\0-\x1f]{{0,254}}){{1,40}}")


class Export(Importer):
    description = "the output of `pillbox export`"

    def recognises(self, candidate: Candidate) -> bool:
        if not candidate.mentions(TYPE):
            return False
        # Our own export may be larger than any other JSON.
        first = candidate.first_row(MAX_BYTES) if TYPE.encode() in candidate.text_start[:200] else candidate.first_row()
        return first is not None and "version" in first and first.text("type") == TYPE

    def read(self, candidate: Candidate) -> None:
        self.batch.has_export = True
        kind = TYPE
        for row in candidate.rows():
            kind = row.text("type").lower()
            if kind == TYPE:
                if row.text("version").removesuffix(".0") != str(VERSION):
                    raise PillboxError(
                        "unsupported_format",
                        "{name} is an export of version {value}, and this Pillbox reads version {version}. "
                        "Upgrade Pillbox.",
                        name=candidate.source.name,
                        value=row.text("version")[:20],
                        version=VERSION,
                    )
            elif kind != "end":
                self.batch.add(_copy(kind, row, self.batch), candidate.source)
        if kind != "end":
            raise Unreadable('The export is cut short: its last line is not {"type": "end"}. Export it again.')


def _copy(kind: str, row: Row, batch: Batch) -> Copy:
    path = row.exact("path")
    if kind not in (*KINDS, "capsule"):
        raise row.fault(f"has the unknown type `{kind[:40]}`")
    fits = names.kind_of(path) == kind.replace("capsule", "pill") and path.startswith(".") != (kind == "capsule")
    if not (_PATH.fullmatch(path) and fits and path == path.encode(errors="replace").decode()):
        raise row.fault(f"has the path {path[:80]!r}, which is no place for a file of type `{kind}`")
    try:
        if kind in ("pill", "capsule", "prescription"):
            data = _file(kind, path, row)
        else:
            data = documents.write_ids(row.texts("ids"), _notes(row))
            typed = row.exact("header").encode()
            data = typed if typed and agree(path, typed, data) else data
        if len(data) > text.MAX_FILE_BYTES:
            raise text.too_large()
        return _without_credentials(Copy(path, data, documents.parse(path, data)), batch)
    except UnicodeEncodeError:
        raise row.fault("has text that is not valid Unicode") from None
    except Unreadable as error:
        raise Unreadable(error.message, row.line) from error


def _notes(row: Row) -> dict[str, str]:
    """Each is an id and a note. It goes through the format, so that only what reads as a note is kept."""
    lines = (confirmations.line_for(*note.partition(" ")[::2]) for note in row.texts("notes"))
    return confirmations.notes_in("".join(lines))


def _file(kind: str, path: str, row: Row) -> bytes:
    id = row.text("id")
    if not (names.ID.fullmatch(id) and id[0] == {"pill": "p", "capsule": "c", "prescription": "r"}[kind]):
        raise row.fault(f"has `{id[:40]}`, which is not the id of a {kind}")
    if not row.text("title"):
        raise row.fault("has no `title`")
    typed = row.exact("header")
    if kind == "prescription":
        author, agent, branch = (row.text(key) or None for key in ("author", "agent", "branch"))
        usual = documents.write_prescription(
            Prescription(
                id=id, title=row.text("title"), author=author, agent=agent, branch=branch, opened=_time(row, "opened")
            )
        )
    else:
        pill = _pill(row)
        usual = documents.write_pill(pill)
        if pill.content:
            typed += ("\n" if typed else "") + text.escape_markers(pill.content) + "\n"
    # The fields are the truth. The header as it was typed is used for as long as it agrees with them.
    return typed.encode() if "header" in row and agree(path, typed.encode(), usual) else usual


def _pill(row: Row) -> Pill:
    header: dict[str, Any] = {field.name: value for field in FIELDS if (value := _value(row, field)) or value is False}
    return Pill(**header, content=text.trim(text.unix_lines(row.exact("content"))))


def _value(row: Row, field: Field) -> Any:
    match field.type:
        case "text":
            return row.text(field.name)
        case "time":
            return _time(row, field.name)
        case "paths" | "ids" | "lines":
            return tuple(row.texts(field.name))
        case "flag":
            return row.flag(field.name, field.default)


def _time(row: Row, key: str) -> datetime | None:
    try:
        return dates.read_time(row.text(key)) if row.text(key) else None
    except ValueError as error:
        raise row.fault(f"has a `{key}` that {error}") from None


def _without_credentials(copy: Copy, batch: Batch) -> Copy:
    path, data, kinds = without_credentials(copy.path, copy.data)
    if not kinds:
        return copy
    batch.note(path, f"had a credential, which is redacted ({', '.join(kinds)}).")
    return Copy(path, data, documents.parse(path, data))
