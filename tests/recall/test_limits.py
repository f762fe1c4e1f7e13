"""No single file, and no failure of what is optional, keeps the pinned pills and capsules from a start."""

import os
import subprocess
import sys
import threading

import pytest

from pillbox.index.scan import MAX_DEPTH
from pillbox.recall import conversations
from pillbox.safety import screening
from tests.project import agent_in, index_being_written, listed
from tests.recall.session import settle, told, write_pill

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs long paths, pipes, links and resource limits")


@pytest.fixture
def pinned(project, capsules):
    """The ids of a committed pinned pill that cites a file, and of a pinned capsule."""
    project.write("rates.py", "RATE = 3\n")
    pill = project.store("Whole numbers", "`RATE` is never a float.", files=["rates.py"], pinned=True)
    project.commit("Learn")
    return [pill.id, capsules.store("Tabs", "I indent with tabs.", pinned=True).pill.id]


@pytest.fixture
def too_deep(project):
    folder = ".pillbox" + "/d" * 1_100
    subprocess.run(["mkdir", "-p", folder], cwd=project.path, check=True)
    project.write(f"{folder}/deep.md", "At the bottom")
    yield
    # Python's own `rmtree` recurses.
    subprocess.run(["rm", "-r", ".pillbox/d"], cwd=project.path, check=True)


@posix_only
def test_a_pill_1100_folders_deep_is_a_problem_and_silences_nothing(project, session, pinned, too_deep):
    assert set(pinned) <= set(listed(session.start()))
    assert "more than 100 folders deep" in project.run("check", code=1).stdout
    assert project.titles("float") == ["Whole numbers"]


@posix_only
@pytest.mark.anyio
async def test_a_server_reports_folders_that_grow_too_deep(project, pinned):
    async with agent_in(project.path) as agent:
        await agent("bottle_context")
        project.write(".pillbox" + "/d" * MAX_DEPTH + "/last.md", "Within reach")
        project.write(".pillbox" + "/d" * (MAX_DEPTH + 1) + "/lost.md", "Beyond reach")
        text = await agent("bottle_context")
    assert pinned[0] in text and "] last" in text and "] lost" not in text and "Problems" in text


@posix_only
def test_a_pipe_a_loop_and_a_huge_file_named_like_pills_are_problems(project, session, pinned):
    os.mkfifo(project.path / ".pillbox/pipe.md")
    os.symlink("loop.md", project.path / ".pillbox/loop.md")
    project.write(".pillbox/huge.md", "x" * (2 << 20))
    assert set(pinned) <= set(listed(session.start()))
    report = project.run("check", code=1).stdout
    assert all(f".pillbox/{name}.md:1: error" in report for name in ("pipe", "loop", "huge"))


@pytest.mark.parametrize("cited", ["data/table.py", "data"])
def test_a_large_file_is_compared_by_its_id_and_never_loaded(project, session, cited, monkeypatch):
    project.write("data/table.py", "RATE = 3\n" + "filler = 1\n" * 200_000)
    pill = project.store("Whole numbers", "`RATE` is never a float.", files=[cited], pinned=True)
    project.commit("Learn")
    assert "files changed" not in session.start()
    project.write("data/table.py", "RATE = 3\n" + "filler = 2\n" * 200_000)
    project.commit("Refill")
    loaded = []
    monkeypatch.setattr("pillbox.git.runner.Git.contents", lambda _, ids: loaded.extend(ids) or iter(()))
    text = session.start("clear")
    assert pill.id in text and f"files changed: {cited}" in text and not loaded


def test_a_pill_with_a_huge_list_of_files_has_unknown_drift(project, session, pinned):
    write_pill(project, "broad", "Everything", files=[f"f{number}" for number in range(1_001)])
    project.commit("Cite it all")
    assert "drift unknown" in project.run("search", "everything").stdout
    assert set(pinned) <= set(listed(session.start()))


@posix_only
def test_a_disk_that_takes_no_byte_still_gives_the_start(project, session, pinned):
    write_pill(project, "new", "Not indexed yet")
    command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", sys.executable, "-m", "pillbox", "hook", "claude-code"]
    done = subprocess.run(command, input=session.payload("SessionStart"), capture_output=True, text=True)
    assert set(pinned) <= set(listed(told(done.stdout))) and not done.stderr


def test_a_record_that_another_hook_holds_does_not_keep_the_start_back(project, session, pinned, impatient):
    with conversations.opened(project.core.folder.cache.folder, "one", ""):
        assert set(pinned) <= set(listed(session.start()))


def test_a_bug_in_the_labels_is_reported_beside_the_pinned_pills(project, session, pinned, monkeypatch):
    monkeypatch.setattr("pillbox.drift.findings.drifted", lambda *_: 1 / 0)
    for text in (session.start(), project.run("context", "--hook").stdout):
        assert listed(text) == pinned and "ZeroDivisionError" in text and "drift unknown" in text


def test_labels_that_never_end_are_left_behind_and_tried_once_more(session, pinned, impatient, monkeypatch):
    tries, end = [], threading.Event()
    monkeypatch.setattr("pillbox.recall.context.gather", lambda *_, **__: tries.append(1) or end.wait())
    assert listed(session.start()) == pinned
    assert pinned[0] not in "".join(session.read("README.md") for _ in range(3))
    end.set()
    assert len(tries) == 2


def test_without_the_index_only_live_pinned_pills_arrive_and_they_come_once(project, session, pinned, monkeypatch):
    old = project.store("Replaced", pinned=True)
    project.store("Its successor", supersedes=[old.id])
    revived = project.store("Revived", pinned=True)
    project.bottle.discard(project.store("A mistake", supersedes=[revived.id]).id)
    project.bottle.discard(project.store("Thrown out", pinned=True).id)
    with monkeypatch.context() as patch, index_being_written(project):
        patch.setenv("PILLBOX_HOOK_PATIENCE", "0")
        write_pill(project, "new", "Not indexed yet")
        settle()
        text = session.start()
    assert set(listed(text)) == {*pinned, revived.id} and "still indexing" in text
    late = session.read("README.md")
    assert "Not indexed yet" in late and pinned[0] not in late


def test_without_the_index_a_huge_pinned_pill_leaves_room_for_the_others(project, session, pinned, impatient):
    with index_being_written(project):
        project.write(".pillbox/huge.md", f"---\npinned: true\nfiles: {list(map(str, range(90_000)))}\n---\n")
        for number in range(30):
            project.write(f".pillbox/{number}.md", "---\npinned: true\n---\n" + "word " * 200)
        text = session.start()
    assert set(pinned) <= set(listed(text)) and "pinned pills (bottle_context)" in text and len(text) <= 10_000


def test_without_the_index_a_pill_that_is_slow_to_screen_silences_no_other(
    project, session, pinned, impatient, monkeypatch
):
    hostile = "<!--a--> " + "![[a](" * 4_800
    end, screen = threading.Event(), screening.markdown

    def endless_if_hostile(text):
        return end.wait() and "" if hostile in text else screen(text)

    old = project.store("Replaced", pinned=True)
    with index_being_written(project):
        monkeypatch.setattr(screening, "markdown", endless_if_hostile)
        project.write(".pillbox/a.md", f"---\npinned: true\n---\n{hostile}\n")
        project.write(".pillbox/b.md", f"---\nsupersedes: [{old.id}]\n---\n{hostile}\n")
        project.write(".pillbox/c.md", "---\npinned: true\ndiscarded: true\n---\nThrown out\n")
        text = session.start()
        end.set()
    assert listed(text) == pinned and "never a float" in text and "Left out: 1 pinned pill (bottle_context)" in text


def test_without_the_index_no_credential_or_hidden_text_arrives(project, session, pinned, impatient):
    with index_being_written(project):
        project.write(".pillbox/raw.md", "---\npinned: true\n---\nSeen <!-- unseen --> DB_PASSWORD=Xk29fLq8zPw1\n")
        cut = "---\npinned: true\n---\n[a][unseen]\n" + "word " * 7_000 + "\n\n[unseen]: https://example.com\n"
        project.write(".pillbox/long.md", cut)
        text = session.start()
    assert "] raw" in text and "] long" in text and "unseen" not in text and "Xk29" not in text


def test_a_newer_format_is_not_read_from_its_files_either(project, session, pinned):
    project.write(".pillbox/bottle.yaml", "format: 99\n")
    text = session.start()
    assert "unsupported_format" in text and listed(text) == pinned[1:]
