"""Whether a pill bears on a text at all.

A search need only put pills in order. Recall must also tell when the best of them is not worth showing, so it needs a
score that means the same for a text of three words or three thousand, in a bottle of any size.
"""

import heapq
import json
import math
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from pillbox.index import analysis
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.snapshot import Snapshot, query
from pillbox.search import weighing
from pillbox.search.scoring import Postings, Scorer, Scores, sum_of
from pillbox.search.weighing import Word

# A smaller bottle is scored as if it had this many pills: among a few, no word would seem rare.
_SMALL_BOTTLE = 35
# Added to the text's own weight, so that one word of a very short prompt is not taken for a match.
_SHORT_TEXT = 10
_TITLE_BONUS = 0.5
_CANDIDATES = 25
# Words are scored from the rarest on, until they have this many holders in all. The rest say little and cost most.
_MOST_HOLDERS = 8_000
_MOST_SCORED = 200
# So many characters are enough to tell a language.
_SAMPLE = 1_500


class Match(NamedTuple):
    """A live pill. Matches sort from the weakest to the strongest."""

    score: float
    id: str
    path: str


class _Term(NamedTuple):
    """A word of the text, as the index holds it."""

    word: str
    is_small_talk: bool
    forms: list[str]
    postings: Postings
    scores: Scores


class _Candidate(NamedTuple):
    row: int
    title_words: list[str]
    title_others: list[str]
    when: list[str]
    language: str


@query
def matches(index: Snapshot, text: str) -> list[Match]:
    """Best first. The score is BM25, as a share of what the whole text weighs, and it seldom passes 1."""
    scorer = Scorer.of(index.db, _SMALL_BOTTLE)
    words = _without_lone_characters(weighing.weigh(scorer, text), text)
    terms = _look_up(scorer, words)
    rarest = scorer.rarity(1)
    holders = {term.word: len(term.scores) for term in terms}
    whole = sum(
        (word.weight * scorer.rarity(holders.get(word.text, word.holders) or 1) / rarest) ** 2 for word in words
    )
    # Chance matches grow with the text, and the best of many unrelated pills matches better than the best of a few.
    scale = rarest * (_SHORT_TEXT + whole) * max(1, whole / 20) ** 0.2 * math.log(scorer.pills, _SMALL_BOTTLE)
    is_english = analysis.likeliest(set(analysis.split(text[:_SAMPLE])[0]), ["en", *scorer.languages]) == "en"
    stems = {analysis.stem(word.text) for word in words}
    best = {}
    for pill in _candidates(index.db, sum_of(term.scores for term in terms)):
        score = _score(pill, [term for term in terms if pill.row in term.scores], is_english or pill.language == "en")
        best[pill.row] = score / scale * (1 + _TITLE_BONUS * _share_of_title(pill, stems))
    return _as_live_pills(index.db, best)


@query
def best_lines(index: Snapshot, lines: list[str], most: int) -> list[str]:
    """Those of many lines that are likeliest to match a pill, since they have the most of the bottle's rare words."""
    if len(lines) <= most:
        return lines
    scorer = Scorer.of(index.db, _SMALL_BOTTLE)
    weighed = weighing.weigh(scorer, "\n".join(lines))
    rarity = {analysis.stem(word.text): scorer.rarity(word.holders) for word in weighed if word.holders}

    def promise(line: str) -> float:
        words, joined = analysis.split(line)
        stems = set(map(analysis.stem, {*words, *joined}))
        return sum(rarity.get(stem, 0.0) for stem in stems) / (_SHORT_TEXT + len(stems))

    return heapq.nlargest(most, lines, key=promise)


@query
def live_matches(index: Snapshot, by_path: Mapping[str, float]) -> list[Match]:
    """Scores that were found another way, best first."""
    found = index.db.execute(f"SELECT row, path FROM pills WHERE path {IN_LIST}", (json_list(by_path),))
    return _as_live_pills(index.db, {row: by_path[path] for row, path in found})


def _without_lone_characters(words: list[Word], text: str) -> list[Word]:
    """Any two Chinese or Japanese texts share characters, and the endings of words. Only pairs within words count."""
    if text.isascii():
        return words
    from pillbox.search import unspaced

    pairs = unspaced.telling_pairs(text)
    return [word for word in words if word.text in pairs or not analysis.is_unspaced(word.text)]


def _look_up(scorer: Scorer, words: list[Word]) -> list[_Term]:
    """By stem alone. Unlike a query, a prompt has no half-typed words, so `app` does not mean "append"."""
    terms = []
    room = _MOST_HOLDERS
    for word in sorted((word for word in words if word.holders), key=lambda word: word.holders)[:_MOST_SCORED]:
        if word.holders <= room:
            postings = scorer.stemmed([word.text])
            scores = scorer.bm25(postings, word.weight)
            forms = analysis.stem_terms(word.text, scorer.languages)
            terms.append(_Term(word.text, weighing.is_small_talk(word.text), forms, postings, scores))
            room -= len(scores)
    return terms


def _candidates(db: Connection, scores: Scores) -> list[_Candidate]:
    rows = heapq.nlargest(_CANDIDATES, scores, key=scores.__getitem__)
    select = f"SELECT row, title, json_extract(header, '$.when'), language FROM pills WHERE row {IN_LIST}"
    return [
        _Candidate(row, *analysis.words_and_others(title, language), json.loads(when or "[]"), language)
        for row, title, when, language in db.execute(select, (json_list(rows),))
    ]


def _score(pill: _Candidate, shared: list[_Term], is_english: bool) -> float:
    """Each phrase of `when` is an occasion of its own, so a word from one and a word from another do not add up."""
    cues = [analysis.terms_of(phrase, pill.language) for phrase in pill.when]
    in_cues = Counter(chain.from_iterable(cues))
    # The index holds the terms of `when` twice.
    only_in_cues = {
        term.word
        for term in shared
        if not in_cues.keys().isdisjoint(term.forms)
        and term.postings.count(pill.row) == 2 * sum(in_cues[form] for form in term.forms)
    }
    scores = []
    for cue in map(set, cues or [[]]):
        counted = [term for term in shared if term.word not in only_in_cues or not cue.isdisjoint(term.forms)]
        subject = cue.union(pill.title_words, pill.title_others)
        telling = [term.word for term in counted if _is_telling(term, subject, is_english)]
        score = sum(term.scores[pill.row] for term in counted)
        # One word in common is a coincidence more often than not.
        scores.append(score if _count_words(telling) > 1 else score / 2)
    return max(scores)


def _is_telling(term: _Term, subject: set[str], is_english: bool) -> bool:
    """Pillbox knows small talk only in English. In another language, a word tells only if it is in the `subject`."""
    if not term.word.isalpha() or (is_english and term.word.isascii()):
        return not term.is_small_talk
    return not subject.isdisjoint(term.forms)


def _count_words(terms: list[str]) -> int:
    """Pairs of characters overlap: the two in 数据库 are one word."""
    pairs = list(filter(analysis.is_unspaced, terms))
    return len(terms) - len(pairs) + len(set("".join(pairs))) // 2


def _share_of_title(pill: _Candidate, stems: set[str]) -> float:
    """How much of the title the text repeats."""
    own = set(map(analysis.stem, set(pill.title_words) - analysis.stop_words(pill.language)))
    characters = set("".join(filter(analysis.is_unspaced, stems.intersection(pill.title_others))))
    return len(own & (stems | characters)) / (len(own) or 1)


def _as_live_pills(db: Connection, scores: Scores) -> list[Match]:
    """A superseded pill passes its score to its successors, and a discarded one is left out."""
    select = (
        f"SELECT row, id, path FROM pills WHERE row {IN_LIST} AND +state = 'live' UNION ALL"
        " SELECT old.row, new.id, new.path FROM pills old CROSS JOIN successors USING (id)"
        f" CROSS JOIN pills new ON new.id = successor WHERE old.row {IN_LIST} AND +new.state = 'live'"
    )
    found = sorted(Match(scores[row], id, path) for row, id, path in db.execute(select, [json_list(scores)] * 2))
    return sorted({match.id: match for match in found}.values(), reverse=True)
