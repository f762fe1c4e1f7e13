"""Brings pillbox/web/locale/*.po up to date with the source, and lists what still needs its Spanish.

Usage: .venv/bin/python scripts/translations.py
"""

import sys
from pathlib import Path

import polib
from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir

PACKAGE = Path(__file__).resolve().parent.parent / "pillbox"
LOCALE = PACKAGE / "web" / "locale"

# The calls that take a template, with its place among their arguments if that is not the first.
KEYWORDS = {
    **DEFAULT_KEYWORDS,
    **dict.fromkeys(["Message", "invalid", "Unreadable", "NotText"]),
    **dict.fromkeys(["PillboxError", "Stale", "Busy", "warn"], (2,)),
}

# No page runs this code, so its messages are only ever shown in English.
NOT_ON_PAGES = [
    "api.py",
    "cli/**",
    "git/remote.py",
    "importers/**",
    "mcp/**",
    "recall/**",
    "review/pull_request.py",
    "review/status.py",
    "search/semantic/installation.py",
    "search/semantic/models.py",
    "setup/**",
    "store/sync.py",
    "store/token.py",
    "web/api/**",
    "web/server.py",
]


def extracted() -> Catalog:
    methods = [*((pattern, "ignore") for pattern in NOT_ON_PAGES), ("**.py", "python"), ("**.html", "jinja2")]
    options = {"**.html": {"silent": "false"}}
    catalog = Catalog()
    for path, _line, text, _comments, context in extract_from_dir(PACKAGE, methods, options, KEYWORDS):
        catalog.add(text, locations=[(Path(path).as_posix(), None)], context=context)
    return catalog


def template() -> polib.POFile:
    """Every text that a page can show, with no wording yet. It has no line numbers, which any edit would change."""
    entries = polib.POFile()
    for message in extracted():
        if message.id:
            entry = polib.POEntry(msgctxt=message.context, occurrences=[(path, "") for path, _ in message.locations])
            if message.pluralizable:
                entry.msgid, entry.msgid_plural = message.id
                entry.msgstr_plural = {0: "", 1: ""}
            else:
                entry.msgid = message.id
            entries.append(entry)
    return entries


def update(code: str, texts: polib.POFile) -> polib.POFile:
    """A wording whose English has left the source stays at the end as a comment, to be reused or deleted."""
    wordings = polib.pofile(str(LOCALE / f"{code}.po"), wrapwidth=0)
    wordings.merge(texts)
    wordings.sort(key=lambda entry: (entry.occurrences[:1], entry.msgid))
    return wordings


def main() -> int:
    texts = template()
    english, spanish = update("en", texts), update("es", texts)
    # English needs an entry only where a page puts something in other words.
    english[:] = [entry for entry in english if entry.msgstr]
    english.save(newline="\n")
    spanish.save(newline="\n")
    for entry in spanish.untranslated_entries():
        print(f"No Spanish yet: {entry.msgid}")
    return 1 if spanish.untranslated_entries() else 0


if __name__ == "__main__":
    sys.exit(main())
