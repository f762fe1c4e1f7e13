"""Tells a line break that an editor made at its margin from one that the writer meant."""

import re
from collections.abc import Sequence
from itertools import pairwise

_NARROWEST_MARGIN = 50
# People and models that wrap text themselves stop a little short of the margin.
_SLACK = 12
_FINISHED = re.compile(r"[.!?:;。][\"'”’)*_`]*$")
_LABELLED = re.compile(r"\s*[*_]*[A-Z][\w -]{0,24}[*_]*:[*_]*\s")


def wraps(lines: Sequence[str]) -> list[bool]:
    """For each break between a paragraph's lines, whether it is only there because the line was full."""
    # A line that is one long address runs past the margin, and says nothing of where that is.
    margin = max((len(line) for line in lines if " " in line.strip()), default=0)
    breaks = list(pairwise(lines))
    are_full = [_is_full(line, following, margin) for line, following in breaks]
    # Sentences of a similar length, one to a line, are full too. Only wrapping cuts one in the middle.
    is_wrapped = any(
        is_full and not _FINISHED.search(line.rstrip()) for is_full, (line, _) in zip(are_full, breaks, strict=True)
    )
    return [is_wrapped and is_full for is_full in are_full]


def _is_full(line: str, following: str, margin: int) -> bool:
    if margin < _NARROWEST_MARGIN or _LABELLED.match(following):
        return False
    next_word = following.strip().partition(" ")[0]
    return len(line) + 1 + len(next_word) > margin - _SLACK
