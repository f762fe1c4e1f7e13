"""Commits as text. A message is indented or kept within its line, as stored text is."""

from collections.abc import Iterable

from pillbox.history.results import Commit, Gap, HistoryResults, Why
from pillbox.model import Hit
from pillbox.render import replies
from pillbox.search.snippets import opening

GAPS: dict[Gap, str] = {
    "no_repository": "This project is not in a git repository, so it has no history. `git init` starts one.",
    "no_commits": "This branch has no commits yet, so there is no history.",
    "shallow": "This is a shallow clone, so older commits are missing. `git fetch --unshallow` gets them.",
    "partial": "This is a partial clone, and nothing was fetched, so some commits' files and changes are unknown.",
    "indexing": "The history is still being indexed, newest first, so older commits are missing. Ask again shortly.",
    "capped": "The history is longer than the index takes, so the oldest commits are not searched.",
    "submodule": "This path is in a submodule that is not checked out. `git submodule update --init` gets its commits.",
}
_FILES_SHOWN = 10


def item(commit: Commit) -> str:
    """It does not open with an id in brackets, which would pass for a pill."""
    lines = [
        f"commit {commit.id[:10]} {replies.inline(commit.subject, 200)}",
        f"  {replies.inline(commit.author, 60)} · {commit.date.date().isoformat()}",
    ]
    if commit.reverted_by:
        reason = replies.inline(commit.revert_reason or "no reason given", 500)
        lines.append(f"  REVERTED by {commit.reverted_by[:10]}: {reason}")
    if commit.files:
        lines.append(f"  files: {replies.some(commit.files)}")
    return "\n".join([*lines, replies.indented(f"> {commit.excerpt}")] if commit.excerpt else lines)


def gaps(found: Iterable[Gap]) -> list[str]:
    return [GAPS[gap] for gap in found]


def file_list(found: HistoryResults, most: int = _FILES_SHOWN) -> list[str]:
    return [f"  {replies.inline(file.path, 300)}" for file in found.files[:most]]


def results(found: HistoryResults, *, is_asked: bool, above: Iterable[str] = ()) -> str:
    """`is_asked` is false for the answer to no question, which has the most-fixed files."""
    above, files = list(above), file_list(found)
    title = "Files most likely to matter:" if is_asked else "Most-fixed files:"
    below = ["", title, *files] if files else []
    room = replies.MAX_REPLY - 100 - sum(len(line) + 1 for line in (*above, *below))
    items = replies.as_many_as_fit(map(item, found.commits), room)
    if left_out := len(found.commits) - len(items):
        items.append(f"Left out: {replies.counted(left_out, 'commit')}. Ask a narrower question.")
    return "\n".join([*above, *(items or _none_found(found)), *below])


def why(found: Why) -> str:
    place = replies.inline(f"{found.path}#{found.symbol}" if found.symbol else found.path, 400)
    pills = [replies.item(Hit(pill=pill, snippet=opening(pill.content))) for pill in found.pills]
    top = [f"Pills about {place}:", *pills] if pills else [f"No pill is about {place}."]
    commits = ["Commits that shaped it:", *map(item, found.commits)] if found.commits else _none_found(found)
    return "\n".join([*top, "", *commits] if commits else top)


def _none_found(found: HistoryResults | Why) -> list[str]:
    """Said only after a look at the whole history. Otherwise the gap's own explanation is the answer."""
    return [] if found.gaps else ["No commits found."]
