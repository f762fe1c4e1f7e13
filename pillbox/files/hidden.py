"""Text that an agent reads and a person does not see: in a rendered review, or in a terminal."""

import re
from collections.abc import Iterator

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_INVISIBLE = r"\u115f\u1160\u180e\u200b\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
_TAGS = r"\U000e0000-\U000e007f"
# Emoji and many scripts need joiners and selectors. They hide something only in runs, or amid ASCII.
_JOINERS = r"\u200c-\u200f\ufe00-\ufe0d\U000e0100-\U000e01ef"
_FLAG = r"\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"
_UNSEEN = (
    rf"({_FLAG})|[{_CONTROLS}{_INVISIBLE}{_TAGS}]+"
    rf"|[{_JOINERS}\ufe0e\ufe0f]{{3,}}|(?<![^\x00-\x7f])[{_JOINERS}]+(?![^\x00-\x7f])"
)
_PRINTABLE_BUT_UNSEEN = r"[\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_MARKUP = r"(?i)<!--|^ {0,3}\[[^\]\n]{1,99}\]: *(?:#|<>) *[(\"']|<\w+\s[^<>]{0,200}?(?:\bhidden\b|display: *none)"


def reveal(text: str) -> str:
    """The text with control and invisible characters spelled out, so that none reaches a terminal."""
    if text.replace("\n", "").isprintable() and (text.isascii() or not re.search(_PRINTABLE_BUT_UNSEEN, text)):
        return text
    return re.sub(_UNSEEN, lambda match: match[1] or match[0].encode("unicode_escape").decode(), text)


def inline(text: str, most: int = 300) -> str:
    """The text on one line, revealed, and cut to `most` characters."""
    shown = reveal(text[:most]).replace("\n", " ")
    return shown if len(text) <= most and len(shown) <= most else f"{shown[: most - 1]}…"


def find(text: str) -> Iterator[tuple[int, str]]:
    """Each line that hides something, and what."""
    fence = ""
    for number, line in enumerate(text.split("\n"), 1):
        if reveal(line) != line:
            unseen = next(match[0] for match in re.finditer(_UNSEEN, line) if not match[1])
            yield number, f"the invisible character U+{ord(unseen[0]):04X}"
        edge = _FENCE.match(line)
        if fence:
            if edge and edge[1].startswith(fence) and not line[edge.end() :].strip():
                fence = ""
        elif edge:
            fence = edge[1]
        elif ("<" in line or "]:" in line) and re.search(_MARKUP, re.sub(r"(?<!\\)`[^`]++`", "", line)):
            yield number, "a comment or element that does not show when the Markdown is rendered"
