"""What the agent is given at each moment of a conversation."""

from itertools import product

import pytest

from tests.project import agent_in, listed
from tests.recall.session import Session

REMINDER = "nothing is stored from this work yet"
ERROR = "OSError: libvips.so.42: cannot open shared object file"


def test_outside_a_bottle_only_capsules_are_given(tmp_path, capsules):
    session = Session(tmp_path)
    assert session.start() == ""
    capsules.store("Tabs", "I indent with tabs.", pinned=True)
    assert "I indent with tabs." in session.start()
    assert session.prompt("indent with tabs") == session.read("a.py") == ""


@pytest.mark.anyio
async def test_bottle_context_lists_titles_too(project, tariff):
    async with agent_in(project.path) as agent:
        assert f"[{tariff.id}] {tariff.title}" in await agent("bottle_context")


def test_a_prompt_brings_the_text_of_a_strong_match(session, tariff):
    text = session.prompt("Why is the tariff a whole number on the invoice?")
    assert listed(text) == [tariff.id] and f"\n  {tariff.content}" in text


def test_a_weaker_match_brings_its_title_and_a_stronger_one_then_its_text(session, tariff):
    text = session.prompt("Email the invoice sums to accounting as a quarterly spreadsheet")
    assert listed(text) == [tariff.id] and tariff.content not in text
    assert tariff.content in session.prompt("Why is the tariff a whole number on the invoice?")


def test_a_prompt_brings_at_most_three_pills_and_no_more_when_repeated(project, session):
    for number in range(5):
        project.store(f"Webhook retries use exponential backoff {number}", "The signature is checked on each retry.")
    prompt = "How do webhook retries, exponential backoff and the signature go together?"
    assert len(listed(session.prompt(prompt))) == 3
    assert session.prompt(prompt) == ""


@pytest.mark.parametrize(
    "touch",
    [
        lambda it: it.read("src/billing.py"),
        lambda it: it.read(it.folder / "src/billing.py"),
        lambda it: it.edit("src/billing.py"),
        lambda it: it.shell("cd src && sed -n 1,20p billing.py"),
        lambda it: Session(it.folder, client="codex").patch("src/billing.py"),
        lambda it: Session(it.folder / "src").read("billing.py"),
    ],
    ids=["read", "absolute", "edit", "shell", "patch", "subfolder"],
)
def test_a_file_brings_the_pills_that_cite_it(session, tariff, touch):
    assert f"About src/billing.py:\n[{tariff.id}] {tariff.title}\n  {tariff.content}" in touch(session)


def test_a_file_brings_the_pills_of_its_folder_after_its_own(project, session, tariff):
    broad = project.store("No floats in this package", files=["src"])
    assert listed(session.read("src/billing.py")) == [tariff.id, broad.id]


def test_a_file_brings_the_text_of_a_pill_that_a_prompt_only_named(session, tariff):
    assert tariff.content not in session.prompt("Email the invoice sums to accounting as a quarterly spreadsheet")
    assert tariff.content in session.read("src/billing.py")


def test_a_pill_carries_its_drift_label(project, session, tariff):
    project.write("src/billing.py", "RATE = 3.5\n")
    project.commit()
    assert f"{tariff.title} · files changed: src/billing.py" in session.read("src/billing.py")
    assert f"{tariff.title} · files changed: src/billing.py" in session.start()


def test_without_an_answer_from_git_the_drift_is_unknown(project, session, tariff, monkeypatch, tmp_path):
    project.store("The rate is set by law", files=["src/billing.py"], pinned=True)
    project.commit()
    monkeypatch.setenv("PATH", str(tmp_path))
    text = session.start()
    assert text.count("drift unknown") == 2 and f"{tariff.title} · drift unknown" in text
    assert f"{tariff.title} · drift unknown" in Session(project.path, "two").read("src/billing.py")


@pytest.mark.parametrize("place", [0, 2_500, 5_000])
def test_a_failed_command_brings_the_pill_about_its_error_wherever_that_stands(project, session, tariff, place):
    pill = project.store("Install libvips before the tests", f"Otherwise: {ERROR}. Run apt install libvips42.")
    lines = [f"compiling {chr(97 + number % 26) * (number // 26 + 1)}" for number in range(5_000)]
    lines.insert(place, f"\x1b[31m{ERROR}\x1b[0m")
    text = session.fail("make", "\n".join(lines))
    assert listed(text) == [pill.id] and "About this error:" in text and "apt install" in text


def test_an_error_is_found_amid_thousands_of_other_errors(project, session):
    pill = project.store("Install libvips before the tests", f"Otherwise: {ERROR}.")
    lines = [f"FAILED test_{''.join(name)} - AssertionError" for name in product("abcdefgh", repeat=4)]
    lines.insert(2_000, ERROR)
    assert listed(session.fail("pytest", "\n".join(lines))) == [pill.id]


def test_an_error_in_the_output_counts_only_if_the_command_may_have_failed(project, session):
    pill = project.store("Install libvips before the tests", f"Otherwise: {ERROR}.")
    codex = Session(project.path, "two", "codex")
    assert session.shell("make", ERROR) == codex.shell("cat build.log", ERROR) == ""
    assert listed(codex.shell("make", ERROR)) == [pill.id]


def test_the_third_edited_file_brings_one_reminder(session):
    assert [session.edit(path) for path in ("a.py", "a.py", "b.py", "../outside.py")] == [""] * 4
    reminder = session.edit("c.py")
    assert REMINDER in reminder and "\n" not in reminder
    assert session.edit("d.py") == session.shell("git commit -m Done") == ""
    session.start("compact")
    assert session.edit("e.py") == ""


def test_a_commit_brings_the_reminder_despite_older_pills(session, tariff):
    assert REMINDER in session.shell("git add -A && git commit -m Done")


def test_an_agent_that_has_stored_is_not_reminded(project, session):
    assert session.tool("mcp__pillbox__pill_store", title="A fact") == session.shell("git commit -m Done") == ""
    unreported = Session(project.path, "two")
    unreported.start()
    project.store("Stored by a way that no hook sees")
    assert unreported.shell("git commit -m Done") == ""


def test_a_subagents_edits_remind_its_parent(session):
    assert [session.subagent("helper").edit(path) for path in ("a.py", "b.py", "c.py")] == [""] * 3
    assert REMINDER in session.read("a.py")
