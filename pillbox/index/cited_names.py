"""The terms by which a pill is found from the files and symbols that it cites."""

import re
from functools import lru_cache

from pillbox.index import analysis

# Most paths have one of these, and it says nothing about the pill.
_USUAL_FOLDERS = frozenset({"src", "lib", "app", "pkg", "internal", "packages", "main", "java", "com", "org"})
_BETWEEN_FOLDERS = re.compile(r"[/\\]")
_BETWEEN_SCOPES = re.compile(r"\.|::")
_MOST_PARTS = 8


def with_citations(terms: analysis.Terms, files: tuple[str, ...], symbols: tuple[str, ...]) -> analysis.Terms:
    """Each term is added once, and the pill counts as no longer, so citing more files costs it nothing."""
    if not files and not symbols:
        return terms
    cited = {term for citation in (*files, *symbols) for term in _terms_of(citation, terms.language)}
    return terms._replace(others=" ".join([terms.others, *sorted(cited)]))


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
