import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillbox.index.guards import covers
from pillbox.recall import hook
from pillbox.recall.clients import parse
from pillbox.recall.shell.matching import CommandLine
from tests.project import agent_in
from tests.recall.session import Session, records, settle
from tests.recall.test_shell import PIECES
from tests.safety.effort import examples

RISK = "Auditors read the trailer."
NEWS = "Newest entries go on top."
COMMIT = """git commit -m "$(cat <<'EOF'\nIt's 5" wide (see `pytest`)\npytest\n   EOF\n   )\""""


@pytest.fixture
def rules(project):
    project.write("CHANGES.md", "# Changes\n")
    commit = project.store("Commits need a Risk trailer", RISK, before_commands=["git commit"])
    project.store("The changelog has an order", NEWS, before_edits=["CHANGES.md", "docs/*.rst"])
    project.commit()
    return commit


def answer(session, tool="Bash", variables=(), fields=(), **arguments):
    payload = session.payload("PreToolUse", tool_name=tool, tool_input=arguments, **dict(fields))
    return hook.answer(session.client, "", payload.encode(), dict(variables))


def held(session, tool="Bash", **arguments):
    """The reason, or nothing if the call runs."""
    if not (printed := answer(session, tool, **arguments)):
        return ""
    reply = json.loads(printed)["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny"
    return reply["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        ("git commit", "git add x && git commit -m y"),
        ("git commit", "git -C . -c a=b --no-pager commit"),
        ("git commit", "LANG=C /usr/bin/git commit"),
        ("git commit", "bash -lc 'cd x; git commit'"),
        ("git commit", "sudo -u bob env A=1 timeout 5s git commit"),
        ("git commit", "sh <<END\ngit commit\nEND"),
        ("git commit", "if true; then (git commit); fi"),
        ("pytest", "uv run --frozen pytest -q"),
        ("pytest", "python3 -m pytest"),
        ("pytest", "uv run python -m pytest | tail"),
        ("pytest", "docker compose exec web sh -c 'nice pytest'"),
        ("jest", "npx jest"),
        ("python manage.py migrate", "python3.12 ./manage.py migrate shop"),
        ("./deploy.sh", "bash scripts/deploy.sh"),
        ("git push --force", "git push origin main --force"),
        ("rm -rf", "rm -f -r build"),
        ("cat .env", "cat .env"),
        ("git commit", COMMIT),
        ("git push", f"{COMMIT} && git push"),
        ("git push *", "eval 'git push origin'"),
        ("pytest", "cd x && timeout 60 uv run --frozen pytest"),
        ("pytest", "ls | xargs -I {} sudo -E pytest {}"),
        ("pytest", 'echo "It\'s $(pytest -q | tail -1)"'),
        ("pytest", 'out="`pytest -q`"'),
        ("pytest", "until python -m pytest; do sleep 1; done"),
        ("pytest", "find tests -name '*.py' -exec pytest {} +"),
        ("ruff check", "nice uvx ruff@0.5 check ."),
        ("Bash(git push:*)", "git push origin"),
        ("npm test", "npm run test -- -u"),
        ("pnpm run lint", "pnpm lint"),
        ("cargo test", "cargo +nightly test"),
        ("make test", "make CC=gcc test"),
    ],
)
def test_a_command_matches_however_it_is_started(entry, line):
    assert CommandLine(line).runs(entry)


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        ("git commit", "echo 'git commit'"),
        ("git commit", "echo git commit # git commit"),
        ("git commit", "git log --grep commit"),
        ("git commit", "git --no-pager log --grep commit"),
        ("git commit", "git commit-tree x; git help commit"),
        ("git commit", "cat > notes <<END\ngit commit\nEND"),
        ("pytest", "pip install pytest"),
        ("pytest", "uv run pip install pytest"),
        ("pytest", "grep -r pytest .; which pytest; cat pytest.ini"),
        ("pytest", "git commit -m pytest"),
        ("git push --force", "git push --force-with-lease"),
        ("rm -rf", "rm -r build"),
        ("; #", "ls"),
        ("pytest", COMMIT),
        ("pytest", "git commit -m 'Run `pytest` and $(pytest)'"),
        ("pytest", 'git commit -m "Run \\`pytest\\`"'),
        ("pytest", "command -v pytest; mkdir pytest; pgrep -f pytest"),
    ],
)
def test_naming_a_command_is_not_running_it(entry, line):
    assert not CommandLine(line).runs(entry)


LINES = st.lists(st.sampled_from(PIECES.split(" ")) | st.text(max_size=3)).map(" ".join)


@examples(100)
@given(LINES, LINES)
def test_no_command_or_entry_raises(entry, line):
    CommandLine(line).runs(entry)
    covers(entry, "a.py")


@pytest.mark.parametrize(
    ("entry", "covered", "other"),
    [
        ("docs/", "docs/a/b.md", "docs2/b.md"),
        ("*.sql", "db/one.sql", "db/one.sqlite"),
        ("src/*/migrations", "src/shop/migrations/1.py", "src/migrations/1.py"),
        ("src/**/*.{ts,tsx}", "src/a.tsx", "lib/src/a.tsx"),
        ("app/[id]/page.js", "app/[id]/page.js", "app/page.js"),
    ],
)
def test_an_entry_covers_a_file_a_folder_or_a_glob(entry, covered, other):
    assert covers(entry, covered)
    assert not covers(entry, other)


def test_a_call_is_held_once_with_all_of_its_pills(session, rules):
    assert held(session, command="git status") == ""
    reason = held(session, command="echo x >> CHANGES.md && git commit -am x")
    assert all(part in reason for part in (f"\n  {RISK}", NEWS, rules.id, "has not run", "Repeat the call"))
    assert held(session, command="echo x >> CHANGES.md && git commit -am x") == ""


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "CHANGES.md"}),
        ("Write", {"file_path": "docs/new.rst"}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: CHANGES.md\n@@\n+a\n*** End Patch"}),
        ("Bash", {"command": "cd docs && sed -i s/a/b/ ../CHANGES.md"}),
        ("Bash", {"command": "sed -i s/a/b/ *.md"}),
        ("Bash", {"command": "git log &> CHANGES.md"}),
        ("Bash", {"command": "python3 - <<'END'\np = Path('CHANGES.md')\np.write_text('x')\nEND"}),
        ("Bash", {"command": "cp /tmp/new.rst docs/"}),
        ("Bash", {"command": "git mv CHANGES.md NEWS.md"}),
        ("Bash", {"command": "git apply <<END\n--- a/CHANGES.md\n+++ b/CHANGES.md\nEND"}),
    ],
)
def test_an_edit_is_held_whichever_way_it_is_made(session, rules, tool, arguments):
    assert held(session, "Read", file_path="CHANGES.md") == held(session, command="cp CHANGES.md old.md") == ""
    assert held(session, command="python -c 'print(open(\"CHANGES.md\").read())'") == ""
    assert NEWS in held(session, tool, **arguments)


def test_a_compaction_and_a_subagent_are_held_afresh(session, rules):
    assert RISK in held(session, command="git commit")
    assert RISK in held(session.subagent("scout"), command="git commit")
    session.start("compact")
    assert RISK in held(session, command="git commit")


def test_a_pill_whose_text_was_shown_holds_nothing(project, session):
    project.store("Sign commits", RISK, before_commands=["git commit"], files=["a.py"])
    assert RISK in session.read("a.py")
    assert held(session, command="git commit") == ""


@pytest.mark.parametrize("change", ["supersede", "discard", "edit"])
def test_a_pill_that_no_longer_applies_holds_nothing(project, session, rules, change):
    settle()
    assert held(session, command="ls") == ""
    if change == "supersede":
        project.store("No trailers any more", "The audit is over.", supersedes=[rules.id])
    elif change == "discard":
        project.run("pill", "discard", rules.id)
    else:
        (project.path / rules.path).write_text(project.text(rules.path).replace("git commit", "git tag"))
    assert held(session, command="git commit") == ""


def test_a_capsule_holds_too_under_a_heading_of_its_own(project, session, rules):
    project.run("capsule", "store", "Sign off", "I want my name on it.", "--before-command", "git commit")
    project.run("capsule", "store", "Quote names", "In SQL too.", "--before-edit", "*.sql")
    payload = session.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git commit -m x > db/a.sql"})
    of_project, _, personal = project.run("hook", "claude-code", input=payload).stdout.partition("own preferences")
    assert RISK in of_project
    assert "I want my name on it." in personal
    assert "In SQL too." in personal
    assert project.run("hook", "claude-code", input=payload).stdout == ""
    assert project.git("status", "--porcelain") == ""


def test_many_long_pills_fit_into_one_hold(project, session):
    for number in range(30):
        header = f"---\ntitle: Rule {number}.\nbefore_commands: [make]\n---\n"
        project.write(f".pillbox/rule-{number}.md", header + "A long sentence. " * 100)
    reason = held(session, command="make")
    assert len(reason) <= 9_500
    assert all(f"Rule {number}." in reason for number in range(30))
    assert "Before you repeat the call, read the rest" in reason
    assert held(session, command="make") == ""


def test_a_text_that_a_hold_has_cut_can_still_arrive(project, session):
    project.write("a.py", "")
    for number in range(12):
        files = ["a.py"] if number == 0 else []
        project.store(
            f"Rule {number}", "A long sentence. " * 60 + f"End {number}.", before_commands="make", files=files
        )
    assert "End 0." not in held(session, command="make")
    assert "End 0." in session.read("a.py")


def test_no_call_runs_until_each_of_its_pills_has_been_named(project, session):
    for number in range(900):
        project.write(f".pillbox/{number}.md", f"---\ntitle: Rule {number}\nbefore_commands: [make]\n---\nText\n")
    project.titles()
    first, second, third = (held(session, command="make") for _ in range(3))
    named = re.findall(r"\bp[0-9a-z]{10}\b", f"{first} {second}")
    assert len(named) == len(set(named)) == 900 and len(first) <= 9_500 and third == ""


def test_a_pill_that_an_edit_put_in_doubt_still_holds_if_only_its_title_came(project, session):
    project.write("a.py", "def rate():\n    return 1\n")
    rule = project.store("Rates", "A long sentence. " * 120 + RISK, files=["a.py#rate"], before_commands="git commit")
    project.commit()
    project.write("a.py", "def rate():\n    return 2\n")
    text = session.edit("a.py", "return 1", "return 2")
    assert "You have changed" in text and rule.id in text and RISK not in text
    assert RISK in held(session, command="git commit")


@pytest.mark.anyio
async def test_what_the_agent_has_stored_or_read_whole_holds_nothing(project, session, rules):
    long = project.store("Lint first", "A long sentence. " * 100, before_commands=["make"])
    async with agent_in(project.path) as agent:

        async def call(tool, **arguments):
            reply = await agent(tool, **arguments)
            session.tool(f"mcp__pillbox__{tool}", [{"type": "text", "text": reply}], **arguments)
            return reply

        await call("pill_store", prescription_title="Rules", title="Be quiet", content="-q", before_commands=["pytest"])
        await call("pill_read", ids=[rules.id])
        assert long.id in await call("pill_search", query="lint")
    assert held(session, command="pytest && git commit") == ""
    assert long.id in held(session, command="make")
    assert "Be quiet" in held(session.subagent("scout"), command="pytest")


def test_nor_does_a_pill_that_it_has_read_with_the_command_line(project, session, rules):
    session.shell(f"pillbox pill show {rules.id}", project.run("pill", "show", rules.id).stdout)
    assert held(session, command="git commit") == ""


def test_nor_does_a_capsule_that_came_whole_at_the_start(session, capsules):
    capsules.store("Sign off", "I want my name on it.", before_commands=["git commit"])
    assert "my name" in session.start()
    assert held(session, command="git commit") == ""


@pytest.mark.anyio
async def test_the_writer_of_a_successor_is_told_which_holds_end(project):
    old = project.store("Old", before_commands=["git commit", "git tag"], before_edits=["docs"])
    async with agent_in(project.path) as agent:
        fields = {"prescription_title": "Rules", "content": "Text", "before_commands": ["git tag"]}
        assert "shown before git commit, docs, and" in await agent(
            "pill_store", title="A", supersedes=[old.id], **fields
        )
        other = await agent.id("pill_store", title="B", before_edits=["docs"], **fields)
        assert "shown before git commit, and" in await agent("pill_revise", id=other, supersedes=[old.id])
        assert "shown before" not in await agent("pill_revise", id=other, title="C")
    assert "git tag" in project.run("pill", "store", project.work, "D", "Text", "--supersedes", old.id).stdout


def test_the_record_follows_the_agent_from_one_bottle_to_another(project, session, rules):
    project.write("api/.pillbox/bottle.yaml", "format: 1\n")
    inside = Session(project.path / "api")
    assert RISK in held(session, command="git commit")
    assert held(inside, command="git commit") == ""
    inside.start("compact")
    assert RISK in held(session, command="git commit")


def test_a_compaction_counts_in_a_root_that_has_no_bottle(project, session):
    shutil.rmtree(project.path / ".pillbox")
    project.write("api/.pillbox/bottle.yaml", "format: 1\n")
    project.write("api/.pillbox/rule.md", f"---\ntitle: Rule\nbefore_commands: [make]\n---\n{RISK}\n")
    assert RISK in held(session, command="cd api && make")
    session.start("compact")
    assert RISK in held(session, command="cd api && make")


@pytest.mark.parametrize("command", ["cd api && make", "make -C api"])
def test_the_bottle_of_a_package_holds_what_is_done_there(project, session, command):
    project.write("api/.pillbox/bottle.yaml", "format: 1\n")
    project.write("api/.pillbox/rule.md", f"---\ntitle: Rule\nbefore_commands: [make]\n---\n{RISK}\n")
    assert held(session, command="ls api; make") == ""
    assert RISK in held(session, command=command)


def test_the_call_runs_if_recall_is_off_or_the_hold_cannot_be_recorded(project, session, rules):
    assert answer(session, variables={"PILLBOX_RECALL": "0"}, command="git commit") == ""
    assert NEWS in held(session, "Edit", file_path="CHANGES.md")
    [record] = records(project)
    (record / "new").mkdir()
    call = session.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git commit"})
    assert session.send(call, may_complain=True) == ""
    shutil.rmtree(record)
    record.touch(mode=0o400)
    assert session.send(call, may_complain=True) == ""


def test_of_calls_that_race_and_are_not_marked_as_a_batch_one_is_held(session, rules):
    with ThreadPoolExecutor() as pool:
        reasons = list(pool.map(lambda _: held(session, command="git commit"), range(4)))
    assert sum(map(bool, reasons)) == 1


def test_every_call_of_a_batch_is_held_and_the_next_batch_runs(session, rules, tmp_path):
    transcript = tmp_path / "transcript.jsonl"
    calls = {"call-a": "first", "call-b": "first", "call-c": "first", "call-d": "second"}
    messages = [{"id": message, "content": [{"type": "tool_use", "id": call}]} for call, message in calls.items()]
    transcript.write_text("".join(json.dumps({"type": "assistant", "message": it}) + "\n" for it in messages))

    def send(call, command):
        return held(session, fields={"transcript_path": str(transcript), "tool_use_id": call}, command=command)

    assert RISK in send("call-a", "git commit")
    assert NEWS in send("call-b", "rm CHANGES.md")
    again = send("call-c", "git commit --amend")
    assert rules.id in again
    assert RISK not in again
    assert send("call-d", "git commit") == ""

    # A read spares the hold only for a call that was written after it.
    for id, edit, is_held in (("two", "call-b", True), ("three", "call-d", False)):
        session = Session(session.folder, id)
        assert NEWS in Session(session.folder, id, transcript_path=str(transcript), tool_use_id="call-a").read(
            "CHANGES.md"
        )
        assert bool(send(edit, "rm CHANGES.md")) == is_held


@pytest.mark.parametrize(
    ("client", "event", "keys"),
    [
        ("codex", "PreToolUse", {"hookSpecificOutput"}),
        ("vscode", "PreToolUse", {"hookSpecificOutput"}),
        ("gemini", "BeforeTool", {"decision", "reason"}),
        ("copilot", "preToolUse", {"permissionDecision", "permissionDecisionReason"}),
        ("cursor", "preToolUse", {"permission", "user_message", "agent_message"}),
    ],
)
def test_each_client_is_refused_in_its_own_form(project, rules, client, event, keys):
    call = {"sessionId": "s", "cwd": str(project.path), "toolName": "bash", "toolArgs": {"command": "git commit"}}
    named = {} if client == "copilot" else {"hook_event_name": event}
    printed = hook.answer(client, event, json.dumps(call | named).encode(), {})
    assert set(json.loads(printed)) == keys
    assert '"deny"' in printed
    assert RISK in printed


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<task-notification>\n<status>completed</status>\n</task-notification>\nRead the output file.", None),
        ('<teammate-message from="a">Done</teammate-message>', None),
        ("<ide_opened_file>a.py</ide_opened_file> <system-reminder>x</system-reminder>\nFix it", "Fix it"),
        ("<date-picker> loses focus", "<date-picker> loses focus"),
        ("<div>a</div> is not centred", "<div>a</div> is not centred"),
        ("What is a <task-notification>?", "What is a <task-notification>?"),
    ],
)
def test_a_clients_own_message_is_no_prompt(prompt, typed):
    event = parse("claude-code", "UserPromptSubmit", {"session_id": "s", "prompt": prompt}, {})
    assert (event and event.prompt) == typed
