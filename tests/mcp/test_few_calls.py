"""Replies that spare an agent its next call."""

import pytest
from mcp.types import Implementation

from pillbox.render.replies import MAX_REPLY, SHORT_TEXT
from tests.project import agent_in, field, listed, stdio_agent

pytestmark = pytest.mark.anyio


@pytest.fixture
async def agent(project):
    async with agent_in(project.path) as connected:
        yield connected


async def test_a_list_gives_a_short_pill_whole_and_marks_a_long_one_as_cut(agent, project):
    text = "Deploy in order:\n\n" + "\n".join(f"- step {number} of the release" for number in range(20))
    short = project.store("Short", text, before_commands=["make deploy"], before_edits=["deploy/*.yml"])
    project.store("Long", "Deploy " + "slowly " * SHORT_TEXT + "and finish")
    for reply in (
        await agent("pill_search", query="deploy"),
        await agent("pill_search"),
        await agent("prescription_context", prescription_id=project.work),
    ):
        assert short.id in listed(reply)
        assert text in reply.replace("\n  ", "\n")
        assert "  before_commands: make deploy\n  before_edits: deploy/*.yml\n" in reply
        assert "slowly…" in reply and "and finish" not in reply


async def test_one_read_gives_several_pills_and_names_the_one_that_is_missing(agent, project):
    first, second = project.store("First", "One", when=["it hangs"]), project.store("Second", "Two")
    reply = await agent("pill_read", id=second.id, ids=["p0000000000", first.id, second.id])
    assert listed(reply) == [second.id, first.id]
    assert "\n  Two\n\nCould not read p0000000000. not_found: " in reply
    assert "when: it hangs" in reply and ".pillbox/" not in reply
    assert await agent("pill_read", ids=[first.id]) == await agent("pill_read", id=first.id)


async def test_a_read_names_the_pills_that_it_has_no_room_for(agent, project):
    ids = [project.store(f"Pill {size}", "x" * size).id for size in (15_000, 15_001, 90_000, 10)]
    reply = await agent("pill_read", ids=ids)
    assert len(reply) <= MAX_REPLY
    assert listed(reply) == [ids[0], ids[3]]
    assert f"No room for {ids[1]}, {ids[2]}." in reply


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, "for a request that shares its words. If it is a rule"),
        ({"pinned": True}, "at the start of every task."),
        (
            {"before_commands": ["git commit"], "before_edits": ["a.py"]},
            "before running git commit; before editing a.py.",
        ),
        ({"files": ["a.py"], "when": ["it hangs"]}, "with the code that it is about in a.py; for a request like"),
    ],
)
async def test_a_store_and_a_revision_say_when_the_pill_will_be_shown(agent, project, keys, said):
    project.write("a.py", "x = 1\n")
    stored = await agent("pill_store", prescription_title="Work", title="New", content="", **keys)
    revised = await agent("pill_revise", id=project.store("Old").id, **keys)
    assert f"Hooks will show it {said}" in stored
    assert f"Hooks will show it {said}" in revised


async def test_a_revision_does_not_promise_to_show_a_hidden_pill(agent, project):
    hidden = project.bottle.discard(project.store("Old").id)
    assert "It will not be shown, since it is discarded." in await agent("pill_revise", id=hidden.id, pinned=True)


@pytest.mark.parametrize(("name", "recorded"), [("some-client", "some-client"), (" ", "unknown")])
async def test_what_a_client_writes_has_its_name(project, name, recorded):
    reworded, given_keys = project.store("Reworded"), project.store("Given keys")
    async with stdio_agent(project.path, client_info=Implementation(name=name, version="1")) as agent:
        stored = await agent("pill_store", prescription_title="Work", title="Stored", content="")
        await agent("pill_revise", id=reworded.id, content="New words")
        await agent("pill_revise", id=given_keys.id, before_commands=["git commit"])
        await agent("prescription_close", prescription_id=field(stored, "prescription"), summary="Half done")
    agents = {hit.pill.title: hit.pill.agent for hit in project.bottle.search().hits}
    assert agents == {"Stored": recorded, "Reworded": recorded, "Work": recorded, "Given keys": None}
