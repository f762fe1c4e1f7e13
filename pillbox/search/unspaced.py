"""What a text must share with a query in a script that has no spaces, before it counts as a match.

Such text is scored by its characters and their pairs. That ranks well, but any two texts share some. So the query is
cut into pieces that are long enough to be words, and a text must hold one of them.
"""

import re
from functools import cache

from pillbox.index import analysis

_MOST_PIECES = 300
# Korean's particles, and the endings of its commonest verb.
_KOREAN_ENDING = (
    "(?<=.)(?:에서|[을를은는에])$"
    "|(?<=..)(?:(?:에서|에게|으로|부터|까지)[는도]?|[이가의와과로도]|[하합했해되됩됐된한할].{0,3})$"
)
# How nearly every polite sentence ends.
_KOREAN_POLITENESS = "(?:세요|십시오|습?니[다까])$"
# A kanji and the kana that belongs to its word, as in 読み. The particles, and the forms of する and だ, do not.
_KANJI_WITH_ENDING = "[\u4e00-\u9fff](?![のにをはがでともへやかなしすさだ])[\u3041-\u3096]"


def pieces(text: str) -> list[str]:
    """None, if the text has nothing in these scripts."""
    if text.isascii():
        return []
    found: list[str] = []
    grammar: list[str] = []
    for run in analysis.unspaced_runs(text):
        for stretch in _stretches().finditer(run):
            # Beside other Japanese, hiragana are particles and endings.
            is_grammar = stretch.lastgroup == "hiragana" and stretch[0] != run
            (grammar if is_grammar else found).extend(_pieces_of(stretch[0], stretch.lastgroup))
    return list(dict.fromkeys(found or grammar))[:_MOST_PIECES]


def telling_pairs(text: str) -> set[str]:
    """The pairs of characters within its words, apart from grammar, which any two texts share."""
    pairs = set(re.findall(_KANJI_WITH_ENDING, text))
    for run in analysis.unspaced_runs(text):
        for stretch in _stretches().finditer(run):
            if stretch.lastgroup == "hangul":
                # Korean has spaces, and a word's grammar follows its stem.
                pairs.add(re.sub(f"{_KOREAN_ENDING}|{_KOREAN_POLITENESS}", "", stretch[0])[:2])
            elif stretch.lastgroup != "hiragana":
                pieces = _pieces_of(stretch[0], stretch.lastgroup)
                pairs.update(piece[start : start + 2] for piece in pieces for start in range(len(piece) - 1))
    return {pair for pair in pairs if len(pair) == 2}


@cache
def _stretches() -> re.Pattern[str]:
    return re.compile(
        "(?P<hiragana>[\u3040-\u309f][\u3040-\u309fー]*)|(?P<katakana>[\u30a0-\u30ff]+)|(?P<hangul>[\uac00-\ud7af]+)"
        "|(?P<alphabet>[\u0e00-\u17ff]+)|(?P<han>[^\u0e00-\u17ff\u3040-\u30ff\uac00-\ud7af]+)"
    )


def _pieces_of(stretch: str, script: str | None) -> list[str]:
    """A Han character is nearly a word, while a word takes several syllables, and still more letters."""
    if script == "han":
        size = 2
    elif script == "hangul":
        stretch = re.sub(_KOREAN_ENDING, "", stretch)
        size = 2 if len(stretch) <= 4 else min(4, len(stretch) // 2 + 1)
    elif script == "alphabet":
        size = min(5, max(3, len(stretch) // 2 + 1))
    else:
        # A long vowel at the end is written by some and left out by others.
        stretch = stretch.removesuffix("ー") if len(stretch) > 3 else stretch
        size = min(5, max(3, 2 * len(stretch) // 3 + 1))
    return [stretch[start : start + size] for start in range(max(1, len(stretch) - size + 1))]
