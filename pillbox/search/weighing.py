"""Which words of a long text say most about it, as far as this bottle can tell."""

import math
from collections import Counter
from functools import cache
from typing import NamedTuple

from pillbox.index import analysis
from pillbox.index.connection import IN_LIST, json_list
from pillbox.search.scoring import Scorer

# Only so many different words are looked up, which bounds the time that any text can take.
_MOST_WORDS = 3_000

# What people say to an agent whatever the subject. A small bottle cannot tell that these are common.
_SMALL_TALK = """
please thanks thank yes yeah ok okay sure hmm hi hello hey sorry go ahead let lets could would should can may might
must shall will want need like think know see look check try make get got give tell say said show help keep take put
use done going come find work just also still already again now today yesterday tomorrow really maybe actually quite
even ever never always first last next new old good great fine bad thing something anything everything nothing
someone anyone way one two three bit lot much many instead without fix add change update write run test commit push
branch file code issue problem bug ll ve re m d s t don doesn didn isn aren wasn won couldn wouldn haven hasn
"""


class Word(NamedTuple):
    """`weight` is what the text says for it. `holders` is roughly how many pills have it in some form."""

    text: str
    weight: float
    holders: int


def weigh(scorer: Scorer, text: str) -> list[Word]:
    """One word for each stem, apart from stop words. A word counts for more each time that it is repeated."""
    words, joined = analysis.split(text)
    counts = Counter(words + joined)
    stems: dict[str, list[str]] = {}
    for word in analysis.without_stop_words(list(counts), scorer.languages):
        stems.setdefault(analysis.stem(word), []).append(word)
    if len(stems) > _MOST_WORDS:
        stems = _those_in_the_bottle(scorer, stems)
    terms = {stem: analysis.stem_terms(forms[0], scorer.languages) for stem, forms in stems.items()}
    holders = scorer.holders(term for each in terms.values() for term in each)
    weighed = []
    for stem, forms in stems.items():
        weight = 1 + math.log(sum(counts[form] for form in forms)) / 2
        if is_small_talk(forms[0]):
            weight /= 2
        weighed.append(Word(forms[0], weight, min(scorer.pills, sum(holders.get(term, 0) for term in terms[stem]))))
    return weighed


def is_only_small_talk(text: str) -> bool:
    """Such as "yes, go ahead", which needs no index to tell that no pill bears on it."""
    return len(text) < 200 and all(map(is_small_talk, set(analysis.split(text)[0]) - analysis.stop_words("en")))


def is_small_talk(word: str) -> bool:
    """A small number counts too, but not one that may be a status code or a port."""
    return (word.isdigit() and len(word) < 3) or analysis.stem(word) in _small_talk_stems()


@cache
def _small_talk_stems() -> frozenset[str]:
    return frozenset(map(analysis.stem, _SMALL_TALK.split()))


def most_telling(scorer: Scorer, text: str, most: int) -> list[Word]:
    """The rarest and most repeated of the words that some pill has."""
    known = [word for word in weigh(scorer, text) if word.holders]
    return sorted(known, key=lambda word: -word.weight * scorer.rarity(word.holders))[:most]


def _those_in_the_bottle(scorer: Scorer, stems: dict[str, list[str]]) -> dict[str, list[str]]:
    """A log can hold thousands of words. Those that the bottle knows come first, wherever they stand."""
    select = f"SELECT word FROM words WHERE word {IN_LIST}"
    known = set(scorer.words(select, json_list(form for forms in stems.values() for form in forms)))
    return dict(sorted(stems.items(), key=lambda item: known.isdisjoint(item[1]))[:_MOST_WORDS])
