"""Follows links from pill to pill, and into the repository's other bottles. A capsule leads only to capsules."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pillbox.errors import PillboxError
from pillbox.format import mentions, names
from pillbox.format.mentions import Mention
from pillbox.index import links, pills, prescriptions
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, amended

if TYPE_CHECKING:
    from pillbox.store.bottle import Bottle


@dataclass(frozen=True)
class Target:
    """A pill or prescription at one end of a link. `bottle` is set if that is not the one being read."""

    id: str
    title: str
    bottle: "Bottle | None" = None
    discarded: bool = False
    successors: tuple["Target", ...] = ()


def follow(
    index: Snapshot, bottle: "Bottle | None", found: Iterable[Mention], within: Pill | None = None
) -> dict[Mention, Target]:
    """Those that lead somewhere. They are in the text of `within`. Without a `bottle`, they stay inside `index`."""
    path, source = (within.path, within.source) if within else ("", None)
    addresses = {mention: mentions.addresses(mention, path, source) for mention in found}
    ids = {}
    for mention, id in zip(addresses, links.targets(index, list(addresses.values())), strict=True):
        if id := id or next((address.target for address in addresses[mention] if address.kind == "id"), None):
            ids[mention] = id
    targets = described(index, list(ids.values()))
    targets |= _prescriptions(index, set(ids.values()))
    if bottle:
        targets |= elsewhere(bottle, set(ids.values()) - set(targets))
    return {mention: targets[id] for mention, id in ids.items() if id in targets}


def described(index: Snapshot, ids: Sequence[str], bottle: "Bottle | None" = None) -> dict[str, Target]:
    """Those of these pills that are in `index`, in the same order."""
    found = pills.with_ids(index, ids)
    successors = pills.with_ids(index, {id for pill in found.values() for id in pill.superseded_by})

    def target(pill: Pill) -> Target:
        newer = tuple(Target(id, successors[id].title, bottle) for id in pill.superseded_by if id in successors)
        return Target(pill.id, pill.title, bottle, pill.discarded, newer)

    return {id: target(found[id]) for id in ids if id in found}


def elsewhere(bottle: "Bottle", ids: Iterable[str]) -> dict[str, Target]:
    """Those of these pills that are in the repository's other bottles."""
    # Opening every bottle is too much to pay for each `preferences` in a text.
    wanted = [id for id in ids if id.startswith("p") and not names.is_word(id)]
    found = _ask_others(bottle, lambda index, other: described(index, wanted, other).values()) if wanted else []
    return {target.id: target for target in reversed(found)}


def backlinks_elsewhere(bottle: "Bottle", id: str) -> list[Target]:
    return _ask_others(bottle, lambda index, other: described(index, links.naming_id(index, id), other).values())


def with_links_elsewhere(bottle: "Bottle", index: Snapshot, found: Sequence[Pill]) -> list[Pill]:
    """The pills, with the ids added to `links` that belong to the repository's other bottles."""
    missing = links.ids_not_here(index, [pill.path for pill in found])
    known = elsewhere(bottle, {id for ids in missing.values() for id in ids})
    linked = []
    for pill in found:
        added = [id for id in missing.get(pill.path, ()) if id in known]
        linked.append(amended(pill, links=tuple(dict.fromkeys([*pill.links, *added]))) if added else pill)
    return linked


def _prescriptions(index: Snapshot, ids: set[str]) -> dict[str, Target]:
    found = [each for id in ids if id.startswith("r") for each in prescriptions.with_id(index, id)[:1]]
    return {each.id: Target(each.id, each.title, discarded=each.state == "discarded") for each in found}


def _ask_others(bottle: "Bottle", ask: Callable[[Snapshot, "Bottle"], Iterable[Target]]) -> list[Target]:
    """A bottle that cannot be opened is passed over: it must not stop a pill of this one from being read."""
    found: list[Target] = []
    with suppress(PillboxError):
        for project in bottle.other_projects():
            with suppress(PillboxError), (other := bottle.other(project)).snapshot() as view:
                found += ask(view.index, other)
    return found
