import re

import pytest

from pillbox.review import queue
from tests.cli.terminal import in_terminal
from tests.project import refused

TEXT = "The payment provider drops webhooks under load, so retry each delivery with exponential backoff"


@pytest.fixture
def untidy(project):
    project.write(".pillbox/idle/_prescription.md", "---\nid: r1111111111\ntitle: Idle\nopened: 2020-01-01\n---\n")
    for name in ("changed", "gone", "same"):
        project.write(f"{name}.py", name)
        project.store(name, files=[f"{name}.py"])
    project.commit()
    project.write("changed.py", "two")
    (project.path / "gone.py").unlink()
    project.commit()
    project.store("Retry webhooks", TEXT)
    project.store("Webhook retries", f"{TEXT} and jitter")
    old = project.store("Old")
    for title in ("Left", "Right"):
        project.store(title, supersedes=[old.id])
    project.write(".pillbox/broken.md", "---\ntitle: A")
    return project


def kinds(project):
    return [item["kind"] for item in project.json("review")]


def test_the_queue_is_most_pressing_first(untidy):
    assert kinds(untidy) == ["problem", "files_gone", "rivals", "near_duplicates", "files_changed", "idle"]
    titles = re.findall(r"^\[\w+\] (.*)$", untidy.run("review").stdout, re.MULTILINE)
    assert sorted(titles[1:3]) == ["Left", "Right"]
    assert titles[:1] + titles[3:] == ["gone", "Retry webhooks", "Webhook retries", "changed", "Idle"]


def test_an_agents_open_prescription_is_idle_only_if_it_is_empty(project):
    header = "---\nid: r1111111111\ntitle: Task\nagent: codex\nopened: 2020-01-01\n---\n"
    project.write(".pillbox/work/_prescription.md", header)
    assert kinds(project) == ["idle"]
    project.write(".pillbox/work/a.md", "---\nid: p1111111111\ntitle: B\ncompound: note\ncreated: 2020-01-01\n---\n")
    assert kinds(project) == []


def test_a_terminal_walks_through_the_queue(untidy):
    screen = in_terminal(untidy.path, "review", typed="s\nd\nd\n1\nc\nwhat\nc\nc\n")
    assert "6 of 6" in screen
    assert kinds(untidy) == ["problem"]
    assert untidy.bottle.prescription("r111").state == "closed"
    assert "gone" in untidy.titles(state="discarded")


def test_a_terminal_can_confirm_a_pill_whose_file_is_gone(untidy):
    in_terminal(untidy.path, "review", typed="s\nc\nq\n")
    assert "files_gone" not in kinds(untidy) and "gone" in untidy.titles()


def test_a_tidy_bottle_has_nothing_to_review(project):
    project.store("Use PKCE", "A CLI cannot keep a secret")
    project.store("Retry webhooks", TEXT)
    assert project.run("review").stdout == "Nothing to review.\n"


def pairs(project):
    items = project.json("review")
    return [[pill["title"] for pill in item["pills"]] for item in items if item["kind"] == "near_duplicates"]


def test_near_duplicates_follow_each_change_without_comparing_every_pill_again(project, monkeypatch):
    text = "Webhooks are retried three times with exponential backoff before landing in the dead letter queue"
    project.store("First", text)
    other = project.store("Unrelated", "The dashboard renders slowly because of repeated queries")
    assert pairs(project) == []
    with monkeypatch.context() as patch:
        patch.setattr("pillbox.search.duplicates._compare_all", None)
        second = project.store("Second", f"{text} again")
        project.store("Third", f"{text} again today")
        assert sorted(pairs(project)) == [["First", "Second"], ["Second", "Third"]]
        project.bottle.confirm([other.id])
        project.bottle.discard(second.id)
        assert pairs(project) == [["First", "Third"]]
        project.bottle.restore(second.id)
        kept = pairs(project)
    project.run("reindex")
    assert pairs(project) == kept
    assert len(kept) == 2


def test_an_item_does_not_pass_for_dealt_with_when_the_bottle_cannot_be_read(project):
    pill = project.store("Title")
    bottle, item = project.core, queue.Item("files_changed", "", (pill,))
    assert queue.still_stands(bottle, item)
    project.write(".pillbox/bottle.yaml", "format: 99\n")
    with refused("unsupported_format"):
        queue.still_stands(bottle, item)
