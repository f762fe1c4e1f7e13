"""The pills whose code the agent has just changed."""

from pillbox.drift import findings, recording
from pillbox.drift.code import Code
from pillbox.git.ledger import Head
from pillbox.index import pills
from pillbox.index.lookups import Citation
from pillbox.index.snapshot import Snapshot
from pillbox.recall.conversations import TEXT, Conversation
from pillbox.recall.picks import Pick

_MOST_COMPARED = 200
_MOST_PICKED = 4


def pick(index: Snapshot, head: Head, file: str, citing: list[Citation], conversation: Conversation) -> list[Pick]:
    """Those that would be flagged if the file were committed now, and that this edit has put in doubt."""
    code = Code(head)
    found = pills.at_paths(index, [citation.path for citation in citing[:_MOST_COMPARED]])
    watching = [pill for pill in found.values() if pill.watch]
    picks = []
    for path, watched in findings.watched(index, code, watching).items():
        # A pill that is not committed yet was written about the work tree, so even a return to HEAD's code is news.
        unseen = recording.unseen(code, watched, file, also_committed=not code.tip.entry(path))
        if changed := tuple(piece.name or piece.path for piece in unseen):
            id = found[path].id
            picks.append(Pick(id, path, conversation.level(id) < TEXT, "edit", symbols=changed))
    return picks[:_MOST_PICKED]
