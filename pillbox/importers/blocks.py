"""Asks markdown-it which lines of a text are headings, and which are code."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block

_VERBATIM_HTML = re.compile(r"(?i)<!--|<(pre|script|style|textarea)(?=[\s>]|$)")


class Heading(NamedTuple):
    """It takes the lines from `top` up to `stop`: one, or more if it is underlined."""

    level: int
    text: str
    top: int
    stop: int


class Fence(NamedTuple):
    """`marker` is its backticks or tildes. A nested one is in a list item or a quotation."""

    lines: range
    marker: str
    nested: bool


@dataclass
class Blocks:
    """A heading in a list item or a quotation does not divide the text, so it is not among `headings`."""

    headings: list[Heading] = field(default_factory=list)
    fences: list[Fence] = field(default_factory=list)
    fenced: set[int] = field(default_factory=set)
    indented: set[int] = field(default_factory=set)


def read(text: str) -> Blocks:
    blocks = Blocks()
    tokens = _parser().parse(text)
    for place, token in enumerate(tokens):
        lines = range(*token.map) if token.map else range(0)
        if token.type == "heading_open" and token.level == 0:
            blocks.headings.append(Heading(int(token.tag[1]), tokens[place + 1].content, lines.start, lines.stop))
        elif token.type == "fence":
            blocks.fences.append(Fence(lines, token.markup, token.level > 0))
            blocks.fenced.update(lines)
        elif token.type == "code_block":
            blocks.indented.update(lines)
    return blocks


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").disable(["inline", "reference"])
    parser.block.ruler.at("html_block", _verbatim_html, {"alt": ["paragraph", "blockquote"]})
    return parser


def _verbatim_html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only a comment, `<pre>` or the like that is closed. Rules wrap ordinary Markdown in tags such as `<example>`."""
    position = state.bMarks[start] + state.tShift[start]
    opening = _VERBATIM_HTML.match(state.src, position, state.eMarks[start])
    if not opening:
        return False
    closing = f"</{opening[1]}>" if opening[1] else "-->"
    if closing not in state.env:
        state.env[closing] = state.src.rfind(closing)
    return position < state.env[closing] and html_block(state, start, end, silent)
