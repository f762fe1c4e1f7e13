"""The plugin runs in Node, against a stand-in `pillbox` that logs its calls."""

import json
import shutil
import subprocess
import sys
from importlib.resources import files

import pytest

from pillbox.recall.clients import parse

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(not NODE or sys.platform == "win32", reason="needs Node and a POSIX shell")

STAND_IN = """#!/bin/sh
read -r payload
printf '%s %s\\n' "$3" "$payload" >> calls
echo "for $3"
"""
CONVERSATION = """
import plugin from "./plugin.mjs"
const client = { session: { get: async ({ path }) => ({ data: path.id === "child" ? { parentID: "s" } : {} }) } }
const hooks = await plugin.server({ client, directory: process.cwd() })
const systems = []
async function transform(sessionID) {
  const system = ["Own"]
  await hooks["experimental.chat.system.transform"]({ sessionID }, { system })
  systems.push(...system)
}
const message = { message: { id: "msg_1" }, parts: [{ id: "prt_1", type: "text", text: "Fix the cart" }] }
const result = { output: "Boom", metadata: { exit: 2 } }

await hooks["chat.message"]({ sessionID: "s" }, message)
await transform("s")
await transform("s")
await hooks["tool.execute.after"]({ sessionID: "s", tool: "bash", args: { command: "make" } }, result)
await hooks.event({ event: { type: "session.compacted", properties: { sessionID: "s" } } })
await transform("s")
await transform("child")
console.log(JSON.stringify([systems, message.parts.map((part) => part.text), result.output]))
"""
HELD_CALL = """
import plugin from "./plugin.mjs"
const hooks = await plugin.server({ directory: process.cwd() })
const before = hooks["tool.execute.before"]({ sessionID: "s", tool: "bash" }, { args: { command: "make" } })
console.log(JSON.stringify(await before.then(() => "ran", (error) => error.message)))
"""
VERSION_2 = """
import plugin from "./plugin.mjs"
const hooks = {}
const hook = async (name, run) => { hooks[name] = run }
const entry = {}
let polls = 0
await plugin.setup({
  location: { directory: process.cwd() },
  session: { hook, get: async () => ({}) },
  tool: { hook, list: async () => (++polls < 3 ? [] : [{ id: "pillbox_pill_search" }]) },
  mcp: {
    list: async () => ({ data: [{ name: "pillbox", status: { status: "pending" } }] }),
    transform: async (edit) => edit({ get: () => entry, update: (name, change) => change(entry) }),
  },
  event: { subscribe: async function* () {} },
})
const prompt = { sessionID: "s", prompt: { text: "Fix the cart" } }
await hooks.prompt(prompt)
const message = { content: [{ type: "text", text: prompt.prompt.text }], metadata: prompt.metadata }
const request = { sessionID: "s", system: [], messages: [message] }
await hooks.context(request)
const result = { content: [{ type: "text", text: "Boom" }], metadata: { exit: 2 } }
const call = { sessionID: "s", tool: "shell", input: { command: "make" }, status: "completed", result }
const held = await hooks["execute.before"](call).then(() => "ran", (error) => error.message)
await hooks["execute.after"](call)
const texts = [request.system, request.messages[0].content, call.result.content].flat().map((part) => part.text)
console.log(JSON.stringify({ entry, polls, held, texts }))
"""


def converse(folder, script=CONVERSATION):
    (folder / "plugin.mjs").write_bytes((files("pillbox.setup") / "opencode.js").read_bytes())
    (folder / "conversation.mjs").write_text(script)
    done = subprocess.run(
        [NODE, "conversation.mjs"], cwd=folder, env={"PATH": str(folder)}, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_start_is_fetched_once_and_joins_the_system_message_of_every_request(tmp_path):
    (tmp_path / "pillbox").write_text(STAND_IN)
    (tmp_path / "pillbox").chmod(0o755)

    system, parts, output = converse(tmp_path)

    events = ["system.transform", "system.transform", "session.compacted", "system.transform"]
    assert system == [f"Own\n\nfor {event}" for event in events]
    assert parts == ["Fix the cart", "for chat.message"]
    assert output == "Boom\n\nfor tool.execute.after"
    calls = [line.split(" ", 1) for line in (tmp_path / "calls").read_text().splitlines()]
    start, prompt, tool, restart, child = (parse("opencode", name, json.loads(sent), {}) for name, sent in calls)
    assert (start.kind, start.folder, start.forgets) == ("start", str(tmp_path.resolve()), False)
    assert prompt.prompt == "Fix the cart"
    assert (tool.output, tool.failed) == ("Boom", True)
    assert (restart.kind, restart.forgets) == ("start", True)
    assert (child.kind, child.conversation, child.subagent) == ("start", "s", "child")


def test_without_pillbox_nothing_changes(tmp_path):
    assert converse(tmp_path) == [["Own"] * 4, ["Fix the cart"], "Boom"]


@pytest.mark.parametrize(
    ("printed", "outcome"), [("Pillbox held this", "Pillbox held this"), ("", "ran"), ("Usage: pillbox", "ran")]
)
def test_only_a_hold_keeps_a_call_from_running(tmp_path, printed, outcome):
    (tmp_path / "pillbox").write_text(STAND_IN.replace("for $3", printed))
    (tmp_path / "pillbox").chmod(0o755)
    assert converse(tmp_path, HELD_CALL) == outcome
    name, sent = (tmp_path / "calls").read_text().split(" ", 1)
    assert parse("opencode", name, json.loads(sent), {}).command == "make"


def test_version_2_gets_recall_holds_and_the_tools_themselves(tmp_path):
    (tmp_path / "pillbox").write_text(STAND_IN.replace("for $3", "Pillbox held $3"))
    (tmp_path / "pillbox").chmod(0o755)

    seen = converse(tmp_path, VERSION_2)

    assert (seen["entry"], seen["polls"], seen["held"]) == ({"codemode": False}, 3, "Pillbox held tool.execute.before")
    texts = [text.removeprefix("Pillbox held ") for text in seen["texts"]]
    assert texts == ["system.transform", "Fix the cart", "chat.message", "Boom", "tool.execute.after"]
    calls = [line.split(" ", 1) for line in (tmp_path / "calls").read_text().splitlines()]
    start, prompt, before, after = (parse("opencode", name, json.loads(sent), {}) for name, sent in calls)
    assert (start.kind, prompt.prompt, before.command) == ("start", "Fix the cart", "make")
    assert (after.output, after.failed) == ("Boom", True)


def test_without_pillbox_version_2_changes_no_text_and_holds_nothing(tmp_path):
    seen = converse(tmp_path, VERSION_2)
    assert (seen["held"], seen["texts"]) == ("ran", ["Fix the cart", "Boom"])
