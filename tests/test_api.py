"""The Python API's own part: loading lazily, and checking its arguments."""

import subprocess
import sys

import pytest

import pillbox
from tests.project import index_file, refused


def modules_loaded_by(code, folder):
    script = f"import sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    return set(subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True).split())


def test_importing_the_package_loads_nothing_else(home):
    assert modules_loaded_by("import pillbox", home) == {"pillbox"}


def test_every_public_name_loads_and_no_other():
    assert all(isinstance(getattr(pillbox, name), type) for name in pillbox.__all__)
    assert set(pillbox.__all__) <= set(dir(pillbox))
    assert not hasattr(pillbox, "Store")


def test_a_search_by_keywords_needs_no_numpy(project):
    project.store("Zebra")
    assert "numpy" not in modules_loaded_by(
        "import pillbox; assert pillbox.Bottle().search('zebra').hits", project.path
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bottle: bottle.read(None), "`id` must be a string, not None"),
        (lambda bottle: bottle.search(limit=2.5), "`limit` must be a whole number, not 2.5"),
        (lambda bottle: bottle.search(offset="1"), "`offset` must be a whole number"),
        (lambda bottle: bottle.search(404), "`query` must be a string"),
        (lambda bottle: bottle.search(files=[1]), "`files` must be a list of strings"),
        (lambda bottle: bottle.confirm(None), "`ids` must be a list of strings"),
        (lambda bottle: bottle.store("r", "Title", b"bytes"), "`content` must be a string"),
        (lambda bottle: bottle.revise("p", clear=5), "`clear` must be a list of strings"),
        (lambda bottle: pillbox.Bottle(5), "`directory` must be a path"),
        (lambda bottle: pillbox.Capsules().discard(["c"]), "`id` must be a string"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named_and_the_index_stays(project, call, message):
    path = index_file(project)
    with refused("validation_error", message):
        call(project.bottle)
    assert index_file(project) == path


def test_a_generator_a_lone_string_and_a_whole_float_are_taken(project):
    project.store("Zebra", files=(name for name in ["a.py"]))
    assert project.titles(files="a.py", limit=5.0) == ["Zebra"]
