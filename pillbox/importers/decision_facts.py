"""The status, date, authors and successors of a decision record, wherever its template puts them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from pillbox.format import dates
from pillbox.importers import decision_status, decision_words
from pillbox.importers.decision_status import ENDED, PREDECESSOR, THIS_IS, as_it_stands, is_partial
from pillbox.importers.decision_words import in_english
from pillbox.importers.markdown import Document, Section, plain

_KEYS = {
    "status": r"(?:(?:decision|adr|current) )?status(?: history)?|state",
    "date": r"(?:decision |creation )?date(?: created| decided)?|created(?: on| at)?|decided(?: on)?",
    # The date in Italian, Polish and Portuguese, but something else in English.
    "data": r"data",
    "updated": r"(?:last )?updated(?: on)?|date (?:accepted|proposed)|(?:accepted|proposed|approved) (?:on|date)",
    "author": r"authors?|author s",
    "deciders": r"deciders?|decision makers?|(?:decision )?owners?",
    "supersedes": r"super[sc]edes|replaces",
    "superseded by": r"(?:super[sc]e+ded|replaced) by",
    "title": r"title",
}
_ABOUT = re.compile(r"(?i)meta ?(?:data)?|(?:document |decision )?(?:info(?:rmation)?|details|control)|header|links")
_SEPARATOR = re.compile(r"[\s|:]*+-[\s|:-]*+")
_SUMMARY = re.compile(r"(?i)overview|summary")
_CHANGES = re.compile(r"(?i)change ?log|(?:revision|version) history")
_BADGE = re.compile(r"(?i)(?:\[?!\[[^\[\]]*\]\([^\s()]*|<img [^<>]*)/badge/status-((?:[^\s/-]|--)+)-[^()<>]*[)>]")
# A line with no key that can only be about the record: a sentence, or a call-out with the one word.
_NOTICE = re.compile(
    rf"(?i)[\W_]*(?:part(?:ial)?ly )?(?:{THIS_IS}(?:{ENDED}|replaced)|(?:this \w+ )?(?:super[sc]e|replace[sd]))"
    rf"|(?:>|!!! \w+|:::\w+)[\W_]*(?:{ENDED})[\W_]*$"
)
_SUCCESSOR = re.compile(r"(?i)\b(?:super[sc]e+ded|replaced)\b[^\[\n]{0,30}?\b(?:by|with)\b")
# `Superseded → ADR-7` and `Superseded (see 0007)` have no "by".
_SUCCESSOR_WITHOUT_BY = re.compile(r"(?i)^[\W_]*super[sc]e+ded\b.{0,60}?(?=\[|\badr[- #]*\d|\b0\d{2,4}\b)")
# A link is taken whole, since the name of a record may have one of these words in it.
_UNTIL_NEXT_CLAIM = re.compile(r"(?i)^(?:\[[^\[\]]*\]\([^()]*\)|(?!(?<![\w-])(?:super[sc]e|amend|relate|see also)).)*+")
_NOTHING = re.compile(r"(?i)\W*+(?:(?:n/?a|none|nothing|no|tbd|null)\b.*)?")


@dataclass
class Facts:
    """Each value is as it was typed. `date_line` is a line that holds the date and nothing else."""

    values: dict[str, list[str]] = field(default_factory=dict)
    date_line: int | None = None

    def first(self, *keys: str) -> str:
        return next((plain(value) for key in keys for value in self.values.get(key, ())), "")

    def date(self) -> str:
        return self.first("date") or dates.find(self.first("status")) or self.first("updated", "first change")

    def successors(self) -> list[str]:
        return self._references("superseded by", _SUCCESSOR) or self._references("", _SUCCESSOR_WITHOUT_BY)

    def predecessors(self) -> list[str]:
        return self._references("supersedes", PREDECESSOR)

    def _references(self, key: str, phrase: re.Pattern[str]) -> list[str]:
        found = [value for value in self.values.get(key, ()) if not is_partial(in_english(value))]
        for line in map(as_it_stands, self.values.get("status", ())):
            if (match := phrase.search(line)) and not is_partial(line):
                found.append(_UNTIL_NEXT_CLAIM.findall(line[match.end() :])[0])
        return [value for value in found if not _NOTHING.fullmatch(value)]

    def warning(self) -> str:
        """The status in a few words, unless it is plainly in force or is not given."""
        if any(re.search(r"\d|\]\(", value) for value in self.successors()):
            return "superseded"
        return decision_status.warning(self.values.get("status", ()))


def read(document: Document) -> Facts:
    facts = Facts()

    def keep(key: str, value: str) -> None:
        value = re.sub(r"~~.*?~~", "", value[:1000]).strip(" \t*_")
        if key == "data":
            if not value[:1].isdigit() or not dates.find(value):
                return
            key = "date"
        values = facts.values.get(key, [])
        blank = re.fullmatch(r"(?i)n/?a|none|-*|—", value) or (value.lower() == "tbd" and key != "status")
        if not blank and len(values) < 50:
            facts.values[key] = [*values, value]

    for name, value in document.fields.items():
        if key := _key(name):
            keep(key, value)
    seen = set()
    for section in document.sections:
        name, _, inline = section.title.replace("\uff1a", ":").partition(":")
        key = _key(name.lstrip("0123456789."))
        if key and key not in seen and (section.level < 3 or key not in facts.values):
            seen.add(key)
            keep(key, inline or (_word_in_code(document, section) if key == "status" else ""))
        elif _holds_facts(section, document, facts):
            key = None
        else:
            if _CHANGES.fullmatch(section.title):
                days = map(dates.find, document.shown[section.start : section.stop])
                keep("first change", next(filter(None, days), ""))
            continue
        for number, found, value in _statements(document.shown, section, key):
            keep(found, value)
            whole_line = re.fullmatch(r"(?i)[\W_]*date[\W_]*:[^|·]*", document.lines[number][:99])
            if found == "date" and facts.date_line is None and whole_line and "|" not in whole_line[0]:
                facts.date_line = number
    return facts


def _word_in_code(document: Document, section: Section) -> str:
    """A section's only line, if that is in a code block, as an indented status of AsciiDoc is."""
    fenced = re.fullmatch(r"`{3,}\w*\n(\w.*)\n`{3,}", document.text(section))
    return fenced[1] if fenced else ""


def _holds_facts(section: Section, document: Document, facts: Facts) -> bool:
    if _SUMMARY.fullmatch(section.title) and "status" not in facts.values:
        return True
    return section.level == 0 or section is document.first_heading or bool(_ABOUT.fullmatch(section.title))


def _statements(shown: list[str], section: Section, under: str | None) -> Iterator[tuple[int, str, str]]:
    """Each `key: value` of a section. A line with no key belongs to the heading, or to a key alone above it."""
    lines = [(number, _as_text(shown[number][:2000])) for number in range(section.start, section.stop)[:300]]
    lines = [(number, line) for number, line in lines if line and not _SEPARATOR.fullmatch(line)]
    columns: list[str | None] = []
    waiting = None
    for number, line in lines:
        if line.startswith("|") or (" | " in line and ":" not in line.partition(" | ")[0].rstrip(":*") and not under):
            cells = _cells(line)
            keys = list(map(_key, cells))
            if columns:
                yield from ((number, key, cell) for key, cell in zip(columns, cells, strict=False) if key)
                # Under "Status", further rows are its history. Elsewhere they are about other things.
                columns = columns if under == "status" else []
            elif any(keys[1:]) or (keys[0] and len(list(filter(None, cells))) > 2):
                columns = keys
            elif keys[0] and len(cells) > 1:
                yield number, keys[0], cells[1]
            continue
        is_notice = _is_notice(line)
        line = re.sub(r"^(?:>\s*|[-*+]\s+)*(?:\[[xX]\]\s*)?", "", line)
        if line.startswith("[ ]"):
            continue
        for part in re.split(r"(?: [|·•] |<br ?/?>| (?=\*\*))(?=[*_ ]*(?:[^\W\d_]| ){2,20}[*_]* ?[:\uff1a])", line):
            name, value = [*re.split(r"[:\uff1a]| [-–—] ", part, maxsplit=1), ""][:2]
            # Under "Status", `Ersetzt` is the status itself. Only `Ersetzt:` names what this record replaces.
            has_colon = part[len(name) :].startswith((":", "\uff1a"))
            is_status = not has_colon and in_english(name).strip(" *_") == "superseded"
            if not is_status and (key := _key(name)):
                waiting = None if value.strip(" *_") else key
                yield number, key, value
            elif key := waiting or under:
                waiting = None
                yield number, key, part
            elif is_notice or _is_notice(part):
                yield number, "status", re.sub(r"^(?:!!! |:::)\w+", "", part)


def _is_notice(line: str) -> bool:
    """A sentence in another language may merely open with a word of the table, so it needs a record or a call-out."""
    if _NOTICE.match(line):
        return True
    return bool(re.search(r"(?i)^(?:>|!!!|:::)|\]\(|adr[- #]*\d", line) and _NOTICE.match(in_english(line)))


def listed(index: Document) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows of an index's tables: the link to a record, and the facts beside it."""
    columns: list[str | None] = []
    for line in index.shown:
        cells = _cells(_as_text(line[:2000])) if "|" in line else []
        if not cells or not columns:
            columns = list(map(_key, cells))
            continue
        row = list(zip(columns, cells, strict=False))
        # A link under "Status" or "Superseded by" leads to another record.
        if link := re.search(r"\[[^\[\]]*\]\([^()]*\)", " ".join(cell for key, cell in row if key in (None, "title"))):
            yield link[0], {key: cell for key, cell in row if key and cell.strip("-—")}


def _as_text(line: str) -> str:
    """A status badge as `Status: ...`, and a row of an HTML table as one of Markdown's."""
    if "/badge/" in line:
        line = _BADGE.sub(lambda badge: f"Status: {unquote(badge[1]).replace('--', '-').replace('_', ' ')} ", line)
    line = re.sub(r"</t[hd]>\s*<t[hd]\b[^<>]*>", " | ", line)
    return re.sub(r"</?(?:table|thead|tbody|t[rhd]|b|strong)\b[^<>]*>", "", line).strip()


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.removeprefix("|").removesuffix("|").split("|")]


def _key(name: str) -> str | None:
    """A name in two languages, such as `Estado (Status)`, counts if both halves are the same key."""
    halves = {_key_of_words(half) for half in re.split(r"[(/\uff08]", name[:80], maxsplit=1)}
    return _key_of_words(name[:80]) or (halves.pop() if len(halves) == 1 else None)


def _key_of_words(name: str) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).lower()))
    english = next((key for key, pattern in _KEYS.items() if re.fullmatch(pattern, words)), None)
    return english or decision_words.key_of(words)
