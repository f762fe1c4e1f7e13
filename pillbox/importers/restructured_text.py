"""Turns reStructuredText into Markdown. What it does not know stays as it was written, and no `include` is followed.

docutils is not used: it refuses the roles and directives of Sphinx, and most records are written for Sphinx.
"""

import re
import textwrap
from collections import deque
from itertools import pairwise

from pillbox.importers import converting

_ADORNMENT = re.compile(r"""([-=~^"'`#*+:._])\1{2,}+""")
_TARGET = re.compile(r"(?m)^ *+\.\. _`?([^:`\n]++)`?:(?: *+\n)? ++(\S++)$")
_DIRECTIVE = re.compile(r"\.\. +([\w:-]+?) ?::(?: +(.*))?")
_FIELD = re.compile(r":([^:`]{1,80}):(?: +(.*))?")
_SIMPLE_TABLE_EDGE = re.compile(r"=++(?: ++=++)++")
_GRID_TABLE_EDGE = re.compile(r"\+(?:[-=]++\+)++")
_CODE = ("code", "code-block", "sourcecode", "parsed-literal", "math", "mermaid", "uml", "graphviz", "raw", "csv-table")
_CALL_OUTS = ("note", "warning", "important", "attention", "caution", "danger", "hint", "tip", "admonition", "seealso")
_NOT_TEXT = ("contents", "sectnum", "highlight", "index", "meta", "toctree")
_DEEPEST = 10
_INLINE = re.compile(
    r"``(?P<code>[^`]++)``"
    r"|(?::(?P<role>[\w:-]{1,40}):)?`(?P<label>[^`<]*+)(?:<(?P<target>[^`<>]++)>)?`(?P<is_link>__?)?"
    r"|(?<![\w./-])(?P<name>[^\W_][\w.-]{0,80}?)_(?![\w-])"
)


def to_markdown(source: str) -> tuple[str, dict[str, str]]:
    """The text, and no fields: a field list such as `:Status: Accepted` stays in the text, as a list."""
    converter = _Converter({name.lower(): target for name, target in _TARGET.findall(source)})
    return converting.joined(converter.convert(source.expandtabs().split("\n"))), {}


class _Converter:
    def __init__(self, targets: dict[str, str]) -> None:
        self.targets = targets
        # A heading's level is the order in which its kind of adornment first appeared.
        self.adornments: list[str] = []
        # So that a long address which is used many times cannot make a small file huge.
        self.room_to_expand = 1_000_000

    def convert(self, lines: list[str], depth: int = 0) -> list[str]:
        rest = deque(line.rstrip() for line in lines)
        written: list[str] = []
        while rest:
            written += self._block(rest.popleft(), rest, depth)
        return written

    def _block(self, line: str, rest: deque[str], depth: int) -> list[str]:
        words = line.strip()
        if _ADORNMENT.fullmatch(line) and len(rest) > 1 and rest[0] and rest[1][:3] == line[:3]:
            title = rest.popleft()
            return self._heading(title, f"over and under {rest.popleft()[0]}")
        if line and line[0] != " " and rest and _underlines(rest[0], line):
            return self._heading(line, rest.popleft()[0])
        if _ADORNMENT.fullmatch(line):
            return ["", "***", ""]
        if _GRID_TABLE_EDGE.fullmatch(words):
            return self._table(_grid_rows(rest))
        if _SIMPLE_TABLE_EDGE.fullmatch(words):
            return self._table(_simple_rows(line, rest))
        if words.startswith(">>> "):
            return _doctest(line, rest)
        if directive := _DIRECTIVE.fullmatch(words):
            return self._directive(directive[1].lower(), directive[2] or "", _indented_below(line, rest), depth)
        if words == ".." or (words.startswith(".. ") and not words.startswith((".. [", ".. |"))):
            # A comment, or the target of a link.
            _indented_below(line, rest)
            return [""]
        if field := _FIELD.fullmatch(words):
            return [f"- {field[1]}: {self._inline(field[2] or '')}".rstrip()]
        return self._paragraph(line, rest)

    def _paragraph(self, line: str, rest: deque[str]) -> list[str]:
        # A link or a piece of code may run over the end of a line.
        for _ in range(3):
            if line.replace("``", "`").count("`") % 2 and rest and rest[0]:
                line += " " + rest.popleft().strip()
        line = re.sub(r"^( *+)#\.(?= )", r"\g<1>1.", line)
        line = re.sub(r"^( {0,3})(?=#|```|~~~)", r"\1\\", line)
        if not line.endswith("::") or not rest or rest[0]:
            return [self._inline(line)]
        introduction = line[:-2].rstrip() if line[-3:-2] in ("", " ") else line[:-1]
        code = _indented_below(re.sub(r"^( *+)([-*+]|\d+\.) ", lambda item: " " * len(item[0]), line), rest)
        return [self._inline(introduction), *(converting.code_block(code) if code else [])]

    def _heading(self, title: str, adornment: str) -> list[str]:
        if adornment not in self.adornments:
            self.adornments.append(adornment)
        level = min(6, self.adornments.index(adornment) + 1)
        return ["", f"{'#' * level} {self._inline(title.strip())}", ""]

    def _directive(self, name: str, argument: str, body: list[str], depth: int) -> list[str]:
        options = next((place for place, line in enumerate(body) if not _FIELD.fullmatch(line)), len(body))
        body = body[options:]
        if name in _NOT_TEXT:
            return [""]
        if name in _CODE or depth > _DEEPEST:
            code = "\n".join(body).strip("\n").split("\n")
            return converting.code_block(code, argument if name in _CODE[:3] else name)
        if name == "list-table":
            return [argument, *self._table(_list_rows(body))]
        if name in _CALL_OUTS:
            lines = [f"[!{name.upper()}]", *self.convert([argument, *body], depth + 1)]
            return ["", *(f"> {line}".rstrip() for line in lines), ""]
        is_image = name in ("image", "figure")
        opening = f"!{converting.link(name, argument)}" if is_image else f"{name.capitalize()}: {argument}"
        return ["", opening, "", *self.convert(body, depth + 1), ""]

    def _table(self, rows: list[list[str]]) -> list[str]:
        return converting.table([[self._inline(cell) for cell in row] for row in rows])

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._span, text)

    def _span(self, match: re.Match[str]) -> str:
        if match["code"]:
            return f"`{match['code']}`"
        label = (match["name"] or match["label"]).strip()
        target = match["target"] or ""
        if match["role"] == "doc":
            return converting.link(label, f"{(target or label).removesuffix('.rst')}.rst")
        if match["role"] == "ref":
            return f"{label} ({target})" if label and target else label or target
        if match["role"]:
            return f"`{label or target}`"
        if not match["is_link"] and not match["name"]:
            return match[0]
        target = target or self.targets.get(label.lower(), "")
        self.room_to_expand -= len(target)
        if target and self.room_to_expand > 0:
            return converting.link(label, target)
        return match[0] if match["name"] else label


def _doctest(first: str, rest: deque[str]) -> list[str]:
    lines = [first]
    while rest and rest[0]:
        lines.append(rest.popleft())
    return converting.code_block(lines, "pycon")


def _underlines(below: str, title: str) -> bool:
    return bool(_ADORNMENT.fullmatch(below) or (below in ("==", "--") and len(title) <= 2))


def _indented_below(line: str, rest: deque[str]) -> list[str]:
    """Takes the lines that are indented further than `line`, and gives them without that margin."""
    margin = len(line) - len(line.lstrip())
    lines = []
    while rest and not rest[0][: margin + 1].strip():
        lines.append(rest.popleft())
    block = textwrap.dedent("\n".join(lines)).strip("\n")
    return block.split("\n") if block else []


def _grid_rows(rest: deque[str]) -> list[list[str]]:
    rows, lines = [], []
    while rest and rest[0].lstrip().startswith(("|", "+")):
        line = rest.popleft().strip()
        if line.startswith("|"):
            lines.append(line.strip("|").split("|"))
        if lines and (line.startswith("+") or not rest or not rest[0]):
            cells: dict[int, list[str]] = {}
            for parts in lines:
                for column, part in enumerate(parts):
                    cells.setdefault(column, []).append(part.strip())
            rows.append([" ".join(parts) for parts in cells.values()])
            lines = []
    return rows


def _simple_rows(edge: str, rest: deque[str]) -> list[list[str]]:
    starts = [column.start() for column in re.finditer(r"=+", edge)][:50]
    rows = []
    while rest and rest[0]:
        line = rest.popleft()
        if not _SIMPLE_TABLE_EDGE.fullmatch(line.strip()):
            rows.append([line[start:stop] for start, stop in pairwise([0, *starts[1:], len(line) + starts[-1]])])
    return rows


def _list_rows(body: list[str]) -> list[list[str]]:
    rows: list[list[list[str]]] = []
    for line in body:
        if line.startswith("*") or not rows:
            rows.append([])
        cell = re.match(r"[* ] {1,3}-(?: |$)(.*)", line)
        if cell or not rows[-1]:
            rows[-1].append([])
        rows[-1][-1].append(cell[1] if cell else line.lstrip("* "))
    return [[" ".join(cell) for cell in row] for row in rows]
