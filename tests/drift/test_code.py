"""A fingerprint is of the code as git would commit it, so it is the same on every machine."""

import re

import pytest

from pillbox import Bottle
from tests.drift.limits import (
    FLAGGED,
    PATH,
    SOURCE,
    confirmation_files,
    flags,
    returns,
    store,
)
from tests.drift.shells import (
    drift,
    edit,
)
from tests.project import Project


def assert_judged_alike_in_a_clone(project, pill, source):
    """`source` is the cited file as this work tree has it. The clone has none of this repository's settings."""
    project.commit()
    project.write(PATH, source.replace("return 40", "return 41"))
    project.commit()
    assert (flags(project, pill), flags(project.clone("sound", "--depth=1"), pill)) == ([], [])
    project.write(PATH, source.replace("return 3", "return 9", 1))
    project.commit()
    assert (flags(project, pill), flags(project.clone("changed", "--depth=1"), pill)) == (FLAGGED, FLAGGED)


@pytest.mark.parametrize("autocrlf", ["true", "input", "false"])
def test_line_ends_do_not_change_a_fingerprint(project, autocrlf):
    project.git("config", "core.autocrlf", autocrlf)
    returns(project, 3)
    with_lf = project.store("With LF", "`retry_limit`", files=[PATH])
    source = SOURCE.format(3).replace("\n", "\r\n")
    project.write(PATH, source)
    pill = store(project)
    assert pill.seen[0].split()[:3] == with_lf.seen[0].split()[:3]
    assert_judged_alike_in_a_clone(project, pill, source)


def test_a_fingerprint_is_of_what_the_clean_filter_gives(project):
    project.git("config", "filter.local.clean", "sed s/MINE/SHARED/")
    project.write(".gitattributes", "*.py filter=local\n")
    source = SOURCE.format("3 + MINE")
    project.write(PATH, source)
    assert_judged_alike_in_a_clone(project, store(project), source)


def test_a_repository_may_name_its_objects_by_sha_256(tmp_path):
    with Project.create(tmp_path / "shop", "--object-format=sha256") as project:
        returns(project, 3)
        assert_judged_alike_in_a_clone(project, store(project), SOURCE.format(3))


@pytest.mark.parametrize("padding", [0, 1_100_000])
@pytest.mark.parametrize("text", ["`retry_limit` is 3.", "Its `version` and `size` are fixed."])
def test_a_file_that_git_holds_as_a_pointer_is_judged_alike_with_and_without_its_filter(project, padding, text):
    pointer = "echo version https://git-lfs.github.com/spec/v1; git hash-object --stdin; echo size 1"
    project.git("config", "filter.big.clean", pointer)
    project.write(".gitattributes", "*.csv filter=big\n")
    project.write("a.csv", "retry_limit,3\n" + "x" * padding)
    pill = project.store("The table", text, files=["a.csv"])
    assert flags(project, pill) == []
    project.commit()
    assert (flags(project, pill), flags(project.clone("sound"), pill)) == ([], [])
    edit(project, ",3", ",9", "a.csv")
    assert flags(project, pill) == flags(project.clone("changed"), pill) == [("a.csv", None, "changed", None)]


@pytest.mark.parametrize("cited", ["local/.env", "local/.env#PIN", "local", "vendor/local/.env"])
def test_an_ignored_file_gets_no_fingerprint_and_flags_nothing(project, tmp_path, cited):
    if cited.startswith("vendor"):
        with Project.create(tmp_path / "library") as library:
            library.write(".gitignore", ".env\n")
            library.commit()
        project.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor")
    project.write(".gitignore", "/local/.env\n")
    secret = cited.partition("local")[0] + "local/.env"
    project.write(secret, "PIN=1234\n")
    pill = project.store("The door has a code", "It is `PIN`.", files=[cited])
    project.commit()
    project.bottle.revise(pill.id, content="It is in `PIN`.")
    project.bottle.confirm([pill.id])
    project.write(secret, "PIN=4321\n")
    project.commit()
    assert (flags(project, pill), project.git("grep", "-E", r"\.env.* (file|lines) ", check=False)) == ([], "")


def test_a_file_that_has_become_ignored_gets_no_new_fingerprint(project):
    project.write(".env", "PIN=\n")
    pill = project.store("The door has a code", "It is `PIN`.", files=[".env"])
    project.commit()
    project.git("rm", "--cached", ".env")
    project.write(".gitignore", ".env\n")
    project.write(".env", "PIN=1234\n")
    project.commit()
    project.bottle.confirm([pill.id])
    assert re.findall("# seen: (.*)", confirmation_files(project)[0].read_text()) == [".env#PIN lines gone"]


def test_without_git_nothing_says_what_is_ignored_so_nothing_is_fingerprinted(tmp_path):
    Bottle.create(tmp_path).close()
    with Project(tmp_path) as project:
        project.write(".env", "PIN=1234\n")
        assert project.store("The door has a code", files=[".env"]).seen == ()


def test_a_binary_file_drifts_with_any_byte(project):
    project.write("logo.png", b"\x89PNG\0\xff\xfe IHDR\n one")
    pill = project.store("The logo", "Its `IHDR` says 16 pixels.", files=["logo.png"])
    project.commit()
    project.write("logo.png", b"\x89PNG\0\xff\xfd IHDR\n one")
    project.commit()
    assert drift(project, pill) == [("logo.png", None, "changed", None)]
