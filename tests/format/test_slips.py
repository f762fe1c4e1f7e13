"""What people type by mistake, or other tools write, is read as it was meant or named by its line."""

import pytest

from tests.format.test_reading import ID, PATH, findings, read
from tests.project import refused


@pytest.mark.parametrize(
    ("header", "key", "value"),
    [
        ("title: Retry\n  after bug #12 twice", "title", "Retry after bug #12 twice"),
        ("title: Fix #12\n  at last", "title", "Fix #12 at last"),
        ("title: >\n  Bug\n  # 12", "title", "Bug # 12"),
        ("title: '''\n  #'", "title", "' #"),
        ('title: "A: b" #\0 odd', "title", "A: b"),
        ("title: null\nauthor: null", "title", "null"),
        ("author: null", "author", None),
        ('author: "null"', "author", "null"),
        ("compound: ~", "compound", "note"),
        ("files: src/*.{ts,tsx}, b.py", "files", ("src/*.{ts,tsx}", "b.py")),
        ("files:\n- a long\n  name.py\n- b.py", "files", ("a long name.py", "b.py")),
        ('files: ["caf\\xE9\\u7F13.py", "bin\\x64\\tool"]', "files", ("café缓.py", "bin/x64/tool")),
        ("tags:\n  - a\n discarded: true", "discarded", True),
        ("links:\n  - name: a\n    discarded: true", "discarded", False),
    ],
)
def test_a_value_is_read_whole_and_as_it_was_meant(project, header, key, value):
    assert getattr(read(project, f"---\n{header}\n---\n"), key) == value


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("---\ntitle: A\nsuperseeds: p2c6tq0mz4e\n---\n", 3, "If you meant `supersedes`"),
        ("---\ntitle: A\nfile: a.py\n---\n", 3, "If you meant `files`"),
        ("---\ntitle: A long\n  one: wrapped\n---\n", 3, "a key of its own"),
        ('---\ntitle: "C:\\new"\n---\n', 2, "single quotes"),
        ("---\nfiles: “a.py”\n---\n", 2, "part of the path"),
        ("# Above\n---\ndiscarded: true\n---\n", 3, "looks like a header"),
        ("----\ntitle: A\n----\n", 2, "looks like a header"),
        ("+++\ntitle = 'A'\n+++\n", 2, "looks like a header"),
    ],
)
def test_check_names_what_is_not_read_as_it_may_have_been_meant(project, text, line, words):
    read(project, text)
    assert [(it["line"], it["severity"]) for it in findings(project) if words in it["message"]] == [(line, "warning")]


def test_other_keys_draw_no_warning(project):
    read(project, f"---\nid: {ID}\ntitle: A\ncompound: note\ntitles: B\nowner: platform\ntags: [a]\n---\n")
    assert findings(project) == []


@pytest.mark.parametrize(
    ("header", "changes"),
    [
        ('title: "Old" #tight', {"title": "New"}),
        ("  pinned: true\ntitle:", {"files": ("a.py",)}),
        ("title: Old # why\n  pinned: true", {"title": "Needs: quotes"}),
        ('files:\n- "a long\n  name.py"', {"files": ("a long", "b.py")}),
    ],
)
def test_an_untidy_header_can_be_edited(project, bottle, header, changes):
    before = read(project, f"---\n{header}\n---\n")
    after = bottle.revise(ID, **changes).pill
    assert vars(after) | {"version": ""} == vars(before) | changes


def test_an_edit_that_would_swallow_another_key_is_refused(project, bottle):
    read(project, text := "---\n odd+: [a]\nsource: b\n---\n")
    with refused("validation_error", "unevenly indented"):
        bottle.revise(ID, files=["a.py"])
    assert project.text(PATH) == text


@pytest.mark.parametrize(
    "settings",
    ["format: 1\n...\n", "%YAML 1.2\n---\nformat: 1\n", "---\nformat: 1\n---\n", "x:\n  format: 3\nformat: 1"],
)
def test_settings_read_in_any_form_of_yaml(project, bottle, settings):
    project.write(".pillbox/bottle.yaml", settings)
    assert bottle.search().problems == ()


@pytest.mark.parametrize(
    "settings",
    [
        "format:\n  2",
        "format:\xa02",
        "{format: 2}",
        "format: v2",
        "<<<<<<< a\nformat: 1\n=======\nformat: 2\n>>>>>>> b",
    ],
)
def test_a_newer_format_is_refused_however_it_is_spelled(project, bottle, settings):
    project.write(".pillbox/bottle.yaml", settings)
    with refused("unsupported_format", "format 2"):
        bottle.search()
