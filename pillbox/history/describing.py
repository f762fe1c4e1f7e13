"""Commits as a reader sees them. The index holds no text, so the few that are shown are read from git."""

from datetime import UTC, datetime

from pillbox.history import messages
from pillbox.history.reading import Reader, Record
from pillbox.history.results import Commit
from pillbox.history.suggesting import is_supporting
from pillbox.safety import screening
from pillbox.search.snippets import Highlighter

_LONGEST_EXCERPT = 450


def describe(
    reader: Reader, ids: list[str], reverts: dict[str, list[str]], highlighter: Highlighter | None, *, is_partial: bool
) -> tuple[Commit, ...]:
    """`reverts` has the ids of each reverted commit's reverts."""
    wanted = dict.fromkeys([*ids, *(revert for id in ids for revert in reverts.get(id, ()))])
    records = {record.id: record for record in reader.messages(list(wanted))}
    changes = reader.changes([records[id] for id in ids], is_partial=is_partial)
    described = []
    for id in ids:
        record = records[id]
        paths = [change.path for change in reader.in_project(changes.get(id, []))]
        # A pull request that reverts has a commit and a merge, of which either may give the reason.
        revert = max((records[it] for it in reverts.get(id, ())), key=_reason_first, default=None)
        described.append(
            Commit(
                id=id,
                subject=record.message.subject,
                excerpt=_excerpt(_body(record), highlighter),
                author=screening.plain(record.author),
                date=datetime.fromtimestamp(record.written, UTC),
                files=tuple(sorted(paths, key=is_supporting)),
                reverted_by=revert.id if revert else None,
                revert_reason=(_excerpt(_reason(revert), None) or None) if revert else None,
            )
        )
    return tuple(described)


def _body(record: Record) -> str:
    subject, headline, rest = record.message
    return messages.explanation(rest) if subject.startswith(headline) else f"{headline}\n{rest}"


def _reason(revert: Record) -> str:
    return messages.revert_reason(revert.message.headline, revert.message.rest)


def _reason_first(revert: Record) -> tuple[bool, bool]:
    return bool(_reason(revert)), not revert.is_merge


def _excerpt(text: str, highlighter: Highlighter | None) -> str:
    """All of a short text. Of a long one, the part that matches best, or else the start."""
    return (highlighter or Highlighter([], [])).excerpt(messages.as_sentences(text), _LONGEST_EXCERPT)
