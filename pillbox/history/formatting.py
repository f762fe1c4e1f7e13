"""Tells a change of layout from a change of meaning, where the words are the same."""

import re

from pillbox.drift.outline import Outline
from pillbox.history.spans import have_same_words
from pillbox.history.versions import Versions


def is_same_file(versions: Versions, path: str, old: str, new: str) -> bool:
    """`old` and `new` are blobs."""
    if old == new:
        return True
    if not old or not new or any(b"\0" in versions.content(blob)[:8000] for blob in (old, new)):
        # The file was added or deleted, or git would call it binary.
        return False
    old_lines, new_lines = versions.lines(old), versions.lines(new)
    if not have_same_words(old_lines, new_lines):
        return False
    return is_same_code(versions, path, old, range(len(old_lines)), new, range(len(new_lines)))


def is_same_code(versions: Versions, path: str, old: str, old_span: range, new: str, new_span: range) -> bool:
    """Words alone miss a statement that left its block, parentheses that regroup, and space in a string."""
    if not versions.may_parse:
        return True
    before, after = versions.outline(path, old), versions.outline(path, new)
    if before.is_parsed != after.is_parsed:
        return True
    old_code, new_code = _statements(before, old_span), _statements(after, new_span)
    if after.is_parsed:
        return old_code == new_code
    # A line of rewrapped prose holds only a part of the lines that it came from.
    return _nesting(old_code) == _nesting(new_code) and _unwrapped(new_code) in _unwrapped(old_code)


def _statements(file: Outline, span: range) -> list[str]:
    # The span may begin inside a statement that is wrapped over several lines.
    first = max((line.number for line in file.lines if line.number <= span.start + 1), default=0)
    return [line.text for line in file.lines if first <= line.number <= span.stop]


def _nesting(lines: list[str]) -> list[int]:
    """An outline keeps leading space only where it has a meaning, as in YAML."""
    return [len(line) - len(line.lstrip()) for line in lines if line.startswith(" ")]


def _unwrapped(lines: list[str]) -> str:
    return " ".join(re.findall(r"""\w+|[^\w\s'",;]""", " ".join(lines)))
