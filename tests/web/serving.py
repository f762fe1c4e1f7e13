"""A real server on a free loopback port, and what the web tests do to a project."""

import re
import threading
from contextlib import closing, contextmanager

from starlette.testclient import TestClient

from pillbox.format.paths import home_store
from pillbox.store.workspace import Workspace
from pillbox.web import guard, server

TOKEN = "test-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ROOT = guard.Session(TOKEN).root
SHOP = "/bottles/shop"
API = f"/api/v1{SHOP}"
NOTE_A_KEPT_PAGE = "addEventListener('pageshow', (it) => it.persisted && sessionStorage.setItem('was-kept', 1), true)"


def workspace_in(folder):
    return closing(Workspace(home_store(None), str(folder), watch=True, known_only=True))


@contextmanager
def client_in(folder, names=None):
    with (
        workspace_in(folder) as workspace,
        TestClient(server.build(workspace, TOKEN, names), "http://127.0.0.1:4242", headers=BEARER) as client,
    ):
        yield client


@contextmanager
def served(folder):
    with workspace_in(folder) as workspace, server.listen("127.0.0.1", 0) as listener:
        ready = threading.Event()
        running = server.Server(workspace, TOKEN, listener, "127.0.0.1", ready.set)
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            assert ready.wait(60)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            running.should_exit = True
            thread.join()


def failure(response):
    assert response.json()["message"]
    return response.status_code, response.json()["code"]


def hidden(response, name):
    return re.search(rf'name="{name}" value="([^"]*)"', response.text)[1]


def files_of(project):
    return {path: path.read_bytes() for path in (project.path / ".pillbox").rglob("*") if path.is_file()}


def duplicates(project, subject="webhook"):
    words = " ".join(f"{subject}{letter}" for letter in "abcdefgh")
    return project.store(f"About {subject}", f"{words} before"), project.store(f"On {subject}", f"{words} afterwards")


def drifted(project, *titles):
    project.write("src/app.py", "one")
    pills = [project.store(title, files=["src/app.py"]) for title in titles]
    project.commit("Learn")
    project.write("src/app.py", "two")
    project.commit("Change the code")
    return pills


def idle(project):
    header = "---\nid: r0000000001\ntitle: Forgotten work\nopened: 2020-01-05T10:00:00Z\n---\n"
    return project.write(".pillbox/2020-01/forgotten-r0000000001/_prescription.md", header).parent
