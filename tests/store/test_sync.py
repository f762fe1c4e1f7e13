import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler

import pytest

from pillbox.git.remote import without_credential
from pillbox.store import token
from pillbox.store.capsules import Capsules
from pillbox.store.sync import sync
from tests.cli.terminal import in_terminal
from tests.project import git, pillbox, refused


@pytest.fixture
def capsules(home):
    with closing(Capsules(home / ".pillbox")) as opened:
        yield opened


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machines(tmp_path, remote):
    """Two home stores that share one capsule."""
    with closing(Capsules(tmp_path / "laptop")) as laptop, closing(Capsules(tmp_path / "desktop")) as desktop:
        id = laptop.store("Shared", "Original").pill.id
        sync(laptop, str(remote))
        sync(desktop, str(remote))
        yield laptop, desktop, id


def contents(capsules):
    return sorted(hit.pill.content for hit in capsules.search().hits)


def test_only_capsules_travel(project, capsules, remote, home):
    project.run("search")
    project.run("capsule", "store", "Mine", "Text")
    for name in ("token", "capsules/token", "capsules/x.md.tmp"):
        (capsules.home / name).write_text("private")
    assert "Sent 1 change" in pillbox(remote.parent, "capsule", "sync", "remote.git").stdout
    assert git(remote, "ls-tree", "-r", "--name-only", "main") == capsules.search().hits[0].pill.path
    assert "Sent 0 changes, and received 0" in pillbox(home, "capsule", "sync").stdout


def test_additions_edits_and_purges_travel_both_ways(machines):
    laptop, desktop, id = machines
    laptop.revise(id, content="Edited")
    desktop.store("Other", "Added")
    for machine in (laptop, desktop, laptop):
        sync(machine)
    assert contents(laptop) == contents(desktop) == ["Added", "Edited"]
    desktop.purge(id)
    for machine in (desktop, laptop):
        sync(machine)
    assert contents(laptop) == ["Added"]


def test_on_a_conflict_both_versions_are_kept(machines):
    laptop, desktop, id = machines
    laptop.revise(id, content="From the laptop")
    desktop.revise(id, content="From the desktop")
    assert [len(sync(machine).both_kept) for machine in (laptop, desktop, laptop)] == [0, 1, 0]
    assert contents(laptop) == contents(desktop) == ["From the desktop", "From the laptop"]
    assert laptop.search().problems == ()


def test_an_edit_outlives_a_purge_and_a_lost_folder_deletes_nothing(machines):
    laptop, desktop, id = machines
    laptop.purge(id)
    desktop.revise(id, content="Edited")
    for machine in (laptop, desktop, laptop):
        sync(machine)
    assert contents(laptop) == ["Edited"]
    shutil.rmtree(laptop.home / "capsules")
    sync(laptop)
    assert contents(laptop) == ["Edited"]


def test_a_missing_or_refusing_remote_changes_nothing(machines, capsules, remote, tmp_path):
    with refused("validation_error", "No remote is set"):
        sync(capsules)
    with refused("validation_error", "not a git remote"):
        sync(capsules, "--upload-pack=x")
    laptop, desktop, id = machines
    with refused("storage_error", "ls-remote"):
        sync(laptop, str(tmp_path / "nowhere"))
    desktop.revise(id, content="Edited")
    sync(desktop)
    laptop.store("Other", "Added")
    (remote / "hooks").mkdir(exist_ok=True)
    (remote / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    (remote / "hooks/pre-receive").chmod(0o755)
    with refused("storage_error", "push"):
        sync(laptop)
    assert contents(laptop) == ["Added", "Original"]
    (remote / "hooks/pre-receive").unlink()
    sync(laptop)
    assert contents(laptop) == ["Added", "Edited"]


@pytest.mark.parametrize("branch", ["main", "develop"])
@pytest.mark.parametrize("path", ["src/app.py", "README.md", "LICENSE", "capsules/app.py"])
def test_a_remote_that_holds_anything_else_on_any_branch_is_refused(capsules, remote, branch, path):
    capsules.store("Mine", "Text")
    git(remote.parent, "init", "--quiet", "other")
    other = remote.parent / "other"
    (other / path).parent.mkdir(exist_ok=True)
    (other / path).write_text("Text")
    git(other, "add", ".")
    git(other, "commit", "--quiet", "--message", "Start")
    git(other, "push", "--quiet", remote, f"HEAD:refs/heads/{branch}")
    before = git(remote, "for-each-ref")
    with refused("validation_error", f"holds '{path}'.*on '{branch}'.*empty private"):
        sync(capsules, str(remote))
    assert git(remote, "for-each-ref") == before
    assert not (capsules.home / "sync.git").exists()


def test_a_remembered_remote_is_refused_once_it_holds_a_project(machines, remote, project):
    laptop, _, _ = machines
    project.commit()
    project.git("push", "--quiet", remote, "main:code")
    laptop.store("Other", "Added")
    with refused("validation_error", "no capsule"):
        sync(laptop)
    git(remote, "branch", "-D", "code")
    assert len(sync(laptop).sent) == 1


def test_the_remote_of_a_known_project_is_refused_while_it_is_still_empty(project, remote, locked_server):
    project.run("search")
    project.run("capsule", "store", "Mine", "Text")
    project.git("remote", "add", "origin", remote)
    project.git("remote", "add", "forge", f"http://{locked_server}/team/shop.git")
    for url in (remote, remote.as_uri(), f"http://me@{locked_server}/team/shop"):
        assert "belongs to the project 'shop'" in project.run("capsule", "sync", url, code=1).stderr
    assert git(remote, "for-each-ref") == ""


def files_holding(word, folder):
    return [path for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


@pytest.fixture
def served_remote(machines, remote, monkeypatch):
    """The address of a local server from which the remote can be fetched, as plain files."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            # Git puts the file's name after the whole URL, query and all.
            return str(remote) + re.sub(r"^/a.git(\?t=sesame)?|[?&]service=.*", "", path)

        def log_message(self, *details):
            pass

    git(remote, "update-server-info")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("url", ["http://me:sesame@{}/a.git", "http://sesame@{}/a.git", "http://{}/a.git?t=sesame"])
def test_no_credential_in_the_url_is_kept(capsules, home, served_remote, url):
    said = pillbox(home, "capsule", "sync", url.format(served_remote)).output
    assert "received 1" in said and "not remembered" in said
    assert files_holding("sesame", home) == []
    assert pillbox(home, "capsule", "sync").output == "Sent 0 changes, and received 0.\n"


def test_a_credential_that_release_2_kept_is_removed_even_if_the_sync_fails(machines, locked_server):
    laptop, _, _ = machines
    url = f"http://me:sesame@{locked_server}/a.git?t=sesame"
    git(laptop.home, "config", "--file", "sync.git/config", "pillbox.remote", url)
    (laptop.home / "sync.git/FETCH_HEAD").write_text(f"branch 'main' of {url}\n")
    with refused("storage_error", "credential helper"):
        sync(laptop)
    assert files_holding("sesame", laptop.home) == []


def test_the_user_of_an_ssh_address_is_kept():
    for url in ("git@example.com:you/capsules.git", "ssh://git@example.com:2222/capsules.git", "/srv/a@b/what?.git"):
        assert without_credential(url) == url
    assert without_credential("ssh://git:sesame@example.com/capsules.git") == "ssh://git@example.com/capsules.git"


@pytest.mark.parametrize("command", [("search",), ("capsule", "search")])
def test_a_home_folder_that_is_a_repository_shows_nothing_new(project, home, remote, command):
    def untracked():
        return git(home, "status", "--porcelain", "--untracked-files=all", "--", ".pillbox")

    git(home, "init", "--quiet")
    project.run("search")
    project.run("capsule", "store", "Mine", "Text")
    token.kept(home / ".pillbox")
    assert "Sent 1 change" in project.run("capsule", "sync", remote).stdout
    assert untracked() == ""
    # As release 2 left it.
    (home / ".pillbox/.gitignore").unlink()
    assert "capsules/mine" in untracked()
    project.run(*command)
    assert untracked() == ""


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@contextmanager
def stalled_sync(capsules, remote, at):
    """Runs a sync that the remote holds up until the block ends. Later syncs pass freely."""
    reached, released = remote.parent / "reached", remote.parent / "released"
    wait = f"if mkdir '{reached}' 2>/dev/null; then until [ -e '{released}' ]; do sleep 0.02; done; fi"
    if at == "fetch":
        script(remote.parent / "slow-pack", f'{wait}\nexec "$@"')
        git(remote, "config", "--global", "uploadpack.packObjectsHook", remote.parent / "slow-pack")
    else:
        script(remote / "hooks" / at, wait)
    with closing(Capsules(capsules.home)) as own, ThreadPoolExecutor() as pool:
        running = pool.submit(sync, own)
        try:
            while not reached.exists():
                assert not running.done(), running.result()
                time.sleep(0.01)
            yield running
            assert not running.done()
        finally:
            released.touch()


def run_process(folder, *arguments, input=""):
    done = subprocess.run(["pillbox", *arguments], cwd=folder, input=input, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("at", ["fetch", "pre-receive"])
def test_other_commands_finish_while_the_remote_stalls(machines, remote, project, monkeypatch, at):
    laptop, desktop, id = machines
    desktop.revise(id, content="Edited")
    sync(desktop)
    laptop.store("Before", "Before")
    monkeypatch.setenv("PILLBOX_HOME", str(laptop.home))
    with stalled_sync(laptop, remote, at) as running:
        run_process(project.path, "search")
        assert "shop" in (laptop.home / "bottles.json").read_text()
        run_process(project.path, "capsule", "store", "Meanwhile", "Meanwhile", "--pinned")
        assert "Meanwhile" in run_process(project.path, "capsule", "search")
        event = json.dumps({"cwd": str(project.path)})
        assert "Meanwhile" in run_process(project.path, "context", "--hook", input=event)
    assert len(running.result().received) == 1
    assert contents(laptop) == ["Before", "Edited", "Meanwhile"]
    sync(laptop)
    sync(desktop)
    assert contents(desktop) == ["Before", "Edited", "Meanwhile"]


def test_edits_and_purges_made_during_the_push_survive_and_travel_next_time(machines, remote):
    laptop, desktop, id = machines
    desktop.revise(id, content="From the desktop")
    sync(desktop)
    edited, purged = (laptop.store(title, title).pill.id for title in ("Draft", "Mistake"))
    with stalled_sync(laptop, remote, "pre-receive") as running:
        laptop.revise(id, content="From the laptop")
        laptop.revise(edited, content="Final")
        laptop.purge(purged)
    assert len(running.result().both_kept) == 1
    sync(laptop)
    sync(desktop)
    assert contents(laptop) == contents(desktop) == ["Final", "From the desktop", "From the laptop"]


def test_a_folder_lost_during_the_push_deletes_nothing(machines, remote):
    laptop, _, _ = machines
    laptop.store("Other", "Added")
    with stalled_sync(laptop, remote, "pre-receive") as running:
        shutil.rmtree(laptop.home / "capsules")
    running.result()
    assert contents(laptop) == ["Added", "Original"]


@pytest.mark.parametrize("at", ["fetch", "pre-receive", "post-receive"])
def test_a_sync_that_another_overtakes_undoes_nothing(machines, remote, at):
    laptop, desktop, id = machines
    desktop.revise(id, content="Edited")
    sync(desktop)
    edited, purged = (laptop.store(title, title).pill.id for title in ("Draft", "Mistake"))
    with stalled_sync(laptop, remote, at) as running:
        laptop.revise(edited, content="Final")
        laptop.purge(purged)
        assert sync(laptop).both_kept == []
        laptop.revise(id, content="Edited again")
    assert running.result().both_kept == []
    sync(desktop)
    assert contents(laptop) == contents(desktop) == ["Edited again", "Final"]
    assert git(laptop.home / "sync.git", "for-each-ref", "refs/pillbox/snapshots") == ""


def test_a_remote_that_moved_meanwhile_asks_for_another_sync(machines, remote):
    laptop, desktop, id = machines
    laptop.store("Other", "Added")
    with stalled_sync(laptop, remote, "pre-receive") as running:
        desktop.revise(id, content="Edited")
        sync(desktop)
    with refused("conflict", "remote changed during this sync.*sync` again"):
        running.result()
    assert contents(laptop) == ["Added", "Original"]
    sync(laptop)
    assert contents(laptop) == ["Added", "Edited"]


def test_a_refused_push_gives_the_remotes_reason_and_what_to_do(machines, remote):
    laptop, _, _ = machines
    laptop.store("Other", "Added")
    script(remote / "hooks/pre-receive", r"printf 'Ferm\351 on Fridays\n'; exit 1")
    with refused("storage_error", "(?s)refused the push.*on Fridays.*hook declined.*push to main"):
        sync(laptop)


def test_a_remote_that_never_answers_is_given_up(machines, remote, monkeypatch):
    laptop, _, _ = machines
    laptop.store("Other", "Added")
    script(remote / "hooks/pre-receive", "sleep 600")
    monkeypatch.setattr("pillbox.git.remote.TIMEOUT", 2)
    with refused("storage_error", "no answer in 2 seconds"):
        sync(laptop)


def test_a_sha256_remote_syncs(tmp_path):
    git(tmp_path, "init", "--quiet", "--object-format=sha256", "--initial-branch=trunk", "seed")
    git(tmp_path / "seed", "commit", "--quiet", "--allow-empty", "--message", "Start")
    git(tmp_path, "clone", "--quiet", "--bare", "seed", "long.git")
    with closing(Capsules(tmp_path / "laptop")) as laptop, closing(Capsules(tmp_path / "desktop")) as desktop:
        laptop.store("Shared", "Original")
        for machine in (laptop, desktop):
            sync(machine, str(tmp_path / "long.git"))
        assert contents(desktop) == ["Original"]


def test_a_sync_from_a_git_hook_leaves_the_hooks_repository_alone(project, capsules, remote, monkeypatch):
    capsules.store("Mine", "Text")
    folder = project.path / ".git"
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    inherited = {"DIR": folder, "COMMON_DIR": folder, "INDEX_FILE": folder / "index", "WORK_TREE": project.path}
    for name, path in inherited.items():
        monkeypatch.setenv(f"GIT_{name}", str(path))
    assert len(sync(capsules, str(remote)).sent) == 1
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
    assert os.environ["GIT_DIR"] == str(folder)


@pytest.fixture
def locked_server(monkeypatch):
    """The address of a local server that asks everyone for a password."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *details):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    "url",
    ["http://me:sesame@{}/a.git", "http://sesame@{}/a.git", "http://a:b@{}/a.git?t=sesame", "http://me:sesame@{}/\n"],
)
def test_no_credential_in_the_url_is_printed(home, locked_server, url):
    said = pillbox(home, "capsule", "sync", url.format(locked_server), code=1).output
    assert locked_server in said
    assert "sesame" not in said


def test_a_terminal_shows_a_progress_bar_and_a_pipe_does_not(capsules, remote, home):
    capsules.store("One", "Text")
    assert "Syncing" in in_terminal(home, "capsule", "sync", str(remote))
    capsules.store("Two", "Text")
    assert pillbox(home, "capsule", "sync").output == "Sent 1 change, and received 0.\n"


def test_without_git_it_says_to_install_git(remote, home):
    command = [sys.executable, "-m", "pillbox", "capsule", "sync", str(remote)]
    done = subprocess.run(command, env=os.environ | {"PATH": str(home)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Install git" in done.stderr


def test_no_other_command_imports_gitpython(project):
    program = """
import importlib, pkgutil, sys, pillbox
from pillbox.cli import cli
for module in pkgutil.walk_packages(pillbox.__path__, "pillbox."):
    if module.name != "pillbox.__main__" and ".semantic." not in module.name:
        importlib.import_module(module.name)
for command in (["capsule", "store", "Mine", "Text"], ["capsule", "search"], ["search"], ["status"]):
    cli(command, standalone_mode=False)
assert "git" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=project.path, check=True)
