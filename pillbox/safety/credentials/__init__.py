"""Finds and redacts credentials.

A credential has a published shape (`shapes`), is given to a secret's name (`assignments`), or stands where a URL or a
command takes a password (`positions`). Each rule starts from a telling word, and reads no stretch of text more than
a few times, so the time is linear.
"""

from pillbox.safety.credentials import assignments, positions, shapes
from pillbox.safety.credentials.values import Credential

ALLOW_MARK = "pillbox:allow"

# Where two find the same text, the earlier one names its kind.
_FINDERS = (shapes.find, positions.find, assignments.find)
_MOST_PASSES = 5


def find(text: str) -> list[Credential]:
    """The credentials in a text, in order and not overlapping. None starts on a line that has `ALLOW_MARK`."""
    # U+0130 is the one letter that grows when it is lowered, and offsets must hold in both texts.
    lowered = text.replace("\u0130", "I").lower()
    candidates = [credential for finder in _FINDERS for credential in finder(text, lowered)]
    if ALLOW_MARK in text:
        allowed = _allowed_characters(text)
        candidates = [candidate for candidate in candidates if not allowed[candidate.start]]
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


def _allowed_characters(text: str) -> list[bool]:
    """For each character, whether its line has the mark."""
    allowed: list[bool] = []
    for line in text.split("\n"):
        allowed += [ALLOW_MARK in line] * (len(line) + 1)
    return allowed


def _replaced(text: str, found: list[Credential]) -> str:
    pieces = []
    position = 0
    for start, end, kind in found:
        pieces += [text[position:start], f"[redacted: {kind}]"]
        position = end
    return "".join(pieces) + text[position:]
