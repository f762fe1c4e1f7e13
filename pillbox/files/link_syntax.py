"""Teaches markdown-it the links between pills. The index and the web page share it, so they agree on what is one."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from pillbox.files.mentions import BARE_ID, Mention, is_markdown_file
from pillbox.files.tables import bounded_table

DEEPEST = 20

# `[[1]](https://example.com)` is an ordinary link.
_BRACKETS = re.compile(r"\[\[([^\[\]\n`]{1,600})\]\](?!\()")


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
