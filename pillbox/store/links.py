"""Follows links from pill to pill, and into the repository's other bottles. A capsule leads only to capsules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pillbox.format import mentions
from pillbox.format.mentions import Mention
from pillbox.index import links, pills, prescriptions
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill
from pillbox.store.bottle import Bottle
from pillbox.store.ids import possible_pills


@dataclass(frozen=True)
class Target:
    """A pill or prescription at one end of a link. `bottle` is set if that is not the one being read."""

    id: str
    title: str
    bottle: Bottle | None = None
    discarded: bool = False
    successors: tuple["Target", ...] = ()


def follow(
    index: Snapshot, bottle: Bottle | None, found: Iterable[Mention], within: Pill | None = None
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


def described(index: Snapshot, ids: Sequence[str], bottle: Bottle | None = None) -> dict[str, Target]:
    """Those of these pills that are in `index`, in the same order."""
    found = pills.with_ids(index, ids)
    successors = pills.with_ids(index, {id for pill in found.values() for id in pill.superseded_by})

    def target(pill: Pill) -> Target:
        newer = tuple(Target(id, successors[id].title, bottle) for id in pill.superseded_by if id in successors)
        return Target(pill.id, pill.title, bottle, pill.discarded, newer)

    return {id: target(found[id]) for id in ids if id in found}


def elsewhere(bottle: Bottle, ids: Iterable[str]) -> dict[str, Target]:
    """Those of these pills that are in the repository's other bottles."""
    wanted = possible_pills(ids)
    found = bottle.ask_others(lambda index, other: described(index, wanted, other).values()) if wanted else []
    return {target.id: target for target in reversed(found)}


def backlinks_elsewhere(bottle: Bottle, id: str) -> list[Target]:
    return bottle.ask_others(lambda index, other: described(index, links.naming_id(index, id), other).values())


def _prescriptions(index: Snapshot, ids: set[str]) -> dict[str, Target]:
    found = [each for id in ids if id.startswith("r") for each in prescriptions.with_id(index, id)[:1]]
    return {each.id: Target(each.id, each.title, discarded=each.state == "discarded") for each in found}
