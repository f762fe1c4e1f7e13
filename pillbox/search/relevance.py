"""Whether a pill bears on a text at all.

A search need only put pills in order. Recall must also tell when the best of them is not worth showing, so it needs a
score that means the same for a text of three words or three thousand, in a bottle of any size.
"""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from pillbox.index import analysis
from pillbox.index.connection import IN_LIST, Connection, json_list
from pillbox.index.snapshot import Snapshot, query
from pillbox.search import weighing
from pillbox.search.scoring import Scorer, Scores
from pillbox.search.weighing import Word

# A smaller bottle is scored as if it had this many pills: among a few, no word would seem rare.
_SMALL_BOTTLE = 35
# Added to the text's own weight, so that one word of a very short prompt is not taken for a match.
_SHORT_TEXT = 10
_TITLE_BONUS = 0.5
_CANDIDATES = 25
_QUOTED_WORDS = 5
# Words are scored from the rarest on, until they have this many holders in all. The rest say little and cost most.
_MOST_HOLDERS = 8_000
_MOST_SCORED = 200


class Match(NamedTuple):
    """A live pill. Matches sort from the weakest to the strongest."""

    score: float
    id: str
    path: str


@query
def matches(index: Snapshot, text: str) -> list[Match]:
    """Best first. The score is BM25, as a share of what the whole text weighs, and it seldom passes 1."""
    scorer = Scorer.of(index.db, _SMALL_BOTTLE)
    words = _without_lone_characters(weighing.weigh(scorer, text), text)
    rarest = scorer.rarity(1)
    scores: Scores = {}
    found: dict[str, int] = {}
    shared_words: Counter[int] = Counter()
    room = _MOST_HOLDERS
    # A word with no holders may still start a longer one, but only in a short text is that worth a look.
    for word in sorted(words, key=lambda word: (not word.holders, word.holders))[:_MOST_SCORED]:
        if word.holders <= room:
            of_word = scorer.word(word.text)
            found[word.text] = len(of_word)
            room -= min(room, len(of_word))
            if not weighing.is_small_talk(word.text):
                shared_words.update(of_word.keys())
            for row, score in of_word.items():
                scores[row] = scores.get(row, 0.0) + word.weight * score / rarest
    # One word in common is a coincidence more often than not.
    scores = {row: score if shared_words[row] > 1 else score / 2 for row, score in scores.items()}
    whole = sum((word.weight * scorer.rarity(found.get(word.text, word.holders) or 1) / rarest) ** 2 for word in words)
    # Chance matches grow with the text, and the best of many unrelated pills matches better than the best of a few.
    scale = (_SHORT_TEXT + whole) * max(1, whole / 20) ** 0.2 * math.log(scorer.pills, _SMALL_BOTTLE)
    best = {row: scores[row] / scale for row in heapq.nlargest(_CANDIDATES, scores, key=scores.__getitem__)}
    stems = {analysis.stem(word.text) for word in words}
    for row, share in _shares_of_titles(index.db, list(best), stems).items():
        best[row] *= 1 + _TITLE_BONUS * share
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
def quoting(index: Snapshot, line: str, paths: list[str]) -> set[str]:
    """Those of these pills that repeat several words of the line in a row."""
    words = [word for word in analysis.split(line)[0] if not word.isdigit()]
    runs = [words[start : start + _QUOTED_WORDS] for start in range(len(words) - _QUOTED_WORDS + 1)]
    phrases = [f" {' '.join(run)} " for run in runs if len(set(run) - analysis.stop_words("en")) >= _QUOTED_WORDS - 2]
    select = f"SELECT path, terms.title, terms.content FROM pills JOIN terms ON terms.rowid = row WHERE path {IN_LIST}"
    found = index.db.execute(select, (json_list(paths),))
    texts = {path: " ".join(["", *title.split(), "|", *content.split(), ""]) for path, title, content in found}
    return {path for path, text in texts.items() if any(phrase in text for phrase in phrases)}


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


def _shares_of_titles(db: Connection, rows: list[int], stems: set[str]) -> dict[int, float]:
    """How much of each title the text repeats."""
    select = f"SELECT row, terms.title, language FROM pills JOIN terms ON terms.rowid = row WHERE row {IN_LIST}"
    shares = {}
    for row, title, language in db.execute(select, (json_list(rows),)):
        own = set(map(analysis.stem, set(title.split()) - analysis.stop_words(language)))
        shares[row] = len(own & stems) / (len(own) or 1)
    return shares


def _as_live_pills(db: Connection, scores: Scores) -> list[Match]:
    """A superseded pill passes its score to its successors, and a discarded one is left out."""
    select = (
        f"SELECT row, id, path FROM pills WHERE row {IN_LIST} AND +state = 'live' UNION ALL"
        " SELECT old.row, new.id, new.path FROM pills old CROSS JOIN successors USING (id)"
        f" CROSS JOIN pills new ON new.id = successor WHERE old.row {IN_LIST} AND +new.state = 'live'"
    )
    found = sorted(Match(scores[row], id, path) for row, id, path in db.execute(select, [json_list(scores)] * 2))
    return sorted({match.id: match for match in found}.values(), reverse=True)
