"""A change that finished before a call began is seen by that call, with the watcher and without it."""

import os
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from pillbox import Bottle
from pillbox.format import documents
from pillbox.index import scan
from pillbox.index.watcher import Watcher
from tests.project import agent_in, listed, refused, stdio_agent

both_ways = pytest.mark.parametrize("watch", [False, True], ids=["scan", "watcher"])


@pytest.fixture
def live(project, watch):
    with Bottle(project.path, watch=watch) as bottle:
        bottle.search()
        yield bottle


def contents(bottle, query=None):
    return [hit.pill.content for hit in bottle.search(query).hits]


@both_ways
def test_an_edit_that_keeps_the_size_and_the_mtime_is_seen(project, live):
    path = project.path / project.store("Retries", "3").path
    time.sleep(0.06)  # Past the clock's tick, so that the file has a signature to compare.
    assert contents(live) == ["3"]
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(-2, os.SEEK_END)
        file.write(b"5")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert contents(live) == ["5"]


@both_ways
def test_a_revise_never_recreates_a_pill_that_this_branch_lacks(project, live):
    project.git("switch", "--quiet", "--create", "feature")
    pill = project.store("Branch only")
    project.commit()
    assert live.read(pill.id).title == "Branch only"
    project.git("switch", "--quiet", "main")
    with refused("not_found"):
        live.revise(pill.id, title="Back")
    assert project.git("status", "--porcelain") == ""


@both_ways
def test_a_bottle_that_is_swapped_whole_is_seen(project, live):
    project.write(".pillbox/n/a.md", "old")
    assert contents(live) == ["old"]
    shutil.copytree(project.path / ".pillbox", project.path / "copy")
    project.write("copy/n/a.md", "new")
    (project.path / ".pillbox").rename(project.path / "away")
    with refused("bottle_not_found"):
        live.search()
    (project.path / "copy").rename(project.path / ".pillbox")
    assert contents(live) == ["new"]
    project.write(".pillbox/n/a.md", "newer")
    assert contents(live) == ["newer"]


@pytest.mark.skipif(sys.platform != "linux", reason="the watcher needs inotify")
def test_a_watcher_whose_queue_overflowed_falls_back_on_a_scan(project):
    with open("/proc/sys/fs/inotify/max_queued_events") as file:
        capacity = int(file.read())
    paths = [project.write(f".pillbox/n/{name}.tmp", "") for name in "ab"]
    with Bottle(project.path, watch=True) as bottle:
        assert contents(bottle) == []
        for number in range(capacity + 10):
            os.utime(paths[number % 2])
        project.write(".pillbox/n/late.md", "late")
        assert contents(bottle) == ["late"]


@pytest.mark.skipif(sys.platform != "linux", reason="the watcher needs inotify")
@pytest.mark.anyio
async def test_a_server_lists_no_folder_to_notice_a_change(project, monkeypatch):
    project.write(".pillbox/n/a.md", "old")
    async with agent_in(project.path) as agent:
        await agent("pill_search")
        project.write(".pillbox/n/a.md", "new")
        listings, scandir = [], os.scandir
        monkeypatch.setattr(os, "scandir", lambda path: listings.append(path) or scandir(path))
        assert "  new" in await agent("pill_search")
        assert listings == []
    project.titles()
    assert listings, "Without the watcher, the same search does list folders."


@pytest.mark.skipif(sys.platform != "linux", reason="the watcher needs inotify")
def test_a_server_drops_a_file_that_was_deleted_while_another_process_indexed_it(project, monkeypatch):
    def delete_it_meanwhile(path, data):
        if path.endswith("ghost.md"):
            ghost.unlink()
            answers.append(threads.submit(contents, server))
            wait(answers, timeout=0.3)
        return parse(path, data)

    answers, parse = [], documents.parse
    with Bottle(project.path, watch=True) as server, ThreadPoolExecutor(1) as threads:
        server.search()
        ghost = project.write(".pillbox/ghost.md", "boo")
        monkeypatch.setattr(documents, "parse", delete_it_meanwhile)
        project.titles()
        assert answers[0].result() == contents(server) == []


def test_a_server_that_cannot_watch_scans_once_for_a_write(project, monkeypatch):
    scopes, list_files = [], scan.scan
    monkeypatch.setattr(Watcher, "start", lambda base, top: None)
    with Bottle(project.path, watch=True) as server:
        work = project.work
        monkeypatch.setattr(
            scan, "scan", lambda base, path, *rest: scopes.append(path) or list_files(base, path, *rest)
        )
        server.store(work, "Title", "")
    assert scopes.count(".pillbox") == 1


def test_reading_leaves_the_work_tree_clean(project):
    pill = project.store("Clean", files=["a.py"])
    project.write(".pillbox/by-hand.md", "no header")
    project.commit()
    for command in (["search", "clean"], ["pill", "show", pill.id], ["reindex"], ["check"], ["context"], ["review"]):
        project.run(*command)
    assert project.git("status", "--porcelain", "--ignored") == ""


class Churn:
    """Seeded changes to a bottle's files. Each pill holds one word that no other has had."""

    def __init__(self, project):
        self.project = project
        self.random = random.Random(6)
        self.root = project.path / ".pillbox"
        self.count = 0
        self.commits = [project.commit()]

    def pills(self):
        return sorted(self.root.glob("*/**/*.md"))

    def fresh(self):
        self.count += 1
        return f"{self.count:06}"

    def step(self):
        pills, name = self.pills(), self.fresh()
        pill = self.random.choice(pills) if pills else None
        action = self.random.choices(
            [
                "add",
                "folder",
                "edit",
                "replace",
                "rename",
                "move folder",
                "delete",
                "drop folder",
                "commit",
                "checkout",
            ],
            [8, 8, 25, 8, 10, 6, 10 if len(pills) < 30 else 60, 2, 2, 4],
        )[0]
        if pill is None or action in ("add", "folder"):
            folder = pill.parent if pill and action == "add" else self.root / f"m{name[-1]}" / name
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.md").write_text(f"---\nid: p0000{name}\n---\nword {name}\n")
        elif action == "edit":
            with pill.open("r+b") as file:
                file.seek(-7, os.SEEK_END)
                file.write(name.encode())
        elif action == "replace":
            (self.project.path / "draft").write_text(f"{pill.read_text()[:-7]}{name}\n")
            (self.project.path / "draft").replace(pill)
        elif action == "rename":
            pill.rename(self.random.choice(pills).parent / f"{name}.md")
        elif action == "move folder":
            pill.parent.rename(self.root / name)
        elif action == "delete":
            pill.unlink()
        elif action == "drop folder":
            shutil.rmtree(pill.parent)
        else:
            self.commits.append(self.project.commit())
            if action == "checkout":
                self.project.git("checkout", "--quiet", self.random.choice(self.commits))


@pytest.mark.anyio
@both_ways
async def test_a_thousand_changes_against_a_live_server_give_no_stale_answer(project, watch):
    churn = Churn(project)
    async with stdio_agent(project.path, env={"PILLBOX_WATCH": str(int(watch))}) as agent:
        for step in range(1000):
            churn.step()
            reply = await agent("pill_search", query="word", limit=100)
            words = [line.split()[1] for line in reply.splitlines() if line.startswith("  word ")]
            on_disk = {(text[8:19], text[-7:-1]) for path in churn.pills() for text in [path.read_text()]}
            assert set(zip(listed(reply), words, strict=True)) == on_disk, step
        if sys.platform == "linux":
            assert bool(inotify_watches_of_children()) == watch


def inotify_watches_of_children():
    children = [pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()]
    return [
        path for pid in children for path in Path(f"/proc/{pid}/fdinfo").iterdir() if "inotify wd:" in path.read_text()
    ]
