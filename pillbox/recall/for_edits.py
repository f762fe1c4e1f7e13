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


def pick(
    index: Snapshot, head: Head, file: str, citing: list[Citation], coming: set[str], conversation: Conversation
) -> list[Pick]:
    """Those that would be flagged if the file were committed now, and that this edit has put in doubt.

    Any edit changes a whole file or folder. So a pill that watches one counts only if the agent has its text, or has
    it `coming`, or if the pill is not committed yet.
    """
    code = Code(head)
    found = pills.at_paths(index, [citation.path for citation in citing[:_MOST_COMPARED]])
    watching = [pill for pill in found.values() if pill.watch]
    picks = []
    for path, watched in findings.watched(index, code, watching).items():
        id, is_new = found[path].id, not code.tip.entry(path)
        is_known = conversation.level(id) >= TEXT
        # A pill that is not committed yet was written about the work tree, so even a return to HEAD's code is news.
        unseen = recording.unseen(code, watched, file, also_committed=is_new)
        counts_whole = is_known or is_new or id in coming
        if changed := tuple(piece.name or piece.path for piece in unseen if piece.name or counts_whole):
            picks.append(Pick(id, path, not is_known, "edit", symbols=changed, is_known=is_known))
    return picks[:_MOST_PICKED]
