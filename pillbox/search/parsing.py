"""A query is text, never syntax. Only a pair of double quotes means something: a phrase."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pillbox.index import analysis, terms
from pillbox.search import stop_words, unspaced
from pillbox.search.stop_words import StopWord

_PHRASE = re.compile(r'["“”]([^"“”]*)["“”]')
_PUNCTUATED = re.compile(r"[A-Za-z0-9][-./:][A-Za-z0-9]")
_VERSION = re.compile(r"(?<![0-9])[0-9]+(?:\.[0-9]+)+")
# A path or a symbol ends at a line number, an anchor or a quotation mark.
_NAME = re.compile(r"(?:[\w./\\@+$\[\]-]|(?<=[A-Za-z])::(?=\w))+")
_OF_SEVERAL_WORDS = re.compile(r"\w(?:[-./\\_]|::)\w|[a-z][A-Z]")
_EXTENSION = re.compile(r"\w\.[A-Za-z]\w{0,7}$")
_MOST_IDENTIFIERS = 10
_MOST_NUMBERS_OF_VERSION = 6


class Query(NamedTuple):
    words: list[str]
    phrases: list[str]
    # The parts of `src/app.py` or `pre-commit`, which count for more in order.
    identifiers: list[list[str]]
    # The numbers of `1.27.3`, which count only in order.
    versions: Sequence[list[str]] = ()
    # The terms of a pill that cites a file or a symbol which the query names.
    citations: Sequence[str] = ()
    stop_words: Sequence[StopWord] = ()
    # A text must hold one of these before its characters of an unspaced script count.
    pieces: Sequence[str] = ()
    # Those of `words` that were put together from others, as `ratelimit` is from `rate_limit`.
    joined: Sequence[str] = ()


def parse(text: str, languages: list[str]) -> Query:
    """`languages` are the bottle's, commonest first. The query is taken to be in one of them."""
    sections = _PHRASE.split(text)
    phrases = [section for section in sections[1::2] if analysis.split(section)[0]]
    loose = " ".join(sections[::2])
    versions = _versions(loose)
    in_order, joined = analysis.split(loose)
    words = list(dict.fromkeys(_apart_from(versions, in_order + joined)))
    telling = analysis.without_stop_words(words, languages)
    if not (telling or phrases or versions):
        telling = words
    numbers = [number for version in versions for number in version]
    return Query(
        words=telling,
        phrases=phrases,
        identifiers=[parts for parts in _identifiers(loose) if parts not in versions],
        versions=versions,
        citations=_citations(loose, phrases),
        stop_words=stop_words.among(in_order, {*telling, *numbers}),
        pieces=unspaced.pieces(loose),
        joined=joined,
    )


def _identifiers(text: str) -> list[list[str]]:
    chunks = [chunk for chunk in dict.fromkeys(text.split()) if _PUNCTUATED.search(chunk)]
    return [parts for chunk in chunks[:_MOST_IDENTIFIERS] if len(parts := analysis.split(chunk)[0]) > 1]


def _versions(text: str) -> list[list[str]]:
    found = list(dict.fromkeys(_VERSION.findall(analysis.unaccented(text))))
    return [version.split(".")[:_MOST_NUMBERS_OF_VERSION] for version in found[:_MOST_IDENTIFIERS]]


def _apart_from(versions: list[list[str]], words: list[str]) -> list[str]:
    rest = words.copy()
    for version in versions:
        for part in (*version, f"v{version[0]}"):
            if part in rest:
                rest.remove(part)
    return rest


def _citations(loose: str, phrases: list[str]) -> list[str]:
    """Outside quotes, a name of one word needs no such term: the words of what a pill cites are indexed too."""
    names = [name for name in _NAME.findall(loose) if _OF_SEVERAL_WORDS.search(name)]
    for phrase in phrases:
        if len(phrase.split()) == 1:
            names += _NAME.findall(phrase)
        elif _EXTENSION.search(phrase):
            names.append(phrase)
    names = list(dict.fromkeys(names))
    # `a.py::f` is a file and a symbol, while `Client::login` is one symbol.
    names += [part for name in names if "::" in name for part in name.split("::", 1)]
    return list(dict.fromkeys(term for name in names[:_MOST_IDENTIFIERS] for term in terms.path_terms(name)))
