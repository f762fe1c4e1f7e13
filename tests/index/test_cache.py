"""The index is rebuilt when it is damaged, and for no other reason."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from pillbox import Bottle
from pillbox.format import disk
from pillbox.index import watcher
from pillbox.index.connection import MEMORY, Connection
from pillbox.search.scoring import Scorer
from tests.project import index_file, refused
from tests.safety.runs import needs_posix


def contents(bottle, query=None):
    return [hit.pill.content for hit in bottle.search(query).hits]


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


def damage_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 3)
        file.write(b"\xa5" * 30_000)


def overwrite_all(path):
    for file in path.parent.glob("*.*"):
        file.write_bytes(b"garbage" * 100)


DAMAGE = {
    "deleted": lambda path: shutil.rmtree(path.parent.parent),
    "overwritten": lambda path: path.write_bytes(b"garbage" * 1000),
    "overwritten with its journal": overwrite_all,
    "truncated": lambda path: path.write_bytes(b""),
    "damaged within": damage_middle,
    "valid but wrong": lambda path: run_sql(path, "DELETE FROM pills"),
    "a value changed": lambda path: run_sql(path, "UPDATE pills SET content = 'wrong'"),
    "a state changed": lambda path: run_sql(path, "UPDATE prescriptions SET state = 'opem'"),
    "a table dropped": lambda path: run_sql(path, "DROP TABLE markers"),
    "its journal deleted": lambda path: Path(f"{path}-wal").unlink(missing_ok=True),
    "its shared memory emptied": lambda path: Path(f"{path}-shm").write_bytes(b""),
    "write-protected": lambda path: path.chmod(0o444),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
    "no place for it": lambda path: (shutil.rmtree(path.parent.parent), path.parent.parent.write_text("")),
}


@pytest.mark.parametrize("watch", [False, True], ids=["scan", "watcher"])
@pytest.mark.parametrize("in_use", [False, True], ids=["closed", "in use"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt_or_kept_in_memory(project, damage, in_use, watch):
    project.store("Before", "one")
    path = index_file(project)
    project.core.close()
    project.bottle.close()
    with Bottle(project.path, watch=watch) as live:
        if in_use:
            assert contents(live, "one") == ["one"]
        DAMAGE[damage](path)
        assert contents(live, "one") == ["one"]
        live.store(project.work, "After", "two")
        assert contents(live) == contents(project.bottle) == ["two", "one"]


@pytest.mark.parametrize(("whole", "damaged"), [(b"CREATE TABLE", b"CREATE '\xff\xfe\xfd\xfc"), (b"a.py", b'"""\xff')])
def test_a_few_damaged_bytes_are_noticed(project, bottle, whole, damaged):
    project.store("Before", files=["a.py"])
    time.sleep(0.06)  # Until then, the file is too new to trust, and is indexed again anyway.
    path = index_file(project)
    project.core.close()
    bottle.close()
    assert whole in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(whole, damaged))
    assert [hit.pill.files for hit in bottle.search("before").hits] == [("a.py",)]


def test_a_cache_in_a_read_only_folder_is_copied_to_memory_and_not_built_again(project, monkeypatch):
    def refuse_writes(connection):
        if connection.path != MEMORY:
            connection.execute("PRAGMA query_only = ON")

    def refuse_folders(*_, **__):
        raise PermissionError("Read-only file system")

    project.store("Before", "one")
    time.sleep(0.06)  # Until then, a file is too new to trust, and is read again.
    assert project.titles("one") == ["Before"]
    project.core.close()
    project.bottle.close()
    project.write(".pillbox/notes/after.md", "two")
    monkeypatch.setattr(Connection, "configure", refuse_writes)
    monkeypatch.setattr(Path, "mkdir", refuse_folders)
    read, attempt = [], disk.attempt
    monkeypatch.setattr(disk, "attempt", lambda base, path: read.append(path) or attempt(base, path))
    assert sorted(contents(project.core)) == ["one", "two"]
    assert project.core.folder.cache.in_memory
    assert {path for path in read if path.endswith(".md")} == {".pillbox/notes/after.md"}


def test_a_bug_in_a_query_is_raised_and_leaves_the_index_alone(project, monkeypatch):
    project.store("There")
    path = index_file(project)
    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "word", lambda self, word: self.dbs[0].execute("SELECT * FROM no_such_table"))
        with refused("storage_error", "hit a bug.*no_such_table"):
            project.core.search("there")
        patch.setattr(Scorer, "word", lambda self, word: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            project.core.search("there")
    assert (index_file(project), project.core.folder.cache.in_memory) == (path, False)


def test_an_index_that_cannot_be_deleted_is_not_trusted_again(project, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("in use by another process")

    project.store("Zebra")
    first = index_file(project)
    run_sql(first, "DELETE FROM terms")
    assert project.titles("zebra") == []
    monkeypatch.setattr(Path, "unlink", refuse)
    project.run("reindex")
    assert project.titles("zebra") == ["Zebra"]
    second = index_file(project)
    run_sql(second, "DELETE FROM pills")
    assert project.titles("zebra") == ["Zebra"]
    assert first.exists()
    assert second.exists()
    assert index_file(project) not in (first, second)


def test_a_new_index_clears_away_the_old_ones_but_not_one_that_a_machine_on_a_share_uses(project):
    in_use = project.write(".git/pillbox/root/index-3s-0123456789ab.db", "of a virtual machine")
    old = [index_file(project), project.write(".git/pillbox/root/index-3-0123456789ab.db", "of long ago")]
    os.utime(old[1], (0, 0))
    project.run("reindex")
    assert [path for path in (*old, in_use) if path.exists()] == [in_use]


def test_a_first_index_that_is_interrupted_keeps_its_progress(project, monkeypatch):
    indexed = []

    def interrupt(done, total):
        indexed.append(done)
        raise KeyboardInterrupt

    for number in range(1_050):
        project.write(f".pillbox/n/{number}.md", f"word {number}")
    time.sleep(0.06)  # Until then, a file is too new to trust, and is read again.
    project.core.folder.progress = interrupt
    with pytest.raises(KeyboardInterrupt):
        project.core.search()
    project.core.close()
    read, attempt = [], disk.attempt
    monkeypatch.setattr(disk, "attempt", lambda base, path: read.append(path) or attempt(base, path))
    assert project.titles("999") == ["999"]
    # One of the files that were done was bottle.yaml.
    assert 0 < sum(path.endswith(".md") for path in read) == 1_050 - (indexed[0] - 1)


def test_on_a_share_it_uses_no_shared_memory(project, monkeypatch):
    project.run("search")  # As the machine that owns the disk would.
    monkeypatch.setattr(watcher, "may_be_shared", lambda path: True)
    project.write("a.py", "1")
    pill = project.store("Shared", files=["a.py"])
    project.commit()
    project.write("a.py", "2")
    project.commit()
    assert project.bottle.read(pill.id).files_changed == ("a.py",)
    assert [item["kind"] for item in project.json("review")] == ["files_changed"]
    assert list((project.path / ".git/pillbox").rglob("*-shm")) == []


@needs_posix
def test_a_forked_child_opens_connections_of_its_own(project):
    script = f"""
import os, pillbox
bottle = pillbox.Bottle({str(project.path)!r})
work = bottle.open_prescription("Work").id
bottle.search()
if os.fork() == 0:
    bottle.store(work, "From the child", "")
    bottle.close()
    os._exit(0)
assert os.wait()[1] == 0
print(bottle.search("child").hits[0].pill.title)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env=os.environ) == "From the child\n"
