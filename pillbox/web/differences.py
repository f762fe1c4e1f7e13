"""How two texts differ: as passages, as marked words, or as a diff."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from pillbox.safety.hidden import reveal
from pillbox.web.markup import marked, unwrapped

_SENTENCE_END = re.compile(r"(?<=\n)|(?<=[.!?] )")
_WORD = re.compile(r"\s+|\S+")
_CONTEXT = 60
_LONGEST = 600
_MOST_WORDS_COMPARED = 1_500


class Passage(NamedTuple):
    """`before` and `after` are a little of the text around it."""

    before: str
    theirs: str
    mine: str
    after: str


def passages(theirs: str, mine: str) -> Iterator[Passage]:
    """Just those in which the texts differ, however long the texts are."""
    # By sentences first: comparing every word with every other is too slow for the longest pills.
    old, new = _SENTENCE_END.split(theirs), _SENTENCE_END.split(mine)
    skipped = _common_start(old, new)
    ending = _common_start(old[skipped:][::-1], new[skipped:][::-1])
    place = sum(map(len, old[:skipped]))
    old, new = old[skipped : len(old) - ending], new[skipped : len(new) - ending]
    for kind, low, high, new_low, new_high in difflib.SequenceMatcher(None, old, new).get_opcodes():
        removed = "".join(old[low:high])
        if kind != "equal":
            yield _passage(theirs, place, removed, "".join(new[new_low:new_high]))
        place += len(removed)


def contrasted(text: str, other: str) -> Markup:
    """`text`, with the words marked that `other` does not have there."""
    words = list(re.finditer(r"\S+", text))[:_MOST_WORDS_COMPARED]
    matcher = difflib.SequenceMatcher(None, [word[0] for word in words], other.split()[:_MOST_WORDS_COMPARED])
    changes = [(low, high) for kind, low, high, _, _ in matcher.get_opcodes() if kind in ("replace", "delete")]
    return marked(unwrapped(text), [(words[low].start(), words[high - 1].end()) for low, high in changes])


def diff(unified: str) -> Markup:
    kinds = {"+": "added", "-": "removed", "@": "hunk"}
    line = Markup('<span class="{}">{}\n</span>')
    return Markup().join(line.format(kinds.get(text[:1], "same"), reveal(text)) for text in unified.split("\n"))


def _passage(text: str, place: int, removed: str, added: str) -> Passage:
    old, new = _WORD.findall(removed), _WORD.findall(added)
    same = _common_start(old, new)
    ending = _common_start(old[same:][::-1], new[same:][::-1])
    start = place + sum(map(len, old[:same]))
    removed, added = "".join(old[same : len(old) - ending]), "".join(new[same : len(new) - ending])
    end = start + len(removed)
    before = text[:start] if start <= _CONTEXT else f"…{text[start - _CONTEXT : start]}"
    after = text[end:] if len(text) - end <= _CONTEXT else f"{text[end : end + _CONTEXT]}…"
    return Passage(before, _clipped(removed), _clipped(added), after)


def _common_start(one: list[str], other: list[str]) -> int:
    unequal = (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(unequal, min(len(one), len(other)))


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} […] {text[-_LONGEST // 2 :]}"
