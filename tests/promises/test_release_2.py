"""What users stored with release 2 opens whole. The files in release_2/ are frozen: never change one.

Release 2 (commit 9ca1877) wrote them all, and expected.json is what its `--json` printed. The history has a branch that
was merged, one squashed, one rebased and one still open. A pill's title names its case: "own" if only its branch
changed its code, and "overtaken" if main did meanwhile.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.project import Project

SAMPLE = Path(__file__).with_name("release_2")
EXPECTED = json.loads((SAMPLE / "expected.json").read_text(encoding="utf-8"))
DRIFT_KEYS = ("drift", "files_changed", "files_gone")
# The pills whose flags differ from release 2's, with the paths now flagged. docs/upgrading.md gives each change.
FLAGGED_NOW = {
    # Its code changed, and nobody checked it. Release 2 took the summary of its prescription for a confirmation.
    "Summarised": ["src/summarised.py"],
    # A folder is compared by git's ids, so that nothing in it need be parsed. A comment therefore counts.
    "Folder with a new comment": ["lib"],
    # Code in its folder changed. Release 2 took the rule's glob for a name, and watched only lines with that name.
    "Pages": ["web"],
    # Flagged as before, but for its whole file: the name that has appeared is not in the code that was seen.
    "Absent name": ["src/absent.py"],
}


@pytest.fixture
def old(tmp_path, home):
    shutil.copytree(SAMPLE / "capsules", home / ".pillbox" / "capsules")
    project = Project(tmp_path)
    project.git("init", "--quiet")
    stream = (SAMPLE / "history.fast-import").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=tmp_path, input=stream, check=True)
    project.git("checkout", "--quiet", "--force", "main")
    # The baselines name commits, so the ids must be those that release 2 saw.
    assert project.git("rev-parse", "HEAD") == EXPECTED["head"]
    return project


def assert_holds(found, expected, apart_from=()):
    """Later releases may print more fields. `baseline` stays in the file, but is no longer printed."""
    keys = [key for key in expected[0] if key not in ("baseline", *apart_from)]
    assert [{key: it[key] for key in keys} for it in found] == [{key: it[key] for key in keys} for it in expected]


def all_pills(project):
    return [project.json("pill", "show", hit["id"]) for hit in project.json("search", "--state", "all", "--limit", 100)]


def all_capsules(project):
    return [project.json("capsule", "show", hit["id"]) for hit in project.json("capsule", "search", "--state", "all")]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_everything_opens_whole_and_nothing_is_rewritten(old, home):
    assert_holds(all_pills(old), EXPECTED["pills"], apart_from=DRIFT_KEYS)
    assert_holds(old.json("prescription", "list", "--state", "all"), EXPECTED["prescriptions"])
    assert_holds(all_capsules(old), EXPECTED["capsules"])
    assert [Path(problem["path"]).name.partition("-")[0] for problem in old.json("check")] == ["deleted"]
    for command in ("review", "context", "export", "reindex", "check --fix", "check --fix --capsules"):
        old.run(*command.split())
    assert old.git("status", "--porcelain", "--ignored") == ""
    assert contents(home / ".pillbox" / "capsules") == contents(SAMPLE / "capsules")


def test_the_flags_are_those_of_release_2_apart_from_the_stated_changes(old):
    differing = {
        now["title"]: now["files_changed"]
        for now, then in zip(all_pills(old), EXPECTED["pills"], strict=True)
        if any(now[key] != then[key] for key in DRIFT_KEYS)
    }
    assert differing == FLAGGED_NOW


def test_saying_when_the_pills_matter_keeps_each_flag_and_confirmation(old):
    """The upgrade notes have `tidy` add these keys. That must neither vouch for a pill nor undo a confirmation."""
    before = all_pills(old)
    for pill in before:
        if pill["files"]:
            old.json("pill", "edit", pill["id"], "--when", "a release fails", "--before-command", "git push")
    old.git("commit", "--quiet", "--all", "--message", "Tidy")
    changed_by_the_edit = ("when", "before_commands", "version", "standing")
    assert_holds(all_pills(old), before, apart_from=changed_by_the_edit)


def test_an_open_branch_keeps_its_pill_and_its_confirmation(old):
    old.git("checkout", "--quiet", "unmerged")
    assert_holds([old.json("pill", "show", pill["id"]) for pill in EXPECTED["unmerged"]], EXPECTED["unmerged"])


def test_importing_the_same_files_again_keeps_each_pill(old):
    """The rule gains a `when`, so its file changes."""
    old.run("import", "docs/adr", "CLAUDE.md", ".cursor/rules")
    assert_holds(all_pills(old), EXPECTED["pills"], apart_from=("version", "standing", *DRIFT_KEYS))


def test_its_exports_import_whole(project):
    project.run("import", SAMPLE / "export.jsonl")
    project.run("import", "--allow-capsules", SAMPLE / "capsules.jsonl")
    assert_holds(all_pills(project), EXPECTED["pills"], apart_from=("standing", *DRIFT_KEYS))
    assert_holds(project.json("prescription", "list", "--state", "all"), EXPECTED["prescriptions"])
    assert_holds(all_capsules(project), EXPECTED["capsules"])
