"""Markdown as markdown-it parses it. That is slow to load, so import this only when it is needed."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from pillbox.format.mentions import BARE_ID, Mention, is_markdown_file

DEEPEST = 20

# `[[1]](https://example.com)` is an ordinary link.
_BRACKETS = re.compile(r"\[\[([^\[\]\n`]{1,600})\]\](?!\()")

_SPARE_CELLS = 20


class Parser(MarkdownIt):
    """A bare id or double brackets become a `mention` token. That, and a link to a file, has `meta["mention"]`."""

    def __init__(self, **options: object) -> None:
        super().__init__("commonmark", {"html": False, "maxNesting": DEEPEST, **options})
        self.enable(["table", "strikethrough"])
        self.block.ruler.at("table", bounded_table, {"alt": ["paragraph", "reference"]})
        self.inline.ruler.before("link", "double_brackets", _double_brackets)
        self.core.ruler.push("mentions", _mark_mentions)

    def validateLink(self, url: str) -> bool:
        """Any other link stays text. It could run a script, or it means a file of the project, which is not served."""
        return bool(re.match(r"(?i)https?://|mailto:", url)) or is_markdown_file(url)


def mentions(content: str) -> list[Mention]:
    found = []
    line = 0
    for block in _parser().parse(content):
        line = block.map[0] if block.map else line
        for token in block.children or ():
            line += token.type.endswith("break")
            if "mention" in token.meta:
                found.append(token.meta["mention"]._replace(line=line))
    return found


@cache
def _parser() -> Parser:
    parser = Parser()
    # markdown-it compiles its rules on first use, which is not safe while other threads parse.
    parser.parse("> - [a](b)\n\nc\nd")
    return parser


def _double_brackets(state: StateInline, silent: bool) -> bool:
    # A silent call looks for the end of another link's label, and links do not nest.
    match = None if silent or state.linkLevel else _BRACKETS.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    token = state.push("mention", "", 0)
    token.content, token.meta = match[0], {"mention": Mention("brackets", match[1])}
    state.pos = match.end()
    return True


def _mark_mentions(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            block.children = list(_marked(block.children))


def _marked(tokens: list[Token]) -> Iterator[Token]:
    in_link = False
    for token in tokens:
        if token.type in ("link_open", "link_close"):
            in_link = token.type == "link_open"
        if token.type == "link_open" and is_markdown_file(destination := str(token.attrs["href"])):
            token.meta["mention"] = Mention("file", destination)
        if token.type == "text" and not in_link:
            yield from _split_at_ids(token.content)
        else:
            yield token


def _split_at_ids(text: str) -> Iterator[Token]:
    done = 0
    for match in BARE_ID.finditer(text):
        yield Token("text", "", 0, content=text[done : match.start()])
        yield Token("mention", "", 0, content=match[0], meta={"mention": Mention("bare", match[0])})
        done = match.end()
    yield Token("text", "", 0, content=text[done:])


def without_code(text: str) -> str:
    """The text with underscores in place of its code blocks. Every offset stays as it was."""
    lines = text.split("\n")
    # To the parser a lone carriage return would end a line, and the lines would be miscounted.
    for block in _block_parser().parse(text.replace("\r", " ")):
        if block.type in ("code_block", "fence") and block.map:
            first, end = block.map
            lines[first:end] = ["_" * len(line) for line in lines[first:end]]
    return "\n".join(lines)


def first_heading(text: str) -> str:
    """Not one in a quote or a list, nor text above a line of dashes, which is more often meant as a rule."""
    tokens = _block_parser().parse(text)
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.markup != "-" and tokens[at + 1].content:
            return tokens[at + 1].content.rpartition("\n")[2].strip()
    return ""


@cache
def _block_parser() -> MarkdownIt:
    """It reads HTML as a forge does, since a fence inside an HTML block is not code."""
    parser = MarkdownIt("commonmark", {"html": True, "maxNesting": DEEPEST}).enable("table")
    parser.block.ruler.at("table", bounded_table, {"alt": ["paragraph", "reference"]})
    parser.core.ruler.enableOnly(["normalize", "block"])
    # markdown-it compiles its rules on first use, which is not safe while other threads parse.
    parser.parse("> - a\n\nb\nc")
    return parser


def bounded_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A short row is filled up with empty cells, so a wide header over many of them makes millions from kilobytes."""
    if not table(state, start, end, True):
        return False
    return silent or table(state, start, _end_of_rows(state, start, end), False)


def unpadded_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The header as a table, and below it the text of each cell that has a column. Short rows are not filled up."""
    if not table(state, start, end, True):
        return False
    if silent:
        return True
    columns = _columns(state, start)
    table(state, start, start + 2, False)
    for line in _rows(state, start, end):
        row = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
        for cell in escapedSplit(row.removeprefix("|"))[:columns]:
            state.push("td_open", "td", 1)
            text = state.push("inline", "", 0)
            text.content, text.children = cell.strip(), []
            state.push("td_close", "td", -1)
        state.line = line + 1
    return True


def _end_of_rows(state: StateBlock, start: int, end: int) -> int:
    """Where the table ends by itself, or where its cells would outnumber its characters."""
    columns = _columns(state, start)
    last = start + 1
    for line in _rows(state, start, end):
        if columns * (line - start) > state.eMarks[line] - state.bMarks[start] + _SPARE_CELLS:
            break
        last = line
    return last + 1


def _columns(state: StateBlock, start: int) -> int:
    return len(state.getLines(start + 1, start + 2, 0, False).strip().strip("|").split("|"))


def _rows(state: StateBlock, start: int, end: int) -> Iterator[int]:
    """The lines below the header."""
    interruptions = state.md.block.ruler.getRules("blockquote")
    for line in range(start + 2, end):
        if state.isEmpty(line) or state.sCount[line] < state.blkIndent or state.is_code_block(line):
            return
        if any(interrupts(state, line, end, True) for interrupts in interruptions):
            return
        yield line
