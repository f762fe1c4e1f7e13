"""Finds and redacts credentials. Randomness alone never makes one: hashes and ids are random too."""

import re
from functools import cache
from itertools import groupby

from pillbox.files.credential_rules import assignments, commands, lists, names, private_keys, shapes, tables, urls
from pillbox.files.credential_rules.values import Credential

# Where two find the same text, the earlier one names its kind.
_FINDERS = (private_keys.find, shapes.find, urls.find, commands.find, assignments.find, lists.find, tables.find)
_MOST_PASSES = 5


def find(text: str) -> list[Credential]:
    """The credentials in a text, in order and not overlapping."""
    # U+0130 is the one letter that grows when it is lowered, and offsets must hold in both texts.
    lowered = text.replace("\u0130", "I").lower()
    if not _any_telling_word().search(lowered):
        return []
    candidates = [credential for finder in _FINDERS for credential in finder(text, lowered)]
    found: list[Credential] = []
    for credential in sorted(candidates, key=lambda candidate: (candidate.start, -candidate.end)):
        if not found or credential.start >= found[-1].end:
            found.append(credential)
        elif credential.end > found[-1].end:
            found[-1] = found[-1]._replace(end=credential.end)
    return found


def redact(text: str) -> tuple[str, tuple[str, ...]]:
    """The text with `[redacted: kind]` for each credential, and those kinds."""
    kinds: list[str] = []
    # Taking one credential out can uncover another that was joined to it.
    for _ in range(_MOST_PASSES):
        if not (found := find(text)):
            break
        kinds += [credential.kind for credential in found]
        text = _replaced(text, found)
    return text, tuple(dict.fromkeys(kinds))


@cache
def _any_telling_word() -> re.Pattern[str]:
    """No finder finds anything without one of its words, and most texts have none."""
    words = sorted({*names.STEMS, *private_keys.WORDS, *shapes.WORDS, *urls.WORDS, *commands.WORDS})
    # Grouped by their first letter, so that few of them are tried at each place in the text.
    branches = [
        f"{re.escape(first)}(?:{'|'.join(re.escape(word[1:]) for word in group)})"
        for first, group in groupby(words, key=lambda word: word[0])
    ]
    return re.compile("|".join(branches))


def _replaced(text: str, found: list[Credential]) -> str:
    pieces = []
    position = 0
    for start, end, kind in found:
        pieces += [text[position:start], f"[redacted: {kind}]"]
        position = end
    return "".join(pieces) + text[position:]
