"""The lines of a file that is not parsed."""

import re
from pathlib import PurePosixPath

from pillbox.drift.outline import Line

_YAML = {".yaml", ".yml"}
# A comment's mark means nothing between quotes. An unclosed quote takes the rest of the line, to be safe.
_QUOTED = r"""(?P<quoted>"(?:\\.|[^"\\\n])*+"?|(?<!\w)'[^'\n]*+'?)"""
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
_LIST_MARKS = re.compile(r"(?:-(?: +|$))*+")
_BLOCK_SCALAR = re.compile(r"(?:^|[:-] )[|>][-+0-9]{0,2}$")


def physical_lines(file: PurePosixPath, text: str) -> list[Line]:
    """`file` is in lower case."""
    kind = next((kind for kind in (file.name, file.suffix) if kind in _COMMENTS), "")
    if not kind and file.stem == "dockerfile" and file.suffix != ".md":
        kind = "dockerfile"
    code = re.sub(_COMMENTS[kind], _without_comment, text) if kind else text
    if kind in _INDENTED:
        return _nested_lines(text, code)
    return [Line(number, " ".join(words)) for number, line in enumerate(code.split("\n"), 1) if (words := line.split())]


def _without_comment(match: re.Match[str]) -> str:
    if match.lastgroup in ("quoted", "unclosed"):
        return match[0]
    return " " + "\n" * match[0].count("\n")


def _nested_lines(text: str, code: str) -> list[Line]:
    """Each line has one leading space for each level of nesting. `code` is `text` without comments."""
    lines = []
    columns: list[int] = []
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
        start = column + 1 if marks_width else column
        while columns and columns[-1] >= start:
            columns.pop()
        lines.append(Line(number, " " * len(columns) + " ".join(content.split())))
        columns.append(start)
        if not is_in_scalar:
            scalar_owner_column = None
            if _BLOCK_SCALAR.search(content):
                scalar_owner_column = column + marks_width if ":" in content else column
    return lines
