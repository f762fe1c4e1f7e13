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
    if status.predecessors or status.successors:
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
    successors = _links("superseded_by", whole, line)
    predecessors = () if is_partial else _links("supersedes", whole, line)
    opening = _opening().match(whole)
    # `Ersetzt` is a status, but `Ersetzt ADR-2` is a link.
    if _link("supersedes").match(whole) and not _link("superseded_by").match(whole):
        opening = None
    phrase, rest = (opening[0].lower(), whole[opening.end() :]) if opening else ("", "")
    meaning = meaning_of(phrase)
    # "Replaced by" opens ordinary sentences too, but "Superseded by" does not.
    counts = bool(meaning) and (is_first or phrase == "superseded by" or _stands_alone(line, rest))

    if successors or (counts and meaning in ("superseded", "superseded_by")):
        if is_partial:
            return Status("partly superseded", "partly superseded")
        # The record is in the same sentence, as in `Superseded (see ADR-7)`.
        named = re.search(rf"(?i)(?<!\w)(?:{_NAMED_RECORD})", rest)
        if named and not successors and not predecessors and not re.search(r"\w[.;] ", rest[: named.start()]):
            successors = (Link(named[0], line),)
        return Status("superseded", "superseded", successors, predecessors)

    opens_with_an_end = meaning in (*_ENDED, "superseded_by") and not rest.startswith(":")
    may_end = opens_with_an_end or "superseded" in text.lower() or _link("superseded_by").search(whole)
    status = Status(predecessors=predecessors, unread=(line,) if may_end else ())
    # "Partly accepted" is not a phrase of the table.
    if not counts or not _opening().match(text) or _is_a_choice(rest, meaning):
        return status
    label = phrase if phrase in getattr(ENGLISH, meaning).split(", ") else meaning
    return replace(status, meaning=meaning, label="" if meaning == "accepted" else label)


def _stands_alone(line: str, rest: str) -> bool:
    """Tells `Rejected by the board` from "Rejected options are below" and `Rejected: MongoDB`."""
    clause = re.split(r"[.,;(]| [-–—] ", rest, maxsplit=1)[0]
    words = re.findall(r"[^\W_]+", clause)
    is_dated = bool(re.search(_DATE, dates.in_numbers(line)))
    if re.match(rf"(?i)(?: \w{{1,4}})? (?:{_NAMED_RECORD})", rest):
        return True
    if ":" in clause:
        return is_dated and not words
    # A date may have a word of any language before it.
    return not words or (is_dated and len(words) == 1) or bool(re.match(_CIRCUMSTANCE, clause))


def _is_a_choice(rest: str, meaning: str) -> bool:
    """`Accepted | Rejected` is left from a template. `Aceptado / Accepted` says one thing twice."""
    other = re.match(rf"(?i) ?[|/] ?({_opening().pattern})", rest)
    return bool(other and meaning_of(other[1]) != meaning)


def _links(column: str, text: str, line: str) -> tuple[Link, ...]:
    for start in _link_starts(text):
        if link := _link(column).match(text, start):
            records = next(filter(None, link.groups()))
            return tuple(Link(record, line) for record in re.findall(rf"(?i)(?<!\w){_RECORD}", records))
    return ()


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
    forms = [rf"(?:{pattern_for(column)})(?![a-z])[ :_]*+({_RECORDS})(?!['\u2019]s)"]
    around = [phrase.split("…") for phrase in phrases(column) if "…" in phrase]
    for before in dict.fromkeys(before for before, _ in around):
        endings = "|".join(re.escape(after.strip()) for start, after in around if start == before)
        # `\w*` takes a verb's ending with it.
        forms.append(rf"{re.escape(before.strip())} ?({_NAMED_RECORD}|\d{{1,5}}) ?(?:{endings})\w*+(?! \w)")
    return re.compile("|".join(forms), re.IGNORECASE)
