"""Turns AsciiDoc into Markdown. What it does not know stays as it was written, and no `include::` is followed."""

import re
import textwrap
from collections import deque

from pillbox.importers import converting

_HEADING = re.compile(r"(={1,6}) +(\S.*)")
_UNDERLINES = {"=": 1, "-": 2, "~": 3, "^": 4}
_ATTRIBUTE = re.compile(r":(!?[\w-]+!?):(?: +(.*))?")
# Attributes that only say how to render the page.
_LAYOUT = re.compile(
    r"!.*|.*!|toc.*|sect.*|.*dir|icons?(?:-.*|font.*)?|.*highlight.*|doctype|experimental|id(?:prefix|separator)|lang"
    r"|style.*|nofooter|numbered|.*-(?:caption|label)|page-.*|jbake-.*|xrefstyle|data-uri|url-.*|uri-.*|revnumber"
)
_FIELD_NAMES = {"revdate": "date", "doctitle": "title", "jbake-title": "title"}
_AUTHOR_LINE = re.compile(r"(?:[^\W\d][\w.'-]*+ ){1,4}<[^<>\s]+@[^<>\s]+>(?:; .*)?")
_REVISION_LINE = re.compile(r"(?:v?[\d.]+, *)?(\d{4}-\d\d-\d\d)(?::.*)?")
_BLOCK_OPTIONS = re.compile(r"\[(?![ xX*]\])[^\[\]]*\]|\[\[[^\[\]]*\]\]")
_CODE_EDGE = re.compile(r"-{4,}|\.{4,}|\+{4,}|```.*")
# The edges of examples, sidebars and quotations, list continuations, page breaks and the table of contents.
_NOT_TEXT = re.compile(r"={4,}|\*{4,}|_{4,}|--|\+|<<<|toc::\[.*\]|(?:ifn?def|ifeval|endif)::.*|//.*")
_BLOCK_TITLE = re.compile(r"\.[^\s.]")
_CALL_OUT = re.compile(r"(NOTE|TIP|IMPORTANT|WARNING|CAUTION): +(.*)")
_LIST_ITEM = re.compile(r" *(\*{1,5}|\.{1,5}) +(.*)")
_TERM = re.compile(r"([^\s:][^:]{0,80})::(?: +(.*))?")
_OTHER_LIST_ITEM = re.compile(r"(?:-|\d+\.|<\d+>) .*")
_CELL_EDGE = re.compile(r"(?:(?:^|(?<=\s))[\d.+*<>^]{0,6}[adehlms]?)?(?<!\\)\|")
_INLINE = re.compile(
    r"(?P<code>`[^`]++`)"
    r"|(?<!\w)(?:(?P<macro>link|xref|image)::?|(?=https?://))(?P<target>[^\s\[\]]{1,500}+)\[(?P<label>[^\[\]]*+)\]"
    r"|<<(?P<reference>[^<>,]++)(?:,(?P<words>[^<>]*+))?>>"
    r"|\[(?:\.?line-through)\](?P<edge>[#*])(?P<struck>[^#*]++)(?P=edge)"
    r"|(?<![\w*])\*(?P<bold>[^\s*][^*]*+)(?<!\s)\*(?![\w*])"
)


def to_markdown(source: str) -> tuple[str, dict[str, str]]:
    """The text, and the attributes that say something about it, such as `:status:`."""
    converter = _Converter(source)
    markdown = converter.convert()
    fields = {
        _FIELD_NAMES.get(name, name): converter.inline(value)
        for name, value in converter.attributes.items()
        if name in _FIELD_NAMES or not _LAYOUT.fullmatch(name)
    }
    return markdown, fields


class _Converter:
    def __init__(self, source: str) -> None:
        self.rest = deque(line.rstrip() for line in source.split("\n"))
        self.attributes: dict[str, str] = {}
        self.written: list[str] = []
        # The line in square brackets above a block, such as `[source,python]`.
        self.options = ""
        # Whether the next line goes on with a paragraph, a list item or a term, however it is indented.
        self.in_text = False
        # So that attributes which are used many times cannot make a small file huge.
        self.room_to_expand = len(source) + 10_000

    def convert(self) -> str:
        while self.rest:
            line = self.rest.popleft()
            if _BLOCK_OPTIONS.fullmatch(line):
                self.options += line
                continue
            self.written += self._block(line)
            if not line.startswith(".") or _CODE_EDGE.fullmatch(line):
                self.options = ""
        return converting.joined(self.written)

    def _block(self, line: str) -> list[str]:
        was_in_text, self.in_text = self.in_text, False
        if re.fullmatch(r"/{4,}", line):
            self._until(line)
            return []
        if _CODE_EDGE.fullmatch(line):
            is_markdown = line.startswith("```")
            stated = re.search(r"\[(?:source[^,\]]*)?, *([\w+#-]+)", self.options)
            language = line[3:] if is_markdown else stated[1] if stated else ""
            return converting.code_block(self._until("```" if is_markdown else line), language)
        if re.fullmatch(r"\|={3,}", line):
            return self._table(self._until(line))
        if _NOT_TEXT.fullmatch(line):
            return [] if line.startswith("//") else [""]
        if attribute := _ATTRIBUTE.fullmatch(line):
            self.attributes[attribute[1].lower()] = attribute[2] or ""
            return []
        if heading := _HEADING.fullmatch(line):
            return self._heading(len(heading[1]), heading[2].rstrip("= "))
        if self._is_underlined(line):
            return self._heading(_UNDERLINES[self.rest.popleft()[0]], line)
        if line and self.options.startswith(("[source", "[listing", "[literal")) and not line.startswith("."):
            return converting.code_block([line, *self._until("")])
        if not was_in_text and _opens_literal(line) and not self.options.startswith("[normal"):
            return self._literal(line)
        self.in_text = bool(line) and not _BLOCK_TITLE.match(line)
        if line.endswith("::"):
            self._skip_blank_lines()
        return [self._text(line)]

    def _literal(self, first: str) -> list[str]:
        """A paragraph whose first line is indented is shown as it was typed."""
        lines = [first]
        while self.rest and self.rest[0] and not _ends_literal(self.rest[0]):
            lines.append(self.rest.popleft())
        return converting.code_block(textwrap.dedent("\n".join(lines)).split("\n"))

    def _skip_blank_lines(self) -> None:
        """Between a term and its indented description."""
        while len(self.rest) > 1 and not self.rest[0] and self.rest[1][:1].isspace():
            self.rest.popleft()

    def _until(self, edge: str) -> list[str]:
        lines = []
        while self.rest and (line := self.rest.popleft()) != edge:
            lines.append(line)
        return lines

    def _is_underlined(self, line: str) -> bool:
        """The older form of a heading. Its underline is as long as its words, which tells it from a block's edge."""
        below = self.rest[0] if self.rest else ""
        is_underline = len(below) > 2 and below[0] in _UNDERLINES and not below.strip(below[0])
        return is_underline and line[:1].isalnum() and abs(len(line) - len(below)) <= 1 and not self.options

    def _heading(self, level: int, words: str) -> list[str]:
        if level == 1:
            if self.rest and _AUTHOR_LINE.fullmatch(self.rest[0]):
                self.attributes.setdefault("author", re.sub(r" <[^<>]*>", "", self.rest.popleft()))
            elif len(self.rest) > 1 and ":" not in self.rest[0] and self.rest[0] and _is_revision(self.rest[1]):
                self.attributes.setdefault("author", self.rest.popleft())
            if self.rest and (revision := _REVISION_LINE.fullmatch(self.rest[0])):
                self.attributes.setdefault("revdate", revision[1])
                self.rest.popleft()
        return ["", f"{'#' * level} {self.inline(words)}", ""]

    def _text(self, line: str) -> str:
        if call_out := _CALL_OUT.fullmatch(line):
            return f"> [!{call_out[1]}]\n> {self.inline(call_out[2])}"
        if item := _LIST_ITEM.fullmatch(line):
            marker = "-" if item[1][0] == "*" else "1."
            return f"{'   ' * (len(item[1]) - 1)}{marker} {self.inline(item[2])}"
        if term := _TERM.fullmatch(line):
            return f"- {self.inline(term[1])}: {self.inline(term[2] or '')}".rstrip()
        if _BLOCK_TITLE.match(line):
            return f"**{self.inline(line[1:])}**"
        return "***" if line == "'''" else self.inline(line.removesuffix(" +"))

    def _table(self, lines: list[str]) -> list[str]:
        """A row's cells may be on one line or on several, so the number of columns says where it ends."""
        lines = [line for line in lines if line and not line.startswith("//")]
        cells: list[list[str]] = []
        for line in lines:
            continued, *started = _CELL_EDGE.split(line)
            if cells:
                cells[-1].append(continued)
            elif continued.strip():
                cells.append([continued])
            cells += [[cell] for cell in started]
        texts = [self.inline(" ".join(cell).replace("\\|", "|").strip()) for cell in cells]
        columns = self._stated_columns() or max(1, len(_CELL_EDGE.findall(lines[0])) if lines else 1)
        return converting.table([texts[start : start + columns] for start in range(0, len(texts), columns)])

    def _stated_columns(self) -> int:
        """From `cols="1,3"`, `cols="2*"` or `cols=2`."""
        stated = re.search(r"""cols=(?:["']([^"']*)|(\d+))""", self.options)
        widths = re.split(r"[,;]", stated[1] or stated[2] or "") if stated else []
        if len(widths) == 1 and re.fullmatch(r"\d\d?", widths[0]):
            return int(widths[0])
        return sum(int(repeat[1]) if (repeat := re.match(r" *(\d\d?)\*", width)) else 1 for width in widths)

    def inline(self, text: str) -> str:
        return _INLINE.sub(_inline, re.sub(r"\{([\w-]+)\}", self._expanded, text))

    def _expanded(self, use: re.Match[str]) -> str:
        value = self.attributes.get(use[1].lower(), use[0])
        self.room_to_expand -= len(value)
        return value if self.room_to_expand > 0 else use[0]


def _opens_literal(line: str) -> bool:
    """An item of a list may be indented too."""
    words = line.lstrip()
    return words != line and not any(item.fullmatch(words) for item in (_LIST_ITEM, _OTHER_LIST_ITEM, _TERM))


def _ends_literal(line: str) -> bool:
    return any(edge.fullmatch(line) for edge in (_NOT_TEXT, _CODE_EDGE, _LIST_ITEM)) and not line[0].isspace()


def _is_revision(line: str) -> bool:
    return bool(_REVISION_LINE.fullmatch(line))


def _inline(match: re.Match[str]) -> str:
    if match["target"]:
        label = match["label"].removesuffix("^").strip('"')
        if match["macro"] == "xref":
            return _cross_reference(match["target"], label)
        return ("!" if match["macro"] == "image" else "") + converting.link(label, match["target"])
    if match["reference"]:
        return _cross_reference(match["reference"], match["words"] or "")
    if match["struck"]:
        return f"~~{match['struck']}~~"
    return f"**{match['bold']}**" if match["bold"] else match[0]


def _cross_reference(target: str, label: str) -> str:
    """`other.adoc` and `other#part` are in another file. A bare name is a place in this one."""
    file, has_anchor, anchor = target.strip().partition("#")
    if not re.search(r"\.(?:adoc|asciidoc|md)$", file):
        if not (file and has_anchor):
            return label.strip() or target
        file += ".adoc"
    return converting.link(label, f"{file}#{anchor}" if anchor else file)
