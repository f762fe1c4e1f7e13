"""Stored text as HTML that runs nothing, fetches nothing, and spells out invisible characters."""

import difflib
import html
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from pillbox.files.hidden import reveal
from pillbox.model import Span
from pillbox.search.snippets import WIDTH, opening

_LONGEST_HIGHLIGHTED = 20_000
_MOST_WORDS_COMPARED = 1_500
_DEEPEST = 20


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link stays text. A relative one means a file of the project, which is not served."""
        return bool(re.match(r"(?i)https?://|mailto:", url))


def _code(code: str, language: str, attributes: str) -> str:
    if not language or len(code) > _LONGEST_HIGHLIGHTED:
        return ""
    try:
        return highlight(code, get_lexer_by_name(language, stripnl=False), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        # The content security policy allows no style attribute.
        if style := token.attrs.pop("style", None):
            token.attrSet("class", str(style).removeprefix("text-align:"))
        for child in token.children or ():
            if child.type == "link_open":
                child.attrSet("rel", "noopener noreferrer nofollow")
            elif child.type == "text":
                child.content = reveal(child.content)  # An entity such as &#x202e; has been decoded by now.


def _image(renderer: object, tokens: Sequence[Token], place: int, *_: Any) -> str:
    return html.escape(f"![{tokens[place].content}]({tokens[place].attrs['src']})")


def _definition(renderer: object, tokens: Sequence[Token], place: int, *_: Any) -> str:
    meta = tokens[place].meta
    line = html.escape(f"[{meta['label']}]: {meta['url']} {meta['title']}")
    return f'<p class="muted">{reveal(line)}</p>'


_OPTIONS = {"html": False, "breaks": True, "highlight": _code, "inline_definitions": True, "maxNesting": _DEEPEST}
_parser = _Markdown("commonmark", _OPTIONS).enable(["table", "strikethrough"])
_parser.core.ruler.push("fit_the_page", _fit_the_page)
_parser.add_render_rule("image", _image)
_parser.add_render_rule("definition", _definition)


@lru_cache(maxsize=128)
def markdown(text: str) -> Markup:
    text = reveal(text)
    tokens = _parser.parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        # The parser drops whatever is nested deeper.
        return Markup("<pre>{}</pre>").format(text)
    return Markup(_parser.renderer.render(tokens, _parser.options, {}))


@lru_cache(maxsize=512)
def _words(text: str) -> str:
    pieces = []
    for token in _parser.parse(text):
        for part in token.children or [token]:
            pieces.append(" " if part.type.endswith("break") else part.content)
        pieces.append(" ")
    return opening("".join(pieces))


def opening_words(content: str) -> str:
    """The opening words, without their Markdown."""
    return _words(content[: 3 * WIDTH])


def marked(text: str, spans: Iterable[Span]) -> Markup:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [escape(reveal(text[done:start])), Markup("<mark>{}</mark>").format(reveal(text[start:end]))]
        done = end
    return Markup().join([*pieces, reveal(text[done:])])


def contrasted(text: str, other: str) -> Markup:
    """`text`, with the words marked that `other` does not have there."""
    words = list(re.finditer(r"\S+", text))[:_MOST_WORDS_COMPARED]
    matcher = difflib.SequenceMatcher(None, [word[0] for word in words], other.split()[:_MOST_WORDS_COMPARED])
    changes = [(low, high) for kind, low, high, _, _ in matcher.get_opcodes() if kind in ("replace", "delete")]
    return marked(text, [(words[low].start(), words[high - 1].end()) for low, high in changes])


def diff(unified: str) -> Markup:
    kinds = {"+": "added", "-": "removed", "@": "hunk"}
    line = Markup('<span class="{}">{}\n</span>')
    return Markup().join(line.format(kinds.get(text[:1], "same"), reveal(text)) for text in unified.split("\n"))
