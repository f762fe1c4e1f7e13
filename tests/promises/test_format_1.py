"""What users stored in format 1 opens whole. The files in format_1/ are frozen: never change one."""

import json
import shutil
from pathlib import Path

import pytest

from pillbox.store import token
from tests.project import Project

SAMPLE = Path(__file__).with_name("format_1")
EXPECTED = json.loads((SAMPLE / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def old(tmp_path, home):
    shutil.copytree(SAMPLE / "bottle", tmp_path / ".pillbox")
    shutil.copytree(SAMPLE / "home", home / ".pillbox")
    return Project(tmp_path)


def holds(found, expected):
    """Later releases may print more fields, but not fewer."""
    return [{key: item[key] for key in expected[0]} for item in found] == expected


def test_the_bottle_opens_whole_and_stays_as_it_is(old):
    pills = [old.json("pill", "show", hit["id"]) for hit in old.json("search", "--state", "all", "--limit", 100)]
    assert holds(pills, EXPECTED["pills"])
    assert holds(old.json("prescription", "list", "--state", "all"), EXPECTED["prescriptions"])
    assert [hit["title"] for hit in old.json("search", "npm")] == ["We install with pnpm"]
    assert {problem["severity"] for problem in old.json("check")} == {"warning"}
    for path in (path for path in (SAMPLE / "bottle").rglob("*") if path.is_file()):
        assert (old.path / ".pillbox" / path.relative_to(SAMPLE / "bottle")).read_bytes() == path.read_bytes()


def test_its_confirmations_still_count(old):
    confirmation = next((old.path / ".pillbox").rglob("_confirmed-*"))
    confirmation.rename(old.path.parent / confirmation.name)
    old.git("init", "--quiet")
    for text in ("one", "two"):
        old.write("src/auth/login.py", text)
        old.commit()
    assert old.json("search", "pkce")[0]["files_changed"] == ["src/auth/login.py"]
    (old.path.parent / confirmation.name).rename(confirmation)
    assert old.json("search", "pkce")[0]["files_changed"] == []


def test_the_home_store_opens_whole(old, home):
    assert holds(old.json("capsule", "search", "--state", "all"), EXPECTED["capsules"])
    assert [(each["name"], Path(each["directory"])) for each in old.json("bottle", "list")] == [
        ("shop", Path("/projects/shop"))
    ]
    assert token.kept(home / ".pillbox") == (SAMPLE / "home/token").read_text().strip()


def test_its_export_imports_whole(project):
    project.run("import", SAMPLE / "export.jsonl")
    fields = [key for key in EXPECTED["pills"][0] if key != "path"]
    found = project.json("search", "--state", "all", "--limit", 100)
    assert holds(found, [{key: pill[key] for key in fields} for pill in EXPECTED["pills"]])
