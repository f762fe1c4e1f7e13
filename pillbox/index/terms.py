"""Writes the tables that a search scores by, which the pills' index and the history's both have."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain

from pillbox.index import analysis, packing, schema
from pillbox.index.analysis import Terms
from pillbox.index.connection import Connection, json_list

# A longer mix of letters and digits is a hash or a token.
_LONGEST_CODE = 24

# Most paths have one of these, and it says nothing about the pill.
_USUAL_FOLDERS = frozenset({"src", "lib", "app", "pkg", "internal", "packages", "main", "java", "com", "org"})
_BETWEEN_FOLDERS = re.compile(r"[/\\]")
_BETWEEN_SCOPES = re.compile(r"\.|::")
_MOST_PARTS = 8


class TermWriter:
    """Gathers what one transaction adds and removes. `known_words` are those that an earlier one has written."""

    def __init__(self, db: Connection, known_words: set[str]) -> None:
        self._db = db
        self._known_words = known_words
        self._next_serial = 0
        self._texts: list[tuple[int, str, str, str, str]] = []
        self._removed: list[int] = []
        self._parts: set[str] = set()
        # By language: how many texts and words the index has gained.
        self._counts: Counter[str] = Counter()
        self._lengths: Counter[str] = Counter()

    def add(self, terms: Terms) -> int:
        """Returns the text's row."""
        if not self._next_serial:
            last = self._db.value("SELECT rowid FROM terms ORDER BY rowid DESC LIMIT 1") or 0
            self._next_serial = max(last, packing.last_packed_row(self._db)) // schema.CLASSES + 1
        row = schema.row_for(self._next_serial, terms.length)
        self._next_serial += 1
        self._texts.append((row, terms.title, terms.content, terms.cues, terms.others))
        self._parts.update(terms.parts)
        self._counts[terms.language] += 1
        self._lengths[terms.language] += terms.length
        return row

    def remove(self, row: int, language: str, length: int) -> None:
        self._db.execute("DELETE FROM terms WHERE rowid = ?", (row,))
        self._removed.append(row)
        self._counts[language] -= 1
        self._lengths[language] -= length

    def finish(self) -> None:
        self._db.insert("terms (rowid, title, content, cues, others)", self._texts)
        packing.note_changes(self._db, self._texts, self._removed)
        self._db.executemany(
            "INSERT INTO totals VALUES (?, ?, ?)"
            " ON CONFLICT (language) DO UPDATE SET pills = pills + excluded.pills, length = length + excluded.length",
            [(language, count, self._lengths[language]) for language, count in self._counts.items()],
        )
        words = set(filter(str.isalnum, chain.from_iterable(map(str.split, self._parts))))
        new = [word for word in words - self._known_words if len(word) > 2]
        spelled = sorted(filter(str.isalpha, new))
        self._db.execute("INSERT OR IGNORE INTO words SELECT value FROM json_each(?)", (json_list(spelled),))
        codes = [word for word in new if not (word.isalpha() or word.isdigit()) and len(word) <= _LONGEST_CODE]
        if codes:
            self._db.execute("INSERT INTO codes VALUES (?)", (" ".join(codes),))
        self._known_words.update(new)


def with_citations(terms: analysis.Terms, files: tuple[str, ...], symbols: tuple[str, ...]) -> analysis.Terms:
    """Each term is added once, and the pill counts as no longer, so citing more files costs it nothing."""
    if not files and not symbols:
        return terms
    cited = {term for citation in (*files, *symbols) for term in _terms_of(citation, terms.language)}
    return terms._replace(others=" ".join([terms.others, *sorted(cited)]), parts=(*terms.parts, *cited))


def path_terms(path: str) -> list[str]:
    """One term for each way to name the file: `invoice.py`, `billing/invoice.py` and so on."""
    return _endings(_BETWEEN_FOLDERS.split(path))


@lru_cache(maxsize=4_000)
def _terms_of(citation: str, language: str) -> tuple[str, ...]:
    path, _, symbol = citation.partition("#")
    *folders, name = path.split("/")
    # Without its extension, or a search for one Python file would find the pills about all the others.
    bare_name = name.rpartition(".")[0] or name
    telling = [folder for folder in folders if folder not in _USUAL_FOLDERS]
    words = analysis.terms_of(" ".join([*telling, bare_name, symbol]), language)
    return (*words, *path_terms(path), *_endings(_BETWEEN_SCOPES.split(symbol)))


def _endings(parts: list[str]) -> list[str]:
    """The `#` keeps these terms apart from words."""
    spelled = [letters for part in parts[-_MOST_PARTS:] if (letters := "".join(analysis.split(part)[0]))]
    return ["#" + "".join(spelled[start:]) for start in range(len(spelled))]
