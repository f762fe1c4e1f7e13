"""The life of a prescription's folder. Opening, closing and discarding each add one file to it."""

from collections.abc import Collection
from dataclasses import replace

from pillbox.errors import Message, PillboxError, Stale
from pillbox.format import dates, documents, names
from pillbox.format.text import blob_id
from pillbox.index import files, pills, prescriptions
from pillbox.index.filters import Filters
from pillbox.model import Pill, Prescription
from pillbox.safety import screening
from pillbox.store import ids
from pillbox.store.store import Store


def read(bottle: Store, id: str) -> Prescription:
    with bottle.snapshot() as view:
        return view.prescription(id)


def to_change(bottle: Store, id: str, versions: Collection[str] = ()) -> Prescription:
    """Given `versions`, it must have one of them now."""
    with bottle.snapshot() as view:
        prescription = ids.the_only(view.folders_with_id(id))
    if versions and version(bottle, prescription) not in versions:
        raise Stale(
            "conflict", "{id} has changed since it was read. Read it again, and redo the change.", id=prescription.id
        )
    return prescription


def require_open(bottle: Store, id: str) -> Prescription:
    try:
        prescription = to_change(bottle, id)
        if prescription.state == "open":
            return prescription
        if is_elsewhere(bottle, prescription):
            fault = Message(
                "{id} is not on this branch, though some of its pills are. "
                "If it was opened on another, switch back to go on with it.",
                id=prescription.id,
            )
        elif prescription.state == "closed":
            fault = Message("{id} is closed.", id=prescription.id)
        else:
            fault = Message("{id} is discarded.", id=prescription.id)
    except PillboxError as error:
        if not id.strip():
            fault = Message("A pill needs an open prescription.")
        elif error.code == "not_found":
            fault = Message(
                "There is no prescription {id!r} on this branch. "
                "If it was opened on another, switch back to go on with it.",
                id=id[:60],
            )
        else:
            raise
    raise PillboxError("prescription_required", "{fault} {advice}", fault=fault, advice=_how_to_get_one(bottle))


def is_elsewhere(bottle: Store, prescription: Prescription) -> bool:
    """Whether it counts as closed only for lack of its own file, as after a switch that left its new pills behind."""
    own_files = (f"{prescription.path}/{name}" for name in (names.PRESCRIPTION, names.CLOSED, names.DISCARDED))
    return bool(names.id_in_name(prescription.path)) and not any(map(bottle.folder.exists, own_files))


def find_open(bottle: Store, like: Prescription) -> Prescription | None:
    """The newest open one with the same author and title. Agents do not repeat a title's case and spacing exactly."""
    with bottle.snapshot() as view:
        own = prescriptions.open_by(view.index, like.author)
    return next((it for it in own if it.title.casefold().split() == like.title.casefold().split()), None)


def create(bottle: Store, draft: Prescription) -> Prescription:
    moment = dates.now()
    id = names.new_id("r", moment)
    folder = f"{names.BOTTLE}/{moment:%Y-%m}/{names.name_for(draft.title, id)}"
    prescription = replace(draft, id=id, opened=moment.replace(microsecond=0), path=folder)
    bottle.folder.write(f"{folder}/{names.PRESCRIPTION}", documents.write_prescription(prescription))
    return screening.record(prescription)


def close(bottle: Store, prescription: Prescription) -> None:
    # A discarded one too, so that it stays closed when it is restored.
    path = f"{prescription.path}/{names.CLOSED}"
    # One of another branch is open there. The marker goes back with the pills that a switch has left here.
    if (prescription.state != "closed" or is_elsewhere(bottle, prescription)) and not bottle.folder.exists(path):
        bottle.folder.write(path, b"")


def discard(bottle: Store, id: str, versions: Collection[str] = ()) -> Prescription:
    """Close it, and hide the pills that are here now. One that arrives later, from another branch, stays live."""
    with bottle.locked():
        prescription = to_change(bottle, id, versions)
        with bottle.snapshot() as view:
            for problem in files.problems(view.index):
                if problem.path == f"{prescription.path}/{names.DISCARDED}":
                    raise PillboxError(
                        "conflict",
                        "{path}:{line}: {reason}",
                        path=problem.path,
                        line=problem.line,
                        reason=problem.message,
                    )
            present = prescriptions.pill_ids(view.index, prescription.path)
            hidden = prescriptions.discarded_ids(view.index, prescription.path)
        if prescription.state != "discarded" or present - hidden:
            _write_discarded_list(bottle, prescription.path, hidden | present)
        return read(bottle, id)


def restore(bottle: Store, id: str) -> Prescription:
    with bottle.locked():
        prescription = to_change(bottle, id)
        with bottle.snapshot() as view:
            markers = prescriptions.marker_paths(view.index, [prescription.path])
        for path in markers:
            if names.kind_of(path) == "discarded":
                bottle.folder.remove(path)
        return read(bottle, id)


def take_off_discarded_list(bottle: Store, pill: Pill) -> None:
    folder = names.folder_of(pill.path)
    with bottle.snapshot() as view:
        hidden = prescriptions.discarded_ids(view.index, folder)
    if pill.id in hidden:
        _write_discarded_list(bottle, folder, hidden - {pill.id})


def undiscarded_titles(bottle: Store, prescription: Prescription) -> dict[str, str]:
    """By id, the pills that a purge would delete although nobody discarded them. A merge can bring one."""
    with bottle.snapshot() as view:
        return prescriptions.undiscarded_titles(view.index, prescription.path)


def version(bottle: Store, prescription: Prescription) -> str:
    """Changes when it or one of its pills does. A confirmation changes neither."""
    own = [
        (path, digest)
        for path, digest in _own_files(bottle, prescription).items()
        if names.kind_of(path) != "confirmed"
    ]
    return blob_id(ascii(own).encode())


def only_copies(bottle: Store, prescription: Prescription) -> list[Pill]:
    """Its pills that are neither committed nor discarded."""
    with bottle.snapshot() as view:
        found = pills.newest(view.index, Filters(state="all", folder=prescription.path))
        kept = {pill.path: pill for pill in found if not pill.discarded}
        return [kept[path] for path in view.not_in_git(prescription.path) if path in kept]


def require_purgeable(bottle: Store, prescription: Prescription, given_up: Collection[str] = ()) -> None:
    """A purge must not take the only copy of a pill that nobody discarded, unless a person has `given_up` its id."""
    with bottle.snapshot() as view:
        for problem in files.unreadable(view.index):
            if names.folder_of(problem.path) == prescription.path and names.kind_of(problem.path) == "pill":
                raise PillboxError(
                    "conflict",
                    "Nothing was purged, since {path} cannot be read. Mend it, or move it out of that folder.",
                    path=problem.path,
                )
    if lost := [pill for pill in only_copies(bottle, prescription) if pill.id not in given_up]:
        raise PillboxError(
            "conflict",
            "Nothing was purged, since “{title}” is neither committed nor discarded. "
            "To give up its pills, discard {id} first.",
            title=lost[0].title,
            id=prescription.id,
        )


def purge(bottle: Store, id: str, versions: Collection[str] = (), *, given_up: Collection[str] = ()) -> Prescription:
    """Delete it with its pills, and no other file. Pills go first, so that stopping halfway revives none."""
    with bottle.locked():
        prescription = to_change(bottle, id, versions)
        require_purgeable(bottle, prescription, given_up)
        own = _own_files(bottle, prescription)
        with bottle.purging():
            for kinds in (("pill",), ("prescription",), ("confirmed", "closed", "discarded")):
                for path in own:
                    if names.kind_of(path) in kinds:
                        bottle.folder.remove(path)
        return prescription


def _how_to_get_one(bottle: Store) -> Message:
    with bottle.snapshot() as view:
        open_now = prescriptions.newest(view.index, ("open",), 10)
    if not open_now:
        return Message(
            "None is open, so call prescription_open (`pillbox prescription open`), or give `prescription_title`."
        )
    return Message(
        "Open now: {prescriptions}. "
        "Use one, or call prescription_open (`pillbox prescription open`), or give `prescription_title`.",
        prescriptions=", ".join(f'{each.id} "{each.title[:80]}"' for each in open_now),
    )


def _own_files(bottle: Store, prescription: Prescription) -> dict[str, str]:
    """Each path with its digest. Not those in subfolders, which are prescriptions of their own."""
    with bottle.snapshot() as view:
        below = files.digests_below(view.index, prescription.path)
    return {path: digest for path, digest in below.items() if names.folder_of(path) == prescription.path}


def _write_discarded_list(bottle: Store, folder: str, hidden: set[str]) -> None:
    bottle.folder.write(f"{folder}/{names.DISCARDED}", documents.write_ids(hidden))
