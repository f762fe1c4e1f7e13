"""Prompts that are matched by the real model, in the hook or in a running server."""

import socket
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from pillbox.recall import closeness
from pillbox.search.semantic.embedding import Embedder, ModelFailure
from pillbox.store.workspace import Workspace
from tests.project import listed, stdio_agent
from tests.recall.session import Session, write_pill

PARAPHRASE = "Which relational database did we choose?"
needs_sockets = pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="needs Unix sockets")


@pytest.fixture
def sockets(monkeypatch):
    """In a home store with a short path, since that of a socket may have only about 100 bytes."""
    with tempfile.TemporaryDirectory() as store:
        monkeypatch.setenv("PILLBOX_HOME", store)
        yield Path(store, "cache", "sockets")


@pytest.fixture
def postgres(sockets, project, downloaded):
    project.store("Refunds go through Stripe", "Never edit the ledger by hand.")
    pill = project.store("Use PostgreSQL for storage", "We picked Postgres over Mongo for its transactions.")
    project.run("model", "download", downloaded)
    return pill


def test_the_model_finds_a_paraphrase_unless_it_is_turned_off(project, session, postgres, monkeypatch):
    assert session.prompt("Write a poem about giraffes") == ""
    assert listed(session.prompt(PARAPHRASE)) == [postgres.id]
    monkeypatch.setenv("PILLBOX_SEMANTIC", "0")
    assert Session(project.path, "two").prompt(PARAPHRASE) == ""


@needs_sockets
@pytest.mark.anyio
async def test_a_running_server_spares_the_hook_the_model(project, session, postgres, sockets, monkeypatch):
    def fail(*_):
        raise ModelFailure("The hook used a model of its own.")

    project.run("reindex")
    monkeypatch.setattr(Embedder, "embed", fail)
    async with stdio_agent(project.path):
        (path,) = sockets.iterdir()
        assert sockets.stat().st_mode & 0o077 == 0
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(path))
            connection.sendall(b"not JSON\n")
        assert listed(session.prompt(PARAPHRASE)) == [postgres.id]
    assert list(sockets.iterdir()) == []


@needs_sockets
def test_a_stuck_server_leaves_it_to_keywords_and_a_dead_one_is_cleared(
    project, session, postgres, sockets, monkeypatch
):
    monkeypatch.setenv("PILLBOX_HOOK_PATIENCE", "1")
    with closing(Workspace(sockets.parents[1], str(project.path))) as workspace, closeness.served(workspace):
        (path,) = sockets.iterdir()
    with socket.socket(socket.AF_UNIX) as stuck:
        stuck.bind(str(path))
        stuck.listen()
        assert "Never edit" in session.prompt("Do refunds go through Stripe or the ledger?")
    assert listed(session.prompt(PARAPHRASE)) == [postgres.id] and not path.exists()


def test_a_prompt_does_not_wait_for_many_new_pills_to_be_embedded(project, session, postgres):
    for number in range(300):
        write_pill(project, number, f"Release {number} of the mobile app")
    assert "Never edit" in session.prompt("Do refunds go through Stripe or the ledger?")
    assert project.json("status")["semantic"]["missing"] > 200
