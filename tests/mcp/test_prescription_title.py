"""Storing a pill in one call, by the title of its prescription."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from pillbox import Bottle
from tests.project import agent_in, refused
from tests.web.serving import API, client_in, failure, files_of


def store(bottle, title, work="Add login", **fields):
    return bottle.store(None, title, "", prescription_title=work, **fields).pill.prescription_id


@pytest.mark.anyio
async def test_the_first_pill_opens_the_prescription_and_the_next_uses_it(project):
    async with agent_in(project.path) as agent:
        first = await agent.id("pill_store", prescription_title="Add login", title="One", content="a")
        second = await agent.id("pill_store", prescription_title=" add  LOGIN ", title="Two", content="b")
    (work,) = project.json("prescription", "list")
    assert (work["title"], work["state"]) == ("Add login", "open")
    assert {project.bottle.read(id).prescription_id for id in (first, second)} == {work["id"]}


@pytest.mark.anyio
@pytest.mark.parametrize("fields", [{}, {"prescription_title": " "}, {"prescription_id": "", "prescription_title": ""}])
async def test_with_neither_a_prescription_is_still_required(project, fields):
    async with agent_in(project.path) as agent:
        error = await agent.error("pill_store", title="One", content="a", **fields)
    assert error.startswith("prescription_required") and "prescription_title" in error


def test_an_id_wins_over_a_title(project, bottle):
    assert bottle.store(project.work, "One", "", prescription_title="Other").pill.prescription_id == project.work


def test_a_closed_or_discarded_prescription_or_a_teammates_is_not_used(project, bottle):
    bottle.close_prescription(closed := store(bottle, "One"))
    bottle.discard_prescription(discarded := store(bottle, "Two"))
    own = store(bottle, "Three")
    project.git("config", "user.name", "Teammate")
    assert len({closed, discarded, own, store(bottle, "Four")}) == 4


def test_a_pill_that_is_refused_opens_no_prescription(project, bottle):
    before = files_of(project)
    with refused("not_found"):
        store(bottle, "One", supersedes=["p0000000000"])
    for title, work in (("", "Add login"), ("One", "long " * 500)):
        with refused("validation_error"):
            store(bottle, title, work)
    assert files_of(project) == before


def test_writers_that_start_at_once_share_one_prescription(project):
    ready = Barrier(4)

    def write(number):
        with Bottle(project.path) as bottle:
            ready.wait()
            return store(bottle, f"Fact {number}")

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(write, range(4)))) == 1


def test_http_takes_a_title_too(project):
    with client_in(project.path) as client:
        fields = {"title": "One", "content": "a"}
        assert failure(client.post(f"{API}/pills", json=fields))[1] == "prescription_required"
        stored = client.post(f"{API}/pills", json=fields | {"prescription_title": "Add login"})
    assert (stored.status_code, stored.json()["prescription_id"]) == (201, store(project.bottle, "Two"))
