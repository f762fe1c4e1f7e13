"""Writes a store as JSON Lines, without its credentials. `importers/export.py` reads them back."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from pillbox.format import documents, names, text
from pillbox.format.fields import BY_NAME, HINTS, PILL_KEYS, PRESCRIPTION_KEYS
from pillbox.format.header import Header
from pillbox.format.records import record
from pillbox.format.text import Unreadable
from pillbox.index import files, pills, prescriptions
from pillbox.model import Pill, Prescription, Problem
from pillbox.safety.credentials import redact
from pillbox.store.store import Store

VERSION = 1
TYPE = "pillbox-export"

# What follows from other files than a record's own.
Derived = dict[str, str | None]

KINDS = ("prescription", "discarded", "pill", "closed", "confirmed")


class Exported(NamedTuple):
    """`left_out` are the files that cannot be read, and `redacted` the paths of those that have a credential."""

    lines: list[str]
    left_out: list[Problem]
    redacted: list[str]


def write(store: Store) -> Exported:
    records, redacted = [], []
    # Under the writers' lock, so that the export is of one moment. Readers do not wait for it.
    with store.locked(), store.snapshot() as view:
        left_out = files.unreadable(view.index)
        paths = files.digests_below(view.index, store.folder.top).keys() - {problem.path for problem in left_out}
        derived: dict[str, Derived] = {
            pill.path: {"state": pill.state, "prescription_id": pill.prescription_id}
            for pill in pills.everything(view.index)
        }
        derived |= {each.path: {"state": each.state} for each in prescriptions.newest(view.index, prescriptions.STATES)}
        for path in sorted(path for path in paths if names.kind_of(path) in KINDS):
            # Nothing is read from a `_closed` file, so it need not be text.
            data = b"" if names.kind_of(path) == "closed" else store.folder.read(path)
            clean_path, data, kinds = without_credentials(path, data)
            records.append(_record(clean_path, data, derived.get(path) or derived.get(names.folder_of(path), {})))
            if kinds:
                redacted.append(clean_path)
    lines = [json.dumps(each) for each in ({"type": TYPE, "version": VERSION}, *records, {"type": "end"})]
    return Exported(lines, left_out, redacted)


def agree(path: str, first: bytes, second: bytes) -> bool:
    try:
        one, other = documents.parse(path, first), documents.parse(path, second)
    except Unreadable:
        return False
    if one.pill and other.pill:
        # Release 1 exports the hints in `header` alone.
        kept = {key: getattr(one.pill, key) for key in HINTS if getattr(other.pill, key) == BY_NAME[key].default}
        return one.pill == replace(other.pill, **kept)
    return (one.prescription, set(one.ids), one.notes) == (other.prescription, set(other.ids), other.notes)


def without_credentials(path: str, data: bytes) -> tuple[str, bytes, tuple[str, ...]]:
    """A file's path and bytes, and the kinds of credential that were taken out. One in a title is in the name too."""
    redacted, kinds = redact(text.plain(data))
    if not kinds:
        return path, data, ()
    parsed = documents.parse(path, data)
    if pill := parsed.pill:
        clean = replace(pill, **dict(_redacted(pill, (*PILL_KEYS, "content"))))
        data = documents.write_pill(clean)
        if clean.title != pill.title:
            path = f"{names.folder_of(path)}/{names.name_for(clean.title, pill.id)}.md"
    elif prescription := parsed.prescription:
        data = documents.write_prescription(replace(prescription, **dict(_redacted(prescription, PRESCRIPTION_KEYS))))
    else:
        data = documents.write_ids(parsed.ids, parsed.notes)
    # This keeps what a person typed beside the fields, unless the redaction has broken the header.
    return path, redacted.encode() if agree(path, redacted.encode(), data) else data, kinds


def _record(path: str, data: bytes, derived: Derived) -> dict[str, Any]:
    parsed = documents.parse(path, data)
    if pill := parsed.pill:
        kind = "capsule" if path.startswith(names.CAPSULES) else "pill"
        keys = [
            key for key in (*PILL_KEYS, "content") if key not in HINTS or getattr(pill, key) != BY_NAME[key].default
        ]
        fields = {key: getattr(pill, key) for key in keys} | derived
        usual = documents.write_pill(pill)
    elif prescription := parsed.prescription:
        kind = "prescription"
        fields = {key: getattr(prescription, key) for key in PRESCRIPTION_KEYS}
        fields |= derived
        usual = documents.write_prescription(prescription)
    else:
        marker: dict[str, Any] = {"type": names.kind_of(path), "path": path, "ids": parsed.ids}
        if parsed.notes:
            marker["notes"] = [f"{id} {note}" for id, note in parsed.notes.items()]
        if data != documents.write_ids(parsed.ids, parsed.notes):
            marker["header"] = text.plain(data)
        return marker
    if (source := text.plain(data)).encode() != usual:
        # What a person typed: other keys, comments, or no header at all.
        fields["header"] = source[: len(source) - len(Header(source).body)] if pill else source
    return {"type": kind, **record(fields), "path": path}


def _redacted(holder: Pill | Prescription, keys: Iterable[str]) -> Iterator[tuple[str, Any]]:
    for key in keys:
        value = getattr(holder, key)
        if isinstance(value, str):
            yield key, redact(value)[0]
        elif isinstance(value, tuple):
            yield key, tuple(redact(each)[0] for each in value)
