"""The pills that bear on a prompt, or on the error in a command's output.

The thresholds were set with benchmarks/recall.py.
"""

from collections.abc import Mapping
from typing import Literal

from pillbox.index.snapshot import Snapshot
from pillbox.recall.conversations import Conversation
from pillbox.recall.picks import Pick
from pillbox.search import relevance
from pillbox.search.relevance import Match

_FOR_A_PROMPT = 3
_FOR_AN_ERROR = 2
_LINES_TRIED = 8

# The least score for showing a pill's title, and for showing its text.
_BY_WORDS = 0.10, 0.16
_BY_MEANING = 0.28, 0.38
_BY_ERROR = 0.25, 0.30
# With the model, a match of words adds this share of its score, up to a limit.
_WORDS_BESIDE_MEANING = 0.5
_MOST_FROM_WORDS = 0.15


def for_prompt(
    index: Snapshot, prompt: str, closeness: Mapping[str, float] | None, conversation: Conversation
) -> list[Pick]:
    """`closeness` is by path, for the pills that the model finds closest in meaning."""
    by_words = relevance.matches(index, prompt)
    if closeness is None:
        return _picks(by_words, _BY_WORDS, _FOR_A_PROMPT, "prompt", conversation)
    scores = dict(closeness)
    for match in by_words:
        if match.path in scores:
            scores[match.path] += min(_MOST_FROM_WORDS, _WORDS_BESIDE_MEANING * match.score)
        # The model reads only the start of a long text, and may not read the pill's language. So a strong match of
        # words stands whatever the model says.
        if match.score >= _BY_WORDS[1]:
            scores[match.path] = max(scores.get(match.path, 0), _BY_MEANING[1] + match.score - _BY_WORDS[1])
    return _picks(relevance.live_matches(index, scores), _BY_MEANING, _FOR_A_PROMPT, "prompt", conversation)


def for_error(index: Snapshot, lines: list[str], conversation: Conversation) -> list[Pick]:
    """Each line is matched by itself, so that the rest of a long output cannot drown it."""
    # Imported only now, since a prompt does not need it.
    from pillbox.search.quoting import pills_quoting

    best: dict[str, Match] = {}
    for line in relevance.best_lines(index, lines, _LINES_TRIED):
        matches = relevance.matches(index, line)
        quoting = pills_quoting(index, line, [match.path for match in matches])
        for match in matches:
            # In a large bottle an error's words are all common, but the message itself is not.
            if match.path in quoting:
                match = match._replace(score=match.score + _BY_ERROR[1])
            best[match.id] = max(match, best.get(match.id, match))
    return _picks(sorted(best.values(), reverse=True), _BY_ERROR, _FOR_AN_ERROR, "error", conversation)


def _picks(
    matches: list[Match],
    thresholds: tuple[float, float],
    most: int,
    reason: Literal["prompt", "error"],
    conversation: Conversation,
) -> list[Pick]:
    """A pill that was shown before keeps its place among the best, so that a repeated prompt brings no weaker ones."""
    for_title, for_text = thresholds
    picks = [
        # A pill that lags far behind the best one is not what the text is about, however well it scores.
        Pick(match.id, match.path, match.score >= max(for_text, 0.7 * matches[0].score), reason)
        for match in matches[:most]
        if match.score >= max(for_title, 0.5 * matches[0].score)
    ]
    return [pick for pick in picks if pick.level > conversation.level(pick.id)]
