"""The pills that name a symbol which the agent has just changed."""

from pillbox.drift.code import Code, parse
from pillbox.drift.subject import Subject
from pillbox.files import disk
from pillbox.git import ledger
from pillbox.git.ledger import Head
from pillbox.index import pills
from pillbox.index.citations import Citation
from pillbox.index.snapshot import Snapshot
from pillbox.operations.recall.conversations import TEXT, Conversation
from pillbox.operations.recall.picks import Pick

_MOST_COMPARED = 200
_MOST_PICKED = 4


def pick(index: Snapshot, head: Head, file: str, citing: list[Citation], conversation: Conversation) -> list[Pick]:
    """A pill that is not committed is left out: it may have been written after the change."""
    code = Code(head)
    committed = code.object(code.tip, file) if code.tip else ""
    data = disk.attempt(head.repository.project, file)
    if not committed or not isinstance(data, bytes | None):
        return []
    before, after = code.outline(file, committed), parse(file, data or b"")
    paths = ledger.at_head(head, [citation.path for citation in citing[:_MOST_COMPARED]])
    picks = []
    for pill in pills.at_paths(index, paths).values():
        if symbols := tuple(filter(None, Subject(pill).differences(file, before, after))):
            picks.append(Pick(pill.id, pill.path, conversation.level(pill.id) < TEXT, "edit", symbols=symbols))
    return picks[:_MOST_PICKED]
