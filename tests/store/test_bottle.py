import re

import pytest

from pillbox import Bottle
from tests.project import refused


def test_a_stored_pill_is_a_markdown_file_in_its_prescriptions_folder(project):
    old = project.store("Use a secret")
    pill = project.store("Use PKCE", "No secret.\n", compound="decision", files=["src/a.py"], supersedes=[old.id])
    assert re.fullmatch(rf"\.pillbox/\d{{4}}-\d\d/work-{project.work}/use-pkce-{pill.id}\.md", pill.path)
    assert project.text(pill.path) == (
        f"---\nid: {pill.id}\ntitle: Use PKCE\ncompound: decision\nauthor: Test Author\n"
        f"created: {pill.created:%Y-%m-%dT%H:%M:%SZ}\nfiles:\n  - src/a.py\nsupersedes:\n  - {old.id}\n"
        "---\n\nNo secret.\n"
    )


def test_init_writes_the_same_bytes_everywhere_and_keeps_what_is_there(project, tmp_path):
    def files(root):
        return {path.name: path.read_bytes() for path in (root / ".pillbox").iterdir()}

    Bottle.create(tmp_path).close()
    assert files(tmp_path) == files(project.path)
    assert set(files(tmp_path)) == {"bottle.yaml", "README.md", ".gitignore", ".prettierrc"}
    project.write(".pillbox/README.md", "Ours")
    Bottle.create(project.path).close()
    assert project.text(".pillbox/README.md") == "Ours"


def test_no_pill_is_stored_without_an_open_prescription(bottle):
    first, second = bottle.open_prescription("First"), bottle.open_prescription("Second")
    bottle.store(first.id, "Kept", "")
    assert bottle.close_prescription(first.id).state == bottle.close_prescription(first.id).state == "closed"
    for id in (first.id, "r0000000000", "", "../x"):
        with refused("prescription_required", f'Open now: {second.id} "Second"'):
            bottle.store(id, "Lost", "")
    assert [hit.pill.title for hit in bottle.search().hits] == ["Kept"]


def test_summaries_are_the_timeline_newest_first(project, bottle):
    for number in range(5):
        work = bottle.open_prescription(f"Work {number}")
        bottle.store(work.id, "Detail", "")
        bottle.close_prescription(work.id, f"Did {number}")
    bottle.close_prescription(work.id, "Did 4")
    assert project.titles(compound="summary") == [f"Work {number}" for number in (4, 3, 2, 1, 0)]


def test_the_same_title_and_content_again_is_the_same_pill(project, bottle):
    first = project.store("Same", "Text")
    again = bottle.store(project.work, "Same", "Text\r\n")
    assert (again.pill.id, again.changed) == (first.id, False)
    bottle.discard(first.id)
    assert project.store("Same", "Text").id != first.id


def test_storing_names_similar_pills_only(project, bottle):
    alike = project.store("Retry the payment webhook", "Three times, with backoff.")
    project.store("Use PKCE for the CLI", "A CLI cannot keep a secret.")
    saved = bottle.store(project.work, "Payment webhook retries", "Five times, with backoff.")
    assert [pill.id for pill in saved.similar] == [alike.id]


def test_a_pill_is_discarded_restored_and_purged(project, bottle):
    pill = project.store("Zebra")
    before = project.text(pill.path)
    assert bottle.discard(pill.id).discarded
    assert (project.titles("zebra"), project.titles("zebra", state="discarded")) == ([], ["Zebra"])
    bottle.restore(pill.id)
    assert (project.text(pill.path), project.titles("zebra")) == (before, ["Zebra"])
    bottle.purge(pill.id)
    assert not (project.path / pill.path).exists()
    with refused("not_found"):
        bottle.read(pill.id)


def test_discarding_a_prescription_hides_its_pills_but_not_a_later_arrival(project, bottle):
    one, _ = project.store("One"), project.store("Two")
    folder = bottle.discard_prescription(project.work).path
    project.write(f"{folder}/late.md", "# Late")
    assert project.titles() == ["Late"]
    with refused("prescription_required", "is discarded"):
        project.store("Three")
    bottle.restore(one.id)
    assert project.titles() == ["One", "Late"]
    assert bottle.restore_prescription(project.work).state == "open"
    assert project.titles() == ["Two", "One", "Late"]


def test_purging_a_prescription_leaves_files_that_are_not_ours(project, bottle):
    project.store("One")
    folder = bottle.close_prescription(project.work).path
    project.write(f"{folder}/diagram.png", b"png")
    bottle.discard_prescription(project.work)
    bottle.purge_prescription(project.work)
    assert [path.name for path in (project.path / folder).iterdir()] == ["diagram.png"]
    assert bottle.prescriptions(state="all") == []


def test_empty_values_change_nothing_but_clear_removes_and_false_unpins(project, bottle):
    pill = project.store("Title", "Content", files=["a.py"], pinned=True)
    assert not bottle.revise(pill.id, title=" ", content="", compound="", files=[], pinned=None).changed
    revised = bottle.revise(pill.id, title="Other", clear=["files", "pinned"]).pill
    assert (revised.title, revised.files, revised.pinned, revised.path) == ("Other", (), False, pill.path)
    assert bottle.revise(pill.id, pinned=True).pill.pinned
    assert not bottle.revise(pill.id, pinned=False).pill.pinned and "pinned" not in project.text(pill.path)
    with refused("validation_error", "files, when, .*, pinned, watch, discarded"):
        bottle.revise(pill.id, clear=["title"])
    with refused("validation_error", "both given"):
        bottle.revise(pill.id, pinned=True, clear=["pinned"])
    with refused("conflict", "has changed"):
        bottle.revise(pill.id, title="Stale", version=pill.version)


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ({"title": "x" * 256}, "255"),
        ({"compound": "x" * 256}, "255"),
        ({"content": "x" * 100_001}, "100,000"),
        ({"files": [f"{number}.py" for number in range(101)]}, "100"),
        ({"title": " "}, "empty"),
        ({"content": "half \ud83d"}, "Unicode"),
    ],
)
def test_input_past_a_limit_is_refused_by_name(project, fields, limit):
    with refused("validation_error", limit):
        project.store(**{"title": "Title", **fields})
    assert project.titles() == []


def test_input_at_the_limits_is_kept_whole(project, bottle):
    pill = project.store("t" * 255, "𝄞" * 100_000, files=[f"{number}.py" for number in range(100)])
    assert (len(pill.title), len(pill.content), len(pill.files)) == (255, 100_000, 100)
    for options in ({"query": "x" * 100_001}, {"limit": 101}, {"limit": 0}, {"offset": -1}, {"state": "old"}):
        with refused("validation_error"):
            bottle.search(**options)


def test_the_start_of_an_id_will_do_when_it_is_unique(project, bottle):
    project.write(".pillbox/notes/a-p1110000000.md", "# A")
    project.write(".pillbox/notes/b-p1120000000.md", "# B")
    assert bottle.read("P112").title == "B"
    with refused("validation_error", 'p1110000000 "A", p1120000000 "B"'):
        bottle.read("p11")


def test_pills_and_capsules_never_mix(project, bottle, capsules, home):
    pill = project.store("Tabs in this project")
    capsule = capsules.store("Tabs everywhere", "I like them.").pill
    assert project.titles("tabs") == [pill.title]
    assert [hit.pill.id for hit in capsules.search("tabs").hits] == [capsule.id]
    assert "author" not in (home / ".pillbox" / capsule.path).read_text()
    with refused("not_found", "id of a capsule"):
        bottle.read(capsule.id)
    with refused("not_found", "id of a pill"):
        capsules.store("Other", "", supersedes=[pill.id])
    assert capsules.revise(capsule.id, content="Spaces.").pill.content == "Spaces."
    assert capsules.discard(capsule.id).discarded
    assert not capsules.search().hits


def test_a_newer_format_is_refused_even_by_a_bottle_that_is_already_open(project, bottle):
    project.store("Old")
    project.write(".pillbox/bottle.yaml", "format: 2\n")
    for attempt in (bottle.search, lambda: Bottle(project.path), lambda: Bottle.create(project.path)):
        with refused("unsupported_format", "Upgrade"):
            attempt()


def test_the_search_for_a_bottle_stops_at_the_git_root(project):
    (project.path / "src/deep").mkdir(parents=True)
    assert Bottle(project.path / "src/deep").directory == project.path
    project.git("init", "--quiet", "src")
    with refused("bottle_not_found", "pillbox init"):
        Bottle(project.path / "src/deep")


def test_the_home_store_is_never_a_bottle(home, capsules):
    capsules.store("Mine", "")
    (home / ".pillbox/bottle.yaml").write_text("format: 1\n")
    with refused("bottle_not_found"):
        Bottle(home)
    with refused("validation_error", "home store"):
        Bottle.create(home)


@pytest.mark.parametrize("path", ["../x.py", "/etc/passwd", "C:\\x.py", "a/../../x", ".", "a\nb"])
def test_a_cited_path_must_be_inside_the_project(project, path):
    with refused("validation_error", "inside the project"):
        project.store("Title", files=[path])


def test_cited_paths_are_made_relative_with_slashes(project):
    files = [str(project.path / "a.py"), ".\\src\\b.py", "docs/", "a.py"]
    assert project.store("Title", files=files).files == ("a.py", "src/b.py", "docs")


def test_symbolic_links_are_neither_read_nor_written_through(project, bottle, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text("# Secret")
    month = (project.path / project.store("Own").path).parent.parent
    (month / "link.md").symlink_to(tmp_path / "outside/secret.md")
    (month / "folder").symlink_to(tmp_path / "outside")
    results = bottle.search("secret")
    assert (results.hits, len(results.problems)) == ((), 2)
    with refused("not_found"):
        bottle.read("../../outside/secret")
    month.rename(tmp_path / "moved")
    month.symlink_to(tmp_path / "outside")
    with refused("storage_error", "symbolic link"):
        bottle.open_prescription("Through the link")
    assert [path.name for path in (tmp_path / "outside").iterdir()] == ["secret.md"]
    (tmp_path / "outside/.pillbox").symlink_to(project.path / ".pillbox")
    with refused("storage_error", "symbolic link"):
        Bottle(tmp_path / "outside")


def test_a_word_with_the_shape_of_an_id_is_not_one(project, bottle):
    for name in ("user-preferences", "editor-preferences", "ssh-passphrases"):
        project.write(f".pillbox/notes/{name}.md", "Text")
    assert sorted(project.titles()) == ["editor preferences", "ssh passphrases", "user preferences"]
    assert bottle.search().problems == ()


def test_a_discarded_prescription_takes_no_summary_but_can_be_closed(project, bottle):
    bottle.discard_prescription(project.work)
    with refused("prescription_required", "Restore it"):
        bottle.close_prescription(project.work, "Late")
    bottle.close_prescription(project.work)
    assert (bottle.restore_prescription(project.work).state, project.titles()) == ("closed", [])


def test_a_line_number_is_dropped_and_a_file_that_is_not_there_is_named(project, bottle):
    project.write("a.py", "")
    project.store("Cites nothing")
    saved = bottle.store(project.work, "Cites", "", files=["a.py:12", "a.py#L3-L9", "src/*.py"])
    assert (saved.pill.files, saved.missing_files) == (("a.py", "src/*.py"), ("src/*.py",))
    assert "has no src/*.py" in project.run("pill", "edit", saved.pill.id, "--pinned").stdout
    assert project.titles(files=["a.py:7:2"]) == project.titles(files=["."]) == ["Cites"]
