"""Sources as people save them, and those that must be refused."""

import gzip
import re
import sqlite3
from contextlib import closing

import pytest

from pillbox.cli.transfer import import_
from pillbox.importers import detection
from pillbox.importers.batch import Item
from pillbox.importers.importer import Importer
from tests.importers.samples import (
    INSTRUCTIONS,
    MEMORY,
    NOTE,
    RULE,
    adr,
    engram,
    entity,
    held,
    observation,
    relation,
    rust_database,
)

SOURCES = {
    "adr/0001-a.md": adr(1, "Café", "Rejected"),
    "CLAUDE.md": INSTRUCTIONS,
    ".cursor/rules/ts.mdc": RULE,
    "hours.md": NOTE,
    "memory/freeze.md": MEMORY,
    "export.json": engram(observation(1, "Café", sync_id="obs-1")),
    "graph.jsonl": f"{entity('Café', 'place', 'Open')}\n{relation('Café', 'sells', 'Tea')}\n",
}
SAVES = {
    "bom and crlf": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: "\n\n" + text.replace("}\n{", "}\n\n{") + "\n\n",
    "no last newline": str.rstrip,
    "upper-case keys": lambda text: re.sub(r'(?m)^(?!Run)\w+:|"\w+":', lambda key: key[0].upper(), text),
    "dates in words": lambda text: text.replace("2024-03-15", "March 15, 2024").replace("2025-02-03", "3 Feb 2025"),
}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_each_source_reads_the_same_however_it_was_saved(read, save):
    clean = read(SOURCES)
    saved = read({name: save(text) for name, text in SOURCES.items()})

    assert len(clean.items) == 9
    assert (saved.items, saved.skipped, saved.notes) == (clean.items, [], [])


POLISH = "## Testy\n\nNie ukrywaj błędów.\n"


def test_a_file_in_a_code_page_is_refused_until_its_encoding_is_named(project):
    project.write("CLAUDE.md", POLISH.encode("cp1250"))

    said = project.run("import", "CLAUDE.md", code=1).stderr

    assert "CLAUDE.md:3" in said and "not UTF-8" in said and "--encoding" in said
    assert "not an encoding" in project.run("import", "CLAUDE.md", "--encoding", "polish", code=1).stderr
    assert held(project.bottle) == {}
    project.run("import", "CLAUDE.md", "--encoding", "windows-1250")
    assert held(project.bottle)["Testy"].content == "Nie ukrywaj błędów."


@pytest.mark.parametrize("encoding", ["windows-1250", "utf-16-le", "utf-32"])
def test_a_named_encoding_does_not_garble_the_utf_8_files_beside_it(project, encoding):
    project.write("notes/CLAUDE.md", POLISH.encode(encoding))
    project.write("notes/graph.jsonl", entity("Łódź", "place", "Żółta").encode(encoding))
    project.write("notes/new.md", "# Nowy\n\nZażółć gęślą.")

    project.run("import", "notes", "--encoding", encoding)

    found = {title: pill.content for title, pill in held(project.bottle).items()}
    assert found == {"Testy": "Nie ukrywaj błędów.", "Łódź": "- Żółta", "Nowy": "Zażółć gęślą."}


REFUSED = {
    "a.pdf": (b"%PDF-1.7\0", "unknown format"),
    "a.json": ('{"name": "x"}', "unknown format"),
    "empty.json": ("", "is empty"),
    "cut.json": (engram(observation(1, "A"))[:-30], "damaged or cut short"),
    "line.jsonl": (entity("A", "x") + "\n\n{oops\n", "line.jsonl:3: The JSON is damaged"),
    "typed.json": ('{"observations": [{"title": ["A"]}]}', "Item 1 of `observations` has a `title` that is not text"),
    "nameless.jsonl": ('{"entityType": "x"}', "neither an entity"),
    "deep.json": ('{"observations": ' + "[" * 200_000, "nests past the limit"),
    "wide.json": ("[" + "{}," * 2_200_000 + "{}]", "over the limit of 2,000,000"),
    "many.json": ('{"observations": [' + "{}," * 100_000 + "{}]}", "over the limit of 100,000 records"),
    "number.json": ('{"observations": ' + "9" * 100_000 + "}", "limit of digits"),
    "bomb.jsonl.gz": (gzip.compress(b" " * (1 << 20)) * 4_000, "expands past the limit of 64 MiB"),
    "cut.jsonl.gz": (gzip.compress(engram().encode())[:-12], "gzip data is damaged"),
    "aliases.md": ("---\na: &a [x, x]\nb: &b [*a, *a]\n---\nText", "aliases.md:3: YAML aliases"),
    "deep.md": ("---\na: " + "[" * 5_000 + "\n---\nText", "nests past the limit"),
    "conflict.md": ("---\na: b\n---\n<<<<<<< ours\n", "conflict.md:4: The file has merge conflict markers"),
    "binary.md": (b"text\0\1\2", "NUL character"),
    "headings.md": ("# A\n" * 100_001, "over the limit of 100,000 headings"),
    "pillbox.db": (b"SQLite format 3\0" + b"\7" * 500, "database is damaged"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_source_is_refused_with_its_cause_and_nothing_is_imported(project, name):
    data, cause = REFUSED[name]
    project.write("good.md", NOTE)
    project.write(name, data)

    said = project.run("import", "good.md", name, code=1).stderr

    assert said.startswith(f"validation_error: {name}") and cause in said
    assert project.git("status", "--porcelain", ".pillbox") == ""


@pytest.mark.parametrize(("name", "limit"), [("a.md", 16), ("a.json", 64)])
def test_a_file_over_its_limit_is_refused(project, name, limit):
    with project.write(name, "{").open("ab") as file:
        file.truncate((limit << 20) + 1)

    assert f"over the limit of {limit} MiB" in project.run("import", name, code=1).stderr


def test_a_missing_path_and_an_empty_folder_are_errors(project):
    (project.path / "empty").mkdir()

    assert "nope does not exist" in project.run("import", "nope", code=1).stderr
    assert "nothing to import" in project.run("import", "empty", code=1).stderr


def test_a_damaged_note_in_a_folder_is_named_and_the_rest_is_read(read):
    batch = read({"good.md": NOTE, "bad.md": "Text\n<<<<<<< ours\n", "package.json": "{broken"})

    assert list(batch.items) == ["good.md"]
    assert [(each.source, each.message[:12]) for each in batch.skipped] == [
        ("bad.md", "line 2: The "),
        ("package.json", "not a format"),
    ]


def test_a_view_in_place_of_a_table_is_never_run(project):
    database = rust_database(project.path / "old.db", project.path)
    with closing(sqlite3.connect(database)) as db:
        endless = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id FROM n) SELECT id FROM n WHERE id = 2"
        db.executescript(f"DROP TABLE capsules; DROP TABLE pills; CREATE VIEW pills AS {endless}")

    assert "no table `pills`" in project.run("import", "old.db", code=1).stderr


def test_nothing_that_setup_wrote_is_imported(project):
    project.write("AGENTS.md", "## Tests\n\nRun make test.\n")
    project.run("setup", "claude-code", "codex")

    project.run("import", ".", ".agents", ".claude/skills/pillbox/SKILL.md")

    assert [(pill.title, pill.content) for pill in held(project.bottle).values()] == [("Tests", "Run make test.")]


class Glossary(Importer):
    """A made-up format: lines of `term = meaning`, where a later file may add to a term."""

    description = "glossaries"

    def __init__(self, batch):
        super().__init__(batch)
        self.terms = {}

    def recognises(self, candidate):
        return candidate.file_name.endswith(".glossary")

    def read(self, candidate):
        for line in candidate.text().splitlines():
            term, meaning = line.split(" = ")
            self.terms.setdefault(term, (candidate.source, []))[1].append(meaning)

    def finish(self):
        for term, (source, meanings) in self.terms.items():
            self.batch.add(
                Item(key=term, source=source.name, work=source.work, title=term, content=" ".join(meanings)), source
            )


def test_the_help_names_every_format():
    words = " ".join(import_.help.split())
    unnamed = [importer.description for importer in detection.IMPORTERS if importer.description not in words]
    assert unnamed == [], "Name it in the help of `pillbox import`, in cli/transfer.py."


@pytest.mark.parametrize("place", [0, len(detection.IMPORTERS)], ids=["first", "last"])
def test_a_new_format_needs_only_its_importer_and_one_entry_in_the_list(project, monkeypatch, place):
    project.write("words/a.glossary", "Tea = A drink.")
    project.write("words/b.glossary", "Tea = A meal.")
    project.write("words/hours.md", "# Hours\n\nNine to five.")
    project.write("a.pdf", "%PDF")
    assert "unknown format" in project.run("import", "words/a.glossary", code=1).stderr

    importers = detection.IMPORTERS.copy()
    importers.insert(place, Glossary)
    monkeypatch.setattr(detection, "IMPORTERS", importers)
    project.run("import", "words/a.glossary", "words")

    found = {pill.title: pill.content for pill in held(project.bottle).values()}
    assert found == {"Tea": "A drink. A meal.", "Hours": "Nine to five."}
    assert "glossaries" in project.run("import", "a.pdf", code=1).stderr
