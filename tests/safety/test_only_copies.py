"""Nothing without a second copy is destroyed."""

import os
import shutil

import pytest

from pillbox import Bottle
from tests.project import refused
from tests.web.serving import API, client_in, failure, files_of


def test_a_purge_leaves_an_unreadable_note_and_names_it(project):
    pill = project.store("Mistake")
    project.bottle.discard_prescription(project.work)
    note = project.write(f"{pill.path.rpartition('/')[0]}/note.md", "---\ntitle: Never closed\n")
    before = files_of(project)
    assert "note.md" in project.run("prescription", "purge", project.work, "--yes", code=1).output
    assert files_of(project) == before
    note.unlink()
    project.bottle.purge_prescription(project.work)
    assert project.titles(state="all") == []


def test_a_purge_leaves_pills_that_are_neither_committed_nor_discarded(project):
    project.store("Committed")
    project.commit()
    project.store("Only copy")
    before = files_of(project)
    with refused("conflict", "Only copy"):
        project.bottle.purge_prescription(project.work)
    assert "Only copy" in project.run("prescription", "purge", project.work, input="n\n", code=1).output
    with client_in(project.path) as client:
        assert failure(client.delete(f"{API}/prescriptions/{project.work}?purge=true")) == (409, "conflict")
    assert files_of(project) == before
    project.commit()
    project.bottle.purge_prescription(project.work)
    assert project.titles(state="all") == []


def test_without_git_no_pill_counts_as_committed(project):
    shutil.rmtree(project.path / ".git")
    with Bottle(project.path) as bottle:
        pill = bottle.store(None, "Only copy", "", prescription_title="Work").pill
        with refused("conflict", "Only copy"):
            bottle.purge_prescription(pill.prescription_id)


@pytest.mark.parametrize("purge", ["true", "false"])
def test_a_prescription_is_held_to_its_etag(project, purge):
    address = f"{API}/prescriptions/{project.work}"
    with client_in(project.path) as client:
        stale = client.get(address).headers["ETag"]
        project.store("Arrived since")
        project.commit()
        assert failure(client.delete(address, params={"purge": purge}, headers={"If-Match": stale})) == (
            412,
            "conflict",
        )
        assert project.titles() == ["Arrived since"]
        fresh = client.get(address).headers["ETag"]
        assert client.delete(address, params={"purge": purge}, headers={"If-Match": fresh}).status_code == 200
    assert project.titles() == []


@pytest.fixture
def editor_saves(project, monkeypatch):
    """An editor adds a line to a file each time that a temporary file is being synced, so many `times`."""

    def arrange(path, times=1):
        fsync, saves = os.fsync, iter(range(times))

        def sync_and_save(descriptor):
            if any((project.path / path).parent.glob(".*.tmp")) and (number := next(saves, None)) is not None:
                project.write(path, f"{project.text(path)}Save {number}.\n")
            fsync(descriptor)

        monkeypatch.setattr(os, "fsync", sync_and_save)

    return arrange


def test_a_revision_starts_over_from_an_editors_save(project, editor_saves):
    pill = project.store("Retries", "Three.")
    editor_saves(pill.path, times=2)
    revised = project.bottle.revise(pill.id, title="Retry limit").pill
    assert (revised.title, revised.content) == ("Retry limit", "Three.\nSave 0.\nSave 1.")


def test_so_does_a_discard(project, editor_saves):
    pill = project.store("Retries", "Three.")
    editor_saves(pill.path)
    discarded = project.bottle.discard(pill.id)
    assert (discarded.state, discarded.content) == ("discarded", "Three.\nSave 0.")


@pytest.mark.parametrize(("with_version", "times"), [(True, 1), (False, 100)])
def test_a_revision_that_cannot_start_over_gives_way(project, editor_saves, with_version, times):
    pill = project.store("Retries", "Three.")
    editor_saves(pill.path, times)
    with refused("conflict"):
        project.bottle.revise(pill.id, content="Five.", version=pill.version if with_version else None)
    assert "Three.\nSave 0." in project.text(pill.path)
