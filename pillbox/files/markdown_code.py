"""Asks markdown-it what is code, and what is a heading. It is slow to load, so import this only when it is needed."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, backtick, escape
from markdown_it.token import Token

from pillbox.files.link_syntax import DEEPEST
from pillbox.files.tables import bounded_table

Span = tuple[int, int]

# The parser takes indents and quote marks off a paragraph, and gives no offsets. It never takes these off, so the
# third of them in a paragraph is the third of them in the source.
_LANDMARK = re.compile("[`<]")


def without_code(text: str) -> str:
    """The text with underscores in place of its code, and of each escaped `<`. Every offset stays as it was."""
    pieces = []
    position = 0
    for start, end in _literal_spans(text):
        pieces += [text[position:start], re.sub(r"[^\n]", "_", text[start:end])]
        position = end
    return "".join(pieces) + text[position:]


def first_heading(text: str) -> str:
    """Not one in a quote or a list, nor text above a line of dashes, which is more often meant as a rule."""
    tokens = _parser().parse(text)
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.markup != "-" and tokens[at + 1].content:
            return tokens[at + 1].content.rpartition("\n")[2].strip()
    return ""


def _literal_spans(text: str) -> Iterator[Span]:
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    references: dict[str, object] = {}
    position = 0
    # To the parser a lone carriage return would end a line, and the lines would be miscounted.
    for block in _parser().parse(text.replace("\r", " "), references):
        if block.map is None:
            continue
        first, end = block.map
        if block.type == "code_block":
            yield line_starts[first], line_starts[end]
        elif block.type == "fence":
            # What follows the opening fence on its line is not shown.
            yield line_starts[first + 1], line_starts[end]
        elif block.type == "inline" and _LANDMARK.search(block.content):
            # The cells of a table's row share a line.
            in_source = _LANDMARK.finditer(text, max(position, line_starts[first]))
            pairs = zip(_LANDMARK.finditer(block.content), in_source, strict=False)
            offsets = {inner.start(): outer.start() for inner, outer in pairs}
            position = max(offsets.values()) + 1
            for opening, closing in _inline_literals(block.content, references):
                yield offsets[opening], offsets[closing] + 1


def _inline_literals(content: str, references: dict[str, object]) -> Iterator[Span]:
    """The first and the last landmark of each."""
    if "`" not in content and "\\<" not in content:
        return
    tokens: list[Token] = []
    _parser().inline.parse(content, _parser(), references, tokens)
    yield from (token.meta["landmarks"] for token in tokens if "landmarks" in token.meta)


def _code_span(state: StateInline, silent: bool) -> bool:
    start, count = state.pos, len(state.tokens)
    matched = backtick(state, silent)
    if len(state.tokens) > count and state.tokens[-1].type == "code_inline":
        state.tokens[-1].meta["landmarks"] = (start, state.pos - 1)
    return matched


def _escape(state: StateInline, silent: bool) -> bool:
    start = state.pos
    matched = escape(state, silent)
    if matched and not silent and state.src.startswith("\\<", start):
        state.push("escaped", "", 0).meta["landmarks"] = (start + 1, start + 1)
    return matched


@cache
def _parser() -> MarkdownIt:
    """It reads HTML as a forge does, since a fence inside an HTML block is not code."""
    parser = MarkdownIt("commonmark", {"html": True, "maxNesting": DEEPEST}).enable("table")
    parser.block.ruler.at("table", bounded_table, {"alt": ["paragraph", "reference"]})
    parser.inline.ruler.at("backticks", _code_span)
    parser.inline.ruler.at("escape", _escape)
    parser.disable(["emphasis", "entity"])
    # markdown-it compiles its rules on first use, which is not safe while other threads parse.
    parser.parse("> - [a](b)\n\nc\nd")
    # Only the paragraphs that may hold code are read further.
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.parse("a")
    return parser
