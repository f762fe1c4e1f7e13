"""What a decision record's status lines say.

A status is the phrase that opens a line, if the table has it. Of several, the last counts. A link is a phrase such as
"Superseded by" with a record right beside it. Nothing else in a line has any meaning.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pillbox.format import dates
from pillbox.importers.decision_languages import ENGLISH, pattern_for, phrases
from pillbox.importers.markdown import plain

_STATUSES = ("accepted", "proposed", "rejected", "deprecated", "superseded", "superseded_by")
_ENDED = ("rejected", "deprecated", "superseded")
_LONGEST_LABEL = 40

_DATE = r"(?<![\w/-])\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?![\w-])"
_NEXT_ENTRY = r"→|->|, (?:later|then|now) |(?<=\d{4}-\d\d-\d\d)\)?[.,;]? "
_CIRCUMSTANCE = r"(?i) (?:by|after|since|because|due to|as of|in favou?r of) "
# After a link's records, these words hold it to a part or a condition.
_LIMIT = r"(?i)['\u2019]s|,? \(?(?:for|if|only|except|regarding|sections?)\b| \(?§| \(\w+ only\)"
_CALL_OUT = r"^(?:!!! |:::)\w+|^(?:NOTE|WARNING|IMPORTANT|CAUTION): "
_THIS_RECORD = r"this (?:adr|decision|record|decision record|proposal|document) (?:(?:is|was|has been) (?:now )?)?"
# Marks, emoji and "This ADR is" may stand before the opening phrase.
_LEAD = re.compile(rf"(?i)(?:(?!\[[^\[\]]*+\]\()[\W_])*+(?:{_THIS_RECORD}[*_]*+)?")
# A link in Markdown, AsciiDoc or reStructuredText, or `ADR-7`, `0007` or `0007-use-redis.md`.
_NAMED_RECORD = (
    r"\[[^\[\]]*+\]\([^()]*+\)|\[\[[^\[\]]++\]\]|(?:xref:|link:|https?:)[^\s\[]++\[[^\[\]]*+\]|<<[^<>]++>>"
    r"|:(?:doc|ref):`[^`]++`|`[^`]++`__?"
    r"|[`\[]?(?:(?:[a-z]{1,20}+-)?adr[- _#]{0,2}\d|0\d)[a-z0-9_-]*+(?:\.[a-z]++)?[`\]]?"
)
# Any other number or name must end its clause, unlike that of "Replaces 2 cron jobs".
_BARE_RECORD = r"`?(?:#?\d{1,5}|[\w./]++(?:-[\w.]++)++|[\w./]+\.(?:md|adoc|rst))`?(?= *+(?:$|[,;:()&]|\.(?!\d)|and ))"
_RECORD = rf"(?:{_NAMED_RECORD}|{_BARE_RECORD})"
_BESIDE = r"\W+?(?:(?:in favou?r of|\w+)\W+?)??"
_RECORDS = rf"(?:(?:\w{{1,3}} |l'|decision |record )?(?:{_NAMED_RECORD})|{_BARE_RECORD})(?:(?:,| and| &)+ {_RECORD})*+"


@dataclass(frozen=True)
class Link:
    """`record` names the other record as it was typed, and `line` is where that was."""

    record: str
    line: str


@dataclass(frozen=True)
class Status:
    """`meaning` is a column of the table, "partly superseded" or "unknown". It is empty if no status is given.

    `label` is what the title gains. `unread` has the lines that may end a record, but that no rule reads.
    """

    meaning: str = ""
    label: str = ""
    successors: tuple[Link, ...] = ()
    predecessors: tuple[Link, ...] = ()
    unread: tuple[str, ...] = ()


def read(lines: Sequence[str], notices: Sequence[str] = ()) -> Status:
    """`lines` are given as the status. `notices` stand apart from them, as a banner does, and come last."""
    entries = [entry for line in lines for entry in _entries(line)]
    statuses = {entry: _status_of(entry, is_first=entry == entries[0]) for entry in entries}
    listed = [entry for entry in entries if statuses[entry].meaning]
    if all(map(_day, listed)):
        listed.sort(key=_day)
    for notice in notices:
        statuses[notice] = _status_of(notice, is_first=False)
        if statuses[notice].meaning:
            listed.append(notice)
    last = statuses[listed[-1]] if listed else Status()
    if not listed and entries and not statuses[entries[0]].predecessors:
        last = Status("unknown", _as_typed(entries[0]))
    successors = [link for status in statuses.values() for link in status.successors]
    unread = [line for status in statuses.values() for line in status.unread]
    is_superseded = last.meaning == "superseded"
    return replace(
        last,
        successors=tuple(successors) if is_superseded else (),
        predecessors=tuple(link for status in statuses.values() for link in status.predecessors),
        unread=() if last.meaning in _ENDED else (*unread, *(link.line for link in successors)),
    )


def is_notice(line: str) -> bool:
    """Whether a line with no key is about the record: a link, "This ADR was rejected", or a call-out's one word."""
    status = _status_of(line, is_first=False)
    if status.predecessors or status.successors or (status.unread and _link("supersedes").match(_words(line))):
        return True
    if status.meaning == "partly superseded":
        return bool(_link("superseded_by").search(_without_partly(_words(line))))
    return status.meaning in _ENDED and bool(re.match(rf"(?i)>|!!!|:::|[\W_]*+{_THIS_RECORD}", line))


def meaning_of(words: str) -> str:
    """The status that these words are, with nothing beside them."""
    return phrases(*_STATUSES).get(words.strip(" *_").lower(), "")


def _entries(line: str) -> list[str]:
    """One line may list several: `Proposed → Accepted`, or `Accepted 2023-01-01, deprecated 2024-01-01`."""
    line = dates.in_numbers(line)
    if not re.search(r"[^\W\d_]", line):
        return []
    if not _opening().match(line, _start(line)):
        return [line]
    return re.split(rf"(?i)(?:{_NEXT_ENTRY}) *+(?=\**+{_opening().pattern})", line)


def _status_of(line: str, is_first: bool) -> Status:
    text = _words(line)
    whole = _without_partly(text)
    is_partial = whole != text
    forward, back = _find_link("superseded_by", whole), _find_link("supersedes", whole)
    successors = _links(forward, line)
    predecessors = () if is_partial or _is_limited(back) else _links(back, line)
    opening = _opening().match(whole)
    # `Ersetzt` is a status, but `Ersetzt ADR-2` is a link.
    if _link("supersedes").match(whole) and not _link("superseded_by").match(whole):
        opening = None
    phrase, rest = (opening[0].lower(), whole[opening.end() :]) if opening else ("", "")
    meaning = meaning_of(phrase)
    # "Replaced by" opens ordinary sentences too, but "Superseded by" does not.
    has_successor = phrase == "superseded by" and not re.match(r"(?i)\W*(?:nothing|none|n/a)\b", rest)
    counts = bool(meaning) and (is_first or has_successor or _stands_alone(line, rest, meaning))

    if not is_partial and (_is_limited(forward) or (phrase == "superseded" and rest.startswith(" for "))):
        typed = _as_typed(whole[forward.start() :] if forward else whole)
        return Status("partly superseded", typed, predecessors=predecessors)
    if successors or (counts and meaning in ("superseded", "superseded_by")):
        if is_partial:
            return Status("partly superseded", "partly superseded")
        # As in `Superseded (see ADR-7)`. With only a space between, ADR-7 may be what this record superseded.
        named = re.match(rf"(?i)(?! ?(?:{_NAMED_RECORD})){_BESIDE}({_NAMED_RECORD})", rest)
        if named and not successors and not predecessors:
            successors = (Link(named[1], line),)
        return Status("superseded", "superseded", successors, predecessors)

    opens_with_an_end = meaning in (*_ENDED, "superseded_by") and not rest.startswith(":")
    may_end = opens_with_an_end or "superseded" in text.lower() or _link("superseded_by").search(whole)
    status = Status(predecessors=predecessors, unread=(line,) if may_end or _is_limited(back) else ())
    # "Partly accepted" is not a phrase of the table.
    if not counts or not _opening().match(text) or _is_a_choice(rest, meaning):
        return status
    label = phrase if phrase in getattr(ENGLISH, meaning).split(", ") else meaning
    return replace(status, meaning=meaning, label="" if meaning == "accepted" else label)


def _stands_alone(line: str, rest: str, meaning: str) -> bool:
    """Tells `Rejected by the board` from "Rejected options are below", `Rejected: MongoDB` and `Replaced ADR-1`."""
    clause = re.split(r"[.,;(]| [-–—] ", rest, maxsplit=1)[0]
    words = re.findall(r"[^\W_]+", clause)
    is_dated = bool(re.search(_DATE, dates.in_numbers(line)))
    if beside := re.match(rf"(?i)( \w{{1,4}})?? (?:{_NAMED_RECORD})", rest):
        return bool(beside[1])
    if ":" in clause:
        return is_dated and not words
    # "Proposed by Ana" names an author, and is as true of an accepted record.
    has_reason = meaning != "proposed" and bool(re.match(_CIRCUMSTANCE, clause))
    # A date may have a word of any language before it.
    return not words or (is_dated and len(words) == 1) or has_reason


def _is_a_choice(rest: str, meaning: str) -> bool:
    """`Accepted | Rejected` is left from a template. `Aceptado / Accepted` says one thing twice."""
    other = re.match(rf"(?i) ?[|/] ?({_opening().pattern})", rest)
    return bool(other and meaning_of(other[1]) != meaning)


def _find_link(column: str, text: str) -> re.Match[str] | None:
    return next(filter(None, (_link(column).match(text, start) for start in _link_starts(text))), None)


def _links(link: re.Match[str] | None, line: str) -> tuple[Link, ...]:
    records = next(filter(None, link.groups())) if link else ""
    return tuple(Link(record, line) for record in re.findall(rf"(?i)(?<!\w){_RECORD}", records))


def _is_limited(link: re.Match[str] | None) -> bool:
    return bool(link and re.match(_LIMIT, link.string[link.end() :]))


def _link_starts(text: str) -> Iterator[int]:
    """A link opens a line. After a status or a link, it may open the next clause or any later sentence."""
    yield 0
    if _opening().match(text) or _link("supersedes").match(text):
        clause = re.search(r"[,(:]| [-–—] | and ", text)
        for before in filter(None, [clause, *re.finditer(r"[.;] ", text)]):
            yield _start(text, before.end())


def _words(line: str) -> str:
    """The line from its opening phrase on, without dates and emphasis."""
    undated = re.sub(rf"(?:\bon )?{_DATE}|\*|{_CALL_OUT}", "", dates.in_numbers(line))
    text = " ".join(undated.split())
    return text[_start(text) :]


def _without_partly(text: str) -> str:
    """Without the words that limit a link to some of a record. A record's name and "as part of" limit nothing."""
    partly = rf"(?i)({_NAMED_RECORD})|(?<![a-z])(?:{pattern_for('partly')})(?![a-z]| of ) ?"
    rest = re.sub(partly, lambda match: match[1] or "", text)
    return text if rest == text else _words(rest)


def _start(text: str, position: int = 0) -> int:
    lead = _LEAD.match(text, position)
    return lead.end() if lead else position


def _day(line: str) -> str:
    return next(iter(re.findall(r"\d{4}-\d\d-\d\d", line)), "")


def _as_typed(line: str) -> str:
    words = re.split(r"[.,;:()]| [-–—] ", plain(_words(line) or line))[0].strip(" _`[]") or plain(line)
    if len(words) <= _LONGEST_LABEL:
        return words
    return f"{words[:_LONGEST_LABEL].rpartition(' ')[0] or words[:_LONGEST_LABEL]}…"


@cache
def _opening() -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern_for(*_STATUSES)})(?![^\W_]|-\w)", re.IGNORECASE)


@cache
def _link(column: str) -> re.Pattern[str]:
    """Matches a phrase with its records. The one group that is not empty has those."""
    forms = [rf"(?:{pattern_for(column)})(?![a-z])[ :_]*+({_RECORDS})"]
    around = [phrase.split("…") for phrase in phrases(column) if "…" in phrase]
    for before in dict.fromkeys(before for before, _ in around):
        endings = "|".join(re.escape(after.strip()) for start, after in around if start == before)
        # `\w*` takes a verb's ending with it.
        forms.append(rf"{re.escape(before.strip())} ?({_NAMED_RECORD}|\d{{1,5}}) ?(?:{endings})\w*+(?! \w)")
    return re.compile("|".join(forms), re.IGNORECASE)
