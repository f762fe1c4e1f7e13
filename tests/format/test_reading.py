"""Files as people write and save them."""

import codecs
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.project import refused

ID = "p8h2m4qzt7c"
PATH = f".pillbox/2026-12/work-r7d2k9x4mqa/note-{ID}.md"
CLEAN = f"""\
---
id: {ID}
title: Café “rules”
compound: decision
author: Team
created: 2026-12-25T00:00:00Z
files:
  - src/a.py
  - b.py
pinned: true
---

First line.

Second line.
"""
FILES = "files:\n  - src/a.py\n  - b.py"
SAVED_AS = {
    "BOM": codecs.BOM_UTF8 + CLEAN.encode(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "no last newline": CLEAN.rstrip(),
    "blank lines above": "\n \n" + CLEAN,
    "blank lines within": CLEAN.replace("\ncompound", "\n\n# a comment\ncompound").replace("  - b", "\n  - b"),
    "trailing spaces": CLEAN.replace("\n", "  \n", 11),
    "key case": CLEAN.replace("title:", "Title:").replace("compound:", "COMPOUND:"),
    "id case": CLEAN.replace(ID, ID.upper()),
    "key spacing": CLEAN.replace("title: ", "title :\t").replace("compound: ", "compound:"),
    "stray indent": CLEAN.replace("\nauthor", "\n author"),
    "comma list": CLEAN.replace(FILES, "files: src/a.py, b.py"),
    "flow list": CLEAN.replace(FILES, "files: [src/a.py, 'b.py']"),
    "flow list on lines": CLEAN.replace(FILES, "files: [\n  src/a.py,\n  b.py,\n]"),
    "unindented list": CLEAN.replace("  - ", "- "),
    "tabbed list": CLEAN.replace("  - ", "\t- "),
    "quoted comma list": CLEAN.replace(FILES, "files: \"src/a.py\", 'b.py'"),
    "list without dashes": CLEAN.replace("  - ", "  "),
    "list as a block": CLEAN.replace(FILES, "files: |\n  src/a.py\n  b.py"),
    "list from the key's line": CLEAN.replace("files:\n  - ", "files: "),
    "flow list below a comment": CLEAN.replace(FILES, "files: # two\n  [src/a.py, b.py]"),
    "stray indent below a list": CLEAN.replace("\npinned", "\n  pinned"),
    "stray indent below quotes": CLEAN.replace("decision\n", '"decision" # why\n '),
    "indented whole": CLEAN.replace("\n", "\n  ", 10).replace("---", "  ---", 1),
    "BOM below a blank line": "\n\ufeff" + CLEAN,
    "closed by dots": CLEAN.replace("\n---", "\n..."),
    "nulls": CLEAN.replace("pinned:", "source: null\nsupersedes: ~\npinned:"),
    "wrapped title": CLEAN.replace("Café ", "Café\n  "),
    "backslashes": CLEAN.replace("src/a.py", ".\\src\\a.py"),
    "quoted backslashes": CLEAN.replace("src/a.py", '"src\\a.py"'),
    "yes": CLEAN.replace("true", "Yes"),
    "comments": CLEAN.replace("true", "true # always").replace("b.py", "b.py  # this too"),
    "folded title": CLEAN.replace("title: Café ", "title: >-\n  Café\n  "),
    "quoted values": CLEAN.replace("decision", "'decision'").replace("true", '"true"'),
    **{
        f"date {date}": CLEAN.replace("2026-12-25T00:00:00Z", date)
        for date in (
            "2026-12-25",
            "2026-12-25 01:00+01:00",
            "2026-12-25 00:00:00 UTC",
            "2026/12/25",
            "25/12/2026",
            "12/25/2026 12:00 AM",
            "25.12.2026",
            "December 25th, 2026",
            "25-Dec-2026",
            "Fri, 25 Dec 2026 02:00:00 +0200",
            "25 de diciembre de 2026",
            "Fri Dec 25 00:00:00 UTC 2026",
            "2026-12-25 01:00:00 +0100 CET",
            "2026-12-24 7:00 p.m. GMT-5",
            "2026年12月25日",
            "1798156800",
            "1798156800000",
        )
    },
}


def read(project, data):
    project.write(PATH, data)
    return replace(project.bottle.read(ID), version="")


def findings(project, code=0):
    return [problem for problem in project.json("check", code=code) if problem["path"] == PATH]


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_pill_reads_as_the_clean_one_does(project, way):
    clean = read(project, CLEAN)
    assert (clean.title, clean.files, clean.pinned) == ("Café “rules”", ("src/a.py", "b.py"), True)
    assert (clean.created, clean.content) == (datetime(2026, 12, 25, tzinfo=UTC), "First line.\n\nSecond line.")
    assert read(project, SAVED_AS[way]) == clean


@pytest.mark.parametrize("way", SAVED_AS)
def test_an_edit_and_its_undoing_leave_every_byte(project, way):
    before = project.write(PATH, SAVED_AS[way]).read_bytes()
    assert project.bottle.discard(ID).discarded
    project.bottle.restore(ID)
    assert (project.path / PATH).read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_prescriptions_and_settings_read_with_a_byte_order_mark(project, encoding):
    text = "\r\n---\r\nID: r7d2k9x4mqa\r\nTitle: Déjà: vu\r\nOpened: 25 Dec 2026\r\n---"
    project.write(".pillbox/work/_prescription.md", text.encode(encoding))
    project.write(".pillbox/bottle.yaml", "# é\r\n  Format : '1'\r\n".encode(encoding))
    found = project.bottle.prescription("r7d2")
    assert (found.title, found.opened.day, found.state, project.bottle.search().problems) == (
        "Déjà: vu",
        25,
        "open",
        (),
    )
    project.write(".pillbox/bottle.yaml", "FORMAT: 2\r\n".encode(encoding))
    with refused("unsupported_format"):
        project.bottle.search()


@pytest.mark.parametrize("title", ["2026-03-01", "no", "3.10", "0123456", "12:30", "1234e56", "null", "a --- b"])
def test_a_title_is_never_retyped(project, title):
    assert read(project, f"---\ntitle: {title}\n---\n").title == title
    assert title == "a --- b" or f'title: "{title}"\n' in project.text(project.store(title).path)


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        ("title", "Cache: why"),
        ("title", "[WIP] cache"),
        ("title", "Fix for bug #12"),
        ("title", "!important"),
        ("title", "`retry` twice"),
        ("title", '"Quoted" at first'),
        ("title", "*Starred*"),
        ("author", "@sam"),
        ("files", "*.py"),
    ],
)
def test_an_unquoted_value_reads_as_typed_and_check_suggests_quotes(project, key, typed):
    value = getattr(read(project, f"---\n{key}: {typed}\n---\n"), key)
    assert value == ((typed,) if key == "files" else typed)
    assert any(problem["line"] == 2 and "quotes" in problem["message"] for problem in findings(project))


@pytest.mark.parametrize(
    ("date", "cause"),
    [
        ("01/02/2026", "ambiguous"),
        *((date, "not a date") for date in ("2026-02-30", "soon", "2026-12-25 10.04", "2026-12-25+01:00")),
    ],
)
def test_a_bad_date_is_a_warning_and_the_pill_still_serves(project, date, cause):
    assert read(project, CLEAN.replace("2026-12-25T00:00:00Z", date)).created is None
    assert [
        problem["severity"] for problem in findings(project) if cause in problem["message"] and problem["line"] == 6
    ] == ["warning"]


BOMB = "a: &a [x, x]\n" + "".join(f"{b}: &{b} [*{a}, *{a}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("---\ntitle: A\nTitle: B\n---\n", 3, "also on line 2"),
        (f"---\n{BOMB}---\n", 3, "aliases"),
        ("---\nx: &a A\ntitle: *a\n---\n", 3, "aliases"),
        ("---\ntitle: A\n\nBody", 1, "never closed"),
        ('---\ntitle: "A\n---\n', 2, "never closed"),
        ("---\nfiles: [a.py\n---\n", 2, "never closed"),
        ("---\ntitle: A\nstray words\n---\n", 3, "not `key: value`"),
        ("---\ntitle:\n  nested: map\n---\n", 2, "one piece of text"),
        ("---\ndiscarded: maybe\n---\n", 2, "true or false"),
        ("---\n<<<<<<< HEAD\ntitle: A\n=======\ntitle: B\n>>>>>>> other\n---\n", 2, "conflict"),
        ("---\ntitle: A\n---\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> other\n", 4, "conflict"),
        ("---\ntitle: Настройки\n---\n".encode("cp1251"), 2, "encoding"),
        (f"# Above\n{CLEAN}", 3, "out of place"),
        (CLEAN.removeprefix("---\n"), 1, "out of place"),
        (f"```markdown\n{CLEAN}```\n", 3, "out of place"),
        (b"\0" * 64, 1, "NUL character"),
        pytest.param("---\nx: " + "[" * 200_000 + "\n---\n", 2, "nests", id="deep"),
        pytest.param("---\n" + "# c\n" * 6000 + "---\n", 2, "5,000 lines", id="long"),
        pytest.param("x" * (1 << 20) + "x", 1, "1 MiB", id="large"),
    ],
)
def test_an_unreadable_file_is_named_never_served_and_never_rewritten(project, text, line, cause):
    project.store("Healthy")
    before = project.write(PATH, text).read_bytes()
    results = project.bottle.search()
    assert [hit.pill.title for hit in results.hits] == ["Healthy"]
    assert [(problem.path, problem.line, cause in problem.message) for problem in results.problems] == [
        (PATH, line, True)
    ]
    with refused("conflict", f"{PATH}:{line}"):
        project.bottle.revise(ID, title="New")
    project.run("check", "--fix", code=1)
    assert (project.path / PATH).read_bytes() == before


@pytest.mark.parametrize(
    "content",
    [
        "Above\n---\ndiscarded: true\n---\nBelow",
        "---\ntitle: Inner\n---\nText",
        "Heading\n=======",
        "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n\\<<<<<<< escaped",
        "    indented code",
    ],
)
def test_content_that_looks_like_structure_is_only_content(project, content):
    pill = project.bottle.read(project.store("---", content).id)
    assert (pill.title, pill.content, pill.discarded) == ("---", content, False)


def test_a_bare_markdown_file_is_a_pill_and_fix_writes_what_was_in_use(project, bottle):
    project.write(".pillbox/notes/deploy-steps.md", "```sh\n# not a title\n```\n")
    project.write(".pillbox/notes/other.MD", "Intro\n\n## Cache keys ##\n")
    project.write(PATH, "Underlined\n=====\n")
    before = [replace(hit.pill, version="") for hit in bottle.search().hits]
    works = bottle.prescriptions()
    assert {pill.title for pill in before} == {"deploy steps", "Cache keys", "Underlined"}
    assert {(work.state, work.title) for work in works} == {("closed", "notes"), ("closed", "work")}
    project.run("check", "--strict", code=1)
    project.run("check", "--fix")
    assert [replace(hit.pill, version="") for hit in bottle.search().hits] == before
    assert bottle.prescriptions() == works
    assert [problem["path"] for problem in project.json("check")] == [".pillbox/2026-12/work-r7d2k9x4mqa"]


def test_stray_files_are_ignored_and_a_copy_is_reported_with_both_paths(project, bottle):
    pill = project.store("Original")
    folder = pill.path.rpartition("/")[0]
    for name in ("x.md.tmp", "x.md.orig", "x.md~", ".#x.md", ".DS_Store", "_draft.md"):
        project.write(f"{folder}/{name}", project.text(pill.path))
    assert (project.titles(), bottle.search().problems) == (["Original"], ())
    copy = project.write(f"{folder}/a copy.md", project.text(pill.path))
    (problem,) = bottle.search().problems
    assert problem.path.endswith("a copy.md")
    assert pill.path in problem.message
    with refused("conflict", "a copy.md"):
        bottle.discard(pill.id)
    copy.unlink()
    assert bottle.discard(pill.id).discarded
