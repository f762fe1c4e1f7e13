"""A whole issue or a traceback as a query, through every front end."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from tests.project import agent_in, listed, refused
from tests.web.serving import API, BEARER, SHOP, served

LONGEST = 100_000
NOISE = "".join(f'File "frame{number}.py", in call{number}\n' for number in range(4_000))


def report(telling="libvips segfault", at=LONGEST // 2):
    return f"{NOISE[:at]} {telling} {NOISE}"[:LONGEST]


@pytest.fixture
def pill(project):
    project.store("Sessions live in Redis")
    return project.store("Pin libvips", "Newer ones segfault on thumbnails.")


@pytest.mark.parametrize("at", [0, LONGEST // 2, LONGEST - 20])
def test_the_telling_words_are_found_wherever_they_stand(project, pill, at):
    assert project.titles(report(at=at)) == [pill.title]


def test_rare_words_count_for_more_than_common_ones(project, pill):
    for number in range(10):
        project.store(f"File {number}")
    assert project.titles(report())[0] == pill.title


def test_a_long_query_is_not_widened_and_respects_filters_and_successors(project, pill):
    assert project.titles(report("libvisp")) == project.titles(report(), compound="decision") == []
    new = project.store("Use Pillow", supersedes=[pill.id])
    assert project.titles(report()) == [new.title]


@pytest.mark.parametrize("unit", ["x", '"', " ", "缓存", "🙂", "a_b.", "aB"])
def test_a_long_query_of_one_thing_finds_nothing(project, pill, unit):
    assert pill.title not in project.titles(f"z{unit * LONGEST}"[:LONGEST])


def test_a_longer_query_is_refused(bottle):
    with refused("validation_error", "100,000"):
        bottle.search(report() + "x")


def test_the_command_line_takes_one(project, pill):
    assert [hit["id"] for hit in project.json("search", report())] == [pill.id]
    assert "segfault on thumbnails" in project.run("context", report()).stdout


@pytest.mark.anyio
async def test_the_tools_take_one(project, pill, capsules):
    capsule = capsules.store("I build libvips myself", "").pill
    async with agent_in(project.path) as agent:
        assert listed(await agent("pill_search", query=report())) == [pill.id]
        assert listed(await agent("capsule_search", query=report())) == [capsule.id]
        assert "segfault on thumbnails" in await agent("bottle_context", query=report())


@pytest.mark.parametrize("query", [report(), "libvips ".ljust(LONGEST, "🙂")], ids=["ascii", "emoji"])
def test_a_real_server_takes_one_for_http_and_for_the_page(project, pill, query):
    with served(project.path) as url, closing(HTTPConnection(url.removeprefix("http://"))) as connection:

        def get(path, **parameters):
            connection.request("GET", f"{path}?{urlencode(parameters)}", headers=BEARER)
            response = connection.getresponse()
            assert response.status == 200
            return response.read().decode()

        assert [hit["id"] for hit in json.loads(get(f"{API}/pills", query=query))["items"]] == [pill.id]
        assert "segfault on thumbnails" in get(f"{API}/context", query=query)
        assert pill.id in get(f"{SHOP}/search", query=query)
