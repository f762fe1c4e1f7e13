"""Markdown as other tools and people write it: front matter, headings, and what is only quoted."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import tomlkit
from tomlkit.exceptions import TOMLKitError

from pillbox.format import names, text
from pillbox.format.header import Header
from pillbox.format.text import Unreadable
from pillbox.importers import blocks, outlines
from pillbox.importers.agent_files import GLOB_KEYS
from pillbox.importers.batch import MAX_ITEMS, Source

MAX_LINES = 500_000
ADR_TITLE = re.compile(r"(?i)\[?adr[- #]*\d")

_LONGEST_HEADING = 2_000
_FRONT = re.compile(r"\s*+---[ \t]*\n((?:[ \t]*+(?:#.*+)?\n)*+(?:[ \t]*+[\"']?[\w$@][^:\n]{0,99}:.*+\n|(?=---)))")
_FRONT_END = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_TOML_FRONT = re.compile(r"\s*+\+\+\+[ \t]*\n(.{0,100000}?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""["']?[\w$@<][^:"']{0,99}["']?[ \t]*:|\s|[-#\]}]|$""")
# Markdown wants an ordinary space after the hashes, but the writer of `##Status` meant a heading.
_MISTYPED_HEADING = re.compile(r"(#{1,6}+)(?:\xa0\s*+|(?<=##)(?=[^\W\d]))(\S.*)")
# What may stand above a title: logos, badges, tags, anchors, rules and imports.
_DECORATION = re.compile(
    r"\[?!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])(?:\]\([^()]*\))?|<[^<>]*>|^(?:[-*_]{3,}|@\S+|import .* from .*)$"
)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
# Keys that only place a page on a site, or that a tool keeps for itself.
_LAYOUT = re.compile(
    r"parent|grand_parent|has_children|nav_.*|sidebar.*|layout|weight|slug|permalink|id|toc|originsessionid"
    r"|node_type|metadata|modified|cssclass(?:es)?"
)


@dataclass(frozen=True)
class Section:
    """A heading on line `top`, and the lines from `start` to `stop` below it. Level 0 is what has no heading."""

    level: int
    title: str
    top: int
    start: int
    stop: int


class Document:
    """`fields` is the front matter, and `code` has the numbers of the lines in code blocks.

    `shown` is `lines` with fenced code and comments blanked. Indented text stays, since call-outs are written so.
    """

    def __init__(self, source: Source, whole: str) -> None:
        self.source = source
        if whole.count("\n") > MAX_LINES:
            raise Unreadable("The file is over the limit of {max_lines:,} lines. Split it.", max_lines=MAX_LINES)
        self.fields: dict[str, str] = {}
        body = whole
        if (front := _FRONT.match(whole)) and (end := _FRONT_END.search(whole, front.end())):
            above = "\n" * whole.count("\n", 0, front.start(1))
            self.fields = _fields(above + whole[front.start(1) : end.start()])
            body = whole[end.end() :]
        elif front := _TOML_FRONT.match(whole):
            # What is not TOML after all stays in the text.
            with suppress(TOMLKitError, ValueError, RecursionError):
                values = tomlkit.parse(front[1]).unwrap()
                self.fields = {key.lower(): _spelled(value) for key, value in values.items()}
                body = whole[front.end() :]
        self.lines = body.split("\n")
        self._as_written = ""
        if language := outlines.LANGUAGES.get(source.path.suffix.lower()):
            outline = outlines.read(self.lines, language)
            parsed, self.shown, self.fields = outline.blocks, outline.shown, outline.fields | self.fields
            self._as_written = _in_code_block(whole, language)
            text.refuse_conflicts(whole)
        else:
            parsed = blocks.read(body)
            self.shown = list(_shown(self.lines, parsed))
            front_lines = "\n" * (whole.count("\n") - body.count("\n"))
            text.refuse_conflicts(front_lines + "\n".join(self.shown))
        self.code = parsed.fenced | parsed.indented
        self.sections = _sections(self.shown, parsed)

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing below the front matter but Markdown's comments."""
        if self._as_written:
            return not "".join(self.lines).strip()
        return not self.code and not "".join(self.shown).strip()

    @cached_property
    def heading(self) -> Section | None:
        """The heading that titles the whole. It opens the text, and every other heading is below it."""
        first = self.first_heading
        if not first or self.text_above(first):
            return None
        return first if all(section.level > first.level for section in self.sections[2:]) else None

    def text_above(self, section: Section) -> list[str]:
        """The lines above a heading that say something."""
        lines = (self.lines[it] if it in self.code else self.shown[it] for it in range(section.top))
        return [line for line in lines if _DECORATION.sub("", line[:_LONGEST_HEADING].strip()).strip()]

    @cached_property
    def first_heading(self) -> Section | None:
        """The first heading, if it is a top one, an ADR's, or has nothing above it. It need not be the title."""
        if len(self.sections) < 2:
            return None
        first = self.sections[1]
        if first.level == 1 or ADR_TITLE.match(first.title):
            return first
        above_the_rest = all(section.level > first.level for section in self.sections[2:])
        return first if above_the_rest and not "".join(self.shown[: first.top]).strip() else None

    def field(self, *keys: str) -> str:
        return next(filter(None, map(self.fields.get, keys)), "")

    def title(self) -> str:
        stated = self.field("title") or (self.heading.title if self.heading else "")
        return stated or names.implied_title(self.source.path.stem.removesuffix(".instructions"))

    def text(self, section: Section) -> str:
        return text.trim("\n".join(self.lines[section.start : section.stop]))

    def content(self, title: str, used: tuple[str, ...], without: tuple[int, ...] = ()) -> str:
        """The body, less a heading that says `title` again, with the front matter that has no field of ours.

        AsciiDoc and reStructuredText are given whole.
        """
        if self._as_written:
            return self._as_written
        dropped = set(without)
        if (first := self.first_heading) and first.title == title:
            dropped.update(range(first.top, first.start))
        dropped.update([line + 1 for line in dropped if not "".join(self.lines[line + 1 : line + 2]).strip()])
        body = text.trim("\n".join(line for number, line in enumerate(self.lines) if number not in dropped))
        rest = {key: value for key, value in self.fields.items() if value and key not in used}
        status, description = rest.pop("status", ""), rest.pop("description", "")
        others = [f"{key.capitalize()}: {value}" for key, value in rest.items() if not _LAYOUT.fullmatch(key)]
        return "\n\n".join(filter(None, [status and f"Status: {status}", description, body, *others]))


def plain(line: str) -> str:
    """A heading or a value without its links and emphasis. Code keeps its backticks."""
    line = _LINK.sub(r"\1", line[:_LONGEST_HEADING])
    line = re.sub(r"(`[^`]*`)|\{#[\w-]+\}|</?(?:a|b|br|em|strong|span)\b[^<>]*>", lambda match: match[1] or " ", line)
    line = re.sub(r"(`[^`]*`)|(?<![\w*])(\*{1,3})(?=[^\s*/.])([^*]+)\2", lambda match: match[1] or match[3], line)
    return " ".join(line.split())


def _in_code_block(whole: str, language: str) -> str:
    """A Markdown page would drop or reflow some of another markup's text, but it shows all of a code block."""
    fence = "`" * max(3, max(map(len, re.findall(r"`+", whole)), default=0) + 1)
    return f"{fence}{language}\n{text.trim(whole)}\n{fence}"


def _fields(block: str) -> dict[str, str]:
    if len(block) > 100_000:
        raise Unreadable("The front matter is over the limit of 100,000 characters. Shorten it.")
    # Tools write these headers without a YAML library: a value may run on unindented, or hold bare globs.
    text.refuse_conflicts(block)
    lines = [line if _KEY.match(line) else f"  {line}" for line in block.split("\n")]
    header = Header("\n".join(lines), fenced=False)
    fields = {}
    for key, entry in header.entries.items():
        try:
            fields[key] = ", ".join(header.items(key)) if _is_list(key, entry.source) else header.text(key)
        except Unreadable:
            fields[key] = " ".join(entry.source.split())
        if key in GLOB_KEYS and "{" in entry.value:
            fields[key] = re.sub(r"""^\[|\]$|["']""", "", entry.value)
    if metadata := header.entries.get("metadata"):
        for key, value in re.findall(r"""(\w{1,40})["']?: *["']?([^\n,"'}]*)""", metadata.source):
            fields.setdefault(key.lower(), value.strip())
    return {key: "" if value in ("null", "~") else value for key, value in fields.items()}


def _spelled(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _is_list(key: str, value: str) -> bool:
    value = value.strip()
    return value.startswith("- ") or (key not in ("title", "name") and value[:1] + value[-1:] == "[]")


def _shown(lines: list[str], parsed: blocks.Blocks) -> Iterator[str]:
    commented = False
    last_closing = max((number for number, line in enumerate(lines) if "-->" in line), default=-1)
    for number, line in enumerate(lines):
        if commented:
            _, closing, line = line.partition("-->")
            commented = not closing
        if number in parsed.fenced:
            line = ""
        elif "<!--" in line and number not in parsed.indented:
            first, *comments = line.split("<!--")
            if "`" not in first:
                commented = "-->" not in comments[-1] and number < last_closing
                line = first + "".join(comment.partition("-->")[2] for comment in comments)
        yield line


def _sections(shown: list[str], parsed: blocks.Blocks) -> list[Section]:
    headings = {heading.top: heading for heading in parsed.headings if _is_meant(heading, shown)}
    for number, line in enumerate(shown):
        if mistyped := _MISTYPED_HEADING.match(line):
            headings[number] = blocks.Heading(len(mistyped[1]), mistyped[2], number, number + 1)
    found = [(0, "", 0, 0)]
    for _, heading in sorted(headings.items()):
        if len(heading.text) <= _LONGEST_HEADING and (title := plain(re.sub(r"<!--.*?(?:-->|$)", "", heading.text))):
            found.append((heading.level, title, heading.top, heading.stop))
    if len(found) > MAX_ITEMS:
        raise Unreadable("The file is over the limit of {max_items:,} headings. Split it.", max_items=MAX_ITEMS)
    stops = [top for _, _, top, _ in found[1:]] + [len(shown)]
    return [Section(*heading, stop) for heading, stop in zip(found, stops, strict=True)]


def _is_meant(heading: blocks.Heading, shown: list[str]) -> bool:
    """Dashes right below a paragraph, a table's row or `Key: value` make a heading, but were meant as a rule."""
    last_line = shown[heading.stop - 1].strip()
    if heading.stop - heading.top == 1 or last_line.startswith("="):
        return bool(last_line)
    is_one_line = heading.stop - heading.top == 2
    return is_one_line and len(last_line) > 2 and ": " not in heading.text and not heading.text.startswith("|")
