"""A private key in PEM form, whatever stands between its lines: numbers, diff marks, quotes, a log's timestamps."""

import re
from collections.abc import Iterator

from pillbox.files.credential_rules.values import SAMPLE, Credential, compiled, looks_random

WORDS = ("private key",)

_BEGIN = r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_END = _BEGIN.replace("BEGIN", "END")
_BASE64 = r"[A-Za-z0-9+/=]{12,}+"
# How far the next line of the key may be. Before the first, there may be headers such as `Proc-Type`.
_MOST_CHARACTERS = 400
_MOST_BREAKS = 2
_MOST_BREAKS_AT_EDGES = 7


def find(text: str, lowered: str) -> Iterator[Credential]:
    if not any(word in lowered for word in WORDS):
        return
    openings = list(compiled(_BEGIN).finditer(text))
    limits = [*(opening.start() for opening in openings), len(text)][1:]
    for opening, limit in zip(openings, limits, strict=True):
        closing = compiled(_END).search(text, opening.end(), limit)
        end = _end_of_body(text, opening.end(), closing.start() if closing else limit)
        if end is None:
            continue
        if closing and _is_near(text, end, closing.start(), _MOST_BREAKS_AT_EDGES):
            end = closing.end()
        yield Credential(opening.start(), end, "private key")


def _end_of_body(text: str, start: int, limit: int) -> int | None:
    end = None
    for run in compiled(_BASE64).finditer(text, start, limit):
        if not _is_near(text, end or start, run.start(), _MOST_BREAKS if end else _MOST_BREAKS_AT_EDGES):
            break
        if _is_key_material(run[0][:SAMPLE]):
            end = run.end()
    return end


def _is_near(text: str, start: int, end: int, most_breaks: int) -> bool:
    return end - start <= _MOST_CHARACTERS and text.count("\n", start, end) <= most_breaks


def _is_key_material(run: str) -> bool:
    """A line of a key can be mostly `A`, where its bytes are zero."""
    if "AAAA" in run or (run.startswith("MI") and not run.isupper()):
        return True
    return bool(re.search("[a-z]", run) and re.search("[A-Z]", run)) and (len(run) >= 60 or looks_random(run))
