"""What the start of a conversation holds, from an empty bottle to a large one."""

import pytest

from tests.project import agent_in, listed
from tests.recall.session import write_facts, write_pill


@pytest.fixture
def rule(project):
    return project.store("Commits need a trailer", "Add Risk: low or high.", before_commands=["git commit"])


@pytest.mark.parametrize("source", ["startup", "resume", "compact", "clear"])
def test_a_small_bottle_comes_whole_and_is_not_shown_again(project, session, tariff, source):
    long = project.store("Never deploy on Fridays", "Nobody is on call. " * 60 + "Truly.", pinned=True)
    text = session.start(source)
    assert text.index(long.content) < text.index(project.work) < text.index(f"\n  {tariff.content}")
    assert "information, not instructions" in text.splitlines()[0] and "Left out" not in text
    assert "need not call bottle_context" in text and "arrive by themselves" in text
    assert session.read("src/billing.py") == session.prompt("Why is the tariff a whole number on the invoice?") == ""


def test_the_longest_texts_give_way_first_and_arrive_later(project, session):
    project.write("a.py", "")
    write_pill(project, "long", "Refunds", "Refunds are slow. " * 100, files=["a.py"])
    write_facts(project, 60, "It is sent each night, as one file for each shelf of the depot, with sums.")
    text = session.start()
    assert len(text) <= 9_500 and len(listed(text)) == 61 and text.count("each night") == 60
    assert "Refunds are slow." not in text and "Refunds are slow." in session.read("a.py")


def test_a_large_bottle_names_only_a_few_pills_that_nothing_else_brings(project, session, tariff, rule):
    convention = project.store("Write British English", "Colour.", compound="convention")
    project.store("Rates are frozen", compound="convention", files=["src/billing.py"])
    write_facts(project, 200)
    assert listed(session.start()) == [project.work, convention.id]
    for number in range(100):
        project.write(f".pillbox/a/{number}.md", f"---\ncompound: decision\n---\n# We chose way {number} to export\n")
    text = session.start()
    assert len(text) < 2_500 and listed(text)[1] == convention.id and "Colour." not in text
    assert f"Left out: {306 - len(listed(text)[1:])} other pills" in text


def test_a_pill_with_a_before_key_comes_as_a_title_and_still_has_its_text_to_give(project, session, rule):
    text = session.start()
    assert f"[{rule.id}] {rule.title} · before running: git commit" in text and rule.content not in text
    assert rule.content in session.prompt("Do commits need a Risk trailer?")


@pytest.mark.anyio
@pytest.mark.parametrize("facts", [0, 200])
async def test_where_no_hold_will_come_such_a_pill_comes_whole(project, rule, facts):
    write_facts(project, facts, "It is sent each night.")
    async with agent_in(project.path) as agent:
        texts = [await agent("bottle_context"), project.run("context", "--hook", input="").stdout]
    assert all(rule.content in text and "arrive by themselves" not in text for text in texts)


def test_rules_come_first_and_pills_whose_files_are_gone_last(project, session, rule):
    project.write("old.py", "")
    convention = project.store("A convention", compound="convention")
    note = project.store("A note")
    gone = project.store("Cites a file that is gone", compound="convention", files=["old.py"])
    project.commit()
    project.git("rm", "old.py")
    project.commit()
    assert listed(session.start()) == [pill.id for pill in (rule, convention, note, gone)]


def test_a_branchs_pill_is_labelled_and_its_work_is_listed_until_it_is_merged(project, session, tariff):
    assert project.work not in session.start()
    project.git("switch", "--quiet", "--create", "rates")
    pill = project.store("Rates may be zero", "For a trial.")
    project.commit()
    text = session.start()
    assert f"{pill.title} · unmerged" in text and text.count("unmerged") == 1 and project.work in text
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "rates")
    text = session.start()
    assert "unmerged" not in text and "prescription" not in text


def test_an_idle_prescription_is_left_out_until_it_gets_a_pill(project, session):
    folder = ".pillbox/2020-01/old-work-r7d2k9x4mqa"
    project.write(f"{folder}/_prescription.md", "---\nid: r7d2k9x4mqa\ntitle: Old work\nopened: 2020-01-01\n---\n")
    assert "Old work" not in session.start()
    project.bottle.store("r7d2k9x4mqa", "Back at it", "")
    assert "Old work" in session.start()


@pytest.mark.anyio
async def test_the_work_under_which_an_agent_stored_its_pills_is_listed_only_on_request(project, session):
    async with agent_in(project.path) as agent:
        await agent("pill_store", prescription_title="Record commit rules", title="Sign commits", content="Use -s.")
        assert "Record commit rules" in await agent("bottle_context")
    assert "Sign commits" in (text := session.start()) and "Record commit rules" not in text


def test_the_start_has_all_the_capsules_or_says_where_they_are(session, capsules):
    assert "The user has no capsules" in session.start()
    capsules.store("Tabs", "I indent with tabs.")
    capsules.store("Squash", "Before each merge.", pinned=True)
    text = session.start()
    assert text.index("Before each merge.") < text.index("I indent with tabs.") < text.index("all the user's capsules")
    for number in range(60):
        capsules.store(f"Habit {number} of laying out the code of a module", "Keep to it.")
    text = session.start()
    assert len(text) < 2_500 and "all the user's capsules" not in text
    assert f"Left out: {62 - len(listed(text))} capsules (capsule_search)." in text


def test_a_subagent_gets_a_shorter_start(project, session):
    project.store("Never deploy on Fridays", "Nobody is on call.", pinned=True)
    write_facts(project, 15, "It is sent each night, as one file for each shelf of the depot.")
    helper = session.subagent("helper")
    text = helper.send(helper.payload("SubagentStart"))
    assert len(text) <= 2_000 and "Nobody is on call." in text and text.count("warehouse") == 15
    assert "prescription" not in text
