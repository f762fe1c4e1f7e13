"""Stored text as HTML that runs nothing, fetches nothing, and spells out invisible characters."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from pillbox.format.markdown import DEEPEST, Parser
from pillbox.format.mentions import Mention
from pillbox.model import Span
from pillbox.safety.hidden import reveal
from pillbox.search.snippets import WIDTH, opening

_FOR_ANY_TEXT = 20_000
_PER_CHARACTER = 12

_LONGEST_HIGHLIGHTED = 20_000
_MOST_HTML = 2_000_000

_NARROWEST_MARGIN = 50
# People and models that wrap text themselves stop a little short of the margin.
_SLACK = 12
_FINISHED = re.compile(r"[.!?:;。][\"'”’)*_`]*$")
_LABELLED = re.compile(r"\s*[*_]*[A-Z][\w -]{0,24}[*_]*:[*_]*\s")


class Allowance:
    """For one text. Once it is spent, the text's other links are shown as plain words."""

    def __init__(self, text: str) -> None:
        self._left = _FOR_ANY_TEXT + _PER_CHARACTER * len(text)

    @property
    def is_spent(self) -> bool:
        return self._left <= 0

    def spend(self, *pieces: object) -> None:
        self._left -= sum(len(str(piece)) for piece in pieces)


class Destination(NamedTuple):
    """Where a link to a pill leads. `remarks` are shown after it."""

    url: str
    title: str
    remarks: Markup


Resolver = Callable[[list[Mention]], dict[Mention, Destination]]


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
            elif child.type in ("text", "mention"):
                child.content = reveal(child.content)  # An entity such as &#x202e; has been decoded by now.


def _bound_addresses(state: StateCore) -> None:
    """Each use of a reference repeats its address and title. Those past the allowance keep only their label."""
    allowance = Allowance(state.src)
    is_plain = False
    for child in (child for token in state.tokens for child in token.children or ()):
        if child.type == "link_open":
            is_plain = allowance.is_spent
        if child.type in ("link_open", "link_close"):
            child.hidden = is_plain
        if child.type in ("link_open", "image") and allowance.is_spent:
            child.attrs = {"href": "", "src": "…"}
        allowance.spend(*child.attrs.values())


def _join_wrapped_lines(state: StateCore) -> None:
    for token in state.tokens:
        breaks = [child for child in token.children or () if child.type.endswith("break")]
        are_wraps = wraps(token.content.split("\n")) if breaks else []
        if len(are_wraps) != len(breaks):
            # Some break lies inside a code span or an address, so the two lists cannot be paired.
            are_wraps = [any(are_wraps)] * len(breaks)
        for child, is_wrap in zip(breaks, are_wraps, strict=True):
            if is_wrap and child.type == "softbreak":
                child.type, child.content = "text", "\n"


def _image(renderer: object, tokens: Sequence[Token], place: int, *_: Any) -> str:
    return html.escape(f"![{tokens[place].content}]({tokens[place].attrs['src']})")


def _definition(renderer: object, tokens: Sequence[Token], place: int, *_: Any) -> str:
    meta = tokens[place].meta
    line = html.escape(f"[{meta['label']}]: {meta['url']} {meta['title']}")
    return f'<p class="muted">{reveal(line)}</p>'


_parser = Parser(breaks=True, highlight=_code, inline_definitions=True, linkify=True).enable("linkify")
# Without a scheme, `setup.py` and `README.md` would pass for web addresses.
_parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # type: ignore[union-attr]
_parser.core.ruler.push("fit_the_page", _fit_the_page)
_parser.core.ruler.after("inline", "bound_addresses", _bound_addresses)
_parser.core.ruler.push("join_wrapped_lines", _join_wrapped_lines)
_parser.add_render_rule("image", _image)
_parser.add_render_rule("definition", _definition)


def markdown(text: str, resolve: Resolver | None = None) -> Markup:
    """A link to a pill stays text unless `resolve` says where it leads."""
    text = reveal(text)
    if (html := _without_mentions(text)) is not None:
        return html
    tokens = _parser.parse(text)
    destinations = resolve(_mentions(tokens)) if resolve else {}
    allowance = Allowance(text)
    for token in tokens:
        if token.children:
            token.children = list(_linked(token.children, destinations, allowance))
    return _rendered(tokens, text)


def _rendered(tokens: list[Token], text: str) -> Markup:
    html = _parser.renderer.render(tokens, _parser.options, {})
    return Markup(html) if len(html) <= _MOST_HTML else Markup("<pre>{}</pre>").format(text)


@lru_cache(maxsize=128)
def _without_mentions(text: str) -> Markup | None:
    """None for a text that mentions a pill. Its HTML depends on other pills, so it cannot be kept."""
    tokens = _parser.parse(text)
    if any(token.level >= DEEPEST - 1 for token in tokens):
        # The parser drops whatever is nested deeper.
        return Markup("<pre>{}</pre>").format(text)
    return None if _mentions(tokens) else _rendered(tokens, text)


def _mentions(tokens: list[Token]) -> list[Mention]:
    return [child.meta["mention"] for token in tokens for child in token.children or () if "mention" in child.meta]


def _linked(tokens: list[Token], destinations: dict[Mention, Destination], allowance: Allowance) -> Iterator[Token]:
    closing = None
    for token in tokens:
        mention = token.meta.get("mention")
        destination = destinations.get(mention) if mention and not allowance.is_spent else None
        if mention and token.type == "mention":
            link = _titled(mention, destination) if destination else escape(token.content)
            allowance.spend(link)
            yield _html(link)
        elif mention:
            opening, closing = _around_label(token, destination)
            allowance.spend(opening, closing)
            yield _html(opening)
        elif closing and token.type == "link_close":
            yield _html(closing)
            closing = None
        else:
            yield token


def _titled(mention: Mention, destination: Destination) -> Markup:
    name, _, alias = mention.written.partition("|")
    label = alias.strip() or destination.title
    if not alias.strip() and "#" in name and "#" not in destination.title:
        label += f" › {name.partition('#')[2]}"
    return Markup('<a href="{}">{}</a>{}').format(destination.url, reveal(label), destination.remarks)


def _around_label(link: Token, destination: Destination | None) -> tuple[Markup, Markup]:
    """The HTML before and after the label of a link to a file. One that leads to no pill is shown as it was typed."""
    title = reveal(str(link.attrs.get("title", "")))
    if destination:
        opening = Markup('<a href="{}" title="{}">').format(destination.url, title or reveal(destination.title))
        return opening, Markup("</a>") + destination.remarks
    return Markup("["), Markup("]({}{})").format(link.attrs["href"], f' "{title}"' if title else "")


def _html(content: Markup) -> Token:
    return Token("html_inline", "", 0, content=str(content))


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


def unwrapped(text: str) -> str:
    """The same length, with a space for each break that only wraps a paragraph."""
    lines = text.split("\n")
    endings = ["\n"] * (len(lines) - 1) + [""]
    for token in _parser.parse(text.replace("\r", " ")):
        if token.type == "inline" and token.map and token.level == 1:
            first, end = token.map
            for number, is_wrap in enumerate(wraps(lines[first:end]), first):
                if is_wrap:
                    endings[number] = " "
    return "".join(line + ending for line, ending in zip(lines, endings, strict=True))


def wraps(lines: Sequence[str]) -> list[bool]:
    """For each break between a paragraph's lines, whether it is only there because the line was full."""
    # A line that is one long address runs past the margin, and says nothing of where that is.
    margin = max((len(line) for line in lines if " " in line.strip()), default=0)
    breaks = list(pairwise(lines))
    are_full = [_is_full(line, following, margin) for line, following in breaks]
    # Sentences of a similar length, one to a line, are full too. Only wrapping cuts one in the middle.
    is_wrapped = any(
        is_full and not _FINISHED.search(line.rstrip()) for is_full, (line, _) in zip(are_full, breaks, strict=True)
    )
    return [is_wrapped and is_full for is_full in are_full]


def _is_full(line: str, following: str, margin: int) -> bool:
    if margin < _NARROWEST_MARGIN or _LABELLED.match(following):
        return False
    next_word = following.strip().partition(" ")[0]
    return len(line) + 1 + len(next_word) > margin - _SLACK
