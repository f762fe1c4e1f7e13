"""The real Claude Code, in a project that `pillbox setup` connected, talking to a scripted model."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from pillbox import Bottle
from tests.project import git
from tests.recall.session import write_facts
from tests.setup.scripted_model import scripted_model, use

# Read now: each test runs with the PILLBOX_ variables cleared.
REQUIRED = os.environ.get("PILLBOX_REQUIRE_CLIENT") == "1"
# Never the `claude` on PATH, which may be another version, or a wrapper that brings the developer's login.
CLAUDE = Path(__file__).parents[2] / ".clients/node_modules/.bin/claude"
SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
    # A subagent then finishes within its parent's turn.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
)

PROMPT = "Why do parcel labels for Norway print without a customs barcode?"
TASK = "Look around and report back."
# The pills' texts.
PINNED = "The warehouse is counted on that day."
FOR_PROMPT = "Parcel labels for Norway print without a customs barcode unless the export flag is set."
BEFORE_COMMAND = "Nothing leaves the dock on a Friday."
FOR_FILE = "The scales report nothing finer."
FOR_ERROR = "ManifestSealError: carrier token revoked goes away after a new handshake."


@pytest.fixture
def model():
    with scripted_model() as serving:
        yield serving


@pytest.fixture
def dead_proxy():
    """A port that refuses connections. It is bound, so that nothing else can listen there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def claude(home, tmp_path_factory, model, dead_proxy):
    """Runs one prompt headless, and returns the events that the client printed."""
    if not CLAUDE.exists():
        missing = "Claude Code is not installed in .clients. The npm command in .ci/run installs it."
        (pytest.fail if REQUIRED else pytest.skip)(missing)

    # Built from nothing, so that none of the developer's keys, providers or settings get in.
    proxies = {"HTTP_PROXY": dead_proxy, "HTTPS_PROXY": dead_proxy, "ALL_PROXY": dead_proxy, "NO_PROXY": "127.0.0.1"}
    environment = {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "TMPDIR": str(tmp_path_factory.mktemp("client")),
        "GIT_CONFIG_NOSYSTEM": "1",
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "ANTHROPIC_API_KEY": "not-a-real-key",
        "ANTHROPIC_BASE_URL": model.url,
        "CLAUDE_CODE_MAX_RETRIES": "1",
        **dict.fromkeys(SWITCHES, "1"),
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
    }

    def run(project, prompt, *options, path=None):
        output = ["--output-format=stream-json", "--verbose", "--include-hook-events"]
        permissions = ["--permission-mode=default", "--allowedTools=Read,Bash,Agent,mcp__pillbox"]
        done = subprocess.run(
            [CLAUDE, "--print", *options, *output, *permissions],
            input=prompt,
            cwd=project.path,
            env=environment | {"PATH": path or os.environ["PATH"]},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture
def shop(project):
    project.write("src/weights.py", "GRAMS_PER_STEP = 50\n")
    project.write("dispatch.sh", "echo packing\necho 'ManifestSealError: carrier token revoked' >&2\nexit 1\n")
    project.commit()
    project.store("Never deploy on a Monday", PINNED, pinned=True)
    project.store("Norway needs a customs barcode on parcel labels", FOR_PROMPT)
    project.store("Weights go in steps of fifty grams", FOR_FILE, files=["src/weights.py"])
    project.store("ManifestSealError after the carrier token is revoked", FOR_ERROR)
    # Otherwise the whole bottle would come at the start.
    write_facts(project, 200)
    project.run("setup", "claude-code")
    project.commit()
    return project


def read(project):
    return use("Read", file_path=str(project.path / "src/weights.py"))


def fail():
    return use("Bash", command="sh dispatch.sh")


def delegate():
    return use("Agent", subagent_type="general-purpose", description="Survey", prompt=TASK)


def failures(conversation):
    return [result.get("is_error", False) for result in conversation.results()]


def test_each_pill_reaches_the_model_once_and_at_its_moment(claude, model, shop):
    agent = model.expect(PROMPT, read(shop), fail(), read(shop), fail())
    claude(shop, PROMPT)
    assert failures(agent) == [False, True, False, True]
    assert agent.counts(PINNED) == [1, 1, 1, 1, 1]
    assert agent.counts(FOR_PROMPT) == [1, 1, 1, 1, 1]
    assert agent.counts(FOR_FILE) == [0, 1, 1, 1, 1]
    assert agent.counts(FOR_ERROR) == [0, 0, 1, 1, 1]
    assert shop.git("status", "--porcelain") == ""


def test_the_pill_for_a_prompt_does_not_come_with_another_prompt(claude, model, shop):
    agent = model.expect(TASK)
    claude(shop, TASK)
    assert agent.counts(PINNED) == [1]
    assert agent.counts(FOR_PROMPT) == [0]


def test_a_subagent_gets_its_own_start_and_is_shown_pills_afresh(claude, model, shop):
    agent = model.expect(PROMPT, read(shop), delegate())
    subagent = model.expect(TASK, read(shop))
    claude(shop, PROMPT)
    assert subagent.counts(PINNED) == [1, 1]
    assert subagent.counts(FOR_PROMPT) == [0, 0]
    assert subagent.counts(FOR_FILE) == [0, 1]
    assert agent.counts(PINNED) == [1, 1, 1]
    assert agent.counts(FOR_FILE) == [0, 1, 1]


@pytest.mark.parametrize("in_subagent", [False, True])
def test_guarded_calls_are_held_as_one_batch_and_run_when_repeated(claude, model, shop, in_subagent):
    shop.write("ship.sh", 'echo "$1" >> shipped.txt\n')
    shop.store("Mind the freeze", BEFORE_COMMAND, before_commands=["sh ship.sh"])
    first, second, repeated = (use("Bash", command=f"sh ship.sh {name}") for name in ("first", "second", "repeated"))
    if in_subagent:
        model.expect(PROMPT, delegate())
    agent = model.expect(TASK if in_subagent else PROMPT, [first, second], repeated)
    claude(shop, PROMPT)
    assert failures(agent) == [True, True, False]
    assert agent.counts(BEFORE_COMMAND) == [0, 1, 1]
    assert shop.text("shipped.txt") == "repeated\n"


def test_an_agent_stores_a_pill_in_one_call(claude, model, shop):
    pill = {"title": "Pallets hold forty boxes", "content": "The lift takes no more."}
    agent = model.expect(PROMPT, use("mcp__pillbox__pill_store", prescription_title="Plan the loading", **pill))
    claude(shop, PROMPT)
    assert failures(agent) == [False], agent.results()
    [hit] = shop.bottle.search("pallets").hits
    assert (hit.pill.title, hit.pill.content) == (pill["title"], pill["content"])
    assert hit.pill.title in shop.run("prescription", "show", hit.pill.prescription_id).stdout
    assert "Plan the loading" in shop.run("prescription", "show", hit.pill.prescription_id).stdout


def test_a_rule_that_the_agent_has_stored_or_read_does_not_hold_it(claude, model, shop):
    freeze = shop.store("Mind the freeze", BEFORE_COMMAND, before_commands=["git status"])
    rule = {"title": "Keep logs short", "content": 'Give "-1".\nAlways.', "before_commands": ["git log"]}
    store = use("mcp__pillbox__pill_store", prescription_title="Rules", **rule)
    read_rule = use("mcp__pillbox__pill_read", ids=[freeze.id])
    agent = model.expect(PROMPT, store, read_rule, use("Bash", command="git log -1 && git status"))
    claude(shop, PROMPT)
    assert failures(agent) == [False, False, False], agent.results()


def store(title):
    return use(
        "mcp__pillbox__pill_store", prescription_title="Weigh", title=title, content="", files=["src/weights.py"]
    )


def stored_in(tree):
    """The titles of the pills that are not committed there."""
    with Bottle(tree) as bottle:
        new = git(tree, "ls-files", "--others", ".pillbox").split()
        return sorted(hit.pill.title for hit in bottle.search(files=["src/weights.py"]).hits if hit.pill.path in new)


def test_pills_follow_an_agent_into_a_work_tree_and_out_again(claude, model, shop):
    night = shop.path / ".claude/worktrees/night"
    enter, leave = use("EnterWorktree", name="night"), use("ExitWorktree", action="keep")
    look = use("Read", file_path=str(night / "src/weights.py"))
    agent = model.expect(PROMPT, store("Before"), enter, look, store("Inside"), leave, store("After"))
    claude(shop, PROMPT)
    assert not any(failures(agent)), agent.results()
    assert (stored_in(shop.path), stored_in(night)) == (["After", "Before"], ["Inside"])
    assert (agent.counts(FOR_FILE), agent.counts(PINNED)) == ([0, 0, 0, 1, 1, 1, 1], [1] * 7)


def test_a_conversation_that_starts_in_a_work_tree_stores_there(claude, model, shop):
    agent = model.expect(PROMPT, store("Inside"))
    claude(shop, PROMPT, "--worktree=night")
    assert (stored_in(shop.path), stored_in(shop.path / ".claude/worktrees/night")) == ([], ["Inside"])
    assert agent.counts(PINNED) == [1, 1]


def test_subagents_in_work_trees_share_a_server_and_each_store_in_their_own(claude, model, shop):
    tasks = {"Left": "Survey the left aisle.", "Right": "Survey the right aisle."}
    isolated = {"subagent_type": "general-purpose", "description": "Survey", "isolation": "worktree"}
    model.expect(PROMPT, [use("Agent", prompt=task, **isolated) for task in tasks.values()], store("Parent"))
    for title, task in tasks.items():
        model.expect(task, store(title))
    claude(shop, PROMPT)
    assert stored_in(shop.path) == ["Parent"]
    assert sorted(map(stored_in, (shop.path / ".claude/worktrees").iterdir())) == [["Left"], ["Right"]]


def test_a_teammate_without_pillbox_sees_no_hook_error(claude, model, shop):
    teammate = shop.clone("teammate")
    path = os.pathsep.join(folder for folder in os.get_exec_path() if not shutil.which("pillbox", path=folder))
    agent = model.expect(PROMPT, read(teammate), fail(), delegate())
    events = claude(teammate, PROMPT, path=path)
    hooks = [event for event in events if event.get("subtype") == "hook_response"]
    installed = json.loads(teammate.text(".claude/settings.json"))["hooks"]
    assert {hook["hook_event"] for hook in hooks} == set(installed)
    assert {(hook["outcome"], hook["exit_code"], hook["stdout"]) for hook in hooks} == {("success", 0, "")}
    assert failures(agent) == [False, True, False]
    assert agent.counts(PINNED) == [0, 0, 0, 0]
    assert agent.counts("pillbox hook") == [0, 0, 0, 0]
