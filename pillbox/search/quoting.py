"""Whether a pill quotes a line of a command's output."""

import json
import re

from pillbox.index import analysis
from pillbox.index.connection import IN_LIST, json_list
from pillbox.index.snapshot import Snapshot, query

_WORDS_IN_A_ROW = 5
_TELLING_IN_A_ROW = 3
# An error is put together from parts: who speaks, where, about what, and the message.
_BETWEEN_PARTS = re.compile(r"[:;,.!](?:\s|$)|[()\[\]'\"`‘’“”]|\s\s")
# Code, quotation marks, or a short line by itself, as in a block of code.
_QUOTATION = re.compile(r"`([^`\n]{1,200})`|[\"“]([^\"“”`\n]{1,200})[\"”]|^([^`\"“\n]{1,200})$", re.MULTILINE)
_NUMBER = re.compile(r" [0-9]+(?= )")
_LONGEST_CONTENT = 20_000


@query
def pills_quoting(index: Snapshot, line: str, paths: list[str]) -> set[str]:
    """Those of these pills that repeat a long stretch of the line, or that set a short one apart as a quotation."""
    parts = [words for part in _BETWEEN_PARTS.split(line) if (words := _words(part))]
    stretches = _stretches(parts)
    select = (
        "SELECT path, pills.title, substr(pills.content, 1, ?), json_extract(header, '$.when'),"
        " terms.title || ' | ' || terms.content || ' | ' || cues"
        f" FROM pills JOIN terms ON terms.rowid = row WHERE path {IN_LIST}"
    )
    found = set()
    for path, title, content, when, terms in index.db.execute(select, (_LONGEST_CONTENT, json_list(paths))):
        spaced = _NUMBER.sub("", " ".join(["", *terms.split(), ""]))
        if any(stretch in spaced for stretch in stretches):
            found.add(path)
        # Reading a pill's quotations takes long, and most pills have no part of the line at all.
        elif present := [part for part in parts if f" {' '.join(part)} " in spaced]:
            quotations = _quotations(f"{title}\n{content}") + json.loads(when or "[]")
            if any(_is_made_of(quotation, present) for quotation in quotations):
                found.add(path)
    return found


def _words(text: str) -> list[str]:
    """Without numbers, which differ from one run to the next."""
    return [word for word in analysis.split(text)[0] if not word.isdigit()]


def _stretches(parts: list[list[str]]) -> list[str]:
    """Any few words in a row, and the line's last two parts, which are what is wrong and with what."""
    words = [word for part in parts for word in part]
    runs = [words[start : start + _WORDS_IN_A_ROW] for start in range(len(words) - _WORDS_IN_A_ROW + 1)]
    runs.append([word for part in parts[-2:] for word in part])
    return [f" {' '.join(run)} " for run in runs if len(set(run) - analysis.stop_words("en")) >= _TELLING_IN_A_ROW]


def _quotations(text: str) -> list[str]:
    """One with no space in it is a name or a path, rather than a message."""
    return [quoted for groups in _QUOTATION.findall(text) if " " in (quoted := "".join(groups).strip())]


def _is_made_of(quotation: str, parts: list[list[str]]) -> bool:
    """In any order: bash says `uv: command not found`, and zsh `command not found: uv`."""
    if not any(part[0] in analysis.fold(quotation) for part in parts):
        return False
    words = set(_words(quotation))
    return bool(words) and words == {word for part in parts if words.issuperset(part) for word in part}
