"""What each tool does: one call to the core, and its reply."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pillbox.errors import PillboxError, invalid
from pillbox.format.fields import SETTABLE_PATHS
from pillbox.model import MAX_RESULTS, Pill, naming_bottles
from pillbox.recall import context, context_text
from pillbox.render import evidence, replies, watches
from pillbox.render import history as history_text
from pillbox.review import check, queue
from pillbox.store import details, prescriptions, searching, work_trees, workspace
from pillbox.store.bottle import Bottle
from pillbox.store.details import PillDetails, prescription_details
from pillbox.store.settings import usable
from pillbox.store.work_trees import Request, WorkTrees
from pillbox.store.workspace import Workspace


@dataclass(frozen=True)
class Call:
    """Who is calling, and about which bottle."""

    workspace: Workspace
    agent: str
    place: str | None
    id: str | None
    is_tree_chosen: bool = False

    def bottle(self) -> Bottle:
        return self.workspace.bottle(self.place, self.id)

    def whereabouts(self, bottle: Bottle) -> list[str]:
        """A line that names the bottle, if an id has led there from the caller's own."""
        return [replies.other_bottle(bottle)] if self.workspace.caller_beside(bottle, self.place) else []

    def with_paths_for(self, bottle: Bottle, given: dict[str, Any]) -> dict[str, Any]:
        """The caller gives paths from its own project, and an id may have led to another."""
        return given | {
            name: workspace.files_for(bottle, self.workspace, self.place, given[name])
            for name in SETTABLE_PATHS
            if name in given
        }


def in_work_tree(
    handler: Callable[..., str], trees: WorkTrees, agent: str, values: dict[str, Any], call_id: str, *, writes: bool
) -> str:
    """Runs a tool that takes `bottle`, in the work tree that the call means."""
    bottle = values.pop("bottle", None)
    id = values.get("prescription_id") or values.get("id") or next(iter(values.get("ids", ())), None)
    lists = {name: values[name] for name in SETTABLE_PATHS if name in values}
    placed = trees.place(Request(bottle, [file for files in lists.values() for file in files], id, call_id, writes))
    values |= {name: [placed.files.get(file, file) for file in files] for name, files in lists.items()}
    reply = handler(Call(trees.workspace, agent, placed.place, id, placed.is_chosen), **values)
    return "\n".join([reply, *replies.work_tree(placed.tree)])


def bottle_create(call: Call, directory: str) -> str:
    if call.workspace.known_only:
        raise invalid("A bottle cannot be created over HTTP. Run `pillbox init` in the project.")
    if not usable(directory):
        raise invalid("`directory` is empty, or has an unexpanded variable. Give the project's absolute path.")
    bottle = call.workspace.create(directory)
    name = replies.inline(call.workspace.name(bottle))
    lines = [
        f"The bottle is ready in {replies.inline(str(bottle.directory), 1000)}.",
        f"id: {name}",
        "path: .pillbox",
    ]
    ignored = [replies.problem_line(problem) for problem in check.ignored(bottle)[:1]]
    return "\n".join([*lines, *ignored, "Commit .pillbox/ with the code. Store what you learn with pill_store."])


def bottle_list(call: Call) -> str:
    with suppress(PillboxError):
        call.bottle()  # The default one becomes known.
    lines = [
        f"[{replies.inline(name)}] {replies.inline(str(place), 1000)}" for name, place in call.workspace.known().items()
    ]
    shown = []
    room = replies.MAX_REPLY - 100
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            shown.append("There are more: run `pillbox bottle list`.")
            break
        shown.append(line)
    return "\n".join(shown) or "No bottle is known yet. Call bottle_create with a project's root."


def bottle_context(call: Call, files: Iterable[str] = (), **options: Any) -> str:
    bottle, files = call.workspace.bottle_for(call.place, files)
    return context_text.text(context.gather(bottle, paths=files, **options))


def bottle_review(call: Call, limit: int = 10, offset: int = 0) -> str:
    return queue.page_text(queue.page(call.workspace.covered(call.place), limit, offset))


def history_search(call: Call, query: str = "", files: Sequence[str] = (), limit: int = 10) -> str:
    found = call.workspace.history(call.place).search(query, files, limit)
    above = [*history_text.gaps(found.gaps), *replies.widened(found)]
    return history_text.results(found, is_asked=bool(query.strip() or files), above=above)


def prescription_open(call: Call, title: str) -> str:
    bottle = call.bottle()
    opened = bottle.open_prescription(title, agent=call.agent)
    call.workspace.wrote(opened.prescription.id, bottle, is_chosen=call.is_tree_chosen)
    return replies.opened(*opened)


def prescription_context(call: Call, prescription_id: str, limit: int = 20, offset: int = 0) -> str:
    bottle, tree = work_trees.to_read(call.workspace, call.place, prescription_id)
    details = prescription_details(bottle, prescription_id, limit, offset)
    is_elsewhere = prescriptions.is_elsewhere(bottle, details.prescription)
    top = replies.prescription_heading(details.prescription, is_elsewhere=is_elsewhere)
    return replies.results(details.results, "pill", offset, [top, *call.whereabouts(bottle), *replies.work_tree(tree)])


def prescription_close(call: Call, prescription_id: str, summary: str = "") -> str:
    bottle = call.bottle()
    closed = bottle.close_prescription(prescription_id, summary, agent=call.agent)
    return "\n".join([replies.closed(*closed), *call.whereabouts(bottle)])


def prescription_discard(call: Call, prescription_id: str) -> str:
    bottle = call.bottle()
    prescription = prescriptions.discard(bottle, prescription_id)
    undo = f"A person can undo this with `pillbox prescription restore {prescription.id}`."
    return replies.written("Discarded the prescription and its pills.", prescription, [undo, *call.whereabouts(bottle)])


def pill_store(call: Call, prescription_id: str = "", **fields: Any) -> str:
    bottle = workspace.for_storing(call.workspace, call.place, prescription_id, fields.get("supersedes", ()))
    saved = bottle.store(prescription_id, agent=call.agent, **call.with_paths_for(bottle, fields))
    for id in filter(None, (saved.pill.id, saved.pill.prescription_id)):
        call.workspace.wrote(id, bottle, is_chosen=call.is_tree_chosen)
    watched = watches.for_writer(bottle.directory, saved.pill, is_new=saved.changed)
    notes = [*replies.when_shown(saved.pill), *watched]
    reply = "\n".join([replies.stored(saved, "pill", notes), *call.whereabouts(bottle)])
    return reply if prescription_id else f"{reply}\nprescription: {saved.pill.prescription_id}"


def pill_search(call: Call, **options: Any) -> str:
    if (call.place or "").strip() == searching.EVERY_BOTTLE:
        found = searching.search_known(call.workspace, **options)
        found = replace(found, hits=naming_bottles(found.hits))
    else:
        found = searching.search(call.bottle(), shown_whole=replies.SHORT_TEXT, **options)
    return replies.results(found, "pill", options.get("offset", 0))


def pill_read(call: Call, ids: Sequence[str] = (), id: str = "", ref: str | None = None, offset: int = 0) -> str:
    wanted = list(dict.fromkeys(filter(None, [id, *ids])))
    if not 1 <= len(wanted) <= MAX_RESULTS:
        raise invalid("Give `ids`, with 1 to {most} ids of pills.", most=MAX_RESULTS)
    if len(wanted) == 1:
        return _pill_page(call, wanted[0], ref, offset)
    if offset:
        raise invalid("`offset` is a place in one pill. Give only that pill's id.")
    pages, failures = {}, []
    for each in wanted:
        try:
            pages[each] = _pill_page(call, each, ref)
        except PillboxError as error:
            failures.append(error)
            pages[each] = f"Could not read {replies.inline(each, 20)}. {replies.inline(str(error), 600)}"
    if len(failures) == len(wanted):
        raise failures[0]
    return replies.several(pages)


def pill_revise(call: Call, **fields: Any) -> str:
    bottle = call.bottle()
    saved = bottle.revise(agent=call.agent, **call.with_paths_for(bottle, _keeping_pin(fields)))
    watched = watches.for_writer(bottle.directory, saved.pill, is_new=False)
    notes = [*_how_to_unpin(saved.pill, fields), *replies.when_shown(saved.pill), *watched]
    return "\n".join([replies.revised(saved, "pill", notes), *call.whereabouts(bottle)])


def pill_confirm(call: Call, ids: list[str], reason: str = "") -> str:
    confirmed = workspace.confirm(call.workspace, call.place, ids, reason)
    return replies.confirmed(confirmed, workspace.held_elsewhere(call.workspace, call.place, confirmed))


def pill_discard(call: Call, id: str) -> str:
    bottle = call.bottle()
    return "\n".join([_discarded(bottle.discard(id), "pill"), *call.whereabouts(bottle)])


def capsule_store(call: Call, **fields: Any) -> str:
    return replies.stored(call.workspace.capsules.store(**fields), "capsule")


def capsule_search(call: Call, **options: Any) -> str:
    return replies.results(call.workspace.capsules.search(**options), "capsule", options.get("offset", 0))


def capsule_read(call: Call, id: str, offset: int = 0) -> str:
    return _page(details.pill_details(call.workspace.capsules, id), offset)


def capsule_revise(call: Call, **fields: Any) -> str:
    saved = call.workspace.capsules.revise(**_keeping_pin(fields))
    return replies.revised(saved, "capsule", _how_to_unpin(saved.pill, fields))


def capsule_discard(call: Call, id: str) -> str:
    return _discarded(call.workspace.capsules.discard(id), "capsule")


def _keeping_pin(fields: dict[str, Any]) -> dict[str, Any]:
    """Agents fill in `pinned: false` without meaning it."""
    return fields | {"pinned": fields.get("pinned") or None}


def _how_to_unpin(pill: Pill, fields: dict[str, Any]) -> list[str]:
    if pill.pinned and fields.get("pinned") is False:
        return ['It is still pinned. To unpin it, revise it with clear=["pinned"].']
    return []


def _pill_page(call: Call, id: str, ref: str | None, offset: int = 0) -> str:
    if ref:
        bottle, tree = call.workspace.bottle(call.place, id), None
    else:
        bottle, tree = work_trees.to_read(call.workspace, call.place, id)
    return _page(details.pill_details(bottle, id, ref), offset, [*call.whereabouts(bottle), *replies.work_tree(tree)])


def _page(details: PillDetails, offset: int, whereabouts: Sequence[str] = ()) -> str:
    pill = details.pill
    if not 0 <= offset <= len(pill.content):
        raise invalid("`offset` must be from 0 to {count}, the length of the content.", count=len(pill.content))
    notes = [
        *whereabouts,
        *watches.for_reader(pill),
        *evidence.explanation(details.explanation),
        *replies.link_lists(details.links, details.linked_from),
    ]
    return replies.whole(pill, offset, replies.problems(details.problems), [] if offset else notes)


def _discarded(pill: Pill, noun: str) -> str:
    undo = f'To undo this, call {noun}_revise with clear=["discarded"].'
    return replies.written(f"Discarded the {noun}.", pill, [undo])
