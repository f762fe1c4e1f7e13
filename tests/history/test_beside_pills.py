"""Where commits stand beside pills: in the context, in `why` and after `init`. They never become pills."""

import shlex

import pytest

from tests.history.past import change, subjects, subjects_in
from tests.project import agent_in, listed, pillbox


@pytest.mark.anyio
async def test_the_context_has_commits_and_files_after_the_pills_and_within_its_budget(shop):
    pill = shop.store("Webhooks are signed")
    shop.store("Prices are in cents")
    async with agent_in(shop.path) as agent:
        whole = await agent("bottle_context", query="webhooks")
        parts = ["Webhooks are signed", "Prices are in cents", "Retry webhooks with backoff", "Files most likely"]
        assert sorted(parts, key=whole.index) == parts
        for budget in range(200, len(whole), 40):
            reply = await agent("bottle_context", query="webhooks", max_chars=budget)
            assert len(reply) <= budget
            assert pill.id in listed(reply) or not subjects_in(reply)
        assert subjects_in(await agent("bottle_context")) == []


def test_an_empty_bottle_says_that_history_can_be_searched_if_there_is_any(shop, tmp_path_factory):
    assert "history_search" in shop.run("context").stdout
    shop.store("Webhooks are signed")
    assert "history_search" not in shop.run("context").stdout
    folder = tmp_path_factory.mktemp("plain")
    pillbox(folder, "init")
    assert "history" not in pillbox(folder, "context", "webhooks").stdout


def test_commits_are_not_searched_counted_or_exported_as_pills(shop):
    assert subjects(shop, "webhooks")
    assert shop.titles("webhooks") == shop.titles() == []
    assert "0 pills" in shop.run("context", "webhooks").stdout
    assert "webhooks" not in shop.run("export").stdout


def test_a_commit_that_only_stores_pills_is_no_part_of_the_history(shop):
    shop.store("Webhooks are signed")
    shop.commit("Add a pill on webhooks")
    assert subjects(shop, "webhooks") == ["Retry webhooks with backoff"]


def test_why_gives_the_pills_about_the_symbol_first_and_then_the_commits(project):
    project.write("cart.py", "def total():\n    return 1\n\n\ndef shipping():\n    return 2\n")
    project.commit("Add a cart")
    on_symbol = project.store("Totals include tax", files=["cart.py#total"])
    on_file = project.store("Carts are never saved", files=["cart.py"])
    project.store("Something else")
    found = project.json("why", "cart.py:2")
    assert found["symbol"] == "total"
    assert [pill["id"] for pill in found["pills"]] == [on_symbol.id, on_file.id]
    printed = project.run("why", "cart.py#total").stdout
    assert printed.index(on_file.id) < printed.index("Add a cart")


def test_why_refuses_a_path_that_never_existed(shop):
    assert "spelling" in shop.run("why", "billing/nothing.py", code=1).stderr


def test_init_ends_with_the_commits_a_command_that_imports_and_the_next_step(shop):
    shop.write("CLAUDE.md", "# Rules\n\n## Money\n\nKeep prices in cents, never in floats.\n")
    shop.write("our docs/adr/0001-sqlite.md", "# Use SQLite\n\nIt needs no server.\n")
    change(shop, "Write things down", "vendor/lib/AGENTS.md")
    *_, commits, importing, next_step = shop.run("init").stdout.splitlines()
    assert commits.startswith("7 commits can be searched")
    assert "pillbox setup" in next_step
    command = shlex.split(importing.split("`")[1])
    assert command == ["pillbox", "import", "CLAUDE.md", "our docs/adr"]
    shop.run(*command[1:])
    assert shop.titles("SQLite")


def test_the_import_command_of_init_runs_from_where_init_was_run(shop):
    shop.write("billing/CLAUDE.md", "# Rules\n\n## Money\n\nKeep prices in cents, never in floats.\n")
    importing = shop.run("init", "billing").stdout.splitlines()[-2]
    shop.run(*shlex.split(importing.split("`")[1])[1:])
    assert shop.titles() == []
    assert "cents" in pillbox(shop.path / "billing", "search", "cents").stdout


def test_init_outside_a_repository_says_why_there_is_no_history(tmp_path):
    assert "not in a git repository" in pillbox(tmp_path, "init").stdout
