"""What only git can say about the files in hand. If it gives no answer in time, recall goes on without it."""

from contextlib import suppress

from pillbox import deadline
from pillbox.errors import PillboxError
from pillbox.git import ledger as git_cache
from pillbox.git.ledger import Ledger
from pillbox.index import citations
from pillbox.index.snapshot import Snapshot
from pillbox.operations.recall.conversations import DOUBTED, Conversation
from pillbox.operations.recall.event import Touch
from pillbox.operations.recall.picks import Pick

_WAIT = 1.0
_MOST_FILES = 10
# In a bottle with more pills than this, the first look for moves is left to a search by file.
_MOST_FOLLOWED = 500


def moved_to(index: Snapshot, ledger: Ledger, files: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """For each file, the paths of the pills whose code has moved there."""
    with suppress(PillboxError), deadline.within(_WAIT):
        with ledger.snapshot() as head:
            known, touched = git_cache.followed(head), git_cache.touched(head)
            has_many_to_follow = "" in touched and citations.exceed(index, _MOST_FOLLOWED)
            # The first walk of a long history, or the first look at many pills, could outlast every event.
            is_costly = not git_cache.fact(head, "walked") or has_many_to_follow
        candidates = {*touched, *(destination for destination, _ in known)}
        files = tuple(file for file in files if file in candidates)
        if is_costly or not files:
            return {file: tuple(pill for destination, pill in known if destination == file) for file in files}
        from pillbox.drift import following

        moved = {}
        for file in files[:_MOST_FILES]:
            with ledger.snapshot(with_history=True) as head:
                moved[file] = following.pills_moved_to(index, head, (file,))
        return moved
    return {}


def put_in_doubt(
    index: Snapshot,
    ledger: Ledger,
    touches: tuple[Touch, ...],
    moved: dict[str, tuple[str, ...]],
    conversation: Conversation,
) -> list[Pick]:
    """The pills that name a symbol which these edits have changed. Each is raised once in a conversation."""
    picks: list[Pick] = []
    for file in [touch.path for touch in touches if touch.edited][:_MOST_FILES]:
        citing = [*citations.of_file(index, file), *citations.as_if_of_file(index, file, moved.get(file, ()))]
        citing = [it for it in citing if it.cited == file and conversation.level(it.id) < DOUBTED]
        if citing:
            from pillbox.operations.recall import for_edits

            with suppress(PillboxError), ledger.snapshot() as head:
                picks += for_edits.pick(index, head, file, citing, conversation)
    return picks
