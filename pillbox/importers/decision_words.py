"""Puts a decision record's keys and status into English. Everything else reads them once they are."""

import re
import unicodedata
from functools import cache

from pillbox.format.dates import without_accents
from pillbox.importers.decision_languages import LANGUAGES

_KEYS = ("status", "date", "author", "deciders", "superseded_by", "supersedes")
# A word that is under both of the last two, as `ersetzt` is, has the first meaning unless a record follows it.
_MEANINGS = (
    *("accepted", "proposed", "rejected", "deprecated", "partly", "not_yet"),
    *("superseded_by", "superseded", "supersedes"),
)
_ALSO_ENGLISH = ("obsolete", "propose", "refuse", "sara")
_LINK = r"\[[^\[\]]{0,300}\]\([^()]{0,300}\)"
_RECORD = rf"(?:{_LINK}|\[?adr[- _#]?\d{{1,5}}\]?|(?<![\d./-])#?\d{{1,4}}(?![\d./-]\d|\d))"
_RECORD_FOLLOWS = re.compile(rf"(?i)[\s:*]*+(?:d(?:as|en|ie) )?{_RECORD}")


def key_of(words: str) -> str | None:
    """The English for a key such as `fecha`. `words` is in lower case."""
    return _english_for(_KEYS).get(unicodedata.normalize("NFC", words))


def pattern_for(column: str) -> str:
    """A regular expression for one column's phrases, in every language."""
    return "|".join(map(re.escape, _english_for((column,))))


def in_english(status: str) -> str:
    """The status with the words that the table knows translated. Links and file names are left as they are."""
    status = unicodedata.normalize("NFC", status)
    for phrase, english in _phrases_around_a_record():
        status = phrase.sub(rf"; {english} \1 ", status)
    return _words().sub(_translated, status).removeprefix("; ")


def _translated(match: re.Match[str]) -> str:
    word = (match["word"] or "").lower()
    english = _english_for(_MEANINGS).get(word, match[0])
    if english == "superseded" and word in _english_for(("supersedes",)):
        return "supersedes" if _RECORD_FOLLOWS.match(match.string, match.end()) else english
    return english


@cache
def _english_for(columns: tuple[str, ...]) -> dict[str, str]:
    english: dict[str, str] = {}
    for column in columns:
        for language in LANGUAGES.values():
            for phrase in filter(None, getattr(language, column).split(", ")):
                english.setdefault(phrase, column.replace("_", " "))
    unaccented = {without_accents(phrase): meaning for phrase, meaning in english.items()}
    return {phrase: meaning for phrase, meaning in unaccented.items() if phrase not in _ALSO_ENGLISH} | english


@cache
def _words() -> re.Pattern[str]:
    phrases = sorted((phrase for phrase in _english_for(_MEANINGS) if "…" not in phrase), key=len, reverse=True)
    return re.compile(rf"(?i){_LINK}|(?<![^\W_])(?<!\w-)(?P<word>{'|'.join(map(re.escape, phrases))})(?![^\W_]|-\w)")


@cache
def _phrases_around_a_record() -> list[tuple[re.Pattern[str], str]]:
    found = []
    for phrase, english in _english_for(("superseded_by", "supersedes")).items():
        if "…" in phrase:
            before, after = (re.escape(part.strip()) for part in phrase.split("…"))
            # `\w*` takes a verb's ending with it.
            found.append((re.compile(rf"(?i){before} ?({_RECORD}) ?{after}\w*"), english))
    return found
