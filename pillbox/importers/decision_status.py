"""What a decision record's status means. It is free text: a word, a sentence, or a dated history."""

import re
from collections.abc import Iterable

from pillbox.importers.batch import dated
from pillbox.importers.decision_words import dates_in_numbers, in_english
from pillbox.importers.markdown import plain

ENDED = r"rejected|declined|deprecated|withdrawn|obsolete|abandoned|reverted|retired|revoked|super[sc]e+ded"
THIS_IS = r"this (?:\w+ ){1,3}?(?:is|was|has been) (?:now )?"
PREDECESSOR = re.compile(r"(?i)\b(?:super[sc]edes|replaces)\b")

_ACCEPTED = re.compile(r"(?:accepted|approved|adopted|agreed|decided|active|implemented|final|done|completed?)\b")
_UNDECIDED = re.compile(
    r"(?:propos(?:ed|al)|draft|pending|open|provisional|deferred|postponed|tbd|wip|rfc|on hold|not accepted"
    r"|(?:in|under) (?:review|progress|discussion))\b"
)
# Past the first word, what follows tells "Rejected on Monday" from "Rejected options are below".
_ENDED_LATER = re.compile(
    rf"(?:^|(?:later|now|then|since|but|>|→|\.) |[,;(] ?)({ENDED})"
    r"(?=\s*(?:$|[^\w\s]|\d)| (?:on|by|in|as|at|after|and|because|due|for|per|see|since|with)\b)"
)


def warning(statements: Iterable[str]) -> str:
    """The status in a few words, unless it is plainly in force or is not given."""
    typed = [statement for statement in statements if _bare(statement)]
    lines = [_bare(in_english(statement)) for statement in typed]
    for place, line in enumerate(lines):
        if "super" in line and not PREDECESSOR.search(line) and is_partial(line):
            return "partly superseded"
        if ended := (place == 0 and re.match(rf"({ENDED})\b", line)) or _ENDED_LATER.search(line):
            return "superseded" if ended[1].startswith("super") else ended[1]
    stated = [place for place, line in enumerate(lines) if not re.match(r"super[sc]edes|replaces|amend", line)]
    if not stated or any(_is_accepted(lines[place]) for place in stated):
        return ""
    as_typed, english = _bare(typed[stated[0]]), lines[stated[0]]
    if english.startswith("proposed") and not as_typed.startswith("proposed"):
        return "proposed"
    words = re.split(r"[.,;:()]| [-–—] | (?:on )?\d", as_typed)[0].strip(" *_`]") or as_typed
    return words if len(words) <= 40 else f"{words[:40].rpartition(' ')[0] or words[:39]}…"


def is_understood(warning: str) -> bool:
    return not warning or bool(re.match(rf"(?:partly )?(?:{ENDED})\b", warning) or _UNDECIDED.match(warning))


def _is_accepted(line: str) -> bool:
    """`Accepted | Rejected` is a template's list of choices. `Aceptado / Accepted` says one thing twice."""
    return bool(_ACCEPTED.match(line)) and not re.search(r"[|/]\s*(?!accepted)[a-z]{6}", line)


def is_partial(value: str) -> bool:
    return bool(re.search(r"(?i)\bpart(?:s|ly|ial|ially)?\b", re.sub(r"\[[^\[\]]*\]\([^()]*\)", "", value)))


def _bare(statement: str) -> str:
    """From its first word that counts: `2024-03-15: This ADR was rejected` is `rejected`."""
    line = re.sub(r"^[\W_]+", "", dates_in_numbers(plain(statement)).lower().replace("*", ""))
    if not line:
        return statement
    return re.sub(rf"^[\W_]*(?:status:\W*)?(?:{THIS_IS})?", "", line.removeprefix(dated(line)))
