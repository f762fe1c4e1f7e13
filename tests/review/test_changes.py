import pytest

from pillbox import Bottle
from tests.project import Project


def told(project):
    """What `diff --uncommitted` says of each pill, prescription and other file."""
    found = project.json("diff", "--uncommitted")
    changes = {file["path"]: file["change"] for file in found["files"]}
    for group in found["prescriptions"]:
        changes |= {each["pill"]["title"]: each["change"] for each in group["pills"]}
        changes |= {group["prescription"]["title"]: group["change"]} if group["change"] else {}
    return changes


def committed(project):
    return {path.rpartition("/")[2] for path in project.git("show", "--name-only", "--format=").split("\n")}


def name(pill):
    return pill.path.rpartition("/")[2]


@pytest.fixture
def pills(project):
    stored = {title: project.store(title, "Before.") for title in ("Revised", "Confirmed", "Discarded", "Purged")}
    project.commit()
    project.bottle.revise(stored["Revised"].id, content="After.")
    project.bottle.confirm([stored["Confirmed"].id])
    project.bottle.discard(stored["Discarded"].id)
    project.bottle.purge(stored["Purged"].id)
    project.bottle.close_prescription(project.work)
    stored["Stored"] = project.bottle.store(None, "Stored", "By an agent.", prescription_title="New work").pill
    return stored


def test_each_change_is_told_in_words_and_a_revision_with_its_diff(project, pills):
    assert told(project) == {
        "Revised": "revised",
        "Confirmed": "confirmed",
        "Discarded": "discarded",
        "Purged": "removed",
        "Stored": "stored",
        "Work": "closed",
        "New work": "opened",
    }
    text = project.run("diff", "--uncommitted").stdout
    assert "    -Before.\n    +After." in text and "    By an agent." in text


def test_a_dry_run_shows_what_would_go_and_changes_nothing(project, pills):
    before = project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")
    text = project.run("commit", "--dry-run", pills["Discarded"].id, pills["Confirmed"].id[:8]).stdout
    assert "Would commit 2 files as: Pillbox: confirm 1 pill, discard 1 pill" in text and "Stored" not in text
    assert (project.git("status", "--porcelain"), project.git("rev-parse", "HEAD")) == before


def test_a_chosen_pill_brings_its_prescription_and_no_other_pill(project, pills):
    project.bottle.store(None, "Unreviewed", "", prescription_title="New work")
    project.run("commit", pills["Stored"].id)
    assert committed(project) == {name(pills["Stored"]), "_prescription.md"}
    assert "- Stored: Stored" in project.git("log", "-1", "--format=%B")
    project.clone("teammate").run("check", "--strict")


def test_a_prescriptions_id_commits_all_of_its_changes(project, pills):
    project.run("commit", project.work)
    assert told(project) == {"Stored": "stored", "New work": "opened"}


def test_a_purged_pill_can_be_chosen(project, pills):
    project.run("commit", pills["Purged"].id)
    assert committed(project) == {name(pills["Purged"])}


def test_the_first_pill_brings_the_bottle_itself(tmp_path):
    (tmp_path / "new").mkdir()
    with Project(tmp_path / "new") as project:
        project.git("init", "--quiet")
        Bottle.create(project.path).close()
        chosen, _ = project.store("Chosen"), project.store("Left")
        project.run("commit", chosen.id)
        assert project.clone("teammate").titles() == ["Chosen"]
        assert told(project) == {"Left": "stored"}


def test_a_pill_that_its_prescription_hides_does_not_reach_the_team_alive(project):
    hidden = project.store("A dead end")
    project.bottle.discard_prescription(project.work)
    project.run("commit", hidden.id)
    assert project.clone("teammate").titles() == []


def test_a_confirmation_of_several_pills_says_so_and_brings_no_text_of_the_others(project):
    first, second = project.store("First"), project.store("Second")
    project.commit()
    project.bottle.confirm([first.id, second.id])
    project.bottle.revise(second.id, title="Second, reworded")
    assert "confirm 2 pills" in project.json("commit", first.id)["message"]
    assert told(project) == {"Second, reworded": "revised"}


def test_restoring_one_pill_of_a_discarded_prescription_is_that_pills_change(project):
    kept, _ = project.store("Kept"), project.store("Hidden")
    project.bottle.discard_prescription(project.work)
    project.commit()
    project.bottle.restore(kept.id)
    assert told(project) == {"Kept": "restored"}


def test_a_broken_file_is_listed_and_holds_back_only_itself(project):
    broken, sound = project.store("Broken"), project.store("Sound")
    project.commit()
    project.write(broken.path, "---\ntitle: One\ntitle: Two\n---\n")
    project.bottle.discard(sound.id)
    assert told(project) == {broken.path: "edited", "Sound": "discarded"}
    assert "Nothing was committed" in project.run("commit", code=1).stderr
    project.run("commit", sound.id)


def test_every_changed_file_belongs_to_some_change(project):
    pill = project.store("Copied")
    project.write(".pillbox/notes/copy.md", project.text(pill.path))
    project.write(".pillbox/notes/[a] b*.txt", "")
    project.write(".pillbox/notes/_confirmed-0000000000.yaml", "- p0000000000\n")
    assert {".pillbox/notes/[a] b*.txt", ".pillbox/notes/_confirmed-0000000000.yaml"} <= told(project).keys()
    (project.path / ".pillbox/notes/copy.md").unlink()
    project.run("commit")
    assert project.git("status", "--porcelain") == ""


def test_an_id_with_no_change_is_refused_and_nothing_is_committed(project, pills):
    assert "has no uncommitted change" in project.run("commit", pills["Stored"].id, "p0000000000", code=1).stderr
    assert "Stored" in told(project)


def test_a_hook_sees_the_commit_as_it_would_from_git(project, pills):
    script = (
        "#!/bin/sh\ngit diff --cached --name-only -- '*.md' | grep -q . && echo No Markdown today && exit 1\nexit 0\n"
    )
    project.write(".git/hooks/pre-commit", script).chmod(0o755)
    assert "No Markdown today" in project.run("commit", code=1).stderr


def test_nested_bottles_are_listed_and_their_pills_can_be_chosen(project):
    Bottle.create(project.write("api/main.py", "").parent).close()
    project.commit()
    with Project(project.path / "api") as package:
        pill = package.store("Tokens expire")
    assert told(project) == {"Tokens expire": "stored", "Work": "opened"}
    assert "Nested bottles have changes too: api" in project.run("commit").stderr
    project.run("commit", pill.id)
    assert project.git("status", "--porcelain") == ""


def test_a_stray_file_at_the_top_of_the_bottle_is_not_brought_along(project, pills):
    project.write(".pillbox/scratch.txt", "Mine")
    project.run("commit", pills["Revised"].id)
    assert committed(project) == {name(pills["Revised"])}


def test_what_a_commit_holds_beyond_the_choice_is_named(project):
    first, second = project.store("First"), project.store("Second")
    project.commit()
    project.bottle.confirm([first.id, second.id])
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho 1 > stamp.txt\ngit add stamp.txt\n").chmod(0o755)
    said = project.run("commit", first.id, "-m", "Only the first").stderr
    assert "committed whole: Second." in said and "A commit hook added: stamp.txt." in said


def test_related_pills_that_stay_behind_are_named(project):
    older = project.store("Older")
    newer = project.store("Newer", supersedes=[older.id])
    linking = project.store("Linking", f"See [[{newer.id}]].")
    assert f"Newer (supersedes {older.id})" in project.run("diff", "--uncommitted").stdout
    for chosen, left in ((older, newer), (newer, older), (linking, newer)):
        assert f"stay uncommitted: {left.title}." in project.run("commit", "--dry-run", chosen.id).stderr
    assert project.run("commit").stderr == ""


def test_a_subject_with_no_room_for_the_tally_still_says_what_was_done(project, pills):
    subject = project.json("commit", "--dry-run")["message"].partition("\n")[0]
    assert subject.startswith("Pillbox: 7 changes (store, revise, confirm, discard,") and len(subject) <= 72
