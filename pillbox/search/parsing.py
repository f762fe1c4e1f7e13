"""A query is text, never syntax. Only a pair of double quotes means something: a phrase."""

import re
from typing import NamedTuple

from pillbox.index import analysis

_PHRASE = re.compile(r'["“”]([^"“”]*)["“”]')
_PUNCTUATED = re.compile(r"[A-Za-z0-9][-./:][A-Za-z0-9]")
_MOST_IDENTIFIERS = 10


class Query(NamedTuple):
    """`identifiers` are the parts of `4.1.45`, `src/app.py` or `pre-commit`, which count for more in order."""

    words: list[str]
    phrases: list[str]
    identifiers: list[list[str]]


def parse(text: str, languages: list[str]) -> Query:
    """`languages` are the bottle's, commonest first. The query is taken to be in one of them."""
    pieces = _PHRASE.split(text)
    phrases = [piece for piece in pieces[1::2] if analysis.split(piece)[0]]
    loose = " ".join(pieces[::2])
    chunks = [chunk for chunk in dict.fromkeys(loose.split()) if _PUNCTUATED.search(chunk)]
    identifiers = [parts for chunk in chunks[:_MOST_IDENTIFIERS] if len(parts := analysis.split(chunk)[0]) > 1]
    words, joined = analysis.split(loose)
    words = list(dict.fromkeys(words + joined))
    telling = without_stop_words(words, languages)
    return Query(telling if telling or phrases else words, phrases, identifiers)


def without_stop_words(words: list[str], languages: list[str]) -> list[str]:
    stop_words = analysis.stop_words(analysis.likeliest(words, [*languages, "en"]))
    return [word for word in words if word not in stop_words]
