"""Finds and redacts credentials. Randomness alone never makes one: hashes and ids are random too."""

from pillbox.files.credential_rules import assignments, commands, private_keys, shapes, tables, urls
from pillbox.files.credential_rules.values import Credential

# Where two find the same text, the earlier one names its kind.
_FINDERS = (private_keys.find, shapes.find, urls.find, commands.find, assignments.find, tables.find)
_MOST_PASSES = 5


def find(text: str) -> list[Credential]:
    """The credentials in a text, in order and not overlapping."""
    # U+0130 is the one letter that grows when it is lowered, and offsets must hold in both texts.
    lowered = text.replace("\u0130", "I").lower()
    candidates = [credential for finder in _FINDERS for credential in finder(text, lowered)]
    found: list[Credential] = []
    for credential in sorted(candidates, key=lambda each: (each.start, -each.end)):
        if not found or credential.start >= found[-1].end:
            found.append(credential)
        elif credential.end > found[-1].end:
            found[-1] = found[-1]._replace(end=credential.end)
    return found


def redact(text: str) -> tuple[str, tuple[str, ...]]:
    """The text with `[redacted: kind]` for each credential, and those kinds."""
    kinds: list[str] = []
    # Taking one credential out can bare another that was joined to it.
    for _ in range(_MOST_PASSES):
        if not (found := find(text)):
            break
        kinds += [credential.kind for credential in found]
        text = _replaced(text, found)
    return text, tuple(dict.fromkeys(kinds))


def _replaced(text: str, found: list[Credential]) -> str:
    pieces = []
    position = 0
    for start, end, kind in found:
        pieces += [text[position:start], f"[redacted: {kind}]"]
        position = end
    return "".join(pieces) + text[position:]
