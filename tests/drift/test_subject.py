import pytest

from pillbox.drift import fingerprints
from pillbox.drift.code import File
from pillbox.drift.subject import Subject
from pillbox.format.text import blob_id
from pillbox.model import Pill
from tests.drift.shells import (
    CHANGED,
    add_a_shell,
    change_another_function,
    drift,
    edit,
    start,
)
from tests.drift.test_parsing import GO, WIDGET

SOURCE = """\
import retrying
MAX_TRIES = 3
class Reader:
    def get(self): return 1
    def close(self): return 2
class Writer:
    def get(self): return 3
class Pipe:
    def get(self): return 4
"""


class OneFile:
    """A tree with no git behind it, which keeps the many cases of choosing pieces quick."""

    def __init__(self, path, source):
        self._file = File(path, blob_id(source.encode()), source.encode)

    def file(self, path):
        return self._file


def differences(text, before, after, path="a.py", symbols=()):
    """By name, the watched pieces that the edit changes. The whole file has no name."""
    subject = Subject(Pill(id="p", title="A note", content=text, files=(path,), symbols=symbols))
    then, now = OneFile(path, before), OneFile(path, after)
    pairs = [(fingerprints.take(it, then), fingerprints.take(it, now)) for it in subject.pieces(path, then)]
    return {new.piece.name: "gone" if new.is_gone else "changed" for old, new in pairs if not old.matches(new)}


def after_edit(text, old, new, **options):
    assert old in SOURCE
    return differences(text, SOURCE, SOURCE.replace(old, new), **options)


@pytest.mark.parametrize(
    ("text", "symbol"),
    [("`close` is safe.", "Reader.close"), ("Call Reader::close.", "Reader.close"), ("`Reader` is lazy.", "Reader")],
)
def test_a_pill_follows_the_definition_that_it_names(text, symbol):
    assert after_edit(text, "return 2", "return 9") == {symbol: "changed"}
    assert after_edit(text, "return 3", "return 9") == {}


def test_a_method_named_with_its_class_does_not_stand_for_the_class():
    assert after_edit("`Reader.get` blocks.", "return 2", "return 9") == {}


def test_a_cited_symbol_counts_although_the_text_does_not_name_it():
    assert after_edit("It blocks.", "return 3", "return 9", symbols=("a.py#Writer.get",)) == {"Writer.get": "changed"}
    assert after_edit("It blocks.", "return 1", "return 9", symbols=("a.py#Writer.get",)) == {}


def test_a_renamed_symbol_is_gone():
    assert after_edit("MAX_TRIES is low.", "MAX_TRIES", "LIMIT") == {"MAX_TRIES": "gone"}


def test_a_class_that_is_only_an_aside_is_not_watched():
    assert after_edit("`close` is safe, unlike a `Writer`.", "return 3", "return 9") == {}


def test_a_cited_symbol_is_watched_instead_of_those_in_the_text():
    assert after_edit("Unlike `close`.", "return 2", "return 9", symbols=("a.py#Writer.get",)) == {}


@pytest.mark.parametrize("text", ["MAX_TRIES is low.", "It has no names."])
def test_comments_and_layout_flag_nothing(text):
    assert after_edit(text, "MAX_TRIES = 3", "# Enough.\nMAX_TRIES   =   3") == {}


def test_a_name_that_many_definitions_share_stands_for_its_lines():
    assert after_edit("`get` blocks.", "get(self): return 3", "get(self, wait): return 3") == {"get": "changed"}
    assert after_edit("`get` blocks.", "= 3", "= 9") == {}


def test_a_pill_without_names_follows_the_whole_file():
    assert after_edit("It blocks.", "return 4", "return 9") == {"": "changed"}


def test_a_file_without_the_pills_names_is_watched_whole():
    assert after_edit("We avoid `asyncio`.", "retrying", "asyncio") == {"": "changed"}


def test_a_file_in_no_known_language_is_compared_by_the_lines_that_hold_a_name():
    before = "pool_size: 5\nport: 80\n"
    assert differences("pool_size is low.", before, before.replace("5", "9"), "a.yml") == {"pool_size": "changed"}
    assert differences("pool_size is low.", before, before.replace("80", "90"), "a.yml") == {}


@pytest.mark.parametrize(("path", "before", "after"), [("logo.png", "\0a", "\0b"), (".nvmrc", "20\n", "22\n")])
def test_a_file_that_is_one_value_is_watched_whole(path, before, after):
    assert differences("CI needs it.", before, after, path) == {"": "changed"}


# In each source, 11 is what the pill is about.
EASY_TO_MISS = [
    ("a.py", "def limit():\n    return 11\n" + "x = 1\n" * 12, "The API allows few calls."),
    ("a.kt", "fun retryLimit(): Int {\n    return 11\n}\nfun other() = 22\n", "`retryLimit` is low."),
    ("a.yml", "hosts:\n- a11\nport: 22\n", "`hosts` has one."),
    ("b.yml", "hosts:\n  - a11\nport: 22\n", "`hosts` has one."),
    ("a.h", WIDGET, "`size` is fixed."),
    ("A.cs", "class A {\n#if X\n int F() => 1;\n#else\n int F() {\n  return 11;\n }\n#endif\n int G = 22;\n}", "`F`"),
    ("a.go", GO, "`Map` is lazy."),
    ("b.go", GO.replace("11", "0").replace("22", "11").replace("33", "22"), "`After` is fixed."),
    ("ci.yml", "image: python11\nrun: ./ci.sh 22\n", "In `ci.yml`, the `image` is old."),
    ("app/config.py", "TIMEOUT = 11\nconfig = app = 22\n", "See app/config.py. `TIMEOUT` is short."),
    ("model.py", "class Order(BaseModel):\n    amount: int11\n    size: int22\n", "`amount` is whole."),
    ("a.js", "$(() => {\n  function go() {\n    return 11\n  }\n  stop(22)\n})\n", "`go` is quick."),
]


def test_a_change_is_caught_where_a_definition_is_hard_to_find(project):
    for path, source, _ in EASY_TO_MISS:
        project.write(path, source)
    pills = {path: project.store(path, text, files=[path]) for path, _, text in EASY_TO_MISS}
    for number, expected in (("22", []), ("11", list(pills))):
        for path, source, _ in EASY_TO_MISS:
            project.write(path, source.replace(number, "99"))
        project.commit()
        assert [path for path, pill in pills.items() if project.bottle.read(pill.id).files_changed] == expected


def test_a_cited_symbol_that_is_only_a_block_is_not_missing_and_why_finds_it(project):
    path, source, _ = EASY_TO_MISS[-1]
    project.write(path, source)
    project.commit("Add the script")
    saved = project.bottle.store(project.work, "It is quick", "", files=["a.js#go", "a.js#nowhere"])
    assert saved.missing_files == ("a.js#nowhere",)
    said = project.run("why", "a.js#go").stdout
    assert saved.pill.id in said and "Add the script" in said


def test_comments_and_other_functions_flag_nothing(project):
    named = start(project)
    unnamed = project.store("About the whole file", "It is small.", files=["src/a.py"])
    project.commit()
    edit(project, "    return [", "    # In no order.\n    return [")
    assert (drift(project, named), drift(project, unnamed)) == ([], [])
    change_another_function(project)
    assert (drift(project, named), drift(project, unnamed)) == ([], [("src/a.py", None, "changed", None)])


@pytest.mark.parametrize("citation", ["src/a.py:3", "src/a.py#L2-3", "src/a.py::shells", "a.py#shells"])
def test_a_cited_line_or_name_drifts_by_its_symbol(project, citation):
    pill = start(project, files=[citation], text="There are three.")
    assert (pill.files, pill.symbols) == (("src/a.py",), ("src/a.py#shells",))
    edit(project, "def shells", "import os\n\n\n\ndef shells")
    change_another_function(project)
    assert drift(project, pill) == []
    add_a_shell(project)
    assert drift(project, pill) == CHANGED


def test_the_name_of_a_cited_file_is_no_name_of_the_code_in_it(project):
    project.write("ci.yml", "image: python3\nrun: ./ci.sh\n")
    pill = project.store("The Python in `ci.yml` is old", "", files=["ci.yml"])
    project.write("ci.yml", "image: python4\nrun: ./ci.sh\n")
    project.commit()
    assert project.bottle.read(pill.id).files_changed == ("ci.yml",)
