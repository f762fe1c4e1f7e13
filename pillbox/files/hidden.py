"""Text that an agent reads and a person does not see: in a rendered review, or in a terminal."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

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

REMOVED = "[hidden text removed]"
TAG_NAME = r"[A-Za-z][\w:.-]{0,40}+"
NEVER_SHOWN = "script|style|template|title|iframe|noscript|noembed|noframes|datalist|dialog|rp"
# A page drops no word without one of these. They only spare most texts the parser, and decide nothing.
_MAY_DROP_WORDS = (
    rf"<(?!/?{TAG_NAME}>)[A-Za-z/!?]|<(?i:{NEVER_SHOWN})>",
    r"\]:",
    r"""\]\((?![^\s()<\\]*+\))""",  # A link with more than a destination.
    r"(?<![^\r\n])[^A-Za-z`~\r\n]*+(?:`{3,}+|~{3,}+)[^\S\r\n]*+\S++[^\S\r\n]++\S",  # A fence with more than a language.
)
_LINE_OF_DASHES = r"(?<![^\r\n])[ \t>|:]*+-[ \t|:-]*+(?![^\r\n])"
# What to take out or escape together with a dropped word: its comment, element, tag, definition or empty link.
_ENCLOSURE = (
    r"(?s)<!--.*?(?:-->|\Z)|<[?!][^>]*+>?|<(\w{1,20})\b.{0,2000}?</\1>|<[^>]{0,2000}+>"
    r"""|\[[^\]]{1,200}+\]:[^\r\n]*+|\[\s*+\](?:\(.{0,2000}?["')]\s*+\)|\[[^\]]{1,200}+\])"""
)
_FENCE = r"([^A-Za-z`~]*+)((?:`{3,}+|~{3,}+)\s*+\S++)\s++(.+)"
# A change to the source can change how the rest of it is read, so the result is read again, this many times at most.
_ROUNDS = 4


def reveal(text: str) -> str:
    """The text with control and invisible characters spelled out, so that none reaches a terminal."""
    if text.replace("\n", "").isprintable() and (text.isascii() or not re.search(_PRINTABLE_BUT_UNSEEN, text)):
        return text
    return re.sub(_UNSEEN, lambda match: match[1] or match[0].encode("unicode_escape").decode(), text)


def inline(text: str, most: int = 300) -> str:
    """The text on one line, revealed, and cut to `most` characters."""
    shown = reveal(text[:most]).replace("\n", " ")
    return shown if len(text) <= most and len(shown) <= most else f"{shown[: most - 1]}…"


def may_hide(text: str) -> bool:
    """A quick test, which most texts fail."""
    return _may_drop_words(text) or reveal(text) != text


def find(text: str) -> Iterator[tuple[int, str]]:
    """Each line of a Markdown text that hides something, and what."""
    starts = [start for start, _ in _dropped(text)]
    passed = end = 0
    for number, line in enumerate(text.split("\n"), 1):
        if reveal(line) != line:
            unseen = next(match[0] for match in re.finditer(_UNSEEN, line) if not match[1])
            yield number, f"the invisible character U+{ord(unseen[0]):04X}"
        end += len(line) + 1
        if (reached := bisect_left(starts, end)) > passed:
            passed = reached
            yield number, "words that do not show when the Markdown is rendered"


def visible(text: str) -> str:
    """The text with a marker in place of the words that its page drops. If there are none, the same object."""
    for _ in range(_ROUNDS):
        if not (spans := _dropped(text)):
            return text
        text = _replaced(text, [(start, end, REMOVED) for start, end in spans])
    return REMOVED


def shown(text: str) -> str:
    """The same words, escaped so that a reviewer sees all that an agent will. Code stays as it is."""
    text = reveal(text)
    for round_number in range(_ROUNDS + 2):
        if not (spans := _dropped(text)):
            return text
        if round_number == 0:
            # Those that open an HTML block come first, since the rest of that block may then turn out to be code.
            spans = [(start, end) for start, end in spans if start == 0 or text[start - 1] == "\n"] or spans
        text = reveal(_replaced(text, _escapes(text, spans)))
    # It has not settled, so everything that could hide a word is escaped, in code too.
    return re.sub(r"[<\]|`~]", lambda mark: f"&#{ord(mark[0])};", text)


def _may_drop_words(text: str) -> bool:
    if "|" in text and re.search(_LINE_OF_DASHES, text):
        return True
    has_marks = "<" in text or "]" in text or "```" in text or "~~~" in text
    return has_marks and any(re.search(pattern, text) for pattern in _MAY_DROP_WORDS)


def _dropped(text: str) -> list[tuple[int, int]]:
    """Where each run of dropped words starts and ends, with the marks that enclose it."""
    if not _may_drop_words(text):
        return []
    # Imported only now: most texts need no parser, and it is slow to load.
    from pillbox.files import page

    words = page.words(text)
    kept_starts = [word.start for word in words if not word.is_dropped] + [len(text)]
    spans: list[tuple[int, int]] = []
    position = 0
    for word in words:
        if word.is_dropped and word.start >= position:
            next_kept = kept_starts[bisect_left(kept_starts, word.start)]
            if enclosure := _enclosure(text, position, word.start, next_kept):
                spans.append(enclosure)
            elif spans and spans[-1][1] == position and "\n" not in text[position : word.start]:
                spans[-1] = (spans[-1][0], word.end)
            else:
                spans.append((word.start, word.end))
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
        indent, opening, words = fence.groups()
        if is_last:
            # It opens no code, and it may be a title, which must stay on one line.
            return f"{indent}\\{line[len(indent) :]}"
        return f"{indent}{words}\n" + re.sub(r"[^>\t]", " ", indent) + opening
    last_pipe = max(line.rfind("|", 0, first_dropped), 0)
    return line[:last_pipe] + re.sub(r"(?<!\\)\|(?!\s*+$)", r"\\|", line[last_pipe:])


def _replaced(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    pieces = []
    position = 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]
