"""Named queries for the files that the index has seen, and for what is wrong with them."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from pillbox.errors import Message
from pillbox.format import names
from pillbox.format.text import FIX_ADVICE, RESAVE_ADVICE
from pillbox.index import pills, prescriptions
from pillbox.index.connection import IN_LIST, json_list
from pillbox.index.snapshot import Snapshot, query
from pillbox.model import Problem


@query
def digests_below(index: Snapshot, folder: str) -> dict[str, str]:
    """Each path with its digest, in order. `0` is the character after `/`."""
    select = "SELECT path, digest FROM files WHERE path > ? AND path < ? ORDER BY path"
    return dict(index.db.execute(select, (f"{folder}/", f"{folder}0")))


@query
def opened(index: Snapshot) -> list[str]:
    """Every file that could be opened. The digest of any other is a sentence, which has spaces."""
    return index.db.column("SELECT path FROM files WHERE digest NOT LIKE '% %'")


@query
def among(index: Snapshot, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that are here."""
    return set(index.db.column(f"SELECT path FROM files WHERE path {IN_LIST}", json_list(paths)))


@query
def problems(index: Snapshot) -> tuple[Problem, ...]:
    """The errors: files that cannot be read, and files that share an id."""

    def load() -> tuple[Problem, ...]:
        ids = index.db.column("SELECT id FROM duplicate_ids")
        return (*unreadable(index), *(problem for id in ids for problem in copies_of(index, id)))

    return index.db.remember("problems", load)


@query
def unreadable(index: Snapshot) -> list[Problem]:
    return _of_severity(index, "error")


@query
def warnings(index: Snapshot) -> list[Problem]:
    return _of_severity(index, "warning")


@query
def copies_of(index: Snapshot, id: str) -> list[Problem]:
    """A problem for each file after the first that has this id."""
    paths = [pill.path for pill in pills.with_id(index, id)]
    paths += [f"{each.path}/{names.PRESCRIPTION}" for each in prescriptions.with_id(index, id)]
    if len(paths) < 2:
        return []
    message = Message(
        "The id {id} is also that of {path}. Delete one, or give the copy another id in its header and its name.",
        id=id,
        path=paths[0],
    )
    return [Problem(path=path, message=message) for path in paths[1:]]


def problem_row(problem: Problem) -> tuple[str, int, str, str]:
    """For the table `problems`."""
    return problem.path, problem.line, problem.severity, json.dumps(_packed(Message(problem.message)))


def _of_severity(index: Snapshot, severity: Literal["error", "warning"]) -> list[Problem]:
    found = index.db.execute(
        "SELECT path, line, message FROM problems WHERE severity = ? ORDER BY path, line", (severity,)
    )
    return [
        Problem(path=path, line=line, message=_as_advised(index, _unpacked(json.loads(message))), severity=severity)
        for path, line, message in found
    ]


def _as_advised(index: Snapshot, message: Message) -> Message:
    """`check --fix` reaches only the work tree. A ref's index starts as a copy of that one's, with its advice."""
    if index.is_of_ref and message.arguments.get("advice") == FIX_ADVICE:
        return Message(message.template, **message.arguments | {"advice": RESAVE_ADVICE})
    return message


def _packed(value: object) -> object:
    """A message becomes a list of its template and its arguments. Numbers stay, since a template may format them."""
    if isinstance(value, Message):
        return [value.template, {name: _packed(argument) for name, argument in value.arguments.items()}]
    return value if isinstance(value, int | float) else str(value)


def _unpacked(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    template, arguments = value
    return Message(template, **{name: _unpacked(argument) for name, argument in arguments.items()})
