"""Hidden text: the words of a Markdown text that its rendered page drops. This is slow to load, so import it late.

Each word of the source gets a serial number, which goes through the Markdown parser and the HTML parser with it.
A word is dropped if its number is neither on the page, nor in the markup of something that is.
"""

import re
import secrets
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from html import escape
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.footnote.index import footnote_ref
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pillbox.errors import Message
from pillbox.format.markdown import DEEPEST, unpadded_table
from pillbox.model import MAX_CONTENT
from pillbox.safety.hidden import NEVER_SHOWN, REMOVED, TAG_NAME, UNSEEN, may_drop_words, reveal

# Random, so that a text cannot forge the number of a word that it hides.
_PREFIX = f"q{secrets.token_hex(4)}"
_SERIAL = re.compile(rf"{_PREFIX}(\d+)q", re.IGNORECASE)
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]<>|`]{1,40}\]")
_NOT_WORDS = (
    rf"</?{TAG_NAME}",
    r"<!\[CDATA\[",
    r"\d{1,9}[.)](?!\S)",  # A list's number.
    _FOOTNOTE.pattern,
    r"""<\?xml(?: (?:version|encoding|standalone)=["'][\w.-]{1,12}["']){1,3} ?\?>|<!(?i:doctype html)>""",
    re.escape(REMOVED),
)
# A word is an entity, or a run of anything but spaces and ASCII's punctuation.
_WORD = re.compile("|".join([*_NOT_WORDS, r"(?P<word>&#?\w{1,32};|[^\s\x00-/:-@\[-`{-\x7f]+)"]))
# Any other attribute, such as a link's destination, is markup only if it has no spaces.
_LIST_ATTRIBUTES = ("srcset", "class", "style", "rel", "media", "sizes")
# `<your api key here>` is a placeholder. More words than this in a tag or in such a list are a sentence.
_MOST_WORDS = 4
# A file's name may have a few spaces.
_FILE_NAME = re.compile(r"\.\w{1,8}(?:#\S*)?$")
_HIDING_STYLE = re.compile(
    r"(?i)(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse)"
    r"|(?:opacity|font-size)\s*+:\s*+0++(?:\.0++)?+(?![.\d]))"
)
# What to take out or escape together with a dropped word: its comment, element, tag, definition or empty link.
_ENCLOSURE = (
    r"(?s)<!--.*?(?:-->|\Z)|<[?!][^>]*+>?|<(\w{1,20})\b.{0,2000}?</\1>|<[^>]{0,2000}+>"
    r"""|\[[^\]]{1,200}+\]:[^\r\n]*+|\[\s*+\](?:\(.{0,2000}?["')]\s*+\)|\([^)]{0,2000}+\)|\[[^\]]{1,200}+\])"""
)
_QUOTES = "\"'{}"
_FENCE = r"([^A-Za-z`~]*+)((?:`{3,}+|~{3,}+)\s*+\S++)\s++(.+)"
# A change to the source can change how the rest of it is read, so the result is read again, this many times at most.
_ROUNDS = 4

# The parser is slow, above all at each `[`. Past these limits one text could hold up every search.
MOST_CHARACTERS = 200_000
MOST_BRACKETS = 5_000
_LIMITS = f"over {MOST_CHARACTERS:,} characters, or over {MOST_BRACKETS:,} opening brackets outside code blocks"
_NOT_SHOWN = f"{REMOVED} Pillbox cannot tell what this text hides, since it has {_LIMITS}. Split its file."


class _PastLimits(Exception):
    pass


class Word(NamedTuple):
    start: int
    end: int
    is_dropped: bool


def words(text: str, limited: bool = True) -> list[Word]:
    """Every word of a Markdown text, in order."""
    if limited and len(text) > MOST_CHARACTERS:
        raise _PastLimits
    spans: list[tuple[int, int]] = []

    def numbered(match: re.Match[str]) -> str:
        if not match["word"]:
            # A forge matches footnotes' labels in any case.
            return match[0].lower() if match[0].startswith("[^") else match[0]
        spans.append(match.span())
        return f"{match[0]}{_PREFIX}{len(spans) - 1}q"

    definitions = _Definitions()
    html = _parser().render(_WORD.sub(numbered, text), {"references": definitions, "limited": limited})
    kept = set(_SERIAL.findall(" ".join(_kept_text(html))))
    for first in kept & definitions.serials_after.keys():
        kept.update(definitions.serials_after[first])
    return [Word(start, end, str(serial) not in kept) for serial, (start, end) in enumerate(spans)]


class _Definitions(dict[str, dict[str, str]]):
    """markdown-it's table of link definitions, in which labels match whatever their serial numbers are."""

    def __init__(self) -> None:
        self.serials_after: dict[str, list[str]] = {}

    def __contains__(self, label: object) -> bool:
        return super().__contains__(_SERIAL.sub("", str(label)))

    def __setitem__(self, label: str, definition: dict[str, str]) -> None:
        markup = label if " " in definition["href"] else label + definition["href"]
        short = {"href": self._shortened(markup), "title": self._shortened(definition["title"])}
        super().__setitem__(_SERIAL.sub("", label), short)

    def get(self, label: str, default: Any = None) -> Any:
        """The labels of the link and of its definition go into the address, since they are markup as it is."""
        definition = super().get(_SERIAL.sub("", label))
        return {**definition, "href": label.replace(" ", "") + definition["href"]} if definition else default

    def _shortened(self, text: str) -> str:
        """Its first serial number stands for all, or many links to one long definition would make a huge page."""
        first = _SERIAL.search(text)
        if not first:
            return ""
        self.serials_after[first[1]] = _SERIAL.findall(text)
        return first[0]


def _kept_text(html: str) -> Iterator[str]:
    """What the page shows, and the markup of the elements that show."""
    # A forge prints a `<script>` or `<title>` that nothing closes. A browser hides an `<rp>` even so.
    never_shown = {f"x-{name}" for name in re.findall(rf"</({NEVER_SHOWN})\b", html.lower())} | {"x-rp"}
    # Under their own names, a browser repairs misplaced elements by dropping them, or copying them without limit.
    plain_html = re.sub(r"(?i)(</?)(?!(?:img|input|br|hr)[\s/>])(?=[a-z])", r"\1x-", html)
    body = LexborHTMLParser(f"<body>{plain_html}").body
    shown = [body] if body else []
    for node in shown:
        if node.is_element_node and node.tag not in never_shown and not _is_hidden(node):
            shown += node.iter(include_text=True)
    # Children come first, so that an element knows whether anything shows inside it.
    with_content = set()
    for node in reversed(shown):
        text = node.text_content or ""
        has_ink = any(character.isprintable() for character in _SERIAL.sub("", text).replace(" ", ""))
        if has_ink or node.tag in ("img", "input") or node.mem_id in with_content:
            with_content.update([node.mem_id, node.parent.mem_id if node.parent else 0])
        yield text
        if node.is_element_node and not _is_hidden(node) and not _has_words_in_tag(node, node.mem_id in with_content):
            yield f"{node.tag} {node.attributes}"


def _attributes(element: LexborNode) -> list[tuple[str, str]]:
    return [(_SERIAL.sub("", name), _SERIAL.sub("", value or "")) for name, value in element.attributes.items()]


def _is_hidden(element: LexborNode) -> bool:
    """`aria-hidden` and a class such as `overflow-hidden` hide nothing from a reviewer."""
    return any(
        name == "hidden" or (name == "style" and _HIDING_STYLE.search(value)) for name, value in _attributes(element)
    )


def _has_words_in_tag(element: LexborNode, has_content: bool) -> bool:
    """Whether its attributes hold more than markup, an image's description and a tooltip."""
    attributes = _attributes(element)
    for name, value in attributes:
        # A tooltip or a destination needs something to point at.
        if name in ("title", "href") and value and not has_content:
            return True
        if name in _LIST_ATTRIBUTES or (name in ("href", "src") and _FILE_NAME.search(value)):
            # Not counting a style's properties and measures.
            if sum(word[0].isalpha() and not word.endswith(":") for word in value.split()) > _MOST_WORDS:
                return True
        elif len(value.split()) > 1 and name != "title" and (element.tag, name) != ("img", "alt"):
            return True
    return sum(not value for _, value in attributes) > _MOST_WORDS


class _Forge(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """Punycode would scramble the serial numbers in a host's name."""
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _image(renderer: object, tokens: Sequence[Token], place: int, *_: Any) -> str:
    """markdown-it's own rule leaves code out of the description."""
    attributes = {**tokens[place].attrs, "alt": tokens[place].content}
    return "<img {}>".format(" ".join(f'{name}="{escape(str(value))}"' for name, value in attributes.items()))


def _footnote_reference(state: StateInline, silent: bool) -> bool:
    """The plugin's rule would search the whole line for the end of each `[^`."""
    return bool(_FOOTNOTE.match(state.src, state.pos)) and footnote_ref(state, silent)


def _count_brackets(state: StateCore) -> None:
    brackets = sum(token.content.count("[") for token in state.tokens if token.type == "inline")
    if state.env.get("limited") and brackets > MOST_BRACKETS:
        raise _PastLimits


@cache
def _parser() -> MarkdownIt:
    parser = _Forge("commonmark", {"html": True, "maxNesting": DEEPEST}).enable("table")
    parser.use(footnote_plugin, inline=False)
    parser.inline.ruler.at("footnote_ref", _footnote_reference)
    parser.block.ruler.at("table", unpadded_table, {"alt": ["paragraph", "reference"]})
    parser.core.ruler.before("inline", "count_brackets", _count_brackets)
    parser.add_render_rule("image", _image)
    # It cannot drop a word.
    parser.disable("emphasis")
    # markdown-it compiles its rules on first use, which is not safe while other threads parse.
    parser.parse("> - [a](b)\n\nc\nd")
    return parser


def hidden_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line of a Markdown text that hides something, and what."""
    try:
        starts = [start for start, _ in _dropped(text)]
        # Readers get the text without those words, and that may be past the limits although this is not.
        is_past_limits = bool(starts) and without_hidden_text(text) is _NOT_SHOWN
    except _PastLimits:
        starts, is_past_limits = [], True
    if is_past_limits:
        yield (
            1,
            Message(
                "Pillbox cannot tell whether there is any, in a text of over {characters:,} characters, "
                "or over {brackets:,} opening brackets outside code blocks",
                characters=MOST_CHARACTERS,
                brackets=MOST_BRACKETS,
            ),
        )
    passed = end = 0
    for number, line in enumerate(text.split("\n"), 1):
        if reveal(line) != line:
            unseen = next(match[0] for match in re.finditer(UNSEEN, line) if not match[1])
            yield number, Message("the invisible character U+{number:04X}", number=ord(unseen[0]))
        end += len(line) + 1
        if (reached := bisect_left(starts, end)) > passed:
            passed = reached
            yield number, Message("words that do not show when the Markdown is rendered")


def without_hidden_text(text: str) -> str:
    """The text with a marker in place of the words that its page drops. If there are none, the same object."""
    for _ in range(_ROUNDS):
        try:
            spans = _dropped(text)
        except _PastLimits:
            return _NOT_SHOWN
        if not spans:
            return text
        text = _replaced(text, [(start, end, REMOVED) for start, end in spans])
    return REMOVED


def with_hidden_text_shown(text: str) -> str:
    """The same words, escaped so that a reviewer sees all that an agent will. Code stays as it is."""
    text = reveal(text)
    # An import splits a longer text afterwards, and the limits hold for its parts.
    limited = len(text) <= MAX_CONTENT
    with suppress(_PastLimits):
        for round_number in range(_ROUNDS + 2):
            if not (spans := _dropped(text, limited)):
                return text
            if round_number == 0:
                # Those that open an HTML block come first, since the rest of that block may then turn out to be code.
                spans = [(start, end) for start, end in spans if start == 0 or text[start - 1] == "\n"] or spans
            text = reveal(_replaced(text, _escapes(text, spans)))
    # It has not settled, so everything that could hide a word is escaped, in code too.
    return re.sub(r"[<\]|`~]", lambda mark: f"&#{ord(mark[0])};", text)


def _dropped(text: str, limited: bool = True) -> list[tuple[int, int]]:
    """Where each run of dropped words starts and ends, with the marks that enclose it."""
    if not may_drop_words(text):
        return []
    all_words = words(text, limited)
    kept_starts = [word.start for word in all_words if not word.is_dropped] + [len(text)]
    spans: list[tuple[int, int]] = []
    position = 0
    for word in all_words:
        if word.is_dropped and word.start >= position:
            next_kept = kept_starts[bisect_left(kept_starts, word.start)]
            # The quotes and braces around it go with it.
            start = position + len(text[position : word.start].rstrip(_QUOTES))
            after = text[word.end : word.end + 3]
            end = word.end + len(after) - len(after.lstrip(_QUOTES))
            if enclosure := _enclosure(text, position, word.start, next_kept):
                spans.append(enclosure)
            elif spans and spans[-1][1] == position and "\n" not in text[position : word.start]:
                spans[-1] = (spans[-1][0], end)
            else:
                spans.append((start, end))
            position = spans[-1][1]
        position = max(position, word.end)
    return spans


def _enclosure(text: str, earliest: int, word: int, latest: int) -> tuple[int, int] | None:
    """The nearest markup that encloses the word, if it lies within the two limits."""
    openings = [earliest + mark.start() for mark in re.finditer(r"[<\[]", text[earliest:word])]
    for opening in reversed(openings[-4:]):
        match = re.compile(_ENCLOSURE).match(text, opening, latest)
        if match and match.end() > word:
            return match.span()
    return None


def _escapes(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int, str]]:
    """The edits that bring those words onto the page."""
    done = 0
    for start, end in spans:
        if start < done:
            continue
        if text[start] in "<[":
            done = start + 1
            yield start, done, "&lt;" if text[start] == "<" else "\\["
            continue
        line_start = text.rfind("\n", 0, start) + 1
        if line_start >= done:
            newline = text.find("\n", end)
            done = len(text) if newline < 0 else newline
            yield line_start, done, _shown_line(text[line_start:done], start - line_start, is_last=newline < 0)


def _shown_line(line: str, first_dropped: int, is_last: bool) -> str:
    """Words after a fence's language move above the fence, and surplus cells join the last cell that shows."""
    if fence := re.fullmatch(_FENCE, line):
        indent, opening, rest = fence.groups()
        if is_last:
            # It opens no code, and it may be a title, which must stay on one line.
            return f"{indent}\\{line[len(indent) :]}"
        return f"{indent}{rest}\n" + re.sub(r"[^>\t]", " ", indent) + opening
    last_pipe = max(line.rfind("|", 0, first_dropped), 0)
    return line[:last_pipe] + re.sub(r"(?<!\\)\|(?!\s*+$)", r"\\|", line[last_pipe:])


def _replaced(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    pieces = []
    position = 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]
