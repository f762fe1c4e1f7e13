"""Lists in a commit's message. A squashed pull request has one, with the subject of each of its commits."""

import re

_BULLET = r"^[ \t]*[*•-] +"
_START_OF_ITEM = re.compile(_BULLET, re.MULTILINE)
# An item that is longer than a subject, or that runs on into the next line, explains something.
_SHORT_ITEM = re.compile(rf"{_BULLET}\S.{{0,99}}(?:\n+|\Z)(?![ \t]+[^\s*•-])", re.MULTILINE)
_BETWEEN_PARTS = re.compile(rf"{_BULLET}|\n\n", re.MULTILINE)


def share_of_prose(body: str) -> float:
    """From 0, for a body that only lists changes, to 1."""
    if "* " not in body and "- " not in body and "• " not in body:
        return 1
    return len(_SHORT_ITEM.sub("", body)) / len(body)


def as_sentences(body: str) -> str:
    """Each item becomes a sentence, given once, so that the items stay apart when they are shown on one line."""
    # In a quoted diff, a dash means a removed line.
    if not _START_OF_ITEM.search(body) or re.search(r"^[ \t]*\+", body, re.MULTILINE):
        return body
    parts = dict.fromkeys(filter(None, map(str.strip, _BETWEEN_PARTS.split(body))))
    return " ".join(part if part[-1] in ".,:;!?。" else f"{part}." for part in parts)
