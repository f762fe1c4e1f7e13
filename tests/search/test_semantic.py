"""Search by meaning, with the real default model."""

import itertools
import shutil
import sqlite3
import threading
from contextlib import closing

import anyio
import pytest

from pillbox.index.schema import SCHEMA
from pillbox.search.semantic import models
from pillbox.search.semantic.embedding import CORES, Embedder, ModelFailure
from pillbox.search.semantic.vectors import Vectors
from tests.cli.terminal import in_terminal
from tests.project import index_file, listed, stdio_agent

QUESTION = "which database did we choose"
ANSWER = "Use PostgreSQL for storage"


@pytest.fixture
def hybrid(project, downloaded):
    project.store(ANSWER, "We picked Postgres over Mongo for its transactions.")
    project.store("Latency of the dashboard", "Rendering takes five seconds because of N+1 queries.")
    project.store("Refunds go through Stripe", "Never edit the ledger by hand.")
    assert project.titles(QUESTION) == []
    project.run("model", "download", downloaded)
    return project


def fill(project, count):
    for number in range(count):
        project.write(f".pillbox/n/{number}.md", f"# Release {number} of the mobile app")


def test_a_pill_is_found_by_its_meaning_and_something_absent_is_not(hybrid):
    assert hybrid.titles(QUESTION)[0] == ANSWER
    assert hybrid.titles("slow page loads") == ["Latency of the dashboard"]
    for query in ("chocolate cake recipe", "giraffe", "zzqxv", "medieval poetry", '"database choice"', "?!"):
        assert hybrid.titles(query) == [], query


def test_meaning_respects_filters_discards_and_successors(hybrid):
    old = hybrid.bottle.search(QUESTION).hits[0].pill
    assert hybrid.titles(QUESTION, compound="bugfix") == []
    new = hybrid.store("Moved to the cloud", supersedes=[old.id])
    assert hybrid.titles(QUESTION)[0] == new.title
    for pill in (old, new):
        hybrid.bottle.discard(pill.id)
    assert ANSWER not in hybrid.titles(QUESTION)


def test_an_english_model_leaves_other_languages_to_keywords(hybrid):
    hybrid.store("Las migraciones de la base", "Se ejecutan antes de cada despliegue, en el servidor.")
    hybrid.store("部署前先清理缓存目录")
    assert hybrid.titles("migración del servidor")[0] == "Las migraciones de la base"
    assert hybrid.titles("缓存")[0] == "部署前先清理缓存目录"
    assert hybrid.titles("receta de paella con mariscos") == []


def test_hints_and_the_review_queue_see_a_paraphrase(hybrid):
    first = hybrid.store("Deploys are forbidden on Fridays", "Wait until Monday to deploy.")
    saved = hybrid.bottle.store(hybrid.work, "No deployments on a Friday", "Hold the deployment until Monday.")
    assert [pill.id for pill in saved.similar] == [first.id]
    assert [[pill["id"] for pill in item["pills"]] for item in hybrid.json("review")] == [[first.id, saved.pill.id]]


def test_nothing_is_embedded_twice(hybrid):
    fill(hybrid, 20)
    hybrid.commit()
    assert hybrid.json("status")["semantic"] == {"on": True, "missing": 23}
    assert hybrid.json("reindex")["embedded"] == 23
    hybrid.git("checkout", "--quiet", "HEAD~")
    assert hybrid.titles(QUESTION) == []
    hybrid.git("checkout", "--quiet", "main")
    assert hybrid.json("reindex")["embedded"] == hybrid.clone("clone").json("reindex")["embedded"] == 0


def before_each_text(monkeypatch, step):
    """Calls `step` whenever the model is about to embed one of the pills from `fill`."""
    embed = Embedder.embed

    def embed_after_step(self, text):
        if text.startswith("Release"):
            step()
        return embed(self, text)

    monkeypatch.setattr(Embedder, "embed", embed_after_step)


def test_each_pill_gets_the_vector_that_its_text_has_alone(project, downloaded, home):
    project.run("model", "download", downloaded)
    for number in range(40):
        project.write(f".pillbox/n/{number}.md", f"# Release {number}\n\n" + "The app is slow to start. " * number)
    assert project.json("reindex")["embedded"] == 40
    model = models.describe(home / ".pillbox")
    embedder = Embedder(downloaded, model)
    with closing(sqlite3.connect(index_file(project))) as index:
        texts = dict(index.execute("SELECT text_hash, title || char(10) || content FROM pills"))
    with closing(Vectors(models.vectors_folder(home / ".pillbox"), model.fingerprint)) as vectors:
        stored = vectors.load(list(texts))
    assert stored == {key: embedder.embed(text).astype("float16").tobytes() for key, text in texts.items()}


def test_reindex_embeds_a_text_on_every_core_at_once(hybrid, monkeypatch):
    fill(hybrid, CORES)
    before_each_text(monkeypatch, threading.Barrier(CORES, timeout=30).wait)
    assert hybrid.json("reindex")["embedded"] == CORES + 3


def test_an_interrupted_reindex_keeps_what_it_has_embedded(hybrid, monkeypatch):
    count = 10 * CORES
    fill(hybrid, count)
    calls = itertools.count(1)

    def interrupt_half_way():
        if next(calls) == count // 2:
            raise KeyboardInterrupt

    before_each_text(monkeypatch, interrupt_half_way)
    assert "Aborted" in hybrid.run("reindex", code=1).stderr
    assert 0 < hybrid.json("reindex")["embedded"] < count
    assert hybrid.json("status")["semantic"]["missing"] == 0


def test_reindex_draws_a_bar_on_a_terminal_and_none_in_a_pipe(hybrid):
    assert "Embedding" in in_terminal(hybrid.path, "reindex")
    fill(hybrid, 20)
    piped = hybrid.run("reindex")
    assert (piped.stdout, piped.stderr) == ("Indexed 23 pills, and embedded 20.\n", "")


@pytest.mark.anyio
async def test_a_server_answers_by_keywords_while_it_embeds(hybrid):
    fill(hybrid, 100)
    async with stdio_agent(hybrid.path) as agent:
        assert listed(await agent("pill_search", query=QUESTION)) == []
        assert len(listed(await agent("pill_search", query="stripe"))) == 1
        with anyio.fail_after(60):
            while ANSWER not in await agent("pill_search", query=QUESTION):
                await anyio.sleep(0.1)


@pytest.mark.parametrize("how", ["variable", "removed", "broken"])
def test_without_a_working_model_keywords_answer_and_status_says_why(hybrid, home, monkeypatch, how):
    if how == "variable":
        monkeypatch.setenv("PILLBOX_SEMANTIC", "0")
    elif how == "removed":
        hybrid.run("model", "remove")
    else:
        (home / ".pillbox/model/model.onnx").write_text("garbage")
    assert (hybrid.json("search", QUESTION), len(hybrid.json("search", "stripe"))) == ([], 1)
    reason = {"variable": "PILLBOX_SEMANTIC", "removed": "no model", "broken": "does not load"}[how]
    assert reason in hybrid.run("status").stdout


def test_a_bad_source_leaves_the_installed_model(hybrid, downloaded, tmp_path):
    assert "neither a folder" in hybrid.run("model", "download", "no such thing", code=1).stderr
    assert "not a model" in hybrid.run("model", "download", hybrid.path, code=1).stderr
    shutil.copytree(downloaded, tmp_path / "bad")
    (tmp_path / "bad/model.onnx").write_text("garbage")
    assert "does not load" in hybrid.run("model", "download", tmp_path / "bad", code=1).stderr
    assert hybrid.json("search", QUESTION)[0]["title"] == ANSWER


def test_vectors_outlive_a_chmod_and_a_new_version_of_the_index(hybrid, home, monkeypatch):
    fill(hybrid, 20)
    assert hybrid.json("reindex")["embedded"] == 23
    for path in models.vectors_folder(home / ".pillbox").iterdir():
        path.chmod(0o640)
    monkeypatch.setattr("pillbox.index.folder.SCHEMA", SCHEMA._replace(version=SCHEMA.version + 1))
    assert hybrid.json("status")["semantic"] == {"on": True, "missing": 0}


def test_the_start_hook_obeys_the_variable(hybrid, monkeypatch):
    assert ANSWER in hybrid.run("context", "--hook", "--bottle", hybrid.path, QUESTION).stdout
    monkeypatch.setenv("PILLBOX_SEMANTIC", "0")
    assert "None found" in hybrid.run("context", "--hook", "--bottle", hybrid.path, QUESTION).stdout


def test_a_pill_that_is_mostly_a_box_diagram_is_embedded(hybrid):
    hybrid.write(".pillbox/n/a.md", "# Invoices are emailed to customers\n\n" + "┌──────┐\n│      │\n└──────┘\n" * 3)
    assert hybrid.json("status")["semantic"]["missing"] == 4
    assert hybrid.titles("sending bills by mail")[0] == "Invoices are emailed to customers"


@pytest.fixture
def poison(monkeypatch):
    """The model fails on any text that has this word."""
    embed = Embedder.embed

    def fail(self, text):
        if "poison" in text:
            raise ModelFailure("out of memory")
        return embed(self, text)

    with monkeypatch.context() as patch:
        patch.setattr(Embedder, "embed", fail)
        yield patch


def test_a_text_that_the_model_fails_on_is_named_and_holds_up_no_other(hybrid, poison, caplog):
    fill(hybrid, 20)
    hybrid.write(".pillbox/n/bad.md", "# The poison pill")
    assert hybrid.json("reindex")["embedded"] == 23
    assert "The poison pill" in caplog.text
    assert hybrid.titles(QUESTION)[0] == ANSWER
    assert hybrid.titles("pill")[0] == "The poison pill"
    assert "The model failed on 1 of the texts" in hybrid.run("status").stdout
    poison.undo()
    assert hybrid.json("reindex")["embedded"] == 1
    assert "The model failed" not in hybrid.run("status").stdout


def test_a_query_that_the_model_fails_on_is_answered_by_keywords(hybrid, poison, caplog):
    assert hybrid.titles("stripe poison") == ["Refunds go through Stripe"]
    assert "answered by keywords" in caplog.text


def test_the_model_is_given_the_corrected_words_but_real_words_stay(hybrid, monkeypatch):
    hybrid.titles(QUESTION)
    embedded = []
    embed = Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    hybrid.titles("Latnecy of the dashbaord, live")
    assert embedded == ["latency of the dashboard, live"]
