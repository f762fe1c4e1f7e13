"""Tells a change of layout from a change of meaning, where the words are the same."""

import re
from collections import Counter

from pillbox.drift.outline import Outline
from pillbox.drift.parsing.outlines import outline
from pillbox.history.spans import words
from pillbox.history.versions import Versions

# About a second of parsing. Beyond it, the same words are taken for the same meaning.
_MOST_BYTES_PARSED = 1_500_000


class Formatting:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._outlines: dict[str, Outline] = {}
        self._bytes_parsed = 0

    def is_same_file(self, path: str, old: str, new: str) -> bool:
        """`old` and `new` are blobs."""
        if old == new:
            return True
        if not old or not new:
            return False
        old_lines, new_lines = self._versions.lines(old), self._versions.lines(new)
        # Finding words is slow, and lines that both versions have add the same ones to each.
        if _words_only_in(old_lines, new_lines) != _words_only_in(new_lines, old_lines):
            return False
        if words("\n".join(old_lines)) != words("\n".join(new_lines)):
            return False
        return self.is_same_code(path, old, range(len(old_lines)), new, range(len(new_lines)))

    def is_same_code(self, path: str, old: str, old_span: range, new: str, new_span: range) -> bool:
        """Words alone miss a statement that left its block, parentheses that regroup, and space in a string."""
        if self._bytes_parsed > _MOST_BYTES_PARSED:
            return True
        before, after = self.outline(path, old), self.outline(path, new)
        if before.is_parsed != after.is_parsed:
            return True
        return _code(before, old_span) == _code(after, new_span)

    def outline(self, path: str, blob: str) -> Outline:
        if blob not in self._outlines:
            source = self._versions.content(blob)
            self._bytes_parsed += len(source)
            self._outlines[blob] = outline(path, source)
        return self._outlines[blob]


def _words_only_in(lines: list[str], others: list[str]) -> list[str]:
    return sorted(words("\n".join((Counter(lines) - Counter(others)).elements())))


def _code(file: Outline, span: range) -> list[str]:
    # The span may begin inside a statement that is wrapped over several lines.
    first = max((line.number for line in file.lines if line.number <= span.start + 1), default=0)
    texts = [line.text for line in file.lines if first <= line.number <= span.stop]
    if file.is_parsed:
        return texts
    # Leading space is left only where it means nesting, as in YAML.
    nesting = [str(len(text) - len(text.lstrip())) for text in texts if text.startswith(" ")]
    return [*nesting, *re.findall(r"""\w+|[^\w\s'",;]""", " ".join(texts))]
