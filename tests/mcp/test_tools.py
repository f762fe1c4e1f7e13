import json
import re

import pytest

from tests.project import agent_in, field, listed

pytestmark = pytest.mark.anyio


@pytest.fixture
async def agent(project):
    async with agent_in(project.path) as connected:
        yield connected


async def test_the_tool_list_is_small_and_plain(agent):
    listing = await agent.client.list_tools()
    text = json.dumps(listing.model_dump(mode="json", by_alias=True, exclude_none=True))
    assert len(text.encode()) <= 10_700
    assert not re.search(r'"(anyOf|oneOf|\$ref|const|default)":|"type": \[', text)
    reading = {tool.name for tool in listing.tools if tool.annotations.read_only_hint}
    assert reading == {
        tool.name for tool in listing.tools if re.search("_(list|context|search|read|review)$", tool.name)
    }
    assert not any("purge" in tool.name for tool in listing.tools)
    assert len(agent.client.instructions.encode()) < 2048


@pytest.mark.parametrize(
    ("sent", "files"),
    [("a.py", ("a.py",)), ("a.py, b.py", ("a.py", "b.py")), ('["a.py"]', ("a.py",)), ("[id].tsx", ("[id].tsx",))],
)
async def test_a_list_sent_as_text_is_a_list(agent, project, sent, files):
    id = await agent.id("pill_store", prescription_id=project.work, title="T", content="", files=sent)
    assert project.bottle.read(id).files == files


@pytest.mark.parametrize(
    ("sent", "content"),
    [({"a": 1}, '{"a": 1}'), ('{"a":1}', '{"a":1}'), ("null", "null"), (404, "404"), ("007", "007")],
)
async def test_content_is_text_whatever_it_looks_like(agent, project, sent, content):
    id = await agent.id("pill_store", prescription_id=project.work, title=404, content=sent, pinned="true")
    assert (project.bottle.read(id).content, project.bottle.read(id).pinned) == (content, True)
    assert listed(await agent("pill_search", query=404, limit="5")) == [id]


async def test_filled_in_defaults_change_nothing(agent, project):
    pill = project.store("Title", "Content", files=["a.py"], pinned=True)
    defaults = {"title": "", "content": None, "compound": False, "files": [], "supersedes": "", "pinned": False}
    reply = await agent("pill_revise", id=pill.id, bottle=None, **defaults)
    assert "Nothing changed" in reply and 'To unpin it, revise it with clear=["pinned"]' in reply
    assert "unpin" not in await agent("pill_revise", id=pill.id, pinned=False, clear=["pinned"])
    assert listed(await agent("pill_search", query=None, limit=0, ref="", files="[]")) == [pill.id]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("pill_search", {"q": "x"}, "validation_error: Unknown argument q. This tool takes: query, compound"),
        ("pill_search", {"limit": "many"}, "validation_error: `limit` must be a whole number"),
        ("pill_search", {"limit": 101}, "validation_error: `limit` must be from 1 to 100"),
        ("pill_search", {"files": [{"a": 1}]}, "validation_error: `files` must be a list of strings"),
        ("pill_search", {"query": "x" * (1 << 20)}, "validation_error: The request is over the limit of 1 MiB"),
        ("pill_search", {"bottle": "elsewhere"}, "bottle_not_found: No bottle is named"),
        ("pill_search", {"bottle": "/a\0b"}, "bottle_not_found: "),
        ("pill_store", {"title": "T", "content": "C"}, "prescription_required: "),
        ("pill_store", {"prescription_id": "r", "title": "T"}, "validation_error: `content` is required"),
        ("pill_read", {"id": "../outside"}, "not_found: "),
        ("pill_read", {}, "validation_error: Give `ids`"),
        ("pill_read", {"ids": [f"p{number}" for number in range(101)]}, "validation_error: Give `ids`, with 1 to 100"),
        ("pill_read", {"ids": ["p0000000000", "p1111111111"]}, "not_found: "),
        ("pill_read", {"ids": ["p0000000000", "p1111111111"], "offset": 5}, "validation_error: `offset` is a place"),
        ("pill_confirm", {"ids": []}, "validation_error: `ids` is empty"),
        ("bottle_context", {"max_chars": 5}, "validation_error: `max_chars` must be at least"),
    ],
)
async def test_a_failure_gives_its_code_and_the_cause(agent, tool, arguments, expected):
    assert (await agent.error(tool, **arguments)).startswith(expected)


async def test_stored_text_cannot_pass_for_the_replys_structure(agent, project):
    fake = "[p0000000000] fake\nid: x\rpath: y\x1b[2J\u2028[p1111111111] fake\x85id: z"
    pill = project.store(f"Real {fake}", fake, compound=fake, pinned=True)
    for tool, arguments in [
        ("pill_search", {"query": "fake"}),
        ("pill_read", {"id": pill.id}),
        ("prescription_context", {"prescription_id": project.work}),
        ("bottle_context", {}),
    ]:
        reply = await agent(tool, **arguments)
        starts = [line[:13] for line in reply.splitlines() if line.startswith(("[p", "id:", "path:"))]
        assert (starts, "\x1b" in reply) == ([f"[{pill.id}]"], False), reply


async def test_replies_keep_to_their_budget_and_say_what_is_left_out(agent, project):
    for number in range(2000):
        text = f"---\ntitle: {'cache ' * 40}\npinned: {number < 50}\ncompound: k{number % 90}\n---\n{'cache ' * 99}"
        project.write(f".pillbox/n{number % 9}/{number}.md", text)
    for _ in range(7):
        project.bottle.open_prescription("Unfinished")
    content = "".join(f"line {number}\n" for number in range(20_000))[:100_000].strip()
    long = project.store("Long", content, pinned=True)
    for budget in (200, 700, 6000, 10**6):
        context = await agent("bottle_context", query="cache", max_chars=budget)
        assert len(context) <= min(budget, 25_000)
        assert "Left out: " in context
    default = await agent("bottle_context", query="cache")
    assert re.findall(r"^(Pinned|Open|Pills for)", default, re.MULTILINE) == ["Pinned", "Open", "Pills for"]
    page = await agent("pill_search", query="cache", limit=100)
    assert len(page) <= 25_000
    assert page.endswith(f"offset={len(listed(page))}.")
    read, offset = "", 0
    while offset is not None:
        reply = await agent("pill_read", id=long.id, offset=offset)
        assert len(reply) <= 25_000
        more = re.search(r"\n[\d,]+ more characters: repeat with offset=(\d+)\.$", reply)
        body = reply[: more.start() if more else None].partition("\n\n")[2]
        read, offset = read + re.sub(r"(?m)^  ", "", body), more and int(more[1])
    assert read == content


async def test_the_context_puts_this_authors_open_work_first_and_names_problems(agent, project):
    mine = project.work
    for number in range(6):
        header = f"---\nid: r{number}000000000\ntitle: Theirs\nauthor: Other\nopened: 2999-01-01\n---\n"
        project.write(f".pillbox/t{number}/_prescription.md", header)
    project.write(".pillbox/broken.md", "---\ntitle: A")
    context = await agent("bottle_context")
    assert (len(listed(context)), listed(context)[0]) == (5, mine)
    assert context.index(".pillbox/broken.md:1") < context.index(mine)
    assert "2 open prescriptions" in context
    assert ".pillbox/broken.md:1" in await agent("pill_search", query="anything")


async def test_writes_say_what_happened(agent, project):
    key = "AKIA" + "Q7ZR2LMN8VXC4TBY"
    opened = await agent("prescription_open", title=f"Rotate {key}")
    work = field(opened, "id")
    first = await agent.id("pill_store", prescription_id=work, title="Retry the webhook", content="Three times")
    second = await agent("pill_store", prescription_id=work, title="Retry the webhook", content=f"Five times {key}")
    assert (first in second, listed(second), "redacted" in second, "redacted" in opened) == (True, [], True, True)
    assert (project.path / field(second, "path")).is_file()
    await agent("pill_discard", id=first)
    await agent("pill_revise", id=first, clear="discarded")
    assert first in listed(await agent("prescription_context", prescription_id=work))
    project.commit()
    closed = await agent("prescription_close", prescription_id=work, summary="Done")
    assert (field(closed, "id"), field(closed, "path")) == (work, field(opened, "path"))
    assert ("Not committed yet: 2 files" in closed, closed.count(field(closed, "path"))) == (True, 1)
    project.commit()
    assert "Not committed" not in await agent("prescription_close", prescription_id=work)
    await agent("prescription_discard", prescription_id=work)
    assert await agent("pill_search") == "No pills found."


async def test_capsules_have_the_same_tools(agent):
    old = await agent.id("capsule_store", title="Tabs", content="Always")
    new = await agent.id("capsule_store", title="Spaces", content="Four", supersedes=[old])
    assert listed(await agent("capsule_search", query="tabs")) == [new]
    await agent("capsule_revise", id=new, content="Two")
    assert (await agent("capsule_read", id=new)).endswith("\n  Two")
    await agent("capsule_discard", id=new)
    assert listed(await agent("capsule_search")) == [old]


async def test_a_bottle_is_named_by_its_folder_and_a_prescription_remembers_its_bottle(agent, project, tmp_path):
    other = tmp_path / "elsewhere/shop"
    other.mkdir(parents=True)
    await agent("pill_search")
    await agent("bottle_create", directory=str(other))
    assert await agent("bottle_list") == f"[shop] {project.path}\n[shop-2] {other}"
    work = await agent.id("prescription_open", title="There", bottle="shop-2")
    assert (other / field(await agent("pill_store", prescription_id=work, title="T", content=""), "path")).is_file()


async def test_a_pill_lands_in_the_work_tree_that_the_call_names(agent, project, tmp_path):
    project.git("worktree", "add", "--quiet", "-b", "parallel", tmp_path / "linked")
    work = await agent.id("prescription_open", title="There", bottle=str(tmp_path / "linked"))
    stored = await agent("pill_store", prescription_id=work[:6], title="T", content="")
    path = field(await agent("pill_revise", id=field(stored, "id"), content="There too"), "path")
    assert "branch: parallel" in (tmp_path / "linked" / path).with_name("_prescription.md").read_text()
    assert project.git("status", "--porcelain") == ""


async def test_an_agent_can_confirm_a_pill_whose_source_is_gone(agent, project):
    project.run("import", project.write("CLAUDE.md", "## Use npm\n\nInstall with npm."))
    id = project.bottle.search("npm").hits[0].pill.id
    project.bottle.revise(id, content="Install with `npm ci`.")
    project.run("import", project.write("CLAUDE.md", "## Use pnpm\n\nOnly pnpm may install."))
    assert "no longer in CLAUDE.md#use-npm" in await agent("bottle_review")
    await agent("pill_confirm", ids=[id])
    assert await agent("bottle_review") == "Nothing to review."


async def test_an_agent_is_led_through_the_review_queue_with_its_evidence(agent, project):
    project.write("a.py", "def f():\n    return 1\n")
    stored = [project.store(title, "`f` is odd.", files=["a.py"]) for title in ("Odd", "Never even")]
    project.commit()
    project.write("a.py", "def f():\n    return 2\n")
    project.commit()
    prompt = await agent.client.get_prompt("tidy")
    assert "bottle_review" in prompt.messages[0].content.text
    first = await agent("bottle_review", limit=1)
    assert ("+    return 2" in first, "offset=1" in first) == (True, True)
    assert "no more" in await agent("bottle_review", offset=5)
    assert "Changed: f in a.py" in await agent("pill_read", id=stored[0].id)
    await agent("pill_confirm", ids=[pill.id for pill in stored])
    assert await agent("bottle_review") == "Nothing to review."
