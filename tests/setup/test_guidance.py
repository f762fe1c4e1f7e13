import re
from dataclasses import replace

import pytest
import yaml

from pillbox.mcp.tools import TOOLS
from pillbox.setup import guidance
from pillbox.setup.entries import Unsafe
from pillbox.setup.guidance import Block
from tests.project import agent_in

START, END = "<!-- pillbox:start -->", "<!-- pillbox:end -->"


@pytest.fixture
def block(tmp_path):
    return Block(tmp_path / "AGENTS.md")


@pytest.fixture
def skill(tmp_path):
    return guidance.skill(tmp_path / "SKILL.md")


@pytest.mark.parametrize("text", ["", "\n", "# A", "# A\n", "# A\r\n\r\n", f"```\n{START}\nquoted\n{END}\n```\n"])
def test_the_block_is_added_once_and_leaves_no_trace(block, text):
    added = block.added(text)
    assert added.startswith(text)
    assert "pill_search" in added
    assert block.added(added) == added
    assert block.removed(added) == text


def test_an_old_block_is_updated_where_it_stands(block):
    text = f"# A\n\n{START}\nold\n{END}\n\n## B\n"
    assert block.added(text) == f"# A\n\n{block.added('')}\n## B\n"
    assert block.removed(text) == "# A\n\n## B\n"


@pytest.mark.parametrize("text", [f"{START}\nmine\n", f"{END}\n{START}\n", f"{START}\n{END}\n" * 2, "```\nopen\n"])
def test_unpaired_markers_are_refused(block, text):
    with pytest.raises(Unsafe):
        block.added(text)


def test_a_link_that_git_checked_out_as_text_is_refused(block, tmp_path):
    (tmp_path / "CLAUDE.md").write_text("# A\n")
    with pytest.raises(Unsafe, match="link"):
        block.added("CLAUDE.md")


def test_the_skill_has_a_valid_header(skill):
    header = yaml.safe_load(skill.added("").split("---\n")[1])
    assert header["name"] == "pillbox"
    assert 0 < len(header["description"]) <= 1024


@pytest.mark.anyio
async def test_the_server_the_section_and_the_skill_teach_the_same(project, skill, block):
    async with agent_in(project.path) as agent:
        taught = agent.client.instructions
    assert taught in skill.added("") and taught in block.added("")
    arguments = {argument.name for argument in TOOLS["pill_store"].arguments}
    named = set(re.findall(r"`([a-z_]+)`", taught))
    assert {"bottle_context", "when", "before_commands", "before_edits"} <= named <= {*TOOLS, *arguments}
    # All that Codex shows.
    assert {"pill_store", "pill_search"} <= set(re.findall(r"\w+", taught.splitlines()[0][:250]))


@pytest.mark.anyio
async def test_the_prompt_the_skill_and_the_command_give_the_same_steps_to_learn(project, skill, block):
    async with agent_in(project.path) as agent:
        steps = (await agent.client.get_prompt("learn")).messages[0].content.text
    assert steps in skill.added("") and steps == project.run("learn").stdout.strip()
    # Every conversation pays for what is in AGENTS.md.
    assert steps not in block.added("")
    arguments = {argument.name for argument in TOOLS["pill_store"].arguments}
    named = set(re.findall(r"\b[a-z]+_[a-z]+\b", steps))
    assert {"capsule_store", "before_commands", "before_edits"} <= named <= {*TOOLS, *arguments}
    assert not named & {"bottle_context", "prescription_close"}


def test_an_earlier_skill_is_updated_but_an_edited_one_is_kept(skill):
    earlier = replace(skill, content="An earlier text.\n").added("")
    assert skill.added(earlier) == skill.added("")
    assert skill.removed(skill.added("").replace("\n", "\r\n")) == ""
    for edited in (skill.added("").replace("trap", "snare"), skill.added("") + "Ours.\n"):
        assert skill.added(edited) == edited
        with pytest.raises(Unsafe, match="edited"):
            skill.removed(edited)


@pytest.mark.parametrize("text", [f"Like so:\n\n    {START}\n    {END}\n", f"- ```\n  {START}\n  {END}\n  ```\n"])
def test_markers_in_an_indented_block_or_a_listed_fence_are_only_quoted(tmp_path, text):
    assert Block(tmp_path / "AGENTS.md").added(text).startswith(text)
