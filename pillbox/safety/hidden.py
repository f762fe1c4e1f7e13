"""Characters that a person does not see, and a quick test for the words that `page.py` finds a page to drop."""

import re

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_INVISIBLE = r"\u115f\u1160\u180e\u200b\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
_TAGS = r"\U000e0000-\U000e007f"
# Emoji and many scripts need joiners and selectors. They hide something only in runs, or amid ASCII.
_JOINERS = r"\u200c-\u200f\ufe00-\ufe0d\U000e0100-\U000e01ef"
_FLAG = r"\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"
UNSEEN = (
    rf"({_FLAG})|[{_CONTROLS}{_INVISIBLE}{_TAGS}]+"
    rf"|[{_JOINERS}\ufe0e\ufe0f]{{3,}}|(?<![^\x00-\x7f])[{_JOINERS}]+(?![^\x00-\x7f])"
)
# Far quicker to look for, and most texts have none.
_PERHAPS_UNSEEN = rf"[{_CONTROLS}{_INVISIBLE}{_TAGS}{_JOINERS}\ufe0e\ufe0f]"

REMOVED = "[hidden text removed]"
TAG_NAME = r"[A-Za-z][\w:.-]{0,40}+"
NEVER_SHOWN = "script|style|template|title|iframe|noscript|noembed|noframes|datalist|dialog|rp"
_LINE_START = r"(?<![^\r\n])"
# More words than a language.
_FENCE_WITH_WORDS = rf"{_LINE_START}[^A-Za-z`~\r\n]*+(?:`{{3,}}+|~{{3,}}+)[^\S\r\n]*+\S++[^\S\r\n]++\S"
# A page drops no word unless the text has one of these marks and every pattern beside it.
# They only spare most texts the parser, and decide nothing.
_WAYS_TO_DROP_WORDS = {
    # More than a bare tag, and something that Markdown passes on as HTML, unlike `Map<K, V>` or `<a@example.com>`.
    "<": [rf"<(?!/?{TAG_NAME}>)[A-Za-z/!?]|<(?i:{NEVER_SHOWN})>", r"<(?:[!?]|/?[\w-]++(?![^\s/>]))"],
    # The definition of a footnote or of a link, unlike `make[2]:`.
    "]:": [rf"(?s)\[\^|{_LINE_START}[^A-Za-z\[\\\r\n]*+\[(?:[^\[\]\\]|\\.)*+\]:"],
    # A link that may be empty, and one with more than a destination.
    "](": [r"\]\((?<![\w)]\]\()(?<!\w[`*.]\]\()|\]\((?![^\s()<\\]*+\))"],
    "```": [_FENCE_WITH_WORDS],
    "~~~": [_FENCE_WITH_WORDS],
    # A table's line of dashes.
    "|": [rf"{_LINE_START}[ \t>|:]*+-[ \t|:-]*+(?![^\r\n])"],
}


def reveal(text: str) -> str:
    """The text with control and invisible characters spelled out, so that none reaches a terminal."""
    if (text.isascii() and text.replace("\n", "").isprintable()) or not re.search(_PERHAPS_UNSEEN, text):
        return text
    return re.sub(UNSEEN, lambda match: match[1] or match[0].encode("unicode_escape").decode(), text)


def inline(text: str, most: int = 300) -> str:
    """The text on one line, revealed, and cut to `most` characters."""
    shown = reveal(text[:most]).replace("\n", " ")
    return shown if len(text) <= most and len(shown) <= most else f"{shown[: most - 1]}…"


def may_hide(text: str) -> bool:
    """A quick test, which most texts fail."""
    return may_drop_words(text) or reveal(text) != text


def may_drop_words(text: str) -> bool:
    for mark, patterns in _WAYS_TO_DROP_WORDS.items():
        if mark in text and all(re.search(pattern, text) for pattern in patterns):
            return True
    return False
