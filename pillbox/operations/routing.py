"""Changes that name pills by id alone, where those may be in any of the repository's bottles."""

import os
import re
from collections.abc import Iterable, Sequence

from pillbox.core.bottle import Bottle
from pillbox.core.workspace import Workspace
from pillbox.errors import invalid
from pillbox.files.cleaning import listed
from pillbox.model import Pill


def confirm(workspace: Workspace, place: str | None, ids: Iterable[str]) -> list[Pill]:
    """Each in its own bottle. If one id is wrong, nothing is confirmed."""
    by_bottle: dict[Bottle, list[str]] = {}
    for id in listed(ids):
        by_bottle.setdefault(workspace.bottle(place, id), []).append(id)
    if len(by_bottle) > 1:
        for bottle, own in by_bottle.items():
            for id in own:
                bottle.to_change(id)
    by_bottle = by_bottle or {workspace.bottle(place): []}
    return [pill for bottle, own in by_bottle.items() for pill in bottle.confirm(own)]


def held_elsewhere(workspace: Workspace, place: str | None, pills: Iterable[Pill]) -> dict[str, Bottle]:
    """By id, the bottle of each pill that is not in the caller's own."""
    holders = {pill.id: workspace.bottle(place, pill.id) for pill in pills}
    return {id: bottle for id, bottle in holders.items() if workspace.caller_beside(bottle, place)}


def for_storing(workspace: Workspace, place: str | None, prescription_id: str, supersedes: Sequence[str]) -> Bottle:
    """A pill hides only pills of its own bottle, so one that supersedes another is stored beside that."""
    if not prescription_id.strip():
        return workspace.bottle(place, next(iter(supersedes), None))
    bottle = workspace.bottle(place, prescription_id)
    for id in supersedes:
        holder = workspace.bottle(str(bottle.directory), id) if bottle.other_projects() else bottle
        if holder is not bottle:
            raise invalid(
                f"{id[:20]} is in the bottle {holder.name()}, and a pill can supersede only those of its own. "
                "Store it there: give `prescription_title` in place of `prescription_id`, or open a prescription there."
            )
    return bottle


def for_committing(workspace: Workspace, ids: Iterable[str]) -> Bottle:
    bottles = {workspace.bottle(None, id) for id in ids} or {workspace.bottle()}
    if len(bottles) > 1:
        names = " and ".join(sorted(bottle.name() for bottle in bottles))
        raise invalid(f"These ids are in the bottles {names}. Commit those of one bottle at a time.")
    return bottles.pop()


def files_for(bottle: Bottle, workspace: Workspace, place: str | None, files: Sequence[str]) -> list[str]:
    """The caller gives paths from its own project, which need not be that of the bottle that an id has led to."""
    caller = workspace.caller_beside(bottle, place) if files else None
    if caller is None:
        return list(files)

    def is_only_the_callers(file: str) -> bool:
        path = re.split("[:#]", file)[0]
        return os.path.lexists(caller / path) and not os.path.lexists(bottle.directory / path)

    return [str(caller / file) if is_only_the_callers(file) else file for file in files]
