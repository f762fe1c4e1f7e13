import os
import subprocess
import sys

import pytest

from pillbox.drift.citations import resolve
from pillbox.errors import PillboxError
from pillbox.git.runner import Git
from pillbox.safety.cleaning import cited_paths

CORE = "src/click/core.py"
SOURCE = """\
import os

LIMIT = 3


class Option:
    def parse(self):
        return 1

    def default(self):
        return 2


class Argument:
    def parse(self):
        return 3


def main():
    return 4
"""
OTHERS = (
    *("setup.py", "src/click/types.py", "src/click/util.py", "tests/util.py", "tests/test_a.py", "docs/my notes.md"),
    *("docs/a#b.py", "web/[id]/page.tsx", "web/a.js", "web/b.ts", ".pillbox/core.py", "build/core.py"),
)


def write(root, paths, text=""):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


@pytest.fixture
def root(tmp_path):
    write(tmp_path, OTHERS)
    write(tmp_path, [CORE], SOURCE)
    write(tmp_path, [".gitignore"], "build/\n")
    Git(tmp_path).run("init")
    return tmp_path


def in_core(*names):
    return [CORE], [f"{CORE}#{name}" for name in names]


@pytest.mark.parametrize(
    ("given", "files", "symbols"),
    [
        (CORE, *in_core()),
        (f"./{CORE}", *in_core()),
        ("src\\click\\core.py:8", *in_core("Option.parse")),
        ("ROOT/src/click/core.py:3", *in_core("LIMIT")),
        ("file://ROOT/src/click/core.py#L3", *in_core("LIMIT")),
        ("file://localhostROOT/docs/my%20notes.md", ["docs/my notes.md"], []),
        ("ROOT", ["."], []),
        ("ROOT/core.py", ["core.py"], []),
        ("core.py", *in_core()),
        ("click/core.py", *in_core()),
        ("lick/core.py", ["lick/core.py"], []),
        ("click/", ["src/click"], []),
        ("click#main", ["src/click"], []),
        ("core.py:8:7", *in_core("Option.parse")),
        ("core.py:6", *in_core("Option")),
        ("core.py:11-7", *in_core("Option.parse", "Option.default")),
        ("core.py#L10", *in_core("Option.default")),
        ("core.py#L10-20", *in_core("Option.default", "Argument.parse", "main")),
        ("core.py#L15-L20", *in_core("Argument.parse", "main")),
        ("core.py#L19C2-L20C5", *in_core("main")),
        ("core.py:3,20", *in_core("LIMIT", "main")),
        ("core.py:7-8, 19:5", *in_core("Option.parse", "main")),
        ("core.py#L3,L15-L16,L16", *in_core("LIMIT", "Argument.parse")),
        ("core.py:7..11", *in_core("Option.parse", "Option.default")),
        ("new.py:3,9", ["new.py"], []),
        ("core.py:4", *in_core()),
        ("core.py:" + "9" * 900, *in_core()),
        ("core.py::main", *in_core("main")),
        ("core.py::Option::parse", *in_core("Option.parse")),
        ("core.py::main[a/b.py::c-1]", *in_core("main")),
        ("core.py#Option.parse", *in_core("Option.parse")),
        ("core.py:default", *in_core("Option.default")),
        ("core.py#default()", *in_core("Option.default")),
        ("core.py#parse", *in_core("parse")),
        ("core.py#later", *in_core("later")),
        ("new.py::A::b", ["new.py"], ["new.py#A.b"]),
        ("new.py:4:2", ["new.py"], []),
        ("C#notes.md", ["C#notes.md"], []),
        ("docs/a#b.py", ["docs/a#b.py"], []),
        ("a#b.py#f", ["docs/a#b.py"], ["docs/a#b.py#f"]),
        ("[id]/page.tsx:3", ["web/[id]/page.tsx"], []),
        ("util.py:3", ["util.py"], []),
        (["util.py", "test_a.py"], ["tests/util.py", "tests/test_a.py"], []),
        (["util.py", "test_a.py", CORE], ["util.py", "tests/test_a.py", CORE], []),
        ("tests/*.py", ["tests/test_a.py", "tests/util.py"], []),
        ("src/*.py", ["src/*.py"], []),
        ("**/core.py", *in_core()),
        ("click/c*.py", *in_core()),
        ("*.py", ["setup.py"], []),
        ("*.{js,ts}", ["web/a.js", "web/b.ts"], []),
        ("web/[id]/*.tsx", ["web/[id]/page.tsx"], []),
        ("../outside.py#f", ["../outside.py"], []),
        ("file:///elsewhere/a.py#L3", ["/elsewhere/a.py"], []),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_citation_becomes_files_and_symbols(root, given, files, symbols):
    given = [given.replace("ROOT", root.as_posix())] if isinstance(given, str) else given
    assert resolve(given, root, root) == (tuple(files), tuple(symbols))


@pytest.mark.parametrize(
    ("in_hand", "given", "file"),
    [
        ("tests", "util.py", "tests/util.py"),
        ("src", "util.py", "src/click/util.py"),
        ("tests", "../setup.py:1", "setup.py"),
        ("web", "../tests/u*.py", "tests/util.py"),
        ("tests", "setup.py", "setup.py"),
    ],
)
def test_the_folder_in_hand_comes_after_the_root(root, in_hand, given, file):
    write(root, ["tests/setup.py"])
    assert resolve([given], root, root / in_hand).files == (file,)


def test_a_literal_path_needs_neither_git_nor_a_parser(root):
    script = (
        "import sys, pathlib; from pillbox.drift.citations import resolve; root = pathlib.Path(sys.argv[1]);"
        "resolve(['docs/a#b.py', 'web/[id]/page.tsx'], root, root);"
        "assert not {'subprocess', 'pillbox.drift.parsing'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, root], check=True)


def test_a_deleted_file_is_no_match(root):
    Git(root).run("add", ".")
    (root / "tests/util.py").unlink()
    assert resolve(["util.py", "tests/u*"], root, root).files == ("src/click/util.py", "tests/u*")


def test_outside_a_repository_the_folders_are_walked(tmp_path):
    write(tmp_path, ["src/a.js", "node_modules/a.js", ".cache/a.js"])
    assert resolve(["a.js"], tmp_path, tmp_path).files == ("src/a.js",)


def test_a_wide_range_cites_the_whole_file(root):
    write(root, ["wide.py"], "".join(f"A{number} = 1\n" for number in range(6)))
    assert len(resolve(["wide.py:1-5"], root, root).symbols) == 5
    assert resolve(["wide.py:1-6"], root, root) == (("wide.py",), ())
    assert resolve(["wide.py:1-3,4-6"], root, root) == (("wide.py",), ())


def test_a_wide_glob_becomes_folders(root):
    write(root, [f"lib/deep/{number}.go" for number in range(21)])
    assert resolve(["**/*.go"], root, root).files == ("lib/deep",)
    write(root, ["main.go"])
    assert resolve(["**/*.go"], root, root).files == ("lib", "main.go")


def test_globs_together_stay_within_the_limit(root):
    write(root, [f"{folder}/{number}.go" for folder in "abcdef" for number in range(20)])
    files = resolve([f"{folder}/*.go" for folder in "abcdef"], root, root).files
    assert files[:2] == ("a", "b")
    assert len(files) == 82


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_only_regular_files_in_the_project_are_read(root, home):
    write(home, ["a.py"], SOURCE)
    (root / "linked").symlink_to(home)
    os.mkfifo(root / "pipe.py")
    assert resolve(["linked/a.py:3", "pipe.py:3"], root, root) == (("linked/a.py", "pipe.py"), ())


@pytest.mark.parametrize(
    "given",
    ["a\0.py#f", "/a\0:1", "file:///%00", "file://host/a.py", "\ud800.py#f", "/\ud800", "a.py:" + "1" * 5000],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_path_is_left_for_cleaning_to_refuse(root, given):
    files = resolve([given], root, root).files
    with pytest.raises(PillboxError):
        cited_paths(files, root)


@pytest.mark.parametrize(
    "given", ["#", "::", "[z-a]", "x" * 900, "{a,b}" * 200, "**/" * 300 + "z", "*a" * 400], ids=lambda value: value[:10]
)
def test_an_odd_path_comes_back_as_given(root, given):
    assert resolve([given], root, root) == ((given,), ())
