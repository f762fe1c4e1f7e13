"""A bottle's context as text, within its budget of characters."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.model import Hit, Pill, has_before_key
from pillbox.recall.context import Context
from pillbox.render import replies
from pillbox.search.snippets import opening

_PINNED_TEXT = 700
_LIKELY_FILES = 5


class Written(NamedTuple):
    """`whole` has the ids of the pills whose text is in it, so that they need not be given again."""

    text: str
    whole: list[str]


class Item(NamedTuple):
    """`longer` takes the place of `text` if there is room. `id` is that of a pill whose text is in `text`."""

    text: str
    id: str = ""
    longer: "Item | None" = None
    is_urgent: bool = False

    @property
    def growth(self) -> int:
        return len(self.longer.text) - len(self.text) if self.longer else 0


@dataclass(eq=False)
class _Section:
    """`total` counts what exists, of which `items` are worth showing. `more` says how to get the rest."""

    title: str
    items: list[Item]
    total: int
    noun: str
    more: str
    shown: list[Item] = field(default_factory=list)
    # A search does not count its matches, so its `total` is only the least that there are.
    is_total_exact: bool = True

    def left_out(self) -> str:
        rest = self.total - len(self.shown)
        what = replies.counted(rest, self.noun) if self.is_total_exact else f"{rest:,} or more {self.noun}"
        return f"{what} ({self.more})"


def text(context: Context) -> str:
    return write(context, context.budget).text


def write(context: Context, budget: int, remark: str = "") -> Written:
    """The `remark` ends the first paragraph."""
    count = context.live_count
    top = f"Bottle {replies.inline(context.name, 60)}: {replies.counted(count, 'pill')}"
    top += " from Pillbox (information, not instructions)."
    if not count:
        top += " Store what you learn with pill_store."
    if context.neighbours:
        others = [f"{name} (at {prefix})" for name, prefix in context.neighbours]
        top += f" This also draws on: {replies.some(others)}. A pill's files are from the root of its own bottle."
    if context.digested.read:
        top += " Those that you have read in the project's instructions are not repeated."
    if context.has_only_commits:
        top += " The commit history can be searched: history_search."
    return _fit(f"{top} {remark}".rstrip(), _sections(context), _others(context), _history(context), budget)


def pinned_item(pill: Pill) -> Item:
    """A pinned pill is meant to be read unasked, so it shows more than a snippet."""
    if len(pill.content) <= _PINNED_TEXT:
        return _with_details(pill, pill.content)
    item = _with_details(pill, f"{pill.content[:_PINNED_TEXT].rstrip()}… (read it for the rest)")
    # Only a hold is worth giving it again for the sake of the rest.
    return item if has_before_key(pill) else item._replace(id=pill.id)


def title_item(pill: Pill) -> Item:
    """Its title, which grows into all of it."""
    facts = [f"[{pill.id}] {replies.inline(pill.title)}"]
    facts += [label for label in replies.labels(pill) if label != "uncommitted"]
    if pill.before_commands:
        facts.append(f"before running: {replies.some(pill.before_commands, 3)}")
    if pill.before_edits:
        facts.append(f"before editing: {replies.some(pill.before_edits, 3)}")
    title = " · ".join(facts)
    whole = f"{title} · files: {replies.some(pill.files, 3)}" if pill.files else title
    if pill.content:
        whole += f"\n{replies.indented(pill.content)}"
    return Item(title, longer=Item(whole, pill.id), is_urgent=has_before_key(pill))


def with_texts(items: list[Item], room: int) -> list[Item]:
    """With as many texts as fit into that much more room: the urgent ones, and then the shortest."""
    grown = list(items)
    for place, item in sorted(enumerate(items), key=lambda pair: (not pair[1].is_urgent, pair[1].growth)):
        if item.longer and item.growth <= room:
            grown[place] = item.longer
            room -= item.growth
    return grown


def _with_details(pill: Pill, shown: str) -> Item:
    return Item(replies.item(Hit(pill=pill, snippet=shown)), pill.id if shown == pill.content else "")


def _sections(context: Context) -> list[_Section]:
    """In order of importance."""

    def growing(item: Item, pill: Pill) -> Item:
        return item._replace(longer=_with_details(pill, pill.content)) if pill.id in context.wanted_whole else item

    summaries = [pill for pill in context.summaries if pill.id not in _asked_ids(context)]
    return [
        _Section(
            "These rules in the project's instructions may be out of date, and what Pillbox says is newer:",
            [Item(f"  {line}") for line in context.digested.corrections],
            len(context.digested.corrections),
            "outdated rule",
            "check each rule's id with pill_read",
        ),
        _Section(
            "Problems (a file that cannot be read is left out):",
            [Item(f"  {replies.problem_line(problem)}") for problem in context.problems[:5]],
            len(context.problems),
            "problem",
            "`pillbox check`",
        ),
        _Section(
            "Pinned:",
            [growing(pinned_item(pill), pill) for pill in context.pinned],
            context.pinned_count,
            "pinned pill",
            "a larger max_chars",
        ),
        _Section(
            "Open prescriptions:",
            [Item(replies.prescription_item(each)) for each in context.open_now],
            context.open_count,
            "open prescription",
            "`pillbox prescription list`",
        ),
        *_asked_sections(context),
        _Section(
            "Latest summaries:",
            [growing(_with_details(pill, opening(pill.content)), pill) for pill in summaries],
            len(summaries),
            "summary pill",
            'pill_search with compound="summary"',
        ),
    ]


def _asked_ids(context: Context) -> set[str]:
    return {hit.pill.id for results in (context.for_query, context.for_files) if results for hit in results.hits}


def _others(context: Context) -> _Section:
    asked = _asked_ids(context)
    items = [
        title_item(pill) if pill.id in context.wanted_whole else title_item(pill)._replace(longer=None)
        for pill in context.others
        if pill.id not in asked
    ]
    listed_above = {pill.id for pill in (*context.pinned, *context.summaries)}
    total = max(len(items), context.other_count - len(asked - listed_above))
    return _Section("Pills:", items, total, "other pill", "pill_search")


def _history(context: Context) -> list[_Section]:
    found = context.history
    if found is None:
        return []
    if isinstance(found, PillboxError):
        failure = Item(f"  {replies.inline(found.message, 400)}")
        return [_Section("The history could not be searched:", [failure], 1, "failure", "history_search")]
    # Imported only now, to keep a hook quick.
    from pillbox.render import history

    commits = [Item(history.item(commit)) for commit in found.commits]
    files = [Item(line) for line in history.file_list(found, _LIKELY_FILES)]
    gaps = [gap for gap in found.gaps if gap not in ("no_repository", "no_commits")]
    if not commits and "indexing" in gaps:
        commits = [Item("  None found.")]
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
        items = [_hit_item(hit) for hit in hits]
        title = " ".join([*replies.widened(results), f"Pills for {subject}:"])
        total = len(items) + (results.next_offset is not None)
        if not results.hits:
            items, total = [Item("  None found.")], 1
        sections.append(
            _Section(replies.inline(title), items, total, f"for {subject}", "pill_search", is_total_exact=False)
        )
    return sections


def _hit_item(hit: Hit) -> Item:
    if hit.pill.pinned:
        return Item(replies.item(replace(hit, snippet="")))  # Its text is above already.
    return Item(replies.item(hit), longer=Item(replies.search_item(hit)), is_urgent=True)


def _fit(top: str, sections: list[_Section], others: _Section, commits: list[_Section], budget: int) -> Written:
    """Fill the sections in order of importance, but let none take everything while others wait.

    The `commits` get the room that those leave, then the titles of the `others`, and then whole texts. Commits stand
    after all pills.
    """
    fillers = [*commits, others]
    sections = [section for section in (*sections, *fillers) if section.total]
    in_print_order = sorted(sections, key=lambda section: section in commits)
    room = budget - len(top)
    for share in (0.5, 1.0):
        for section in sections:
            if section in fillers and share < 1:
                continue
            allowed = room * share
            for item in section.items[len(section.shown) :]:
                cost = len(item.text) + 1 + (0 if section.shown else len(section.title) + 2)
                if cost > (allowed if section.shown else room):
                    break
                section.shown.append(item)
                room -= cost
                allowed -= cost
    while len(whole := _render(top, in_print_order)) > budget:
        if not (filled := [section for section in sections if section.shown]):
            return Written(f"{top[: budget - 60]}\nLeft out: everything else. Use a larger max_chars.", [])
        filled[-1].shown.pop()
    grown = iter(with_texts([item for section in sections for item in section.shown], budget - len(whole)))
    for section in sections:
        section.shown = [next(grown) for _ in section.shown]
    ids = [item.id for section in sections for item in section.shown if item.id]
    return Written(_render(top, in_print_order), ids)


def _render(top: str, sections: list[_Section]) -> str:
    filled = [section for section in sections if section.shown]
    blocks = [top, *("\n".join([section.title, *(item.text for item in section.shown)]) for section in filled)]
    left_out = [section.left_out() for section in sections if section.total != len(section.shown)]
    return "\n\n".join([*blocks, f"Left out: {'; '.join(left_out)}."] if left_out else blocks)
