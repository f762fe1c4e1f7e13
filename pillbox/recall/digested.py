"""What a client has read in the digest before a conversation starts, and whether that is still true.

A bullet spares a repeat but lifts no hold, since Pillbox only infers what a client has loaded.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pillbox.index import pills
from pillbox.model import Pill
from pillbox.recall.event import Event
from pillbox.render import bullets, replies
from pillbox.setup.digest_file import file_with_digest
from pillbox.store.view import View


@dataclass(frozen=True)
class Digested:
    """`read` are the live pills whose whole text the client has read there. `others` are the rest that have a bullet.

    Each of the `corrections` is a line about one bullet.
    """

    read: list[Pill] = field(default_factory=list)
    others: list[Pill] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)


def compare(view: View, project: Path, event: Event) -> Digested:
    """The project's digest, as the event's client has read it, with the project's bottle."""
    if not file_with_digest(project):
        return Digested()
    # Imported only now, since it brings much of setup with it.
    from pillbox.setup.digest import bullets_read

    digested = Digested()
    by_id, certain = bullets_read(project, event.client, Path(event.folder or project))
    found = {pill.id: pill for pill in view.labelled(list(pills.with_ids(view.index, by_id).values()))} if by_id else {}
    for id, bullet in by_id.items():
        if (pill := found.get(id)) is None:
            digested.corrections.append(f"{replies.inline(id, 40)} is not in the bottle, or its file cannot be read.")
            continue
        if id in certain and pill.state == "live" and bullets.same_words(bullet, bullets.whole(pill)):
            digested.read.append(pill)
        else:
            digested.others.append(pill)
        if correction := _correction(view, pill, bullet):
            digested.corrections.append(f"{id} ({replies.inline(pill.title, 80)}) {correction}")
    return digested


def _correction(view: View, pill: Pill, bullet: str) -> str:
    if pill.discarded:
        return "is discarded."
    if pill.superseded_by:
        successors = pills.with_ids(view.index, pill.superseded_by)
        return f"is superseded by {replies.some([f'{id} ({it.title})' for id, it in successors.items()], 2)}."
    if not any(bullets.same_words(bullet, form(pill)) for form in (bullets.whole, bullets.short)):
        return "says something else now (pill_read)."
    if labels := replies.drift_labels(pill, 2):
        return f"is labelled: {' · '.join(labels)}."
    return ""
