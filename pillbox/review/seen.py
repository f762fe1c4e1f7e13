"""What a person had on screen, so that an action can be refused once that is no longer what it would act on."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple, Self

from pillbox.drift.code import Code
from pillbox.errors import Message, PillboxError, Stale
from pillbox.git.ledger import fact
from pillbox.index import pills
from pillbox.model import Pill, Prescription
from pillbox.store import prescriptions
from pillbox.store.bottle import Bottle
from pillbox.store.store import Store

Change = Literal["text", "state", "neighbour", "code", "prescription", "gone"]

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class NotAsSeen(Stale):
    def __init__(self, title: str, change: Change) -> None:
        super().__init__(
            "conflict", Message("“{title}” has changed since it was shown. Look at it again.", title=title)
        )
        self.title = title
        self.change = change


class OtherBranch(Stale):
    def __init__(self, shown: str, now: str) -> None:
        detached = Message("a detached HEAD")
        message = Message(
            "Nothing was done. That was shown on {shown}, but the project is now on {now}. Switch back, or look again.",
            shown=shown or detached,
            now=now or detached,
        )
        super().__init__("conflict", message)


class Seen(NamedTuple):
    """Digests of a pill or prescription, and the `commit` and `branch` that HEAD was at.

    `neighbours` are the pills that it was shown beside, as `ID-VERSION`: a choice between two rests on both.
    """

    text: str = ""
    state: str = ""
    drift: str = ""
    commit: str = ""
    branch: str = ""
    neighbours: tuple[str, ...] = ()

    @classmethod
    def parse(cls, written: str) -> Self:
        """Whatever is malformed matches nothing."""
        text, state, drift, commit, branch, *neighbours = [*written.split(":"), "", "", "", ""]
        return cls(text, state, drift, commit, branch, tuple(filter(None, neighbours)))

    @property
    def neighbour_ids(self) -> set[str]:
        return {each.partition("-")[0] for each in self.neighbours}

    def __str__(self) -> str:
        # Git allows no colon in a branch's name.
        return ":".join([self.text, self.state, self.drift, self.commit, self.branch, *self.neighbours])


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:12]


def head_commit(store: Store) -> str:
    """Empty where git cannot say."""
    if isinstance(store, Bottle) and (ledger := store.ledger()):
        with suppress(PillboxError), ledger.snapshot() as head:
            return fact(head, "head")
    return ""


def head_branch(store: Store) -> str:
    """Empty for a detached HEAD, and outside git."""
    repository = store.repository() if isinstance(store, Bottle) else None
    return (repository.branch() or "") if repository else ""


def of_pill(pill: Pill, commit: str = "", branch: str = "", beside: Iterable[Pill] = ()) -> Seen:
    return Seen(
        digest(pill.version),
        digest(pill.discarded, pill.superseded_by, pill.rivals),
        # Without the paths, which a search of several bottles gives from another folder.
        digest([(each.symbol, each.change) for each in pill.drift]) if pill.drift else "",
        commit,
        branch,
        tuple(_as_neighbour(other) for other in beside if other.id != pill.id),
    )


def of_prescription(store: Store, prescription: Prescription) -> Seen:
    """With the pills that would go with it."""
    state = digest(prescription.title, prescription.state, prescription.pill_count)
    return Seen(digest(prescriptions.version(store, prescription)), state, branch=head_branch(store))


def require_branch(store: Store, shown: str) -> None:
    if (now := head_branch(store)) != shown:
        raise OtherBranch(shown, now)


def require_pill(store: Store, pill: Pill, seen: Seen) -> None:
    now = of_pill(pill)
    if now.state != seen.state:
        raise NotAsSeen(pill.title, "state")
    if now.text != seen.text:
        raise NotAsSeen(pill.title, "text")
    # A flag may be the reason for the action, so it must still stand.
    if seen.drift and of_pill(store.read(pill.id)).drift != seen.drift:
        raise NotAsSeen(pill.title, "code")
    if seen.neighbours:
        with store.snapshot() as view:
            found = pills.with_ids(view.index, seen.neighbour_ids)
        if {_as_neighbour(other) for other in found.values() if other.state == "live"} != set(seen.neighbours):
            raise NotAsSeen(pill.title, "neighbour")


def require_prescription(store: Store, prescription: Prescription, seen: Seen) -> None:
    if of_prescription(store, prescription) != seen:
        raise NotAsSeen(prescription.title, "prescription")


def require_evidence(bottle: Bottle, pill: Pill, seen: Seen) -> None:
    """`pill` has its labels."""
    if of_pill(pill).drift != seen.drift or not is_same_code(bottle, pill, seen.commit):
        raise NotAsSeen(pill.title, "code")


def is_same_code(bottle: Bottle, pill: Pill, commit: str) -> bool:
    """Whether HEAD has the files of a labelled pill as `commit` had them. Commits to other files do not count."""
    now, ledger = head_commit(bottle), bottle.ledger()
    if now == commit or not pill.files:
        return True
    if not (ledger and now and _COMMIT.fullmatch(commit)):
        return False
    paths = {*pill.files, *(each.moved_to for each in pill.drift if each.moved_to)}
    with ledger.snapshot() as head:
        code = Code(head)
        return all(code.at(commit).entry(path) == code.tip.entry(path) for path in paths)


def _as_neighbour(pill: Pill) -> str:
    return f"{pill.id}-{digest(pill.version)}"
