"""A server and hooks that started in the main checkout, and agents that work in other work trees."""

import json
import os

import mcp_types as types
import pytest

from tests.project import Project, agent_in, field, pillbox, stdio_agent
from tests.recall.session import Session

pytestmark = pytest.mark.anyio

PILL = {"prescription_title": "Work", "title": "Rates are whole numbers", "content": "Floats gave wrong sums."}


def add_tree(project, place, *start):
    path = (project.path / place).resolve()
    project.git("worktree", "add", "--quiet", "-b", path.name, path, *start)
    return project.enter_context(Project(path))


@pytest.fixture
def shop(project):
    project.write(".gitignore", ".claude/\n")
    project.write("src/rates.py", "def rate():\n    return 3\n")
    project.commit()
    return project


@pytest.fixture(params=[".claude/worktrees/night", "../night"])
def night(request, shop):
    return add_tree(shop, request.param)


@pytest.fixture
async def agent(shop, monkeypatch):
    monkeypatch.chdir(shop.path)
    async with agent_in(shop.path) as connected:
        yield connected


def is_clean(tree):
    return not tree.git("status", "--porcelain")


async def call_from(folder, agent, tool, **arguments):
    """As Claude Code does it: the hook first, and then the call, with the same id."""
    session, id = Session(folder), f"toolu_{tool}"
    assert not session.send(session.payload("PreToolUse", tool_name=f"mcp__pillbox__{tool}", tool_use_id=id))
    result = await agent.client.call_tool(tool, arguments, meta={"claudecode/toolUseId": id})
    return result.content[0].text


def roots_in(*trees):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=tree.path.as_uri()) for tree in trees])

    return roots


def held(folder, tool, id="one", **arguments):
    payload = Session(folder, id=id).payload("PreToolUse", tool_name=tool, tool_input=arguments)
    done = pillbox(folder, "hook", "claude-code", input=payload)
    assert not done.stderr
    return json.loads(done.stdout)["hookSpecificOutput"]["permissionDecisionReason"] if done.stdout else ""


@pytest.mark.parametrize("is_absolute", [True, False])
async def test_a_path_takes_a_pill_to_its_work_tree_and_the_ids_lead_back(agent, shop, night, is_absolute):
    file = f"{night.path if is_absolute else os.path.relpath(night.path, shop.path)}/src/rates.py"
    stored = await agent("pill_store", **PILL, files=[f"{file}#rate"])
    assert field(stored, "work tree") == str(night.path)
    id = field(stored, "id")
    assert night.bottle.search().hits[0].pill.files == ("src/rates.py",)
    await agent("pill_store", prescription_id=field(stored, "prescription"), title="Second", content="")
    await agent("pill_revise", id=id, content="Revised.")
    await agent("pill_confirm", ids=[id])
    assert "Revised." in await agent("pill_read", id=id)
    assert id in await agent("pill_search", files=[file])
    assert id in await agent("bottle_context", files=[file])
    assert (len(night.titles()), is_clean(shop)) == (2, True)


async def test_one_agent_in_the_main_checkout_is_never_asked(agent, shop, night):
    Session(shop.path).read(night.path / "src/rates.py")
    Session(night.path, id="with a server of its own").edit("src/rates.py")
    await agent("pill_search", bottle=str(night.path))
    await agent("pill_store", **PILL, files=["src/rates.py"])
    assert (shop.titles(), is_clean(night)) == ([PILL["title"]], True)


@pytest.mark.parametrize("sign", ["moved", "edited", "named", "new file"])
async def test_a_write_that_could_mean_either_tree_asks_for_the_bottle(agent, shop, night, sign):
    Session(shop.path).start()
    files = ["src/rates.py"]
    if sign == "moved":
        Session(night.path).read("src/rates.py")
    elif sign == "edited":
        Session(shop.path).edit(str(night.path / "src/rates.py"))
    elif sign == "named":
        await agent("bottle_context", files=[str(night.path / "src/rates.py")])
    else:
        files = [night.write("src/new.py", "").relative_to(night.path).as_posix()]
    refusal = await agent.error("pill_store", **PILL, files=files)
    assert ("`bottle`" in refusal, str(night.path) in refusal, is_clean(shop)) == (True, True, True)
    assert field(await agent("pill_search", files=files), "work tree") == str(shop.path)
    await agent("pill_store", **PILL, files=files, bottle=str(night.path))
    assert night.titles() == [PILL["title"]]


async def test_each_call_goes_to_the_tree_of_the_agent_that_made_it(agent, shop):
    pill = shop.store("Shared", "Old.")
    shop.commit()
    trees = [shop, add_tree(shop, ".claude/worktrees/left"), add_tree(shop, "../right")]
    for tree in trees:
        await call_from(tree.path / "src", agent, "pill_store", **PILL | {"title": tree.path.name})
        await call_from(tree.path, agent, "pill_revise", id=pill.id, content=f"Seen in {tree.path.name}.", bottle=".")
    for tree in trees:
        assert sorted(tree.titles()) == ["Shared", tree.path.name]
        assert f"Seen in {tree.path.name}." in await call_from(tree.path, agent, "pill_read", id=pill.id)
        assert f"] {tree.path.name}" in await call_from(tree.path, agent, "pill_search")


async def test_another_trees_pill_can_be_read_but_is_not_written_from_here(agent, shop, night):
    stored = await call_from(night.path, agent, "pill_store", **PILL)
    id, work = field(stored, "id"), field(stored, "prescription")
    assert field(await call_from(shop.path, agent, "pill_read", id=id), "work tree") == str(night.path)
    assert id in await call_from(shop.path, agent, "prescription_context", prescription_id=work)
    assert "`bottle`" in await call_from(shop.path, agent, "pill_discard", id=id)
    refusal = await call_from(shop.path, agent, "pill_store", prescription_id=work, title="T", content="")
    assert refusal.startswith("prescription_required")
    assert (night.titles(), is_clean(shop)) == ([PILL["title"]], True)


async def test_a_pill_is_the_main_checkouts_once_its_tree_is_merged_and_removed(agent, shop, night):
    id = await agent.id("pill_store", **PILL, bottle=str(night.path))
    night.commit()
    shop.git("merge", "night")
    shop.git("worktree", "remove", night.path)
    await agent("pill_discard", id=id)
    assert shop.titles() == []


async def test_paths_in_two_trees_are_refused(agent, shop, night):
    files = [str(tree.path / "src/rates.py") for tree in (shop, night)]
    assert "Give those of one" in await agent.error("pill_store", **PILL, files=files)
    assert "work tree" in shop.run("pill", "store", shop.work, "T", "", "-f", files[1], code=None).stderr


async def test_a_packages_bottle_is_the_same_packages_in_the_other_tree(shop):
    shop.write("api/app.py", "")
    pillbox(shop.path / "api", "init")
    shop.commit()
    night = add_tree(shop, ".claude/worktrees/night")
    async with agent_in(shop.path / "api") as agent:
        stored = await agent("pill_store", **PILL, files=[str(night.path / "api/app.py")])
    assert "app.py" in night.text(f"api/{field(stored, 'path')}")


async def test_a_tree_without_a_bottle_reads_the_main_one_and_writes_nowhere(agent, shop):
    pill = shop.store("Mind the rates", "They are whole.", files=["src/rates.py"], before_edits=["src/"])
    shop.commit()
    old = add_tree(shop, ".claude/worktrees/old")
    old.git("rm", "-r", ".pillbox")
    old.commit()
    file = str(old.path / "src/rates.py")
    assert pill.id in held(shop.path, "Edit", file_path=file)
    assert pill.id in held(old.path, "Edit", id="moved", file_path="src/rates.py")
    assert pill.id in Session(shop.path, id="two").read(file)
    assert pill.id in await agent("pill_search", files=[file])
    assert "has no bottle" in await agent.error("pill_store", **PILL, files=[file])
    assert "has no bottle" in await call_from(old.path, agent, "pill_store", **PILL)
    assert is_clean(shop)
    await agent("bottle_create", directory=str(old.path))
    await agent("pill_store", **PILL, files=[file])
    assert old.titles() == [PILL["title"]]


@pytest.mark.parametrize("is_named", [False, True])
async def test_the_server_follows_the_clients_root_unless_the_user_named_a_bottle(shop, night, is_named):
    arguments = ["--bottle", shop.path] if is_named else []
    async with stdio_agent(shop.path, *arguments, list_roots_callback=roots_in(night)) as agent:
        await agent("pill_store", **PILL)
    assert (is_clean(shop), is_clean(night)) == (not is_named, is_named)


def test_a_file_brings_the_pills_of_its_own_tree(shop, night):
    there = night.store("Night rates", "Doubled.", files=["src/rates.py"])
    here = shop.store("Day rates", "Plain.", files=["src/rates.py"])
    for id, tree in enumerate((shop, night)):
        told = Session(tree.path, id=str(id)).read(night.path / "src/rates.py")
        assert (there.id in told, here.id in told) == (True, False)
    told = Session(night.path).read(shop.path / "src/rates.py")
    assert (there.id in told, here.id in told) == (False, True)


def test_a_call_is_held_by_the_rules_of_the_tree_that_it_works_on(shop, night):
    edit = night.store("Ask before changing rates", before_edits=["src/rates.py"])
    command = night.store("Sign each commit", before_commands=["git commit"])
    assert not held(shop.path, "Edit", file_path="src/rates.py")
    assert not held(shop.path, "Bash", command="git commit")
    assert edit.id in held(shop.path, "Edit", file_path=str(night.path / "src/rates.py"))
    assert command.id in held(shop.path, "Bash", command=f"cd {night.path} && git commit")
    assert not held(night.path, "Bash", command="git commit")


def test_a_conversation_that_moves_gets_what_is_new_there_and_nothing_twice(shop):
    shared = shop.store("Rates are whole", "No floats.", files=["src/rates.py"])
    shop.commit()
    night = add_tree(shop, "../night")
    pinned = night.store("This branch is frozen", "Fixes only.", pinned=True)
    assert shared.id in Session(shop.path).start() + Session(shop.path).read("src/rates.py")
    told = Session(night.path).read("src/rates.py")
    assert (pinned.id in told, shared.content in told) == (True, False)


async def test_a_bottle_that_every_tree_has_is_that_of_the_clients_root(shop, night):
    async with stdio_agent(shop.path, list_roots_callback=roots_in(night)) as agent:
        await agent("pill_store", **PILL, bottle=".")
    assert (night.titles(), is_clean(shop)) == ([PILL["title"]], True)


async def test_roots_in_several_other_trees_do_not_mean_the_servers(shop):
    trees = [add_tree(shop, "../left"), add_tree(shop, "../right")]
    async with stdio_agent(shop.path, list_roots_callback=roots_in(*trees)) as agent:
        assert "`bottle`" in await agent.error("pill_store", **PILL)
    assert all(map(is_clean, [shop, *trees]))


async def test_a_prescription_needs_no_bottle_again_if_its_tree_was_named(agent, shop, night):
    unnamed = await agent.id("prescription_open", title="Before the move")
    await agent("pill_store", **PILL, bottle=str(night.path))
    named = await agent.id("prescription_open", title="Here", bottle=str(shop.path))
    await agent("pill_store", prescription_id=named, title="Stays", content="")
    assert "`bottle`" in await agent.error("pill_store", prescription_id=unnamed, title="Doubtful", content="")
    assert shop.titles() == ["Stays"]


async def test_an_id_leads_back_to_a_repository_inside_the_checkout(shop, night):
    inner = shop.path / "api/vendor"
    inner.mkdir(parents=True)
    shop.git("init", "--quiet", inner)
    for folder in (inner, inner.parent):
        pillbox(folder, "init")
    async with agent_in(inner.parent) as agent:
        work = await agent.id("prescription_open", title="Inside", bottle=str(inner))
        stored = await call_from(shop.path, agent, "pill_store", prescription_id=work, title="T", content="")
    assert (inner / field(stored, "path")).is_file()


async def test_a_tree_that_was_moved_without_git_is_still_one(agent, shop):
    moved = add_tree(shop, ".claude/worktrees/night").path.rename(shop.path / ".claude/worktrees/dawn")
    file = ".claude/worktrees/dawn/src/rates.py"
    assert field(await agent("pill_store", **PILL, files=[file]), "work tree") == str(moved)
    assert "work tree" in shop.run("pill", "store", shop.work, "T", "", "-f", file, code=None).stderr


async def test_no_link_or_stale_record_makes_another_repository_a_work_tree(agent, shop, night):
    other = shop.clone("other")
    secret = other.store("Not for the shop", files=["src/rates.py"], before_edits=["src/"])
    other.commit()
    (shop.path / "link").symlink_to(other.path)
    shop.write(".git/worktrees/stale/gitdir", f"{other.path}/.git\n")
    assert not held(shop.path, "Edit", file_path="link/src/rates.py")
    assert secret.id not in Session(shop.path).read("link/src/rates.py")
    assert secret.title not in await agent.error("pill_read", id=secret.id)
    await agent.client.call_tool("pill_store", PILL | {"files": ["link/src/rates.py"]})
    assert is_clean(other)


def test_a_path_in_a_prompt_or_a_command_that_reads_brings_its_own_trees_pills(shop, night):
    there = night.store("Night rates", "Doubled.", files=["src/rates.py"])
    night.write("src/rates.py", "def rate():\n    return 6\n")
    night.commit("Double the rate")
    here = shop.store("Day rates", "Plain.", files=["src/rates.py"])
    file = os.path.relpath(night.path / "src/rates.py", shop.path)
    answers = [
        Session(shop.path).prompt(f"Look at @{file}"),
        shop.run("why", f"{file}#rate").stdout,
        shop.run("search", "-f", file).stdout,
        shop.run("context", "-f", file).stdout,
    ]
    assert [(there.id in told, here.id in told) for told in answers] == [(True, False)] * 4
    assert "Double the rate" in shop.run("history", "-f", file).stdout


@pytest.mark.parametrize("command", ["env -C {} make deploy", "{}/deploy.sh"])
def test_any_word_of_a_command_can_lead_to_the_rules_of_a_tree(shop, night, command):
    night.write("deploy.sh", "")
    pill = night.store("Mind the freeze", before_commands=["make deploy", "deploy.sh"])
    assert pill.id in held(shop.path, "Bash", command=command.format(night.path))
