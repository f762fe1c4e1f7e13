"""Where an AsciiDoc or reStructuredText file has its headings, code and comments. Its text is never changed."""

import re
from dataclasses import dataclass, field

from pillbox.importers.blocks import Blocks, Heading

# By suffix, the name that a code block gives the language.
LANGUAGES = {".adoc": "asciidoc", ".asciidoc": "asciidoc", ".rst": "rst"}

_ADOC_HEADING = re.compile(r"(={1,6}+|#{1,6}+) ++(\S.*)")
_ADOC_UNDERLINES = "=-~^"
_ADOC_BLOCK_EDGE = re.compile(r"-{4,}|\.{4,}|\+{4,}|/{4,}|```")
_ADOC_ATTRIBUTE = re.compile(r":([\w!-]+):(?: +(.*))?")
_ADOC_FIELD_NAMES = {"revdate": "date", "doctitle": "title", "jbake-title": "title"}
_ADOC_REVISION = re.compile(r"v?[\d.]++, *+(\d{4}-\d\d-\d\d)(?::.*)?")
_ADOC_STRUCK_OUT = re.compile(r"\[\.?line-through\]([#*])[^#*]++\1")
_ADOC_NOT_TEXT = re.compile(r"//.*|\[\[.*\]\]|\[[^\[\]]*\]|[=*_|]++|(?:ifn?def|ifeval|endif|toc|include)::.*")

_RST_ADORNMENT = re.compile(r"""([-=~^"'`#*+:._])\1{2,}+""")
_RST_ROLE = re.compile(r":[\w:-]{1,40}:(?=`)")
_RST_TABLE_EDGE = re.compile(r"[-=+ ]{5,}")
_RST_DIRECTIVE = re.compile(r"\.\. ++([\w:-]+?) ?::(.*)")
# The directives in which a record may give its status.
_RST_NOTICES = ("note", "warning", "important", "attention", "caution", "danger", "admonition")
_RST_TABLES = ("table", "list-table")


@dataclass
class Outline:
    """`shown` has each line of the text, blanked if it is code, a comment or only markup."""

    shown: list[str]
    blocks: Blocks = field(default_factory=Blocks)
    fields: dict[str, str] = field(default_factory=dict)


def read(lines: list[str], language: str) -> Outline:
    lines = [line.rstrip() for line in lines]
    return _of_asciidoc(lines) if language == "asciidoc" else _of_rst(lines)


def _of_asciidoc(lines: list[str]) -> Outline:
    outline = Outline([""] * len(lines))
    closing_edge, underline = "", -1
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if number == underline:
            continue
        if closing_edge:
            outline.blocks.fenced.update([] if closing_edge.startswith("/") else [number])
            closing_edge = "" if line == closing_edge else closing_edge
        elif _ADOC_BLOCK_EDGE.fullmatch(line) or line.startswith("```"):
            closing_edge = "```" if line.startswith("```") else line
        elif attribute := _ADOC_ATTRIBUTE.fullmatch(line):
            name = attribute[1].lower()
            outline.fields[_ADOC_FIELD_NAMES.get(name, name)] = attribute[2] or ""
        elif revision := _ADOC_REVISION.fullmatch(line):
            outline.fields.setdefault("date", revision[1])
        elif heading := _ADOC_HEADING.fullmatch(line):
            _add_heading(outline, number, len(heading[1]), _with_attributes(heading[2].rstrip("= "), outline.fields))
        elif _is_asciidoc_underline(below, line):
            _add_heading(outline, number, _ADOC_UNDERLINES.index(below[0]) + 1, line)
            underline = number + 1
        elif not _ADOC_NOT_TEXT.fullmatch(line):
            outline.shown[number] = _ADOC_STRUCK_OUT.sub("", line)
    return outline


def _with_attributes(title: str, attributes: dict[str, str]) -> str:
    return re.sub(r"\{([\w-]+)\}", lambda use: attributes.get(use[1].lower(), use[0])[:200], title, count=5)


def _is_asciidoc_underline(below: str, title: str) -> bool:
    """It is as long as its title, which tells it from a block's edge."""
    is_rule = len(below) > 2 and below[0] in _ADOC_UNDERLINES and not below.strip(below[0])
    return is_rule and title[:1].isalnum() and abs(len(title) - len(below)) <= 1


def _of_rst(lines: list[str]) -> Outline:
    outline = Outline([""] * len(lines))
    # A heading's level is the order in which its kind of adornment first appears.
    adornments: list[tuple[bool, str]] = []
    # The line that opened the code or comment that is being passed over.
    opening: str | None = None
    for number, (above, line, below) in enumerate(zip(["", *lines], lines, [*lines[1:], ""], strict=False)):
        words = line.lstrip()
        if opening is not None and (not words or _margin(line) > _margin(opening)):
            outline.blocks.fenced.update([number] if words and "::" in opening else [])
            continue
        opening = None
        directive = _RST_DIRECTIVE.fullmatch(words)
        if directive and directive[1].lower() in _RST_NOTICES + _RST_TABLES:
            outline.shown[number] = directive[2] if directive[1].lower() in _RST_NOTICES else ""
        elif words == ".." or words.startswith(".. "):
            opening = line
        elif not words or _RST_ADORNMENT.fullmatch(line) or _RST_TABLE_EDGE.fullmatch(words):
            continue
        elif _RST_ADORNMENT.fullmatch(below):
            if (adornment := (above == below, below[0])) not in adornments:
                adornments.append(adornment)
            _add_heading(outline, number, adornments.index(adornment) + 1, _RST_ROLE.sub("", words).replace("``", "`"))
        else:
            outline.shown[number] = line
            opening = line if line.endswith("::") else None
    return outline


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip())


def _add_heading(outline: Outline, number: int, level: int, title: str) -> None:
    outline.shown[number] = title
    outline.blocks.headings.append(Heading(level, title, number, number + 1))
