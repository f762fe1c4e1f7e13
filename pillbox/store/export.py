"""A store as JSON Lines. `importers/export.py` reads them back."""

import json
from dataclasses import replace
from typing import Any

from pillbox.format import documents, names, text
from pillbox.format.fields import HINTS, PILL_KEYS, PRESCRIPTION_KEYS
from pillbox.format.header import Header
from pillbox.format.records import record
from pillbox.index import files, pills, prescriptions
from pillbox.model import Problem
from pillbox.store.store import Store

VERSION = 1
TYPE = "pillbox-export"

# By path: what follows from other files than the one at that path.
Derived = dict[str, dict[str, str | None]]

KINDS = ("prescription", "discarded", "pill", "closed", "confirmed")


def write(store: Store) -> tuple[list[str], list[Problem]]:
    """The lines of the export, and the files that are not in it because they cannot be read."""
    # Under the writers' lock, so that the export is of one moment. Readers do not wait for it.
    with store.locked(), store.snapshot() as view:
        left_out = files.unreadable(view.index)
        paths = files.digests_below(view.index, store.folder.top).keys() - {problem.path for problem in left_out}
        derived: Derived = {
            pill.path: {"state": pill.state, "prescription_id": pill.prescription_id}
            for pill in pills.everything(view.index)
        }
        derived |= {each.path: {"state": each.state} for each in prescriptions.newest(view.index, prescriptions.STATES)}
        records = [
            _record(path, store.folder.read(path), derived) for path in sorted(paths) if names.kind_of(path) in KINDS
        ]
    return [json.dumps(each) for each in ({"type": TYPE, "version": VERSION}, *records, {"type": "end"})], left_out


def _record(path: str, data: bytes, derived: Derived) -> dict[str, Any]:
    parsed = documents.parse(path, data)
    if pill := parsed.pill:
        kind = "capsule" if path.startswith(names.CAPSULES) else "pill"
        keys = [key for key in (*PILL_KEYS, "content") if key not in HINTS or getattr(pill, key)]
        fields = {key: getattr(pill, key) for key in keys} | derived[path]
        # Without the hints, so that they are in `header` too, where release 1 keeps them.
        usual = documents.write_pill(replace(pill, symbols=(), baseline=None))
    elif prescription := parsed.prescription:
        kind = "prescription"
        fields = {key: getattr(prescription, key) for key in PRESCRIPTION_KEYS}
        fields |= derived[prescription.path]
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
