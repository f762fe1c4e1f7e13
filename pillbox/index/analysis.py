"""Text to terms. Stored text and queries go through the same functions."""

import os
import re
import threading
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import Stemmer
from whoosh.lang.stopwords import stoplists

# In order of preference, when stop words leave a tie.
_LANGUAGES = {
    "en": "english",
    "es": "spanish",
    "pt": "portuguese",
    "fr": "french",
    "de": "german",
    "it": "italian",
    "nl": "dutch",
    "ru": "russian",
    "sv": "swedish",
    "da": "danish",
    "no": "norwegian",
    "fi": "finnish",
    "hu": "hungarian",
    "tr": "turkish",
}
# On some language's stop list, but a real term in a software project.
_NOT_STOP_WORDS = frozenset({"estado", "estados", "os", "sentido", "ai", "c", "ci", "io", "vi", "var", "ui"})

# Scripts with no spaces between words: Thai, Lao, Burmese, Khmer, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
# A word is made of letters, digits, `_` and whatever is not ASCII. Listing what is left out compiles far quicker.
_WORD = re.compile(r"(?<![A-Za-z0-9])[A-Za-z](?:\+\+|#(?![A-Za-z0-9]))|[^\x00-/:-@\[-^`{-\x7f]+")
# Most of any text: one ordinary word, perhaps with punctuation around it. It needs none of the other rules.
_PLAIN_WORD = re.compile(r"[(\"'`*]*([A-Za-z][a-z]{0,63})[)\"'`*.,:;!?]*")
_HUMP = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_MANY_MARKS = re.compile(r"([^\w\s\x00-\x7f]{30})")
_DOTTED_NUMBER = re.compile(r"[0-9]\.[0-9]")
# Letters may touch a version on either side, as in `v1.27.3`, `go1.21` and `3.13.0rc1`.
_VERSION = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]*)([0-9]+)((?:\.[0-9]+)+)")
_V_FOR_VERSION = re.compile(r"^[vV]$|(?<=[A-Z])v$")
_LETTERS = {
    "ł": "l",
    "ø": "o",
    "đ": "d",
    "ı": "i",
    "æ": "ae",
    "œ": "oe",
    "ð": "d",
    "þ": "th",
    # What Arabic, Persian and Urdu keyboards type differently, and the stroke that only stretches a word.
    **dict.fromkeys("ىیےې", "ي"),
    **dict.fromkeys("ةەہۃھ", "ه"),
    "ک": "ك",
    "ڪ": "ك",
    "ٱ": "ا",
    "ـ": "",
    # Hebrew's final letters, and Yiddish's ligatures.
    "ך": "כ",
    "ם": "מ",
    "ן": "נ",
    "ף": "פ",
    "ץ": "צ",
    "װ": "וו",
    "ױ": "וי",
    "ײ": "יי",
    # Apostrophes that Unicode counts as letters, where other keyboards type a plain one.
    **dict.fromkeys("\u02bb\u02bc", " "),
}
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel signs, Devanagari's nukta, and variation selectors.
_ACCENTS = ((0x300, 0x36F), (0x591, 0x5C7), (0x610, 0x6ED), (0x93C, 0x93C), (0xFE00, 0xFE0F))
_LONGEST_TERM = 64
_MEMO_SIZE = 40_000
_SHORTEST_BARE_FORM = 3
_ARABIC_ARTICLES = ("ال", "لل")
# A term that no query has, so that no phrase runs from one cue into the next.
BETWEEN_CUES = " ~ "

_local = threading.local()


class _Affixes(NamedTuple):
    prefixes: tuple[str, ...]
    # Those of plurals and the feminine, longest first.
    endings: tuple[str, ...]


def _in_turn(*choices: list[str]) -> tuple[str, ...]:
    """Every way to take one or none from each list."""
    return tuple(dict.fromkeys(map("".join, product(*(["", *choice] for choice in choices)))))


_HEBREW = _Affixes(
    prefixes=_in_turn(["ו"], ["ש", "כש"], ["ב", "כ", "ל", "מ", "ה", "מה"]),
    endings=("ימ", "ות", "ה"),
)
_ARABIC = _Affixes(
    # The last three are Persian: they start verbs, and are typed both with a space and without.
    prefixes=(*_in_turn(["و", "ف"], ["ال", "بال", "كال", "لل", "ب", "ل"]), "مي", "نمي", "بي"),
    endings=("هاي", "ها", "ات", "ون", "ين", "ان", "ه"),
)


class _Folds(dict[int, str]):
    """A table for `str.translate`: accents go, and what is no part of a word becomes a space."""

    def __missing__(self, code: int) -> str:
        pieces = []
        for character in unicodedata.normalize("NFKD", chr(code)):
            category = unicodedata.category(character)
            if category == "Nd":
                pieces.append(str(unicodedata.decimal(character)))
            elif character.isascii() or (category[0] in "LNM" and not _is_accent(character)):
                plain = _LETTERS.get(character.lower(), character)
                pieces.append(plain.upper() if character.isupper() else plain)
            elif not _is_accent(character) and (category != "Cf" or character == "\u200b"):
                pieces.append(" ")
        folded = unicodedata.normalize("NFC", "".join(pieces))
        if len(self) < _MEMO_SIZE:
            self[code] = folded
        return folded


def _is_accent(character: str) -> bool:
    return unicodedata.category(character) == "Mn" and any(low <= ord(character) <= high for low, high in _ACCENTS)


_FOLDS = _Folds()


def composed(text: str) -> str:
    """NFC, piece by piece where there are long runs of marks: sorting such a run takes quadratic time."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFC", piece) for piece in _MANY_MARKS.split(text))


def unaccented(text: str) -> str:
    return text if text.isascii() else composed(text.translate(_FOLDS))


def fold(text: str) -> str:
    return unaccented(text).casefold()


@cache
def _unspaced_runs() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)")


def unspaced_runs(text: str) -> list[str]:
    return [] if text.isascii() else _unspaced_runs().findall(unaccented(text))


def is_unspaced(term: str) -> bool:
    return term[0] >= "\u0e00" and _unspaced_runs().match(term) is not None


def has_affixes(word: str) -> bool:
    """Whether the word is in the Hebrew or the Arabic script."""
    return "\u05d0" <= word[0] <= "\u06ff"


def bare_forms(word: str) -> list[str]:
    """What the word may be without its prefixes and its ending. Two forms of one word have one of these in common."""
    affixes = _HEBREW if word[0] < "\u0600" else _ARABIC
    forms = []
    for prefix in filter(word.startswith, affixes.prefixes):
        rest = word.removeprefix(prefix)
        # The article is seldom a word's own start, so less need follow it.
        shortest = 2 if prefix.endswith(_ARABIC_ARTICLES) else _SHORTEST_BARE_FORM
        if not prefix or len(rest) >= shortest:
            forms.append(_without_ending(rest, affixes.endings))
    return list(dict.fromkeys(forms))


def split(text: str) -> tuple[list[str], list[str]]:
    """The words of a text in order, and its other terms: identifiers whole, and pairs of CJK characters."""
    if plain := _PLAIN_WORD.fullmatch(text):
        return [plain[1].lower()], []
    words: list[str] = []
    joined: list[str] = []
    text = unaccented(text)
    if "." in text and _DOTTED_NUMBER.search(text):
        joined += [(name + first).lower()[:_LONGEST_TERM] for name, first, _ in _VERSION.findall(text) if name]
        text = _VERSION.sub(_version_set_apart, text)
    for word in _WORD.findall(text):
        for place, run in enumerate([word] if word.isascii() else _unspaced_runs().split(word)):
            if place % 2:
                words += run
                joined += map(str.__add__, run, run[1:])
            elif run.isalnum() and run[1:].islower():
                words.append(run.casefold()[:_LONGEST_TERM])
            else:
                parts = [part.casefold()[:_LONGEST_TERM] for part in _HUMP.split(run) if part]
                words += parts
                if len(parts) > 1:
                    joined.append("".join(parts)[:_LONGEST_TERM])
    return words, joined


def _version_set_apart(found: re.Match[str]) -> str:
    name, first, rest = found.groups()
    return f"{_V_FOR_VERSION.sub('', name)} {first}{rest} "


def stem(word: str, language: str = "en") -> str:
    # A stemmer keeps state between calls, so each thread has its own.
    stemmers = _local.__dict__
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(_LANGUAGES[language], 0)
    return str(stemmers[language].stemWord(word))


def common_start(word: str, languages: Iterable[str]) -> str:
    """What every form of the word starts with: `retr`, for retry and retries."""
    stems = [stem(word, language).removesuffix("i") for language in languages]
    return os.path.commonprefix([word, *stems]) or word  # noqa: RUF071 - these are words, not paths.


def stem_terms(word: str, languages: Iterable[str]) -> list[str]:
    """The terms under which the index holds this word and the others of its stem."""
    if is_unspaced(word):
        return [word]
    if has_affixes(word):
        return [f"~{form}" for form in bare_forms(word)]
    root = stem(word)
    return [root, f"~{root}", *(f"~{each}~{stem(word, each)}" for each in languages if each != "en")]


@lru_cache(maxsize=8_000)
def _marked_stem(word: str, language: str) -> str:
    """The stem's own term. An English word that is its own stem needs none, which halves the index."""
    if not word.isascii():
        if is_unspaced(word):
            return ""
        if has_affixes(word):
            return " ".join(stem_terms(word, ()))
    root = stem(word, language)
    if language == "en":
        return "" if root == word else f"~{root}"
    return f"~{language}~{root}"


@cache
def stop_words(language: str) -> frozenset[str]:
    words = stoplists[language]
    return frozenset({*words, *fold(" ".join(words)).split()}) - _NOT_STOP_WORDS


@cache
def _all_stop_words() -> frozenset[str]:
    return frozenset().union(*map(stop_words, _LANGUAGES))


def guess_language(text: str) -> str:
    """English, unless the stop words say otherwise."""
    seen = _all_stop_words().intersection(text[:1500].lower().split())
    if len(seen) < 2 or 2 * len(seen & stop_words("en")) >= len(seen):
        return "en"
    best = likeliest(seen, _LANGUAGES)
    return best if len(seen & stop_words(best)) > 1 else "en"


def likeliest(words: Collection[str], languages: Iterable[str]) -> str:
    return max(languages, key=lambda language: len(stop_words(language).intersection(words)))


def without_stop_words(words: list[str], languages: list[str]) -> list[str]:
    """The words are taken to be in one of these languages, or in English."""
    common = stop_words(likeliest(words, [*languages, "en"]))
    return [word for word in words if word not in common]


class Terms(NamedTuple):
    """A pill as the index holds it. Phrases are looked for in `title`, `content` and `cues`."""

    title: str
    content: str
    # The phrases of `when`, with `BETWEEN_CUES` between them.
    cues: str
    others: str
    length: int
    language: str
    # What `content` and `others` were joined from. Most recur, so the distinct ones give a vocabulary cheaply.
    parts: tuple[str, ...]


class _Chunks(dict[str, tuple[str, str, int]]):
    """The analysis of each run of non-blank characters. Most have been seen before."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __missing__(self, chunk: str) -> tuple[str, str, int]:
        words, joined = split(chunk)
        stems = filter(None, [_marked_stem(word, self.language) for word in words + joined])
        analysed = " ".join(words), " ".join([*joined, *stems]), len(words)
        if len(self) >= _MEMO_SIZE:
            self.clear()
        if len(chunk) <= 80:
            self[chunk] = analysed
        return analysed

    def parts(self, text: str) -> tuple[tuple[str, ...], tuple[str, ...], int]:
        """Each chunk's words, the other terms of those that have any, and the text's length."""
        if not (chunks := text.split()):
            return (), (), 0
        words, others, counts = zip(*map(self.__getitem__, chunks), strict=True)
        return words, tuple(filter(None, others)), sum(counts)

    def analyse(self, text: str) -> tuple[str, str, int]:
        words, others, length = self.parts(text)
        return " ".join(words), " ".join(others), length


@cache
def _chunks(language: str) -> _Chunks:
    return _Chunks(language)


def forget() -> None:
    """Give back the memory that a long run of `analyse` has taken."""
    _chunks.cache_clear()
    _marked_stem.cache_clear()


def words_and_others(text: str, language: str) -> tuple[list[str], list[str]]:
    """Its words, and then its identifiers, its pairs of characters and the stems."""
    words, others, _ = _chunks(language).analyse(text)
    return words.split(), others.split()


def terms_of(text: str, language: str) -> list[str]:
    words, others = words_and_others(text, language)
    return words + others


def analyse(title: str, content: str, when: Iterable[str] = ()) -> Terms:
    language = guess_language(f"{title} {content[:1500]}")
    chunks = _chunks(language)
    words, others, length = chunks.parts(content)
    headings = [chunks.analyse(heading) for heading in (title, *when)]
    # The terms of the title and of `when` go in twice, which is what weighs them double.
    for heading_words, heading_others, count in headings:
        others += (heading_words, heading_others, heading_others)
        length += 2 * count
    title, *cues = (heading_words for heading_words, _, _ in headings)
    return Terms(title, " ".join(words), BETWEEN_CUES.join(cues), " ".join(others), length, language, words + others)


def whole_text(title: str, content: str, when: Iterable[str]) -> str:
    """What a model reads of a pill. It may stop before the end, so the content comes last."""
    return "\n".join([title, *when, content])


def _without_ending(word: str, endings: tuple[str, ...]) -> str:
    for ending in endings:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_BARE_FORM:
            return word.removesuffix(ending)
    return word
