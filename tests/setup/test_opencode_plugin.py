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
import { Pillbox } from "./plugin.mjs"
const client = { session: { get: async () => ({ data: {} }) } }
const hooks = await Pillbox({ client, directory: process.cwd() })
const request = { system: [] }
const transform = (sessionID) => hooks["experimental.chat.system.transform"]({ sessionID }, request)
const message = { message: { id: "msg_1" }, parts: [{ id: "prt_1", type: "text", text: "Fix the cart" }] }
const result = { output: "Boom", metadata: { exit: 2 } }

await hooks["chat.message"]({ sessionID: "s" }, message)
await transform("s")
await transform("s")
await hooks["tool.execute.after"]({ sessionID: "s", tool: "bash", args: { command: "make" } }, result)
await hooks.event({ event: { type: "session.compacted", properties: { sessionID: "s" } } })
await transform("s")
await hooks.event({ event: { type: "session.created", properties: { info: { id: "child", parentID: "s" } } } })
await transform("child")
console.log(JSON.stringify([request.system, message.parts.map((part) => part.text), result.output]))
"""
HELD_CALL = """
import { Pillbox } from "./plugin.mjs"
const hooks = await Pillbox({ directory: process.cwd() })
const before = hooks["tool.execute.before"]({ sessionID: "s", tool: "bash" }, { args: { command: "make" } })
console.log(JSON.stringify(await before.then(() => "ran", (error) => error.message)))
"""


def converse(folder, script=CONVERSATION):
    (folder / "plugin.mjs").write_bytes((files("pillbox.setup") / "opencode.js").read_bytes())
    (folder / "conversation.mjs").write_text(script)
    done = subprocess.run(
        [NODE, "conversation.mjs"], cwd=folder, env={"PATH": str(folder)}, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_start_is_fetched_once_and_pushed_on_every_request(tmp_path):
    (tmp_path / "pillbox").write_text(STAND_IN)
    (tmp_path / "pillbox").chmod(0o755)

    system, parts, output = converse(tmp_path)

    assert system == ["for system.transform", "for system.transform", "for session.compacted", "for system.transform"]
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
    assert converse(tmp_path) == [[], ["Fix the cart"], "Boom"]


@pytest.mark.parametrize(
    ("printed", "outcome"), [("Pillbox held this", "Pillbox held this"), ("", "ran"), ("Usage: pillbox", "ran")]
)
def test_only_a_hold_keeps_a_call_from_running(tmp_path, printed, outcome):
    (tmp_path / "pillbox").write_text(STAND_IN.replace("for $3", printed))
    (tmp_path / "pillbox").chmod(0o755)
    assert converse(tmp_path, HELD_CALL) == outcome
    name, sent = (tmp_path / "calls").read_text().split(" ", 1)
    assert parse("opencode", name, json.loads(sent), {}).command == "make"
