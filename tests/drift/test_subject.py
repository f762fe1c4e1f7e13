import pytest

from pillbox.drift.parsing.outlines import outline
from pillbox.drift.subject import LINES, Subject
from pillbox.model import Pill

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


def differences(text, before, after, path="a.py", symbols=(), cited=True):
    subject = Subject(Pill(id="p", title="A note", content=text, files=(path,), symbols=symbols))
    return subject.differences(path, outline(path, before.encode()), outline(path, after.encode()), cited=cited)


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


def test_a_symbol_that_the_pill_says_is_missing_flags_it_by_appearing():
    found = after_edit("`Reader.get` exists, but no `peek`.", "def close", "def peek")
    assert found == {"Reader.peek": "changed"}


@pytest.mark.parametrize("text", ["MAX_TRIES is low.", "It has no names."])
def test_comments_and_layout_flag_nothing(text):
    assert after_edit(text, "MAX_TRIES = 3", "# Enough.\nMAX_TRIES   =   3") == {}


def test_a_name_that_many_definitions_share_stands_for_its_lines():
    assert after_edit("`get` blocks.", "get(self): return 3", "get(self, wait): return 3") == {LINES: "changed"}
    assert after_edit("`get` blocks.", "= 3", "= 9") == {}


def test_a_pill_without_names_follows_the_whole_file():
    assert after_edit("It blocks.", "return 4", "return 9") == {LINES: "changed"}


def test_a_file_without_the_pills_names_flags_it_only_when_one_appears():
    assert after_edit("We avoid `asyncio`.", "return 4", "return 9") == {}
    assert after_edit("We avoid `asyncio`.", "retrying", "asyncio") == {LINES: "changed"}


def test_a_file_in_no_known_language_is_compared_by_the_lines_that_hold_a_name():
    before = "pool_size: 5\nport: 80\n"
    assert differences("pool_size is low.", before, before.replace("5", "9"), "a.yml") == {LINES: "changed"}
    assert differences("pool_size is low.", before, before.replace("80", "90"), "a.yml") == {}


@pytest.mark.parametrize(("path", "before", "after"), [("logo.png", "\0a", "\0b"), (".nvmrc", "20\n", "22\n")])
def test_a_file_that_is_one_value_is_watched_whole_unless_only_its_folder_is_cited(path, before, after):
    assert differences("CI needs it.", before, after, path) == {LINES: "changed"}
    assert differences("CI needs it.", before, after, path, cited=False) == {}
