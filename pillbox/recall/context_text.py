"""A bottle's context as text, within its budget of characters."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.model import Hit, Pill
from pillbox.recall.context import Context
from pillbox.render import replies
from pillbox.search.snippets import WIDTH, opening

_COMPOUNDS = 20
_PINNED_TEXT = 700
_LIKELY_FILES = 5


class Written(NamedTuple):
    """`whole` has the ids of the pills whose text is in it, so that they need not be given again."""

    text: str
    whole: list[str]


@dataclass(eq=False)
class _Section:
    """`total` counts what exists, of which `items` are worth showing. `more` says how to get the rest."""

    title: str
    items: list[str]
    total: int
    noun: str
    more: str
    shown: list[str] = field(default_factory=list)
    # A search does not count its matches, so its `total` is only the least that there are.
    is_total_exact: bool = True
    # By their place among the items, the ids of the pills that come with their text.
    whole: dict[int, str] = field(default_factory=dict)

    def left_out(self) -> str:
        rest = self.total - len(self.shown)
        what = replies.counted(rest, self.noun) if self.is_total_exact else f"{rest:,} or more {self.noun}"
        return f"{what} ({self.more})"


def text(context: Context) -> str:
    return write(context, context.budget).text


def write(context: Context, budget: int) -> Written:
    count = context.live_count
    top = f"Bottle {replies.inline(context.name, 60)}: {replies.counted(count, 'pill')}."
    if not count:
        top += " Store what you learn with pill_store."
    if context.neighbours:
        others = [f"{name} (at {prefix})" for name, prefix in context.neighbours]
        top += f" This also draws on: {replies.some(others)}. A pill's files are from the root of its own bottle."
    if context.has_only_commits:
        top += " The commit history can be searched: history_search."
    sections = _sections(context)
    fitted = _fit(top, sections, _titles(context), _history(context), budget)
    return Written(fitted, [id for it in sections for place, id in it.whole.items() if place < len(it.shown)])


def pinned_item(pill: Pill) -> str:
    """A pinned pill is meant to be read unasked, so it shows more than a snippet."""
    shown = pill.content
    if len(shown) > _PINNED_TEXT:
        shown = f"{shown[:_PINNED_TEXT].rstrip()}… (read it for the rest)"
    return replies.item(Hit(pill=pill, snippet=shown))


def _sections(context: Context) -> list[_Section]:
    """In order of importance."""
    in_use = ", ".join(f"{replies.inline(name, 40)} ({count:,})" for name, count in context.compounds[:_COMPOUNDS])
    summaries = [pill for pill in context.summaries if pill.id not in _asked_ids(context)]
    summary_count = sum(count for name, count in context.compounds if name.lower() == "summary")
    return [
        _Section(
            "Problems (a file that cannot be read is left out):",
            [f"  {replies.problem_line(problem)}" for problem in context.problems[:5]],
            len(context.problems),
            "problem",
            "`pillbox check`",
        ),
        _Section(
            "Pinned:",
            [pinned_item(pill) for pill in context.pinned],
            context.pinned_count,
            "pinned pill",
            "a larger max_chars",
            whole={place: pill.id for place, pill in enumerate(context.pinned)},
        ),
        _Section(
            "Open prescriptions:",
            [replies.prescription_item(each) for each in context.open_now],
            context.open_count,
            "open prescription",
            "`pillbox prescription list`",
        ),
        *_asked_sections(context),
        _Section(
            "Latest summaries:",
            [replies.item(Hit(pill=pill, snippet=opening(pill.content))) for pill in summaries],
            summary_count - (len(context.summaries) - len(summaries)),
            "summary pill",
            'pill_search with compound="summary"',
            whole={place: pill.id for place, pill in enumerate(summaries) if len(pill.content) <= WIDTH},
        ),
        _Section(
            "Compounds in use:",
            [f"  {in_use}"] if in_use else [],
            1,
            "list of compounds",
            "a larger max_chars",
        ),
    ]


def _asked_ids(context: Context) -> set[str]:
    return {hit.pill.id for results in (context.for_query, context.for_files) if results for hit in results.hits}


def _titles(context: Context) -> _Section:
    asked = _asked_ids(context)
    others = [pill for pill in context.others if pill.id not in asked]
    total = context.other_count - (len(context.others) - len(others))
    items = [replies.title_line(pill) for pill in others]
    return _Section("Other pills, by title (pill_read has the text):", items, total, "other pill", "pill_search")


def _history(context: Context) -> list[_Section]:
    found = context.history
    if found is None:
        return []
    if isinstance(found, PillboxError):
        failure = f"  {replies.inline(found.message, 400)}"
        return [_Section("The history could not be searched:", [failure], 1, "failure", "history_search")]
    # Imported only now, to keep a hook quick.
    from pillbox.render import history

    commits = [history.item(commit) for commit in found.commits]
    files = history.file_list(found, _LIKELY_FILES)
    gaps = [gap for gap in found.gaps if gap not in ("no_repository", "no_commits")]
    if not commits and "indexing" in gaps:
        commits = ["  None found."]
    title = " ".join([*history.gaps(gaps), "Commits for the query:"])
    return [
        _Section(title, commits, len(commits), "commit", "history_search"),
        _Section("Files most likely to matter:", files, len(files), "likely file", "history_search"),
    ]


def _asked_sections(context: Context) -> list[_Section]:
    sections = []
    seen: set[str] = set()
    for subject, results in (("the query", context.for_query), ("these files", context.for_files)):
        if results is None:
            continue
        hits = [hit for hit in results.hits if hit.pill.id not in seen]
        seen |= {hit.pill.id for hit in hits}
        # A pinned pill's text is above already.
        items = [replies.item(replace(hit, snippet="") if hit.pill.pinned else hit) for hit in hits]
        title = " ".join([*replies.widened(results), f"Pills for {subject}:"])
        total = len(items) + (results.next_offset is not None)
        if not results.hits:
            items, total = ["  None found."], 1
        sections.append(
            _Section(replies.inline(title), items, total, f"for {subject}", "pill_search", is_total_exact=False)
        )
    return sections


def _fit(top: str, sections: list[_Section], titles: _Section, commits: list[_Section], budget: int) -> str:
    """Fill the sections in order of importance, but let none take everything while others wait.

    The `commits` get the room that those leave, and the `titles` what is left then. Commits stand after all pills.
    """
    fillers = [*commits, titles]
    sections = [section for section in (*sections, *fillers) if section.items]
    in_print_order = sorted(sections, key=lambda section: section in commits)
    room = budget - len(top)
    for share in (0.5, 1.0):
        for section in sections:
            if section in fillers and share < 1:
                continue
            allowed = room * share
            for item in section.items[len(section.shown) :]:
                cost = len(item) + 1 + (0 if section.shown else len(section.title) + 2)
                if cost > (allowed if section.shown else room):
                    break
                section.shown.append(item)
                room -= cost
                allowed -= cost
    while len(whole := _render(top, in_print_order)) > budget:
        if not (filled := [section for section in sections if section.shown]):
            return f"{top[: budget - 60]}\nLeft out: everything else. Use a larger max_chars."
        filled[-1].shown.pop()
    return whole


def _render(top: str, sections: list[_Section]) -> str:
    blocks = [top, *("\n".join([section.title, *section.shown]) for section in sections if section.shown)]
    left_out = [section.left_out() for section in sections if section.total != len(section.shown)]
    return "\n\n".join([*blocks, f"Left out: {'; '.join(left_out)}."] if left_out else blocks)
