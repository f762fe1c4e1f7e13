"""Several agents, three clones and one memory. Everything happens in a scratch folder with a scratch home."""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from datetime import date, timedelta
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import Implementation

PILLBOX = [sys.executable, "-m", "pillbox"]

LOGIN = "def login():\n    return start_pkce_flow(port=0)\n"
PILLS = [
    {
        "title": "Use PKCE for the CLI",
        "compound": "decision",
        "files": ["src/auth/login.py#login"],
        "content": "A CLI cannot keep a client secret, so authentication uses the code flow with **PKCE**.\n\n"
        "```python\nverifier = secrets.token_urlsafe(64)\nchallenge = s256(verifier)\n```\n\n"
        "We rejected the device flow: our identity provider rate-limits its polling.",
    },
    {
        "title": "Refresh tokens rotate on every use",
        "compound": "bugfix",
        "files": ["src/auth/tokens.py"],
        "content": "Two commands that refreshed at once logged the user out, because the provider revokes "
        "a refresh token that is used twice. Take the file lock before refreshing.",
    },
    {
        "title": "Run the tests with make check",
        "compound": "convention",
        "pinned": True,
        "content": "`make check` starts the fake identity provider. Plain pytest hangs on the login tests.",
    },
]
RULE = {
    "title": "Every commit needs a Risk trailer",
    "compound": "convention",
    "before_commands": ["git commit"],
    "content": 'End the message with "Risk: low" or "Risk: high". The auditors read it.',
}


def say(text: str) -> None:
    print(f"\n=== {text}", flush=True)


def show(command: str, output: str) -> None:
    print(f"\n> {command}\n{textwrap.indent(output.strip(), '    ')}", flush=True)


def run(folder: Path, *command: str, feed: str = "") -> str:
    return subprocess.run(command, cwd=folder, input=feed, check=True, capture_output=True, encoding="utf-8").stdout


def commit(folder: Path, message: str) -> None:
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "--message", message)


def identify(folder: Path, name: str) -> None:
    run(folder, "git", "config", "user.name", name)
    run(folder, "git", "config", "user.email", "demo@example.com")


def agent(folder: Path) -> Client:
    server = StdioServerParameters(command=PILLBOX[0], args=[*PILLBOX[1:], "mcp"], cwd=folder, env=dict(os.environ))
    return Client(server, client_info=Implementation(name="demo-agent", version="1"))


async def call(client: Client, tool: str, **arguments: object) -> str:
    """Shows the reply, and returns the first id in it."""
    result = await client.call_tool(tool, arguments)
    reply = result.content[0].text
    show(f"{tool}({', '.join(f'{key}={value!r}' for key, value in arguments.items() if key != 'content')})", reply)
    if result.is_error:
        sys.exit(f"{tool} failed")
    found = re.search(r"^(?:id: |\[)(\w+)", reply, re.MULTILINE)
    return found[1] if found else ""


async def first_agent(project: Path) -> None:
    say("An agent adds a login command, and saves what it learns")
    run(project, "git", "switch", "--create", "oauth-login")
    (project / "src/auth").mkdir(parents=True)
    (project / "src/auth/login.py").write_text(LOGIN)
    (project / "src/auth/tokens.py").write_text("def refresh():\n    with token_lock():\n        rotate()\n")
    async with agent(project) as client:
        work = await call(client, "prescription_open", title="Add OAuth login")
        for pill in PILLS:
            await call(client, "pill_store", prescription_id=work, **pill)
        await call(client, "capsule_store", title="Squash before merging", content="One commit for each pull request.")
        summary = "`shop login` signs in through the browser. Logging out is still to do."
        await call(client, "prescription_close", prescription_id=work, summary=summary)
    commit(project, "Add OAuth login")

    say("A reviewer sees the pills in the pull request")
    show("git diff main -- '*use-pkce*'", run(project, "git", "diff", "main", "--", "*use-pkce*"))
    show("pillbox diff", run(project, *PILLBOX, "diff"))
    run(project, "git", "switch", "main")
    run(project, "git", "merge", "oauth-login")


async def second_agent(clone: Path) -> None:
    say("A teammate clones the project, and their agent already knows")
    async with agent(clone) as client:
        await call(client, "bottle_context", files=["src/auth/tokens.py"])
        await call(client, "pill_search", query="why not the device flow for authn?")


def unasked(clone: Path) -> None:
    say("The agent opens a file, and the pill about it arrives unasked")
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/auth/tokens.py"}}
    event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "demo", "cwd": str(clone), **read})
    reply = json.loads(run(clone, *PILLBOX, "hook", "claude-code", feed=event))
    show("Read src/auth/tokens.py", reply["hookSpecificOutput"]["additionalContext"])


def flagged(clone: Path) -> None:
    say("The code changes, and the pill about it is flagged, with the diff")
    (clone / "src/auth/login.py").write_text(LOGIN.replace("port=0", "port=8400"))
    commit(clone, "Listen on a fixed port")
    show("pillbox review", run(clone, *PILLBOX, "review"))


def from_history(clone: Path) -> None:
    say("That change is reverted. Later, `why` answers from the pills and the history")
    tried = run(clone, "git", "rev-parse", "HEAD").strip()
    run(clone, "git", "revert", "--no-commit", tried)
    reason = "Two logins at once fought over the port."
    commit(clone, f'Revert "Listen on a fixed port"\n\nThis reverts commit {tried}.\n\n{reason}')
    show("pillbox why src/auth/login.py:2", run(clone, *PILLBOX, "why", "src/auth/login.py:2"))


async def learned(clone: Path) -> None:
    say("Last week a user mentioned a rule. `pillbox learn` has their agent read what they typed, and store it")
    typed = "No, every commit needs a Risk trailer. The auditors read it."
    record = {"type": "user", "cwd": str(clone), "message": {"role": "user", "content": typed}}
    log = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(clone)) / "last-week.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text(json.dumps(record | {"timestamp": f"{date.today() - timedelta(days=7)}T09:00:00Z"}) + "\n")
    show("pillbox conversations", run(clone, *PILLBOX, "conversations"))
    async with agent(clone) as client:
        await call(client, "pill_store", prescription_title="Learn from what was said", **RULE)


def held(clone: Path) -> None:
    say("Another agent is about to break that rule, and its command is held until it has seen the pill")
    command = 'git commit -m "Add logout"'
    bash = {"tool_name": "Bash", "tool_input": {"command": command}}
    event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "later", "cwd": str(clone), **bash})
    reply = json.loads(run(clone, *PILLBOX, "hook", "claude-code", feed=event))
    show(command, reply["hookSpecificOutput"]["permissionDecisionReason"])


async def play(scratch: Path) -> None:
    for name in [name for name in os.environ if name.startswith(("GIT_", "PILLBOX_", "CLAUDE_", "XDG_"))]:
        del os.environ[name]
    os.environ["HOME"] = os.environ["USERPROFILE"] = str(scratch / "home")
    (scratch / "home").mkdir(parents=True)
    first, second = scratch / "first", scratch / "second"
    run(scratch, "git", "init", "first")
    run(first, "git", "symbolic-ref", "HEAD", "refs/heads/main")
    identify(first, "First developer")
    show("pillbox init", run(first, *PILLBOX, "init"))
    commit(first, "Start the project's memory")
    await first_agent(first)
    run(scratch, "git", "clone", "first", "second")
    identify(second, "Second developer")
    await second_agent(second)
    unasked(second)
    flagged(second)
    from_history(second)
    run(scratch, "git", "clone", "first", "third")
    identify(scratch / "third", "Third developer")
    await learned(scratch / "third")
    held(scratch / "third")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="play in this new folder, and leave it to explore")
    keep = parser.parse_args().keep
    if keep and (keep / "home").exists():
        parser.error(f"{keep} has been used already. Name a new folder")
    sys.stdout.reconfigure(encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix="pillbox-demo-") as scratch:
        asyncio.run(play(Path(keep or scratch).resolve()))


if __name__ == "__main__":
    main()
