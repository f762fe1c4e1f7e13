"""Who changed a pill, when, and how."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple, Self

from pillbox.errors import PillboxError
from pillbox.format import confirmations, documents, names, text
from pillbox.git import runner
from pillbox.git.repository import Repository
from pillbox.git.runner import Change, lines
from pillbox.history.results import Gap
from pillbox.model import Pill
from pillbox.safety import screening
from pillbox.store.bottle import Bottle

Verb = Literal[
    "added",
    "edited",
    "revised",
    "moved",
    "removed",
    "confirmed",
    "superseded by",
    "discarded",
    "discarded with its prescription",
    "restored",
]


class Step(NamedTuple):
    """`objects` are the fields that were revised, or the id of the pill that superseded this one."""

    verb: Verb
    objects: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.verb} {', '.join(self.objects)}" if self.objects else self.verb


class Description(str):
    """English text, such as "revised title, confirmed", that keeps its `steps` for a page to put in its own words."""

    steps: tuple[Step, ...]

    def __new__(cls, steps: Iterable[Step]) -> Self:
        distinct = tuple(dict.fromkeys(steps))
        description = super().__new__(cls, ", ".join(map(str, distinct)))
        description.steps = distinct
        return description


@dataclass(frozen=True, kw_only=True)
class Event:
    """`commit` is None for what is not committed yet. `diff` is a unified diff of the pill's file.

    `reason` is that of a confirmation. `agent` is the client that this change put into the pill's header.
    """

    commit: str | None
    author: str | None
    time: datetime | None
    subject: str
    change: Description
    diff: str = ""
    reason: str = ""
    agent: str | None = None


class _Outcome(NamedTuple):
    """What one commit, or the work tree, did to a pill."""

    steps: list[Step]
    diff: str = ""
    agent: str | None = None
    reason: str = ""

    def as_event(self, commit: str | None, author: str | None, time: datetime | None, subject: str) -> Event:
        return Event(
            commit=commit,
            author=author,
            time=time,
            subject=subject,
            change=Description(self.steps),
            diff=self.diff,
            reason=self.reason,
            agent=self.agent,
        )


def log(bottle: Bottle, id: str) -> list[Event]:
    """Newest first. A purged pill whose file was named by its id still has a history."""
    repository = bottle.require_repository("`pillbox pill log`")
    pill, missing = None, None
    try:
        pill = bottle.read(id)
    except PillboxError as error:
        if error.code not in ("not_found", "conflict") or not names.ID.fullmatch(id):
            raise
        missing = error
    head = repository.tips()[0]
    id = pill.id if pill else id
    changes = _changes(repository, head, id, pill) if head else []
    events = _events(repository, changes, id)
    if pill and pill.standing == "uncommitted":
        blob = repository.git.objects([f"{head}:{repository.prefix}{pill.path}"])[0] if head else ""
        old = next(repository.git.blobs([blob])) if blob else None
        pending = _describe(pill.path, old, bottle.folder.read(pill.path))
        events.insert(0, pending.as_event(None, None, None, "Not committed yet"))
    if missing and not events:
        raise missing
    return events


def gaps(bottle: Bottle) -> list[Gap]:
    """In a shallow clone, the oldest commit seems to have added every pill."""
    repository = bottle.repository()
    return ["shallow"] if repository and repository.shallow_commits() else []


def _changes(repository: Repository, head: str, id: str, pill: Pill | None) -> list[Change]:
    """Changes to the pill's file wherever it was, and to the other files that can speak of it."""
    bottle = repository.bottle
    if pill is None:
        paths = [f":(glob){_literal(bottle)}/**/*{id}.md"]
    else:
        folder = _literal(repository.prefix + names.folder_of(pill.path))
        named = f"{_literal(bottle)}/**" if names.id_in_name(pill.path) else folder
        paths = [
            f"{named}/{_literal(names.name_of(pill.path))}",
            f"{folder}/_confirmed-*",
            f"{folder}/_discarded",
        ]
        paths += [f"{_literal(bottle)}/**/*{successor}.md" for successor in pill.superseded_by]
        paths = [f":(glob){path}" for path in paths]
    git = repository.git.with_patterns()
    commits = git.run("rev-list", "--date-order", head)
    return list(git.changes("--stdin", "--root", "-c", "--", *paths, feed=commits))


def _literal(path: str) -> str:
    return "".join(f"\\{character}" if character in "*?[\\" else character for character in path)


def _events(repository: Repository, changes: list[Change], id: str) -> list[Event]:
    if not changes:
        return []
    git = repository.git
    ids = list({blob for change in changes for blob in (change.old, change.new) if blob})
    blobs = dict(zip(ids, git.blobs(ids), strict=True))
    commits = list(dict.fromkeys(change.revision for change in changes))
    listed = git.text("rev-list", "--no-walk", "--stdin", "--format=%aN%x00%at%x00%s", feed=lines(commits)).split("\n")
    details = {name.split()[1]: line.split("\0") for name, line in zip(listed[::2], listed[1::2], strict=True)}
    events = []
    for commit in commits:
        own = [
            change._replace(path=change.path.removeprefix(repository.prefix))
            for change in changes
            if change.revision == commit
        ]
        if found := _in_commit(own, blobs, id):
            author, seconds, subject = map(screening.plain, details[commit])
            time = datetime.fromtimestamp(runner.seconds(seconds), UTC)
            events.append(found.as_event(commit, author, time, subject))
    return events


def _in_commit(changes: list[Change], blobs: dict[str, bytes], id: str) -> _Outcome | None:
    outcome = _Outcome([])
    own = [change for change in changes if names.kind_of(change.path) == "pill" and _is_own(change, blobs, id)]
    if own:
        old, new = (blobs.get(max(getattr(change, side) for change in own)) for side in ("old", "new"))
        outcome = _Outcome([Step("moved")]) if old == new else _describe(own[0].path, old, new)
    steps, reason = list(outcome.steps), ""
    for change in changes:
        kind = names.kind_of(change.path)
        was, now = (id.encode() in blobs.get(blob, b"") for blob in (change.old, change.new))
        if change not in own and was != now:
            if kind == "discarded":
                steps.append(Step("discarded with its prescription" if now else "restored"))
            elif now and kind == "confirmed":
                steps.append(Step("confirmed"))
                notes = confirmations.notes_in(blobs[change.new].decode(errors="replace").replace("\r\n", "\n"))
                reason = reason_in(notes.get(id, "")) or reason
            elif now:
                steps.append(Step("superseded by", (names.id_in_name(change.path) or change.path,)))
    return outcome._replace(steps=steps, reason=reason) if steps else None


def _is_own(change: Change, blobs: dict[str, bytes], id: str) -> bool:
    if names.id_in_name(change.path) in (id, None):
        return True
    pill = _parsed(change.path, blobs[change.new or change.old])
    return pill is not None and pill.id == id


def _parsed(path: str, data: bytes) -> Pill | None:
    with suppress(text.Unreadable):
        return screening.parse(path, data).pill
    return None


def reason_in(note: str) -> str:
    """What a confirmation says of one pill, fit to be shown."""
    return screening.plain(confirmations.Note.parse(note).reason)


def unified_diff(old: bytes | None, new: bytes | None) -> str:
    sides = []
    for data in (old, new):
        try:
            sides.append(screening.lines(text.plain(data).removesuffix("\n")) if data else [])
        except text.Unreadable:
            sides.append(["(not readable as text)"])
    return "\n".join(list(difflib.unified_diff(sides[0], sides[1], lineterm=""))[2:])


def _describe(path: str, old: bytes | None, new: bytes | None) -> _Outcome:
    diff = unified_diff(old, new)
    if new is None:
        return _Outcome([Step("removed")], diff)
    after = _parsed(path, new)
    if old is None:
        return _Outcome([Step("added")], diff, after.agent if after else None)
    before = _parsed(path, old)
    if before is None or after is None:
        return _Outcome([Step("edited")], diff)
    steps = []
    if fields := documents.differences(before, after):
        steps.append(Step("revised", fields))
    if before.discarded != after.discarded:
        steps.append(Step("discarded" if after.discarded else "restored"))
    return _Outcome(steps or [Step("edited")], diff, after.agent if after.agent != before.agent else None)
