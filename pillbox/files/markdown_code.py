"""Asks markdown-it what is code, and what is a heading. It is slow to load, so import this only when it is needed."""

from functools import cache

from markdown_it import MarkdownIt

from pillbox.files.link_syntax import DEEPEST
from pillbox.files.tables import bounded_table


def without_code(text: str) -> str:
    """The text with underscores in place of its code blocks. Every offset stays as it was."""
    lines = text.split("\n")
    # To the parser a lone carriage return would end a line, and the lines would be miscounted.
    for block in _parser().parse(text.replace("\r", " ")):
        if block.type in ("code_block", "fence") and block.map:
            first, end = block.map
            lines[first:end] = ["_" * len(line) for line in lines[first:end]]
    return "\n".join(lines)


def first_heading(text: str) -> str:
    """Not one in a quote or a list, nor text above a line of dashes, which is more often meant as a rule."""
    tokens = _parser().parse(text)
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.markup != "-" and tokens[at + 1].content:
            return tokens[at + 1].content.rpartition("\n")[2].strip()
    return ""


@cache
def _parser() -> MarkdownIt:
    """It reads HTML as a forge does, since a fence inside an HTML block is not code."""
    parser = MarkdownIt("commonmark", {"html": True, "maxNesting": DEEPEST}).enable("table")
    parser.block.ruler.at("table", bounded_table, {"alt": ["paragraph", "reference"]})
    parser.core.ruler.enableOnly(["normalize", "block"])
    # markdown-it compiles its rules on first use, which is not safe while other threads parse.
    parser.parse("> - a\n\nb\nc")
    return parser
