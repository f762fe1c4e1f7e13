"""What a decision record's status means. It is free text: a word, a sentence, or a dated history."""

import re
from collections.abc import Iterable
from datetime import date

from pillbox.format import dates
from pillbox.importers.decision_words import in_english
from pillbox.importers.markdown import plain

ENDED = (
    r"rejected|declined|deprecated|withdrawn|obsoleted?|abandoned|reverted|retired|revoked|super[sc]e+ded"
    r"|cancell?ed|discontinued|rescinded|retracted|repealed|overturned|overruled|rolled back"
    r"|no longer (?:valid|applicable|applies|relevant|in force|in effect)"
)
THIS_IS = r"this (?:\w+ ){1,3}?(?:is|was|has been) (?:now )?"
PREDECESSOR = re.compile(r"(?i)\b(?:super[sc]edes|replaces)\b")

_ACCEPTED = re.compile(r"(?:accepted|approved|adopted|agreed|decided|active|implemented|final|done|completed?)\b")
_UNDECIDED = re.compile(
    r"(?:propos(?:ed|al)|draft|pending|open|provisional|deferred|postponed|tbd|wip|rfc|on hold|not accepted"
    r"|(?:in|under) (?:review|progress|discussion))\b"
)
# Past the first word, what follows tells "Rejected on Monday" from "Rejected options are below".
_ENDED_LATER = re.compile(
    rf"(?:^|(?:later|now|then|since|but|>|→|\.|\d{{4}}-\d\d?-\d\d?\)?) |[,;(] ?)({ENDED})"
    r"(?=\s*(?:$|[^\w\s]|\d)| (?:on|by|in|as|at|after|and|because|due|for|per|see|since|with)\b)"
)
# "May be superseded" and "until replaced" end nothing. "In May, superseded" and "had to be replaced" do.
_NOT_YET_ENDED = re.compile(
    r"(?i)\b(?:(?:may|might|could|can|will|would|should|shall|must|(?<!had )to)(?: \w+){0,3}? (?:be|get|become)"
    r"|not|never|until|unless|if|when|once)"
    rf"(?: (?:it|this|adr|decision|record|is|gets|yet|been|being|soon|later|\w+ly)){{0,4}}"
    rf" ?;? +\**(?:{ENDED}|replaced)\b"
)
# Entries of a history that leave a decision in force.
_UPKEEP = re.compile(
    r"\b(?:amend|updat|revis|review|clarif|exten|edit|modif|chang|correct|confirm|reconfirm|reaffirm|ratif|sign"
    r"|implement|deploy|releas|ship|merg|publish|verif|validat|rolled out|effective|date|super[sc]edes|replaces)"
)
_AMENDMENT = re.compile(r"(?i)\b(?:amend|updat|revis|clarif|edit|modif|correct).*")
_PARTIAL = re.compile(
    r"(?i)\bpart(?:ly|ially)\b|\bpartial\b(?! (?!super|replace)\w)|\bparts?\b(?! of\b| \d)"
    r"|(?:^\W*|\b(?:super[sc]edes|replaces)\b\D{0,30})\bparts? of\b"
    r"|\bparts? of (?:this|it|the (?:decision|record|adr))\b"
    r"|^(?:(?!super[sc]e|replaced).)*\bparts? of\b.{0,40}\b(?:is|was|are|were) (?:super|replaced)"
)


def warning(statements: Iterable[str]) -> str:
    """The status in a few words, unless it is plainly in force or is not given."""
    typed = _since_last_accepted([statement for statement in statements if _bare(statement)])
    lines = [_bare(as_it_stands(statement)) for statement in typed]
    for place, line in enumerate(lines):
        if "super" in line and not PREDECESSOR.search(line) and is_partial(as_it_stands(typed[place])):
            return "partly superseded"
        if ended := (place == 0 and re.match(rf"({ENDED})\b", line)) or _ENDED_LATER.search(line):
            return "superseded" if ended[1].startswith("super") else ended[1]
    stated = [place for place, line in enumerate(lines) if not re.match(r"super[sc]edes|replaces|amend", line)]
    if any(_is_accepted(lines[place]) for place in stated):
        stated = _changes_after_acceptance(typed, lines)
    if not stated:
        return ""
    as_typed, english = _bare(typed[stated[0]]), lines[stated[0]]
    if english.startswith("proposed") and not as_typed.startswith("proposed"):
        return "proposed"
    words = re.split(r"[.,;:()]| [-–—] | (?:on )?\d", as_typed)[0].strip(" *_`]") or as_typed
    return words if len(words) <= 40 else f"{words[:40].rpartition(' ')[0] or words[:39]}…"


def as_it_stands(statement: str) -> str:
    """In English, without an end that is only planned, possible or denied."""
    return _NOT_YET_ENDED.sub("unchanged", in_english(statement))


def _since_last_accepted(statements: list[str]) -> list[str]:
    """A history may be in either order, and a record that was rejected may be accepted later."""
    acceptances = [english for english in map(in_english, statements) if _is_accepted(_bare(english))]
    # The date in "Accepted (amended on ...)" is not that of the acceptance.
    days = [_day(_AMENDMENT.sub("", acceptance)) for acceptance in acceptances]
    accepted = max(filter(None, days), default=None)
    if not accepted:
        return statements
    return [statement for statement in statements if (_day(statement) or accepted) >= accepted]


def _changes_after_acceptance(typed: list[str], lines: list[str]) -> list[int]:
    """The places of entries such as `Shelved 2024-01-01`: a later date, and a few words that may end the decision."""
    days = [_day(statement) for statement in typed]
    accepted = max((day for day, line in zip(days, lines, strict=True) if day and _is_accepted(line)), default=None)
    later = [place for place, day in enumerate(days) if accepted and day and day > accepted]
    short = [place for place in later if 0 < len(re.findall(r"[^\W\d]+", lines[place])) <= 3]
    return [place for place in short if not _UPKEEP.search(lines[place])]


def _day(statement: str) -> date | None:
    try:
        return dates.read_time(dates.find(statement)).date()
    except ValueError:
        return None


def is_understood(warning: str) -> bool:
    return not warning or bool(re.match(rf"(?:partly )?(?:{ENDED})\b", warning) or _UNDECIDED.match(warning))


def _is_accepted(line: str) -> bool:
    """`Accepted | Rejected` is a template's list of choices. `Aceptado / Accepted` says one thing twice."""
    return bool(_ACCEPTED.match(line)) and not re.search(r"[|/]\s*(?!accepted)[a-z]{6}", line)


def is_partial(value: str) -> bool:
    """Whether only some of a record is meant. A reason, a link or a file's name may have the word "part" too."""
    return bool(_PARTIAL.search(re.sub(r"(?i)\[[^\[\]]*\]\([^()]*\)|\b\d+-[\w-]+|\bas (?:an? )?part of\b", "", value)))


def _bare(statement: str) -> str:
    """From its first word that counts: `2024-03-15: This ADR was rejected` is `rejected`."""
    line = re.sub(r"^[\W_]+", "", dates.in_numbers(plain(statement)).lower().replace("*", ""))
    if not line:
        return statement
    return re.sub(rf"^[\W_]*(?:status:\W*)?(?:{THIS_IS})?", "", line.removeprefix(dates.find(line)))
