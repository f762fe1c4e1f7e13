import os
import runpy
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from benchmarks.parallel import refuse_folder_locks
from pillbox import Bottle
from pillbox.index import lock
from pillbox.index.filters import Filters
from pillbox.store.capsules import Capsules
from tests.project import index_being_written, refused
from tests.safety.runs import needs_posix, python

HOLD_THE_LOCK = """
import sys, pathlib
from pillbox.store.bottle import Bottle
with Bottle(pathlib.Path(sys.argv[1]), pathlib.Path.home()).locked():
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(params=["folder", "files"])
def either_lock(request, monkeypatch, tmp_path):
    """The lock on the folder, or the lock file of Windows and NFS: here and in child processes."""
    if request.param == "files" and sys.platform != "win32":
        for name, value in refuse_folder_locks(tmp_path).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        monkeypatch.setattr("fcntl.flock", pytest.importorskip("fcntl").flock)  # So that it is put back.
        runpy.run_path(str(tmp_path / "sitecustomize.py"))


@contextmanager
def lock_holder(project):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD_THE_LOCK, project.path], text=True, **pipes) as holder:
        assert holder.stdout.readline() == "held\n"
        yield holder


@needs_posix
def test_servers_and_commands_lose_no_write_while_git_commits_and_the_cache_is_damaged():
    report = python("-m", "benchmarks.parallel", "--writes", 32, "--seed", 1)
    assert "by stdio | 12 |" in report
    assert report.endswith("\n0 faults\n")


def test_eight_processes_that_start_together_with_no_cache_all_work(project, either_lock):
    work = project.work
    project.bottle.close()
    shutil.rmtree(project.path / ".git/pillbox", ignore_errors=True)
    with ExitStack() as stack:
        commands = (["pillbox", "pill", "store", work, f"Writer {number}"] for number in range(8))
        writers = [
            stack.enter_context(subprocess.Popen(it, cwd=project.path, stdin=subprocess.PIPE)) for it in commands
        ]
        # Each waits for its content, so that closing their inputs lets them go together.
        for writer in writers:
            writer.stdin.close()
    assert [writer.returncode for writer in writers] == [0] * 8
    assert sorted(project.titles()) == [f"Writer {number}" for number in range(8)]


def test_writers_that_race_on_different_fields_of_one_pill_undo_none_of_each_others(project, either_lock):
    id = project.store("Shared").id

    def revise(field):
        # A bottle each, so that they share nothing but the system's lock.
        with Bottle(project.path) as bottle:
            for number in range(15):
                bottle.revise(id, **{field: f"Take {number}"})
                assert getattr(bottle.read(id), field) == f"Take {number}"

    with ThreadPoolExecutor(3) as writers:
        list(writers.map(revise, ["title", "content", "compound"]))


def test_a_lock_outlives_the_cache_but_not_its_holder(project, either_lock, monkeypatch):
    project.store("Before")
    project.bottle.close()
    with lock_holder(project) as holder:
        shutil.rmtree(project.path / ".git/pillbox", ignore_errors=True)
        with monkeypatch.context() as patch, refused("storage_error", "Another Pillbox process"):
            patch.setattr(lock, "PATIENCE", 0.05)
            project.store("Too soon")
        threading.Timer(0.05, holder.kill).start()
        project.store("After")
    assert project.titles() == ["After", "Before"]


def test_a_cache_that_cannot_be_made_stops_no_write(project, either_lock):
    shutil.rmtree(project.path / ".git/pillbox", ignore_errors=True)
    project.write(".git/pillbox", "not a folder")
    assert os.path.isfile(project.path / project.store("Saved").path)
    assert project.titles("saved") == ["Saved"]


def test_replacing_the_bottles_folder_does_not_free_the_lock(project, either_lock, monkeypatch):
    work = project.work
    with lock_holder(project) as holder:
        shutil.copytree(project.path / ".pillbox", project.path / "copy")
        shutil.rmtree(project.path / ".pillbox")
        (project.path / "copy").rename(project.path / ".pillbox")
        monkeypatch.setattr(lock, "PATIENCE", 0.05)
        with refused("storage_error", "Another Pillbox process"):
            project.bottle.store(work, "Too soon", "")
        holder.kill()


@needs_posix
def test_every_reader_answers_while_a_writer_holds_the_lock(project, either_lock, monkeypatch):
    pill = project.store("Before")
    project.commit()
    project.git("branch", "other")
    monkeypatch.setattr(lock, "PATIENCE", 0.05)
    with lock_holder(project) as holder:
        project.write(".pillbox/late.md", "Written meanwhile")
        assert project.titles("meanwhile") == ["late"]
        for command in ("context", "status", "check", "review", "diff", f"pill show {pill.id}", "search --ref other"):
            project.run(*command.split())
        holder.kill()


def test_a_search_waits_neither_for_a_long_read_nor_for_a_write_to_the_index(project, monkeypatch):
    project.store("Before")
    time.sleep(0.06)  # Until then, the file is too new to trust, and is indexed again.
    monkeypatch.setattr(lock, "PATIENCE", 0.05)
    with project.core.snapshot() as long_read:
        with index_being_written(project):
            assert project.titles("before") == ["Before"]
        project.store("After")
        with ThreadPoolExecutor(1) as other_thread:
            assert len(other_thread.submit(project.core.search).result().hits) == 2
        assert [hit.pill.title for hit in long_read.search(None, Filters(), 10).hits] == ["Before"]


def test_a_new_bottle_is_listed_while_the_capsules_are_locked(project, home, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE", 0.05)
    with Capsules(home / ".pillbox").locked():
        project.run("search")
    assert [bottle["name"] for bottle in project.json("bottle", "list")] == ["shop"]


@pytest.mark.parametrize("watch", [False, True], ids=["scan", "watcher"])
def test_threads_that_share_a_bottle_each_find_what_they_have_just_written(project, watch):
    def write_and_find(number):
        project.write(f".pillbox/n/{number}.md", f"word{number}x")
        return [hit.pill.content for hit in bottle.search(f"word{number}x").hits]

    with Bottle(project.path, watch=watch) as bottle, ThreadPoolExecutor(6) as threads:
        assert list(threads.map(write_and_find, range(120))) == [[f"word{number}x"] for number in range(120)]
