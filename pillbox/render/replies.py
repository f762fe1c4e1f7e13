"""The model as plain text, for agents and for pipes.

Only Pillbox's own words start a line. Stored text is indented, or kept within one line, so that it can
never pass for an item or an `id:` of the reply.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pillbox.format.fields import FIELDS
from pillbox.model import Drift, Hit, Pill, Prescription, Problem, Results, Saved, amended, places
from pillbox.safety.hidden import inline as inline
from pillbox.safety.hidden import reveal

if TYPE_CHECKING:
    from pillbox.history.results import HistoryResults
    from pillbox.store.bottle import Bottle
    from pillbox.store.links import Target

MAX_REPLY = 25_000
# A list gives a text of up to this many characters whole, which costs less than a call to read it.
SHORT_TEXT = 600

# For each of a pill's two lists of links, so that most of a reply is left to its content.
_ROOM_FOR_LINKS = 3_500
_MOST_SUCCESSORS = 3


def indented(text: str) -> str:
    return "\n".join(f"  {line}" if line else "" for line in reveal(text).split("\n"))


def some(items: Sequence[str], most: int = 5) -> str:
    """As in `a, b and 3 more`."""
    shown = ", ".join(inline(item, 200) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_many_as_fit(texts: Iterable[str], room: int) -> list[str]:
    """The first of these that have at most `room` characters in all, with a line break after each."""
    fitting = []
    for text in texts:
        if (room := room - len(text) - 1) < 0:
            break
        fitting.append(text)
    return fitting


def labels(pill: Pill, successor_of: str | None = None) -> list[str]:
    """What a reader should know before trusting the pill."""
    found = (
        pill.pinned and "pinned",
        pill.discarded and "discarded",
        pill.superseded_by and f"superseded by {some(pill.superseded_by)}",
        successor_of and f"successor of {successor_of}, which matched and is superseded",
        pill.rivals and f"rival successor: see also {some(pill.rivals)}",
        pill.standing != "merged" and pill.standing,
        *drift_labels(pill),
        *_found_in(pill),
    )
    return [label for label in found if isinstance(label, str) and label]


def _found_in(pill: Pill) -> list[str]:
    return [f"in {some(pill.found_in)}"] if pill.found_in else []


def drift_labels(pill: Pill, most: int = 5) -> list[str]:
    if not pill.drift:
        return []
    groups: dict[str, list[Drift]] = {"files changed": [], "files gone": [], "symbols gone": []}
    for each in pill.drift:
        if each.change == "changed":
            groups["files changed"].append(each)
        elif each.change == "gone":
            groups["symbols gone" if each.symbol else "files gone"].append(each)
    found = [f"{name}: {some(places(group), most)}" for name, group in groups.items() if group]
    if moves := [f"{each.symbol or each.path} to {each.moved_to}" for each in pill.drift if each.moved_to]:
        found.append(f"moved: {some(moves, most)}")
    return [*found, "drift unknown"] if any(each.change == "unknown" for each in pill.drift) else found


def _day(moment: datetime | None) -> str:
    return moment.date().isoformat() if moment else ""


def _details(pill: Pill, successor_of: str | None = None) -> str:
    facts = [inline(pill.compound, 60), inline(pill.author or "", 60), _day(pill.created)]
    return "  " + " · ".join([*filter(None, facts), *labels(pill, successor_of)])


def item(hit: Hit) -> str:
    pill = hit.pill
    lines = [f"[{pill.id}] {inline(pill.title)}", _details(pill, hit.successor_of)]
    if pill.files:
        lines.append(f"  files: {some(pill.files)}")
    return "\n".join([*lines, indented(hit.snippet)] if hit.snippet else lines)


def search_item(hit: Hit) -> str:
    """An item that spares a read: it has a short pill's whole text, and the acts that the pill comes before."""
    pill = hit.pill
    lines = [item(amended(hit, snippet=""))]
    if pill.before_commands:
        lines.append(f"  before_commands: {some(pill.before_commands)}")
    if pill.before_edits:
        lines.append(f"  before_edits: {some(pill.before_edits)}")
    text = pill.content if len(pill.content) <= SHORT_TEXT else hit.snippet
    return "\n".join([*lines, indented(text)] if text else lines)


def title_line(pill: Pill) -> str:
    unmerged = ["unmerged"] if pill.standing == "unmerged" else []
    return " · ".join([f"[{pill.id}] {inline(pill.title)}", *unmerged, *drift_labels(pill, 2), *_found_in(pill)])


def measure(*, in_bytes: bool) -> Callable[[str], int]:
    """How a client counts a text against its limit."""
    return utf8_length if in_bytes else utf16_length


def utf8_length(text: str) -> int:
    return len(text.encode(errors="replace"))


def utf16_length(text: str) -> int:
    """As JavaScript counts, where an emoji is two characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def prescription_item(prescription: Prescription, *, is_elsewhere: bool = False) -> str:
    return f"[{prescription.id}] {inline(prescription.title)}\n{_prescription_details(prescription, is_elsewhere)}"


def prescription_heading(prescription: Prescription, *, is_elsewhere: bool) -> str:
    """For above its pills, where an id in brackets would pass for one of them."""
    details = _prescription_details(prescription, is_elsewhere)
    return f"Prescription {prescription.id}: {inline(prescription.title)}\n{details}"


def _prescription_details(prescription: Prescription, is_elsewhere: bool) -> str:
    facts = (
        "not on this branch" if is_elsewhere else prescription.state,
        f"{counted(prescription.pill_count, 'pill')} stored",
        prescription.author,
        prescription.agent and f"with {prescription.agent}",
        prescription.branch and f"on {prescription.branch}",
        _day(prescription.opened),
    )
    return "  " + " · ".join(inline(fact, 80) for fact in facts if fact)


def problem_line(problem: Problem) -> str:
    return f"{inline(problem.path, 400)}:{problem.line}: {inline(problem.message, 600)}"


def problems(found: Sequence[Problem], most: int = 5) -> list[str]:
    if not found:
        return []
    lines = ["Problems (a file that cannot be read is left out):"]
    lines += [f"  {problem_line(problem)}" for problem in found[:most]]
    return lines if len(found) <= most else [*lines, f"  {len(found) - most:,} more: run `pillbox check`."]


def widened(results: "Results | HistoryResults") -> list[str]:
    pairs = [f"{inline(word)} to {some(others)}" for word, others in results.widened.items()]
    return [f"Widened {'; '.join(pairs[:20])}."] if pairs else []


def skipped(found: Results) -> list[str]:
    lines = [f"Skipped the bottle {inline(name, 60)}: {inline(why, 400)}" for name, why in found.skipped.items()]
    return lines if len(lines) <= 10 else [*lines[:10], f"Skipped {some(list(found.skipped)[10:], 20)}."]


def results(found: Results, noun: str, offset: int = 0, above: Iterable[str] = ()) -> str:
    """As many hits as fit in a reply, and how to get the rest."""
    lines = [*above, *problems(found.problems), *skipped(found), *widened(found)]
    if found.also_in:
        lines.append(f"Other bottles of this repository have matches: {some(found.also_in, 10)}. Name one in `bottle`.")
    room = MAX_REPLY - 100 - sum(len(line) + 1 for line in lines)
    items = as_many_as_fit(map(search_item, found.hits), room)
    next_offset = offset + len(items) if len(items) < len(found.hits) else found.next_offset
    lines += items
    if not found.hits:
        lines.append(f"No {'more ' if offset else ''}{noun}s found.")
    if next_offset is not None:
        lines.append(f"There are more: repeat with offset={next_offset}.")
    return "\n".join(lines)


def heading(pill: Pill, most: int = 20, *, with_path: bool = True) -> list[str]:
    """The title's line, and then those of its details. A list shows its first `most` items."""
    facts = {"path": inline(pill.path, 400) if with_path else None, "prescription": pill.prescription_id}
    for field in FIELDS:
        value = getattr(pill, field.name)
        if field.has_line and value != field.default:
            facts[field.name] = _header_value(value, most)
    lines = [f"[{pill.id}] {inline(pill.title, 1600)}", _details(pill)]
    return [*lines, *(f"  {name}: {value}" for name, value in facts.items() if value)]


def _header_value(value: object, most: int) -> str:
    if isinstance(value, tuple):
        return some(value, most)
    if isinstance(value, bool):
        return "true" if value else "false"
    return inline(str(value))


def whole(pill: Pill, offset: int = 0, above: Iterable[str] = (), notes: Iterable[str] = ()) -> str:
    """A pill from character `offset` of its content, as far as a reply holds."""
    top = "\n".join([*above, *heading(pill, with_path=False), *notes])
    room = MAX_REPLY - 150 - len(top)
    size = room
    while len(body := indented(pill.content[offset : offset + size])) > room:
        size = min(size - 1, size * room // len(body))
    rest = len(pill.content) - offset - size
    more = f"\n{rest:,} more characters: repeat with offset={offset + size}." if rest > 0 else ""
    return f"{top}\n\n{body}{more}".rstrip("\n")


def several(pages: Mapping[str, str]) -> str:
    """Of these texts, by id, those that fit in a reply, and then the ids of the others."""
    shown, left_out = [], []
    room = MAX_REPLY - 100 - sum(len(inline(id, 20)) + 2 for id in pages)
    for id, page in pages.items():
        if len(page) + 2 <= room:
            shown.append(page)
            room -= len(page) + 2
        else:
            left_out.append(inline(id, 20))
    if left_out:
        shown.append(f"No room for {', '.join(left_out)}. Read fewer at once, and a long pill alone.")
    return "\n\n".join(shown)


def written(sentence: str, record: Pill | Prescription, notes: Iterable[str] = ()) -> str:
    return "\n".join([sentence, *_id_and_path(record), *notes])


def _id_and_path(record: Pill | Prescription) -> list[str]:
    return [f"id: {record.id}", f"path: {inline(record.path, 1000)}"]


def work_tree(tree: Path | None) -> list[str]:
    return [f"work tree: {inline(str(tree), 1000)}"] if tree else []


def other_bottle(bottle: "Bottle") -> str:
    """For a reply about an id that led out of the caller's own bottle."""
    name, project = inline(bottle.name()), inline(str(bottle.directory), 1000)
    return f"It is in the bottle {name}. Its path and files are from {project}."


def redaction(kinds: Sequence[str]) -> list[str]:
    return [f"Credentials were redacted before saving: {', '.join(kinds)}."] if kinds else []


def warned(warnings: Sequence[str], id: str) -> list[str]:
    if not warnings:
        return []
    outcome = "`pillbox check` will fail on the file" if id.startswith("c") else "`pillbox commit` will refuse the file"
    return [f"Warning: {outcome} until this is fixed:", *(f"  {inline(warning, 700)}" for warning in warnings)]


def _remarks(saved: Saved) -> list[str]:
    remarks = redaction(saved.redacted) + warned(saved.warnings, saved.pill.id)
    if saved.missing_files:
        remarks.append(f"The project has no {some(saved.missing_files)}. If that is a slip, revise `files`.")
    if saved.ended_holds:
        remedy = "the user can set" if saved.pill.id.startswith("c") else "revise"
        remarks.append(
            f"What it supersedes was shown before {some(saved.ended_holds, 20)}, and this is not. "
            f"If the rule still applies there, {remedy} `before_commands` or `before_edits`."
        )
    return remarks


def when_shown(pill: Pill) -> list[str]:
    """For its writer, who can still correct the keys."""
    if pill.state != "live":
        return [f"It will not be shown, since it is {pill.state}."]
    moments = []
    if pill.pinned:
        moments.append("at the start of every task")
    if pill.before_commands:
        moments.append(f"before running {some(pill.before_commands)}")
    if pill.before_edits:
        moments.append(f"before editing {some(pill.before_edits)}")
    if pill.files:
        moments.append(f"with the code that it is about in {some(pill.files)}")
    if pill.when:
        moments.append("for a request like those in `when`")
    if not moments:
        return [
            "Hooks will show it for a request that shares its words. "
            "If it is a rule for a command or a path, revise `before_commands` or `before_edits`."
        ]
    return [f"Hooks will show it {'; '.join(moments)}."]


def stored(saved: Saved, noun: str, watched: Iterable[str] = ()) -> str:
    notes = [*watched, *_remarks(saved)]
    if not saved.changed:
        notes.append("Nothing was changed. To change its other fields, revise it.")
    elif saved.pill.supersedes:
        notes.append(f"It supersedes {some(saved.pill.supersedes)}.")
    if saved.similar:
        others = "; ".join(f'{pill.id} "{inline(pill.title, 80)}"' for pill in saved.similar)
        notes.append(f"Similar {noun}s: {others}. If this replaces one, revise this with `supersedes`.")
    return written(f"Stored the {noun}." if saved.changed else f"This {noun} is already stored.", saved.pill, notes)


def revised(saved: Saved, noun: str, watched: Iterable[str] = ()) -> str:
    sentence = f"Revised the {noun}." if saved.changed else "Nothing changed."
    return written(sentence, saved.pill, [*watched, *_remarks(saved)])


def opened(prescription: Prescription, redacted: Sequence[str], warnings: Sequence[str]) -> str:
    return written("Opened the prescription.", prescription, redaction(redacted) + warned(warnings, prescription.id))


def confirmed(pills: Sequence[Pill], held_elsewhere: Mapping[str, "Bottle"]) -> str:
    # No file is named: a pill that is not committed yet may have been updated in place.
    lines = [f"Confirmed {counted(len(pills), 'pill')}. Commit .pillbox/ with the code."]
    for pill in pills[:20]:
        lines += _id_and_path(pill)
        if pill.id in held_elsewhere:
            lines.append(other_bottle(held_elsewhere[pill.id]))
    return "\n".join(lines)


def closed(
    prescription: Prescription, redacted: Sequence[str], uncommitted: Sequence[str], warnings: Sequence[str]
) -> str:
    notes = redaction(redacted) + warned(warnings, prescription.id)
    if uncommitted:
        files = counted(len(uncommitted), "file")
        notes.append(f"Not committed yet: {files} in that folder. Commit .pillbox/ with the code, for the team.")
    return written("Closed the prescription.", prescription, notes)


def link_lists(links: Sequence["Target"], linked_from: Sequence["Target"], *, whole: bool = False) -> list[str]:
    """Unless they are to be `whole`, long lists are cut short."""
    return [*_listed("Links to:", links, whole), *_listed("Linked from:", linked_from, whole)]


def _listed(heading: str, targets: Sequence["Target"], whole: bool) -> list[str]:
    entries = list(map(_entry, targets)) if whole else as_many_as_fit(map(_entry, targets), _ROOM_FOR_LINKS)
    if left_out := len(targets) - len(entries):
        entries.append(f"  and {left_out:,} more")
    return [heading, *entries] if entries else []


def _entry(target: "Target") -> str:
    facts = [_named(target)]
    if target.bottle:
        facts.append(f"in bottle {inline(target.bottle.name(), 80)}")
    if target.discarded:
        facts.append("discarded")
    successors = [f"    superseded by {_named(each)}" for each in target.successors[:_MOST_SUCCESSORS]]
    return "\n".join([f"  {' · '.join(facts)}", *successors])


def _named(target: "Target") -> str:
    return f'{target.id} "{inline(target.title, 255)}"'
