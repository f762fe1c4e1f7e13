"""Pillbox's main job, done through pillbox.exe in a scratch folder. `scripts/windows` runs this under wine."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import traceback
import urllib.error
import urllib.request
from contextlib import chdir, contextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError

SECONDS = 120
PILLBOX = str(Path(sysconfig.get_path("scripts"), "pillbox.exe"))
TITLE = "Retry the payment webhook → déploiement 缓存"


def expect(found, wanted):
    if found != wanted:
        raise AssertionError(f"Wanted {wanted!r}, but found {found!r}.")


def expect_in(text, wanted):
    if wanted not in text:
        raise AssertionError(f"Wanted {wanted!r} in {text!r}.")


def run(*arguments, input="", code=0, **variables):
    done = subprocess.run(
        [PILLBOX, *arguments], input=input.encode(), capture_output=True, timeout=SECONDS, env=os.environ | variables
    )
    output = (done.stdout if code == 0 else done.stdout + done.stderr).decode()
    if done.returncode != code:
        raise AssertionError(f"pillbox {arguments} exited with {done.returncode}: {done.stdout + done.stderr!r}")
    return output


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options))


def store(title, *arguments, **options):
    work = run_json("prescription", "open", "Work: on <Windows>?")
    return run_json("pill", "store", work["id"], title, *arguments, **options)


def found_titles(*arguments):
    return sorted(hit["title"] for hit in run_json("search", *arguments))


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\r\n")


def a_pill_is_stored_found_read_and_revised():
    write("src/pay.py", "def pay(): ...\n")
    pill = store(TITLE, "-", "--file", r"src\pay.py", input="Three times.\r\nThen give up.\r\n")
    expect(pill["files"], ["src/pay.py"])
    expect(b"\r" in Path(pill["path"]).read_bytes(), False)
    expect(found_titles("webhok", "deploiement"), [TITLE])
    expect_in(run("pill", "show", pill["id"]), TITLE)
    expect(run_json("pill", "show", pill["id"])["content"], "Three times.\nThen give up.")
    run("pill", "edit", pill["id"], "--content", "Use exponential backoff.")
    expect(found_titles("backoff"), [TITLE])
    with chdir("src"):
        for path in ("pay.py", r".\pay.py", r"..\src\pay.py", os.path.abspath("pay.py")):
            expect((path, found_titles("--file", path)), (path, [TITLE]))
    run("pill", "discard", pill["id"])
    expect(found_titles("backoff"), [])
    run("pill", "restore", pill["id"])
    expect(found_titles("backoff"), [TITLE])


def arguments_are_stored_as_they_were_typed():
    write("notes.md", "# Notes\n")
    for title, content in [("Set $MY_VALUE", "${MY_VALUE} or %MY_VALUE%"), ("~", "*"), ("*.md", r"~\notes")]:
        pill = store(title, content, MY_VALUE="leaked")
        expect((pill["title"], pill["content"]), (title, content))


def import_takes_wildcards_variables_and_the_home_folder():
    write("docs/adr/0001-queue.md", "# 1. Use a queue\n\n## Status\n\nAccepted\n\n## Context\n\nPeaks.\n")
    write("docs/adr/0002-cache.md", "# 2. Use a cache\n\n## Status\n\nAccepted\n\n## Context\n\nReads.\n")
    write(Path.home() / "notes [old]/one.md", "# From home\n\nText.\n")
    expect(run_json("import", r"docs\adr\*.md")["added"], 2)
    expect(run_json("import", "docs/adr")["unchanged"], 2)
    expect(run_json("import", r"~\notes [old]\*.md")["added"], 1)
    expect(run_json("import", r"%USERPROFILE%\notes [old]")["unchanged"], 1)
    expect_in(run("import", "*.nothing", code=1), "*.nothing does not exist")
    expect(len(found_titles("peaks")), 1)


def an_export_is_imported_into_another_bottle():
    store(TITLE, "Three times.")
    Path("../export.jsonl").write_bytes(run("export").encode())
    Path("../other").mkdir()
    with chdir("../other"):
        run("init")
        run("import", r"..\export.jsonl")
        expect(found_titles("webhook"), [TITLE])


def check_passes_a_sound_bottle_and_names_a_broken_file():
    store(TITLE, "Three times.")
    run("check", "--strict")
    write(".pillbox/notes/broken.md", "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n")
    expect_in(run("check", code=1), ".pillbox/notes/broken.md")


def status_knows_which_pillbox_is_on_path():
    run("setup", "claude-code")
    expect(run_json("status")["command"]["state"], "ours")
    expect(run_json("status", PATH=os.getcwd() + "-nowhere")["command"]["state"], "missing")
    write("../rust/pillbox.cmd", "@echo pillbox 0.9.0\n")
    expect(run_json("status", PATH=os.path.abspath("../rust"))["command"]["state"], "other")


def an_agent_works_over_stdio_in_both_protocol_modes():
    anyio.run(work_as_an_agent, "first", {})
    anyio.run(work_as_an_agent, "second", {"mode": "legacy"})


async def work_as_an_agent(word, options):
    server = StdioServerParameters(command="pillbox", args=["mcp"], cwd=os.getcwd(), env=dict(os.environ))
    with anyio.fail_after(SECONDS):
        async with Client(server, **options) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                expect((result.is_error, result.content[0].text), (False, result.content[0].text))
                return result.content[0].text

            stored = await call("pill_store", prescription_title="Pay", title=f"{TITLE} {word}", content=word)
            id = re.search(r"\bp[0-9a-z]{10}\b", stored)[0]
            expect_in(await call("pill_search", query=word), f"[{id}] {TITLE}")
            await call("pill_revise", id=id, content="Use backoff.")
            expect_in(await call("pill_read", id=id), "Use backoff.")
            # Another process writes while the server has the index open.
            outside = store(f"From the terminal {word}", "Zebra.")
            expect_in(await call("pill_search", query="zebra"), outside["id"])
            try:
                await call("pill_purge")
            except MCPError as error:
                expect(error.code, -32602)
            else:
                raise AssertionError("An unknown tool was answered.")


def a_hook_recalls_the_pill_of_a_file_that_was_read():
    write("src/pay.py", "def pay(): ...\n")
    store(TITLE, "Three times.", "--file", "src/pay.py")
    event = {
        "hook_event_name": "PostToolUse",
        "session_id": "one",
        "cwd": os.getcwd(),
        "tool_name": "Read",
        "tool_input": {"file_path": os.path.abspath("src/pay.py")},
    }
    answer = run("hook", "claude-code", input=json.dumps(event))
    expect_in(answer, "additionalContext")
    expect_in(json.loads(answer)["hookSpecificOutput"]["additionalContext"], TITLE)
    expect(run("hook", "claude-code", input=json.dumps(event)), "")


@contextmanager
def web_server():
    """Gives the address and the token."""
    # Not through pillbox.exe: under wine, ending that launcher can leave its Python running.
    command = [sys.executable, "-m", "pillbox", "serve", "--port", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            said = ""
            for line in server.stdout:
                said += line.decode()
                if link := re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\S+)", said):
                    yield link.groups()
                    return
            raise AssertionError(f"The server did not start: {said}")
        finally:
            server.kill()


def request(url, token=None, body=None):
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    data = json.dumps(body).encode() if body else None
    try:
        with opener.open(urllib.request.Request(url, data, headers), timeout=SECONDS) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def the_web_server_serves_pages_and_the_api():
    pill = store(TITLE, "Three times.")
    name = run_json("status")["name"]
    with web_server() as (address, token):
        pills = f"{address}/api/v1/bottles/{urllib.request.quote(name)}/pills"
        expect(request(pills)[0], 401)
        expect_in(request(f"{pills}?query=webhook", token)[1], pill["id"])
        draft = {"prescription_id": pill["prescription_id"], "title": "Over HTTP", "content": "Zebra."}
        expect(request(pills, token, draft)[0], 201)
        expect(found_titles("zebra"), ["Over HTTP"])
        expect_in(request(f"{address}/", token)[1], TITLE)
        expect(request(f"{address}/static/pages.js", token)[0], 200)


CHECKS = (
    a_pill_is_stored_found_read_and_revised,
    arguments_are_stored_as_they_were_typed,
    import_takes_wildcards_variables_and_the_home_folder,
    an_export_is_imported_into_another_bottle,
    check_passes_a_sound_bottle_and_names_a_broken_file,
    status_knows_which_pillbox_is_on_path,
    an_agent_works_over_stdio_in_both_protocol_modes,
    a_hook_recalls_the_pill_of_a_file_that_was_read,
    the_web_server_serves_pages_and_the_api,
)


def passes(check):
    """Runs it in a new project, with a new home. The project's name has a space and an accent."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "my café")
        home.mkdir()
        project.mkdir()
        os.environ["USERPROFILE"] = os.environ["HOME"] = str(home)
        with chdir(project):
            try:
                run("init")
                check()
            except Exception:  # noqa: BLE001 - The other checks should still run.
                traceback.print_exc(file=sys.stdout)
                return False
    return True


def main():
    if sys.platform != "win32":
        sys.exit("This needs Windows Python. Run scripts/windows.")
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    for name in list(os.environ):
        if name.startswith(("PILLBOX_", "CLAUDE_", "CODEX_", "PYTHON")):
            del os.environ[name]
    os.environ["PATH"] = os.pathsep.join([str(Path(PILLBOX).parent), sys.prefix, os.environ["PATH"]])
    failures = 0
    for check in CHECKS:
        passed = passes(check)
        failures += not passed
        print("ok    " if passed else "FAILED", check.__name__.replace("_", " "))
    print(f"{len(CHECKS) - failures} of {len(CHECKS)} checks passed.")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
