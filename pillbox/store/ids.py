"""From an id as a caller gives it, whole or only its start, to what it names. An id is never joined to a path."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from pillbox.errors import Message, PillboxError, invalid
from pillbox.format import names
from pillbox.index import files, pills, prescriptions
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, Prescription

Record = TypeVar("Record", Pill, Prescription)

NOUNS = {"p": Message("pill"), "c": Message("capsule"), "r": Message("prescription")}
_START_OF_AN_ID = re.compile(r"[0-9a-z]{1,11}")


def bare(given: str) -> str:
    """A caller may copy an id with the brackets that a reply or a link has around it."""
    return given.strip().strip("[]").lower()


def whole_id(index: Snapshot, kind: names.IdKind, given: str) -> str:
    noun = NOUNS[kind]
    prefix = bare(given)
    if not prefix:
        raise invalid("The id is empty. Give the id of a {noun}, as a search or a list shows it.", noun=noun)
    titles: dict[str, str] = {}
    if _START_OF_AN_ID.fullmatch(prefix):
        titles = prescriptions.ids_starting(index, prefix) if kind == "r" else pills.ids_starting(index, prefix)
    if len(titles) == 1:
        return next(iter(titles))
    if titles:
        candidates = ", ".join(f'{id} "{title[:60]}"' for id, title in list(titles.items())[:10])
        raise invalid(
            "More than one {noun} has an id that starts with {prefix}: {candidates}. Give more of it.",
            noun=noun,
            prefix=prefix,
            candidates=candidates,
        )
    for problem in files.problems(index) if kind != "r" else ():
        if prefix == names.implied_id(kind, problem.path):
            raise PillboxError(
                "conflict", "{path}:{line}: {reason}", path=problem.path, line=problem.line, reason=problem.message
            )
    if names.ID.fullmatch(prefix) and prefix[0] != kind:
        advice = Message("That is the id of a {noun}.", noun=NOUNS[prefix[0]])
    elif kind == "c":
        advice = Message("Search or list to find its id.")
    else:
        advice = Message(
            "Search or list to find its id. If it is in another project or work tree, name that with `bottle`."
        )
    raise PillboxError(
        "not_found", "There is no {noun} {given!r} here. {advice}", noun=noun, given=given[:60], advice=advice
    )


def is_known(index: Snapshot, given: str) -> bool:
    """Whether the id of some pill or prescription starts so."""
    prefix = bare(given)
    if not _START_OF_AN_ID.fullmatch(prefix):
        return False
    return bool(prescriptions.ids_starting(index, prefix) or pills.ids_starting(index, prefix))


def possible_pills(ids: Iterable[str]) -> list[str]:
    """Those worth looking for in other bottles. Opening them all is too much to pay for a word like `preferences`."""
    return [id for id in ids if id.startswith("p") and not names.is_word(id)]


def the_only(found: Sequence[Record]) -> Record:
    """A change is refused while two files have the same id, since it could be meant for either."""
    if len(found) > 1:
        raise PillboxError(
            "conflict",
            "{id} is the id of {paths}. Delete one, or give the copy another id in its header and its name.",
            id=found[0].id,
            paths=joined([each.path for each in found[:5]]),
        )
    return found[0]


def joined(items: Sequence[str]) -> str:
    """With "and" between them, in a form that a page can translate."""
    first, *rest = items
    return Message("{first} and {second}", first=first, second=joined(rest)) if rest else first
