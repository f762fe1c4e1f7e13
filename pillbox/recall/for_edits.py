"""The pills that name a symbol which the agent has just changed."""

from pillbox.drift.code import Code, parse
from pillbox.drift.subject import Subject
from pillbox.format import names
from pillbox.format.paths import read_in_project
from pillbox.git import ledger
from pillbox.git.ledger import Head
from pillbox.index import pills, prescriptions
from pillbox.index.lookups import Citation
from pillbox.index.snapshot import Snapshot
from pillbox.recall.conversations import TEXT, Conversation
from pillbox.recall.picks import Pick

_MOST_COMPARED = 200
_MOST_PICKED = 4


def pick(index: Snapshot, head: Head, file: str, citing: list[Citation], conversation: Conversation) -> list[Pick]:
    """A pill is left out while it, or a confirmation of it, is not committed: that may be newer than the change."""
    code = Code(head)
    committed = code.object(code.tip, file) if code.tip else ""
    data = read_in_project(head.repository.project, file)
    if not committed or not isinstance(data, bytes | None):
        return []
    before, after = code.outline(file, committed), parse(file, data or b"")
    paths = ledger.at_head(head, [citation.path for citation in citing[:_MOST_COMPARED]])
    confirmations = prescriptions.confirmations(index, set(map(names.folder_of, paths)))
    at_head = ledger.at_head(head, [confirmation.path for confirmation in confirmations])
    just_confirmed = {confirmation.id for confirmation in confirmations if confirmation.path not in at_head}
    picks = []
    for pill in pills.at_paths(index, paths).values():
        if pill.id in just_confirmed:
            continue
        subject = Subject(pill)
        # Code that has moved here is still cited under its old path.
        cited = [file] if file in pill.files else pill.files
        changed = {symbol: None for path in cited for symbol in subject.differences(path, before, after) if symbol}
        if changed:
            picks.append(Pick(pill.id, pill.path, conversation.level(pill.id) < TEXT, "edit", symbols=tuple(changed)))
    return picks[:_MOST_PICKED]
