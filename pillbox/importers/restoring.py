"""Plans how the files of an export join a store: as they were, or into what is there already."""

from dataclasses import replace

from pillbox.format import documents, editing, names, text
from pillbox.format.fields import PILL_KEYS
from pillbox.importers.batch import Batch, Copy
from pillbox.importers.plan import Plan
from pillbox.model import Pill


def restore(copies: list[Copy], plan: Plan, batch: Batch) -> None:
    moved = {
        prescription.path: plan.folders[prescription.id]
        for copy in copies
        if (prescription := copy.parsed.prescription) and prescription.id in plan.folders and not plan.exists(copy.path)
    }
    by_path = {pill.path: pill for pill in plan.pills}
    # Markers go first, so that a discarded pill is never live, even if the import is killed.
    for copy in sorted(copies, key=lambda copy: copy.parsed.pill is not None):
        folder = names.folder_of(copy.path)
        path = f"{moved.get(folder, folder)}/{names.name_of(copy.path)}"
        if not (pill := copy.parsed.pill):
            plan.create(path, copy.data)
            continue
        old = by_path[path] if path in by_path and by_path[path].id == pill.id else plan.by_id.get(pill.id)
        if old:
            _update(old, pill, plan, batch)
        elif problem := plan.troubled.get(pill.id):
            batch.skip(copy.path, f"its file here needs repair first. {problem.path}: {problem.message}")
        else:
            if plan.exists(path):
                path = f"{names.folder_of(path)}/{names.name_for(pill.title, pill.id)}.md"
            # A pill with no header has its id from its path.
            plan.writes[path] = copy.data if path == copy.path else documents.write_pill(pill)
            plan.record("added", replace(pill, path=path))
    for copy in copies:
        if names.kind_of(copy.path) == "discarded" and copy.path not in plan.writes and plan.exists(copy.path):
            _add_discarded_ids(copy, plan, batch)


def _update(old: Pill, new: Pill, plan: Plan, batch: Batch) -> None:
    """An export does not say which side is newer, so it replaces only text that git can bring back."""
    data, here = plan.read(old.path), plan.pill_at(old.path)
    differing = [key for key in documents.differences(here, new) if key not in ("supersedes", "pinned")]
    is_kept = bool(differing) and not plan.is_committed(old.path)
    if is_kept:
        way_out = "purge it" if plan.store.noun == "capsule" else "commit or purge it"
        batch.note(
            old.path,
            f"differs from the export, and keeps its own {', '.join(differing)}, which has no other copy. "
            f"To take the export's, {way_out}, and import again.",
        )
    new = replace(
        here if is_kept else new,
        supersedes=tuple(dict.fromkeys((*here.supersedes, *new.supersedes))),
        pinned=new.pinned or here.pinned,
        discarded=new.discarded or here.discarded,
    )
    changes = {key: getattr(new, key) for key in PILL_KEYS if getattr(new, key) != getattr(here, key)}
    content = new.content if new.content != here.content else None
    if changes or content is not None:
        plan.writes[old.path] = editing.edit(data, changes, PILL_KEYS, content)
    plan.record("updated" if old.path in plan.writes else "unchanged", replace(new, path=old.path))


def _add_discarded_ids(copy: Copy, plan: Plan, batch: Batch) -> None:
    try:
        here = documents.parse(copy.path, plan.read(copy.path))
    except text.Unreadable as error:
        batch.skip(copy.path, f"its file here needs repair first. {error.message}")
        return
    if missing := set(copy.parsed.ids) - set(here.ids):
        # Added at the end, so that a person's comments stay.
        typed = text.plain(plan.read(copy.path)).rstrip("\n")
        plan.writes[copy.path] = f"{typed}\n".lstrip("\n").encode() + documents.write_ids(missing, copy.parsed.notes)
