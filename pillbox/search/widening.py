"""Words of the bottle that a query's word may have meant: its right spelling, or its long form."""

import re
from collections.abc import Iterator
from itertools import islice

from pillbox.index import analysis
from pillbox.index.connection import Connection
from pillbox.search.scoring import Scorer

WEIGHT = 0.8
_ALIKE = 0.85
_TYPOS = 3
_LONG_FORMS = 20

_SHORTEST_PART = 4
_MOST = 20
# What German and its neighbours put between the two halves of a compound.
_LINKS = ("", "s", "n", "en", "es")
_CODE = re.compile(r"(0x|[^\W\d]*)(\d+)([^\W\d]*)")
_MOST_LEADING_ZEROS = 4


def can_widen(word: str) -> bool:
    return len(word) >= 4 and word.isalpha() and not analysis.is_unspaced(word)


def meant(scorer: Scorer, word: str) -> list[str]:
    """For a word that matches nothing. One that has long forms is short for them, not a shorter word mistyped."""
    if not can_widen(word):
        return []
    longer = long_forms(scorer, word)
    return [each for each in typos(scorer, word) if not (longer and word.startswith(each))] + longer


def typos(scorer: Scorer, word: str) -> list[str]:
    """The commonest words within one edit, or within two of a long word."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    edits = 2 if len(word) >= 8 else 1
    words = _of_length(scorer, len(word) - edits, len(word) + edits)
    near = process.extract(word, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
    ranked = sorted((distance, -len(scorer.exact(found)), found) for found, distance, _ in near)
    return [found for _, count, found in ranked if count][:_TYPOS]


def long_forms(scorer: Scorer, word: str) -> list[str]:
    """`authn` to `authentication`: the same start, the same letters in order, and alike overall."""
    if not can_widen(word):
        return []
    query = "SELECT word FROM words WHERE word > ? AND word < ? AND word GLOB ?"
    longer = scorer.words(query, word[:3], word[:3] + "\U0010ffff", word[:3] + "*" + "*".join(word[3:20]) + "*")
    return _alike(scorer, word, [each for each in longer if not each.startswith(word)], _LONG_FORMS)


def last_resort(scorer: Scorer, word: str) -> list[str]:
    """For a search that has found nothing: the compounds that hold the word, or else any words that look like it."""
    found = holding(scorer, word)
    if found or not can_widen(word):
        return found
    return _alike(scorer, word, _of_length(scorer, 4, 3 * len(word)), _TYPOS)


def _alike(scorer: Scorer, word: str, words: list[str], most: int) -> list[str]:
    if not words:
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import JaroWinkler

    alike = process.extract(word, words, scorer=JaroWinkler.similarity, score_cutoff=_ALIKE, limit=None)
    chosen: list[str] = []
    for _, found in sorted((-likeness, found) for found, likeness, _ in alike):
        if len(chosen) < most and found != word and scorer.exact(found):
            chosen.append(found)
    return chosen


def _of_length(scorer: Scorer, shortest: int, longest: int) -> list[str]:
    def load(db: Connection, length: int) -> list[str]:
        query = "SELECT group_concat(word, ' ') FROM words WHERE length(word) = ?"
        return db.remember(("words", length), lambda: (db.value(query, length) or "").split())

    words: list[str] = []
    for length in range(shortest, min(longest, 64) + 1):
        for db in scorer.dbs:
            words += load(db, length)
    return words if len(scorer.dbs) == 1 else list(dict.fromkeys(words))


def holding(scorer: Scorer, word: str) -> list[str]:
    """`2345` is in `TS2345`, and `Verbindung` in `Datenbankverbindung`. The shortest come first."""
    if word.isdigit():
        found = _codes_with_number(scorer, word) if len(word) > 1 else []
    elif len(word) < _SHORTEST_PART or analysis.is_unspaced(word):
        found = []
    elif word.isalpha():
        found = _compounds_with(scorer, word)
    else:
        found = [code for code in _containing(scorer, "codes", word) if code.endswith(word) and code != word]
    in_use = filter(scorer.exact, sorted(set(found), key=lambda longer: (len(longer), longer)))
    return list(islice(in_use, _MOST))


def halves(scorer: Scorer, word: str) -> list[str]:
    """`Datenbankverbindung` as `Datenbank` and `Verbindung`, if the bottle has both."""
    cuts = [
        (word[:cut].removesuffix(link), word[cut:])
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        for link in _LINKS
        if word[:cut].endswith(link) and cut - len(link) >= _SHORTEST_PART
    ]
    if not cuts:
        return []
    known = scorer.holders(half for cut in cuts for half in cut)
    return next(([first, second] for first, second in cuts if known[first] and known[second]), [])


def code_apart(scorer: Scorer, word: str) -> list[str]:
    """`TS2345` as it is in `TS-2345` or `TS 2345`, if the bottle has that."""
    code = _CODE.fullmatch(word)
    parts = list(filter(None, code.groups())) if code else []
    return parts if len(parts) > 1 and scorer.sequence(parts) else []


def _codes_with_number(scorer: Scorer, number: str) -> list[str]:
    """Neither a longer number counts, nor a hash that has these digits by chance."""
    codes = map(_CODE.fullmatch, _containing(scorer, "codes", number))
    # In `ORA-00942`, the number is a word of its own.
    padded = ["0" * zeros + number for zeros in range(1, _MOST_LEADING_ZEROS + 1)]
    return [code[0] for code in codes if code and code[2].lstrip("0") == number.lstrip("0")] + padded


def _compounds_with(scorer: Scorer, word: str) -> list[str]:
    start = analysis.common_start(word, scorer.languages)
    if len(start) <= _SHORTEST_PART:
        start = word
    # What comes before must be long enough to be a word too: `rust` is no part of `trust`, nor `port` of `support`.
    least = _SHORTEST_PART if len(start) == _SHORTEST_PART else _SHORTEST_PART - 1
    stems = {(language, analysis.stem(word, language)) for language in scorer.languages}

    def is_a_part(rest: str) -> bool:
        return rest.startswith(word) or any(analysis.stem(rest, language) == stem for language, stem in stems)

    places = ((longer, longer.find(start, least)) for longer in _containing(scorer, "words", start))
    return [longer for longer, place in places if place > 0 and is_a_part(longer[place:])]


def _containing(scorer: Scorer, table: str, part: str) -> Iterator[str]:
    for db in scorer.dbs:
        text = _all_in(db, table)
        place = text.find(part)
        while place >= 0:
            end = text.index(" ", place)
            yield text[text.rindex(" ", 0, place) + 1 : end]
            place = text.find(part, end)


def _all_in(db: Connection, table: str) -> str:
    """As one text, with a space on each side of each word, which is far quicker to look through than a list."""
    column = "word" if table == "words" else "spaced"
    select = f"SELECT ' ' || ifnull(group_concat({column}, ' '), '') || ' ' FROM {table}"
    return db.remember(("all in", table), lambda: str(db.value(select)))
