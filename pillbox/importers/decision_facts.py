"""The status, date, authors and successors of a decision record, wherever its template puts them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from pillbox.format import dates
from pillbox.importers import decision_status
from pillbox.importers.decision_languages import phrases
from pillbox.importers.markdown import Document, Section, plain

_KEY_COLUMNS = ("status", "date", "author", "deciders", "superseded_by", "supersedes")
_OTHER_KEYS = {
    # The date in Italian, Polish and Portuguese, but something else in English.
    "data": r"data",
    "updated": r"(?:last )?updated(?: on)?|date (?:accepted|proposed)|(?:accepted|proposed|approved) (?:on|date)",
    "title": r"title",
}
_ABOUT = re.compile(r"(?i)meta ?(?:data)?|(?:document |decision )?(?:info(?:rmation)?|details|control)|header|links")
_SEPARATOR = re.compile(r"[\s|:]*+-[\s|:-]*+")
_SUMMARY = re.compile(r"(?i)overview|summary")
_CHANGES = re.compile(r"(?i)change ?log|(?:revision|version) history")
_BADGE = re.compile(r"(?i)(?:\[?!\[[^\[\]]*\]\([^\s()]*|<img [^<>]*)/badge/status-((?:[^\s/-]|--)+)-[^()<>]*[)>]")
# What opens a list item, a quotation or a field of reStructuredText, and a ticked box.
_MARKERS = re.compile(r"^(?:>\s*|[-*+]\s+|:(?=[^:`]+:(?: |$)))*(?:\[[xX]\]\s*)?")


@dataclass
class Facts:
    """Each value is as it was typed. `date_line` is a line that holds the date and nothing else."""

    values: dict[str, list[str]] = field(default_factory=dict)
    date_line: int | None = None

    def first(self, *keys: str) -> str:
        return next((plain(value) for key in keys for value in self.values.get(key, ())), "")

    def date(self) -> str:
        return self.first("date") or dates.find(self.first("status")) or self.first("updated", "first change")

    def status(self) -> decision_status.Status:
        links = [f"Superseded by {value}" for value in self.values.get("superseded_by", ())]
        links += [f"Supersedes {value}" for value in self.values.get("supersedes", ())]
        # A template's `Superseded by: nothing yet` names no record.
        named = [link for link in links if decision_status.is_notice(link)]
        return decision_status.read(self.values.get("status", ()), [*self.values.get("notice", ()), *named])


def read(document: Document) -> Facts:
    facts = Facts()

    def keep(key: str, value: str) -> None:
        value = re.sub(r"~~.*?~~", "", unicodedata.normalize("NFC", value[:1000])).strip(" \t*")
        if key == "data":
            if not value[:1].isdigit() or not dates.find(value):
                return
            key = "date"
        values = facts.values.get(key, [])
        blank = re.fullmatch(r"(?i)n/?a|none|[-_]*|—", value) or (value.lower() == "tbd" and key != "status")
        if not blank and len(values) < 50:
            # An underscore at the end alone makes a link in reStructuredText.
            facts.values[key] = [*values, value.strip("_ ") if value.startswith("_") else value]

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
    """A section's only line, if that is in a code block, where some templates put it."""
    fenced = re.fullmatch(r"`{3,}\w*\n(\w.*)\n`{3,}", document.text(section))
    return fenced[1] if fenced else ""


def _holds_facts(section: Section, document: Document, facts: Facts) -> bool:
    if _SUMMARY.fullmatch(section.title) and "status" not in facts.values:
        return True
    return section.level == 0 or section is document.first_heading or bool(_ABOUT.fullmatch(section.title))


def _statements(shown: list[str], section: Section, under: str | None) -> Iterator[tuple[int, str, str]]:
    """Each `key: value` of a section. A line with no key belongs to the heading, or to a key alone above it."""
    columns: list[str | None] = []
    waiting = None
    for number, line in _unwrapped(shown, section):
        # AsciiDoc may give each cell a line of its own.
        if line.startswith("|") and line.count("|") == 1:
            line = line[1:].strip()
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
        typed, line = line, _MARKERS.sub("", line)
        if line.startswith("[ ]"):
            continue
        for part in re.split(r"(?: [|·•] |<br ?/?>| (?=\*\*))(?=[*_ ]*(?:[^\W\d_]| ){2,20}[*_]* ?[:\uff1a])", line):
            name, value = [*re.split(r"::?|\uff1a| [-–—] | {2,}", part, maxsplit=1), ""][:2]
            # Under "Status", `Ersetzt` is the status itself. Only `Ersetzt:` names what this record replaces.
            has_colon = part[len(name) :].startswith((":", "\uff1a"))
            is_status = not has_colon and decision_status.meaning_of(name) == "superseded"
            if not is_status and (key := _key(name)):
                waiting = None if value.strip(" *_") else key
                yield number, key, value
            elif key := waiting or under:
                waiting = None
                yield number, key, part
            elif decision_status.is_notice(notice := typed if part == line else part):
                yield number, "notice", notice


def _unwrapped(shown: list[str], section: Section) -> Iterator[tuple[int, str]]:
    """The lines that say something, with each wrapped sentence on one line."""
    lines: dict[int, str] = {}
    above: int | None = None
    for number in range(section.start, section.stop)[:300]:
        line = _as_text(shown[number][:2000])
        if not line or _SEPARATOR.fullmatch(line):
            above = None
        elif above is not None and _continues(lines[above], line):
            lines[above] = f"{lines[above]} {line}"[:2000]
        else:
            above, lines[number] = number, line
    yield from lines.items()


def _continues(above: str, line: str) -> bool:
    if " " not in above or _key(line.partition(":")[0]):
        return False
    return line[0].islower() or bool(line.startswith(("[", "ADR")) and re.search(r" [a-z]+$", above))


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
    other = next((key for key, pattern in _OTHER_KEYS.items() if re.fullmatch(pattern, words)), None)
    return other or phrases(*_KEY_COLUMNS).get(words)
