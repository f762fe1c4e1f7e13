"""Arabic, Persian and Hebrew write "the", "and", "in" and the like as part of the next word.

Only a dictionary could tell such a prefix from a word's own first letter, so every possible reading is kept.
The letters here are as `analysis.fold` leaves them: Hebrew has no final forms, and Persian is spelt as Arabic.
"""

from itertools import product
from typing import NamedTuple

_SHORTEST = 3
_ARABIC_ARTICLES = ("ال", "لل")


class _Affixes(NamedTuple):
    prefixes: tuple[str, ...]
    # Those of plurals and the feminine, longest first.
    endings: tuple[str, ...]


def _in_turn(*choices: list[str]) -> tuple[str, ...]:
    """Every way to take one or none from each list."""
    return tuple(dict.fromkeys(map("".join, product(*(["", *choice] for choice in choices)))))


_HEBREW = _Affixes(
    prefixes=_in_turn(["ו"], ["ש", "כש"], ["ב", "כ", "ל", "מ", "ה", "מה"]),
    endings=("ימ", "ות", "ה"),
)
_ARABIC = _Affixes(
    # The last three are Persian: they start verbs, and are typed both with a space and without.
    prefixes=(*_in_turn(["و", "ف"], ["ال", "بال", "كال", "لل", "ب", "ل"]), "مي", "نمي", "بي"),
    endings=("هاي", "ها", "ات", "ون", "ين", "ان", "ه"),
)


def bare_forms(word: str) -> list[str]:
    """What the word may be without its prefixes and its ending. Two forms of one word have one of these in common."""
    affixes = _HEBREW if word[0] < "\u0600" else _ARABIC
    forms = []
    for prefix in filter(word.startswith, affixes.prefixes):
        rest = word.removeprefix(prefix)
        # The article is seldom a word's own start, so less need follow it.
        shortest = 2 if prefix.endswith(_ARABIC_ARTICLES) else _SHORTEST
        if not prefix or len(rest) >= shortest:
            forms.append(_without_ending(rest, affixes.endings))
    return list(dict.fromkeys(forms))


def _without_ending(word: str, endings: tuple[str, ...]) -> str:
    for ending in endings:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST:
            return word.removesuffix(ending)
    return word
