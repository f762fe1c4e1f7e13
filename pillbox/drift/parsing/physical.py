"""The lines of a file that is not parsed."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from pillbox.drift.outline import Line

_YAML = {".yaml", ".yml"}
# A comment's mark means nothing between quotes. An unclosed quote takes the rest of the line, to be safe.
_TRIPLE_QUOTED = "|".join(f"{quotes}(?s:.*?){quotes}" for quotes in ('"""', "'''"))
_QUOTED = rf"""(?P<quoted>{_TRIPLE_QUOTED}|"(?:\\.|[^"\\\n])*+"?|(?<!\w)'[^'\n]*+'?)"""
# Not a shebang, nor the `#` of `$#` or of an address.
_HASH = r"(?<!\S)#(?!!).*"
_BLOCK = r"/\*(?s:.*?)(?:\*/|(?P<unclosed>\Z))"
_COMMENTS = {
    kind: f"{_QUOTED}|{comment}"
    for comment, kinds in {
        _HASH: ".yaml .yml .toml .sh .bash .zsh .fish .py .pyi .pyw .rb .rake .gemspec .pl .r .ex .exs .mk .cmake "
        ".tf .hcl .nix .ps1 .graphql makefile gnumakefile gemfile rakefile justfile cmakelists.txt requirements.txt",
        # In these, a `#` later in the line is part of the value.
        r"(?m:^)[ \t]*+#.*": ".ini .cfg .conf .properties .env .gitignore .gitattributes .dockerignore "
        ".editorconfig .dockerfile dockerfile containerfile",
        rf"--.*|{_BLOCK}": ".sql",
        r"(?<!\S)--(?!\S).*": ".lua .hs .elm",
        rf"(?<![:\\])//.*|{_BLOCK}": ".js .jsx .mjs .cjs .ts .tsx .mts .cts .go .rs .java .c .h .cc .cpp .cxx .hh "
        ".hpp .hxx .cs .php .kt .kts .swift .scala .dart .groovy .gradle .proto .jsonc .json5 .scss .less go.mod",
        _BLOCK: ".css",
    }.items()
    for kind in kinds.split()
}
_INDENTED = _YAML | {".py", ".pyi", ".pyw"}
# In these, a value gains a comma when another is added below it.
_DATA = {".json", ".jsonc", ".json5", ".toml"}
_LIST_MARKS = re.compile(r"(?:-(?: +|$))*+")
_BLOCK_SCALAR = re.compile(r"(?:^|[:-] )[|>][-+0-9]{0,2}$")
_SECTION = re.compile(r"\[[^ ].*\]")
# The lookahead only saves time.
_BRACKET = re.compile(rf"""(?=[][(){{}}"'])(?:{_QUOTED}|.)""")
_OPENERS = {")": "(", "]": "[", "}": "{"}


class _Row(NamedTuple):
    number: int
    text: str
    indent: float


def physical_lines(file: PurePosixPath, text: str) -> list[Line]:
    """`file` is in lower case."""
    kind = next((kind for kind in (file.name, file.suffix) if kind in _COMMENTS), "")
    if not kind and file.stem == "dockerfile" and file.suffix != ".md":
        kind = "dockerfile"
    code = re.sub(_COMMENTS[kind], _without_comment, text) if kind else text
    rows = _nested_rows(text, code) if kind in _INDENTED else _flat_rows(file.suffix, code)
    ends = _block_ends(rows, _closing_lines(code))
    return [Line(row.number, row.text, row.number, end) for row, end in zip(rows, ends, strict=True)]


def _without_comment(match: re.Match[str]) -> str:
    if match.lastgroup in ("quoted", "unclosed"):
        return match[0]
    return " " + "\n" * match[0].count("\n")


def _flat_rows(suffix: str, code: str) -> list[_Row]:
    rows = []
    for number, line in enumerate(code.expandtabs().split("\n"), 1):
        if text := " ".join(line.split()):
            indent: float = len(line) - len(line.lstrip())
            # The keys below a `[section]` are inside it. In C#, such a line is an attribute.
            if suffix != ".cs" and _SECTION.fullmatch(text):
                indent -= 0.5
            rows.append(_Row(number, text.removesuffix(",") if suffix in _DATA else text, indent))
    return rows


def _nested_rows(text: str, code: str) -> list[_Row]:
    """Each text has one leading space for each level of nesting. `code` is `text` without comments."""
    rows = []
    columns: list[float] = []
    scalar_owner_column = None
    for number, (original, line) in enumerate(zip(text.split("\n"), code.split("\n"), strict=True), 1):
        if not original.strip():
            continue
        column = len(original) - len(original.lstrip())
        # In a block scalar (`key: |`), a `#` is text.
        is_in_scalar = scalar_owner_column is not None and column > scalar_owner_column
        content = (original if is_in_scalar else line).strip()
        if not content:
            continue
        marks = _LIST_MARKS.match(content)
        marks_width = marks.end() if marks else 0
        # A list is nested under its key whether or not its dashes are indented.
        start = column + 0.5 if marks_width else column
        while columns and columns[-1] >= start:
            columns.pop()
        rows.append(_Row(number, " " * len(columns) + " ".join(content.split()), start))
        columns.append(start)
        if not is_in_scalar:
            scalar_owner_column = None
            if _BLOCK_SCALAR.search(content):
                scalar_owner_column = column + marks_width if ":" in content else column
    return rows


def _closing_lines(code: str) -> dict[int, int]:
    """By a line's number, the last line that closes one of its brackets or strings. One left open does not count."""
    closing = {}
    opened: dict[str, list[int]] = {opener: [] for opener in _OPENERS.values()}
    number, position = 1, 0
    for match in _BRACKET.finditer(code):
        number += code.count("\n", position, match.start())
        token, position = match[0], match.start()
        if token in opened:
            opened[token].append(number)
        elif token not in _OPENERS:
            closing[number] = number + token.count("\n")
        elif numbers := opened[_OPENERS[token]]:
            closing[numbers.pop()] = number
    return closing


def _block_ends(rows: list[_Row], closing_lines: dict[int, int]) -> list[int]:
    """A block takes each next line, with that line's own block, while the line is inside it or carries it on."""
    ends = [0] * len(rows)
    for index in reversed(range(len(rows))):
        row = rows[index]
        closing_line = closing_lines.get(row.number, 0)
        end = index + 1
        while end < len(rows):
            is_inside = rows[end].indent > row.indent or rows[end].number <= closing_line
            if not (is_inside or _carries_on(row, rows[end - 1], rows[end])):
                break
            end = ends[end]
        ends[index] = end
    return ends


def _carries_on(opener: _Row, previous: _Row, row: _Row) -> bool:
    """After a backslash, as a brace on its own line, or as the bracket below an indented body, matched or not."""
    closes_body = previous.indent > opener.indent and row.text.lstrip()[:1] in _OPENERS
    return previous.text.endswith("\\") or (row.indent == opener.indent and (row.text == "{" or closes_body))
