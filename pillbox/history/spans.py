"""Finds some lines of a file in an earlier version of it.

`git log -L` widens a range to every hunk that touches it, so behind a reformat it reports changes to the whole file.
Comparing words instead keeps the range narrow.
"""

import re
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from pillbox.format.text import source_code

_CONTEXT_LINES = 3
# Comparing takes quadratic time at worst. Above this length, difflib may ignore the commonest items.
_MOST_COMPARED_EXACTLY = 600
_MOST_COMPARED_WORDS = 6000
# Below this share of words in common, new lines are not an edit of the lines that they replaced.
_LEAST_SHARE_KEPT = 0.4

# What formatters add and remove is left out: space, quotes, commas, semicolons, parentheses and backslashes.
_WORD = re.compile(r"""\w+|[^\w\s'"`,;()\\]""")
# Wrapping a comment repeats its mark, and Python's formatters drop the `u` before a string.
_NOT_WORDS = re.compile(r"""^[ \t]*(?:#+|//+|\*(?= ))|\bu(?=['"])""", re.MULTILINE)
_HEADING = re.compile(r"\s*(?:@|#(?!include|define|if|endif)|//|/\*|\*[ /]|\*$)")


class Origin(NamedTuple):
    # Positions in the earlier version's list of lines.
    span: range
    has_same_words: bool


def split_lines(source: bytes) -> list[str]:
    text = source_code(source)
    return text.removesuffix("\n").split("\n") if text else []


def words(text: str) -> list[str]:
    return _WORD.findall(_NOT_WORDS.sub("", text))


def have_same_words(old: list[str], new: list[str]) -> bool:
    return "".join(map(_joined_words, old)) == "".join(map(_joined_words, new))


def cut(lines: list[str], span: range) -> list[str]:
    return lines[span.start : span.stop]


def padded(span: range, lines: list[str], margin: int = _CONTEXT_LINES) -> range:
    return range(max(0, span.start - margin), min(len(lines), span.stop + margin))


def whole_definition(lines: list[str], span: range) -> range:
    """Adds the comments and decorators above, and the rest of an indented body. Parsing each version is too slow."""
    start, stop = span.start, span.stop
    depth = _indent(lines[start])
    while start > 0 and _HEADING.match(lines[start - 1]) and _indent(lines[start - 1]) <= depth + 1:
        start -= 1
    if lines[span.start].strip():
        for position in range(stop, len(lines)):
            if lines[position].strip():
                if _indent(lines[position]) <= depth:
                    break
                stop = position + 1
    return range(start, stop)


def declares(definition: list[str], name: str) -> bool:
    """Whether the name is in the first line that is not a comment or a decorator."""
    first = next((line for line in definition if not _HEADING.match(line)), "")
    return name in re.findall(r"[\w$]+", first)


def origin(old: list[str], new: list[str], span: range) -> Origin | None:
    """Where `old` has the lines that are at `span` in `new`. None if they were added."""
    surroundings = padded(span, new)
    places = _places(old, cut(new, surroundings))
    if len(places) == 1 and len(_places(new, cut(new, surroundings))) == 1:
        start = places[0] + span.start - surroundings.start
        return Origin(range(start, start + len(span)), has_same_words=True)
    old_window, new_window = _windows(old, new, span)
    old_keys = [_joined_words(line) or line.strip() for line in cut(old, old_window)]
    new_keys = [_joined_words(line) or line.strip() for line in cut(new, new_window)]
    found: list[int] = []
    has_same_words = True
    for tag, old_start, old_stop, new_start, new_stop in _matcher(old_keys, new_keys).get_opcodes():
        before, after = old_window[old_start:old_stop], new_window[new_start:new_stop]
        wanted = range(max(after.start, span.start), min(after.stop, span.stop))
        is_removal_inside = tag == "delete" and span.start < after.start < span.stop
        if tag == "equal":
            found += [position - after.start + before.start for position in wanted]
        elif wanted or is_removal_inside:
            positions, is_same = _origin_in_hunk(old, before, new, after, wanted)
            found += positions
            has_same_words = has_same_words and is_same
    # Blank lines and lone brackets match anywhere.
    if not found or (_has_names(cut(new, span)) and not _has_names([old[position] for position in found])):
        return None
    return Origin(range(min(found), max(found) + 1), has_same_words)


def share_kept(old: list[str], new: list[str]) -> float:
    """How many of the words of `new` are also in `old`, from 0 to 1."""
    before, after = (Counter(re.findall(r"\w+", "\n".join(lines))) for lines in (old, new))
    return (before & after).total() / max(1, after.total())


def _origin_in_hunk(
    old: list[str], before: range, new: list[str], after: range, wanted: range
) -> tuple[list[int], bool]:
    """The old lines that became the `wanted` part of a hunk, and whether the words stayed the same."""
    old_words = [(word, position) for position in before for word in words(old[position])]
    new_words = [(word, position) for position in after for word in words(new[position])]
    if not wanted:
        return [], not old_words
    if len(old_words) + len(new_words) > _MOST_COMPARED_WORDS:
        return list(before), False
    matcher = _matcher([word for word, _ in old_words], [word for word, _ in new_words])
    found: set[int] = set()
    lines_with_removals: set[int] = set()
    is_same = True
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        sources = [position for _, position in old_words[old_start:old_stop]]
        is_wanted = [position in wanted for _, position in new_words[new_start:new_stop]]
        if tag == "equal":
            found.update(source for source, is_inside in zip(sources, is_wanted, strict=True) if is_inside)
        elif any(is_wanted):
            is_same = False
        elif tag == "delete" and any(at in wanted for _, at in new_words[max(0, new_start - 1) : new_start + 1]):
            lines_with_removals.update(sources)
    if wanted == after:
        is_same = is_same and len(old_words) == len(new_words)
    if not is_same and share_kept([old[at] for at in found], cut(new, wanted)) < _LEAST_SHARE_KEPT:
        # Lines that were rewritten one for one still have a past.
        is_one_for_one = len(before) == len(after)
        return ([at - after.start + before.start for at in wanted] if is_one_for_one else []), False
    if not found and not _has_names(cut(new, wanted)):
        # A closing bracket that wrapping put on a line of its own comes from the line that was wrapped.
        return list(before[-1:]), is_same
    return sorted(found), is_same and not found & lines_with_removals


def _windows(old: list[str], new: list[str], span: range) -> tuple[range, range]:
    """The parts worth comparing: between the nearest lines around `span` that each version has just once."""
    old_counts, new_counts = Counter(old), Counter(new)

    def anchors(positions: range) -> list[tuple[int, int]]:
        unique = (at for at in positions if old_counts[new[at]] == new_counts[new[at]] == 1)
        return [(old.index(new[at]), at) for at in islice(unique, _CONTEXT_LINES)]

    above = anchors(range(span.start - 1, -1, -1)) or [(0, 0)]
    below = anchors(range(span.stop, len(new))) or [(len(old), len(new))]
    old_positions = [position for position, _ in [*reversed(above), *anchors(span), *below]]
    if old_positions != sorted(old_positions):
        # Code moved, so the neighbours say nothing.
        return range(len(old)), range(len(new))
    return range(above[0][0], below[0][0]), range(above[0][1], below[0][1])


def _places(lines: list[str], block: list[str]) -> list[int]:
    """Where `block` starts in `lines`. Two places are enough to tell that it is ambiguous."""
    longest = max(block, key=len)
    offset = block.index(longest)
    places: list[int] = []
    position = offset - 1
    with suppress(ValueError):
        while len(places) < 2:
            position = lines.index(longest, position + 1)
            if lines[position - offset : position - offset + len(block)] == block:
                places.append(position - offset)
    return places


# Most lines are the same in hundreds of versions.
@lru_cache(maxsize=20_000)
def _joined_words(line: str) -> str:
    return " ".join([*words(line), ""])


def _matcher(old: list[str], new: list[str]) -> SequenceMatcher[str]:
    # Otherwise two unrelated blank lines or brackets can pair up, and keep the lines between them from matching.
    return SequenceMatcher(lambda item: not _has_names([item]), old, new, autojunk=len(new) > _MOST_COMPARED_EXACTLY)


def _has_names(lines: list[str]) -> bool:
    return any(re.search(r"\w", line) for line in lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
