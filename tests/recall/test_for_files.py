"""Which pills a file brings."""

import pytest

from tests.project import listed
from tests.recall.session import Session, write_pill

TRAP = "must run twice"


def write_steps(project, padding=0):
    """Ten functions, each of three lines and the padding."""
    project.write("big.py", "".join(f"def step_{n}():\n    return {n}00\n\n" + "\n" * padding for n in range(10)))


@pytest.fixture
def traps(project):
    """The ids of ten pills about one file, each about one of its functions."""
    write_steps(project)
    return [project.store(f"Trap {n}", f"`step_{n}` {TRAP}.", files=["big.py"]).id for n in range(10)]


@pytest.mark.parametrize(
    "look",
    [
        lambda it: it.read("big.py", offset=14, limit=1),
        lambda it: it.shell("sed -n 13,15p big.py"),
        lambda it: it.edit("big.py", "return 4", "return 400"),
        lambda it: it.shell("grep -n 400 big.py", "14:    return 400\n"),
        lambda it: it.shell("grep -r 400 .", "./big.py:    return 400\n"),
        lambda it: it.prompt("tidy up @big.py#L13-14"),
    ],
    ids=["read", "shell", "edit", "grep", "grep of a folder", "mention"],
)
def test_only_the_pill_about_the_lines_in_view_comes_and_the_rest_are_counted(session, traps, look):
    text = look(session)
    assert listed(text) == [traps[4]] and TRAP in text and "9 more for this file" in text
    assert look(session) == ""


def test_lines_that_no_pill_is_about_bring_nothing(session, traps):
    assert session.read("big.py", offset=3, limit=1) == session.read("big.py", offset=500) == ""


def test_a_pill_follows_its_code_down_the_file(project, session, traps):
    assert listed(Session(project.path, "earlier").read("big.py", offset=1, limit=2)) == [traps[0]]
    project.write("big.py", "import os\n\n\n" + project.text("big.py"))
    assert session.read("big.py", offset=1, limit=2) == ""
    assert listed(session.read("big.py", offset=4, limit=2)) == [traps[0]]


def test_a_cited_symbol_counts_for_more_than_the_names_in_the_text(project, session):
    write_steps(project)
    pills = [project.store(f"Not `step_1`: {it}", files=["big.py#step_2"], watch=it).id for it in (True, False)]
    assert session.read("big.py", offset=4, limit=2) == ""
    assert sorted(listed(session.read("big.py", offset=7, limit=2))) == sorted(pills)


def test_a_pill_written_by_hand_is_about_what_it_names(project, session):
    write_steps(project)
    write_pill(project, "trap", "Trap", f"`step_2` {TRAP}.", ["big.py"])
    assert session.read("big.py", offset=4, limit=2) == ""
    assert TRAP in session.read("big.py", offset=7, limit=2)


def test_a_pill_about_a_key_comes_with_its_block(project, session):
    project.write("ci.yaml", "lint_job:\n  run: ruff\ntest_job:\n  run: pytest\n")
    pill = project.store("`test_job` needs a database", files=["ci.yaml"])
    assert session.read("ci.yaml", offset=1, limit=2) == ""
    assert listed(session.read("ci.yaml", offset=4, limit=1)) == [pill.id]


def test_a_pill_whose_code_is_gone_or_that_is_not_watched_is_about_the_whole_file(project, session):
    write_steps(project)
    gone = project.store("`step_2` is slow", files=["big.py"])
    rule = project.store("Name each step like `step_3`", files=["big.py"], watch=False)
    project.write("big.py", project.text("big.py").replace("step_2", "renamed"))
    assert sorted(listed(session.read("big.py", offset=1, limit=1))) == sorted([gone.id, rule.id])


def test_at_most_two_pills_about_the_whole_file_come_however_often_it_is_read(project, session, traps):
    whole = {project.store(f"Remark {n}", "It is generated.", files=["big.py"]).id for n in range(4)}
    text = session.read("big.py", offset=1, limit=2)
    first, *others = listed(text)
    assert first == traps[0] and len(whole.intersection(others)) == len(others) == 2 and "11 more" in text
    assert listed(session.read("big.py", offset=4, limit=2)) == [traps[1]]


def test_of_many_pills_about_a_whole_file_two_come_as_titles_and_an_edit_asks_about_none(project, session):
    write_steps(project)
    for number in range(8):
        project.store(f"Remark {number}", "It is generated.", files=["big.py"])
    project.commit()
    text = session.read("big.py")
    assert len(listed(text)) == 2 and "6 more" in text and "It is generated" not in text
    project.write("big.py", "RATE = 1\n")
    assert session.edit("big.py") == ""


def test_an_edit_asks_once_about_the_pills_of_the_whole_file_whose_text_was_shown(project, session):
    write_steps(project)
    for number in range(2):
        project.store(f"Remark {number}", "It is generated.", files=["big.py"])
    project.commit()
    shown = listed(session.read("big.py"))
    project.write("big.py", "RATE = 1\n")
    text = session.edit("big.py")
    assert sorted(listed(text)) == sorted(shown) and "You have changed big.py" in text and "pill_read" not in text
    project.write("big.py", "RATE = 2\n")
    assert session.edit("big.py") == ""


def test_a_search_brings_no_pill_about_the_whole_file(project, session, traps):
    project.store("It is generated", files=["big.py"])
    project.store("Keep the steps in order", before_edits=["big.py"])
    assert session.shell("grep -n nowhere big.py") == session.shell("grep -c step big.py", "10\n") == ""
    assert listed(session.shell("grep -n step_1 big.py", "4:def step_1():\n")) == [traps[1]]


def test_a_search_that_prints_the_lines_of_many_pills_brings_only_titles(session, traps):
    text = session.shell("grep -n def big.py", "".join(f"{3 * n + 1}:def step_{n}():\n" for n in range(10)))
    assert len(listed(text)) == 6 and TRAP not in text


def test_of_many_pills_in_a_short_view_three_are_shown_and_three_are_named(session, traps):
    text = session.read("big.py")
    assert (len(listed(text)), text.count(TRAP)) == (6, 3) and "4 more for this file" in text
    assert session.read("big.py") == ""


def test_a_long_file_brings_titles_and_a_closer_look_then_the_text(project, session, traps):
    write_steps(project, padding=97)
    text = session.read("big.py")
    assert len(listed(text)) == 6 and TRAP not in text and len(text) < 400
    assert session.read("big.py") == ""
    for number, id in enumerate(traps):
        text = session.read("big.py", offset=100 * number + 1, limit=50)
        assert listed(text) == [id] and TRAP in text


def test_a_long_file_with_few_pills_brings_their_text(project, session):
    write_steps(project, padding=97)
    project.store("Trap", f"`step_9` {TRAP}.", files=["big.py"])
    assert TRAP in session.read("big.py")


def test_the_narrower_pill_comes_first(project, session):
    project.write("a.py", "class Ship:\n    def dock(self):\n        pass\n\n    def sail(self):\n        pass\n")
    narrow = project.store("Docking is slow", files=["a.py#Ship.dock"])
    broad = project.store("Ships are shared", files=["a.py#Ship"])
    assert listed(session.read("a.py", offset=2, limit=2)) == [narrow.id, broad.id]


def test_reading_a_guarded_file_brings_the_pill_uncut_and_first(project, session, traps):
    rule = project.store("Keep the steps in order", "Because " * 150 + "of the cron job.", before_edits=["*.py"])
    text = session.read("big.py")
    assert listed(text)[0] == rule.id and rule.content in text
    assert session.read("other.py") == ""


def test_a_guarding_pill_too_long_to_show_is_named_once_and_crowds_nothing_out(project, session, traps):
    rule = project.store("Keep the steps in order", "Because " * 400, before_edits=["big.py"])
    text = session.read("big.py", offset=1, limit=2)
    assert listed(text) == [rule.id, traps[0]] and "Because" not in text and TRAP in text
    assert session.read("big.py", offset=1, limit=2) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "tidy up @src/billing.py",
        "@src/billing.py",
        "thanks! (see @./src/billing.py).",
        'look at @"src/billing.py" again',
        "整理@src/billing.py这个文件",
        "what is @src/billing.py's point?",
    ],
)
def test_a_prompt_that_attaches_a_file_brings_its_pills(session, tariff, prompt):
    assert tariff.content in session.prompt(prompt)


@pytest.mark.parametrize("written", ['@"my notes.txt"', "@my\\ notes.txt"])
def test_an_attached_file_may_have_a_space_in_its_name(project, session, written):
    project.write("my notes.txt", "x\n")
    pill = project.store("It is generated", files=["my notes.txt"])
    assert listed(session.prompt(f"tidy up {written}")) == [pill.id]


@pytest.mark.parametrize("prompt", ["ask me@big.py", "ask @big.pyc", "ask @big", "ask @\0 @" + "x." * 300])
def test_an_at_sign_that_names_no_file_brings_nothing(session, traps, prompt):
    assert session.prompt(prompt) == ""


def test_a_long_path_is_shortened(project, session):
    path = "services/billing/src/main/java/com/example/billing/invoices/Tariff.java"
    project.write(path, "class Tariff {}\n")
    project.store("It is generated", files=[path])
    assert "About …/invoices/Tariff.java:" in session.read(path)


def test_a_pill_of_a_branch_is_labelled_unmerged(project, session, tariff):
    project.git("switch", "--create", "cents")
    pill = project.store("The tariff will be in cents", files=["src/billing.py"])
    project.commit()
    for text in (session.read("src/billing.py"), Session(project.path, "two").prompt("Will the tariff be in cents?")):
        assert f"{pill.title} · unmerged" in text and text.count("unmerged") == 1
