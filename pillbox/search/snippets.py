"""The part of a pill that shows why it matched."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from pillbox.index import analysis
from pillbox.model import Hit, Pill, Span

if TYPE_CHECKING:
    from pillbox.search.stop_words import StopWord

WIDTH = 220
_LEAD = 50
_MOST_PER_WORD = 30
_REST_OF_WORD = re.compile(r"[a-z]{0,40}")
_LONGEST_WORD = 40


def opening(content: str) -> str:
    return _window(" ".join(content[: 4 * WIDTH].split()), 0, [])[0]


class Highlighter:
    def __init__(self, words: list[str], languages: list[str], stop_words: "Sequence[StopWord]" = ()) -> None:
        self._languages = languages
        self._stop_words = stop_words
        self._needles = []
        for word in dict.fromkeys(words):
            if analysis.has_affixes(word):
                forms = analysis.bare_forms(word)
                self._needles += [(form, word, set(forms)) for form in forms]
            else:
                stems = {analysis.stem(word, language) for language in languages}
                self._needles.append((analysis.common_start(word, languages), word, stems))

    def hit(self, pill: Pill, successor_of: str) -> Hit:
        text = analysis.composed(" ".join(pill.content.split()))
        found = self._find(text)
        snippet, spans = _window(text, _densest(found), _merged(found))
        return Hit(
            pill=pill,
            snippet=snippet,
            snippet_matches=spans,
            title_matches=tuple(_merged(self._find(pill.title))),
            successor_of=successor_of or None,
        )

    def excerpt(self, content: str, width: int) -> str:
        text = analysis.composed(" ".join(content.split()))
        return text if len(text) <= width else _window(text, _densest(self._find(text)), [], width)[0]

    def _find(self, text: str) -> list[tuple[int, int, str]]:
        """Where each word is, in order: start, end and the word."""
        cased, ends = _unaccented(text)
        folded = cased.lower()
        found = []
        for needle, word, stems in self._needles:
            if (start := folded.find(needle)) < 0:
                continue
            is_affixed, is_unspaced = analysis.has_affixes(word), analysis.is_unspaced(word)
            kept = 0
            while start >= 0 and kept < _MOST_PER_WORD:
                if is_affixed:
                    first, end = _affixed_word_at(folded, start, word, stems)
                elif is_unspaced:
                    first, end = start, start + len(needle)
                else:
                    first, end = start, self._match(cased, start, needle, word, stems)
                if end:
                    kept += 1
                    found.append((first, end, word))
                start = folded.find(needle, start + len(needle))
        found += self._stop_words_beside(found, folded)
        if ends is not None:
            found = [(bisect_right(ends, start), bisect_left(ends, end) + 1, word) for start, end, word in found]
        return sorted(found)

    def _stop_words_beside(self, found: list[tuple[int, int, str]], folded: str) -> list[tuple[int, int, str]]:
        """A stop word is shown only where it stands next to the same word as in the query."""
        beside = []
        for before, text, after in self._stop_words:
            for start, end, word in found:
                if word == after and _is_word_at(folded, start - len(text) - 1, text):
                    beside.append((start - len(text) - 1, start - 1, word))
                if word == before and _is_word_at(folded, end + 1, text):
                    beside.append((end + 1, end + 1 + len(text), word))
        return beside

    def _match(self, cased: str, start: int, needle: str, word: str, stems: set[str]) -> int:
        """The end of the word at `start`, if it is a form of the one sought."""
        end = start + len(needle)
        before = cased[start - 1 : start]
        if before.isalnum() and not cased[start].isupper():
            starts_a_version = "." in needle and before.isalpha()
            if not starts_a_version and (before.isascii() or not analysis.is_unspaced(before)):
                return 0
        if cased[start:end].isupper() or not needle.isascii():
            while (
                end < min(len(cased), start + _LONGEST_WORD)
                and cased[end].isalpha()
                and cased[end].isupper() == cased[end - 1].isupper()
            ):
                end += 1
        elif rest := _REST_OF_WORD.match(cased, end):
            end = rest.end()
        form = cased[start:end].lower()
        if form == word or (len(word) > 2 and form.startswith(word)):
            return end
        return end if any(analysis.stem(form, language) in stems for language in self._languages) else 0


def _is_word_at(text: str, start: int, word: str) -> bool:
    end = start + len(word)
    if start < 0 or text[start:end] != word:
        return False
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())


def _affixed_word_at(text: str, place: int, word: str, forms: set[str]) -> Span:
    """The whole word around `place`, if it is `word` with other prefixes or another ending. Otherwise an empty span."""
    start = end = place
    while start > max(0, place - _LONGEST_WORD) and text[start - 1].isalpha():
        start -= 1
    while end < min(len(text), place + _LONGEST_WORD) and text[end].isalnum():
        end += 1
    whole = text[start:end]
    return (start, end) if whole.startswith(word) or forms.intersection(analysis.bare_forms(whole)) else (0, 0)


class _Letters(dict[str, str]):
    """Each character as the index spells it, keeping a plain capital."""

    def __missing__(self, character: str) -> str:
        plain = analysis.unaccented(character)
        letters = plain if plain.lower() == plain.casefold() and len(plain.lower()) == len(plain) else plain.casefold()
        if len(self) < 60_000:
            self[character] = letters
        return letters


_LETTERS = _Letters()


def _unaccented(text: str) -> tuple[str, list[int] | None]:
    """The text without accents and, if that moved anything, where each of its characters now ends."""
    if text.isascii():
        return text, None
    pieces = list(map(_LETTERS.__getitem__, text))
    plain = "".join(pieces)
    return plain, None if len(plain) == len(text) and all(pieces) else list(accumulate(map(len, pieces)))


def _densest(found: list[tuple[int, int, str]]) -> int:
    """The start of the first stretch that holds the most different words."""
    best = most = 0
    if len(found) == 1:
        return found[0][0]
    starts = [start for start, _, _ in found]
    for first, start in enumerate(starts):
        last = bisect_left(starts, start + WIDTH - _LEAD, first)
        if last - first > most and (count := len({word for _, _, word in found[first:last]})) > most:
            best, most = start, count
    return best


def _merged(found: list[tuple[int, int, str]]) -> list[Span]:
    spans: list[Span] = []
    for start, end, _ in found:
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _window(text: str, around: int, spans: list[Span], width: int = WIDTH) -> tuple[str, tuple[Span, ...]]:
    start = max(0, min(around - _LEAD, len(text) - width))
    if start and (space := text.find(" ", start - 1, min(around, start + 20))) >= 0:
        start = space + 1
    end = min(len(text), start + width)
    if end < len(text) and (space := text.rfind(" ", end - 20, end + 1)) > around:
        end = space
    shift = bool(start) - start
    snippet = f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
    return snippet, tuple((low + shift, min(high, end) + shift) for low, high in spans if start <= low < end)
