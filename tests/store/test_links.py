"""What is a link, where it leads, and when `check` warns."""

import subprocess
import sys

import pytest

from pillbox import Bottle
from pillbox.render.replies import MAX_REPLY
from tests.project import agent_in, listed

NOTHING = "p0000000000"


def links(project, pill):
    return [project.bottle.read(id).title for id in project.bottle.read(pill.id).links]


def imported(project, title, source, content=""):
    """A pill with no more to go by than release 1 wrote."""
    id = f"p{len(list(project.path.glob('.pillbox/imported/*.md'))) + 1:010}"
    header = f'id: {id}\ntitle: "{title}"\ncreated: 2026-01-01T00:00:00Z\nsource: "{source}"'
    project.write(f".pillbox/imported/{id}.md", f"---\n{header}\n---\n{content}\n")
    return project.bottle.read(id)


def warnings(project):
    return [problem for problem in project.json("check") if "link" in problem["message"]]


@pytest.mark.parametrize(
    "text",
    [
        "See [[{id}]].",
        "See {id}.",
        "_{id}_",
        "[[{id}|the bug]]",
        "[the bug]({name})",
        "[the bug](./{name}#cause)",
        "[the bug]({path})",
        "[the bug][1]\n\n[1]: {name}",
        "[the bug](../moved/renamed-{id}.md)",
        "| a |\n|---|\n| {id} |",
    ],
)
def test_each_way_to_write_a_link_gives_a_link_and_a_backlink(project, text):
    bug = project.store("The bug")
    fix = project.store("The fix", text.format(id=bug.id, path=bug.path, name=bug.path.rpartition("/")[2]))
    assert fix.links == (bug.id,)
    assert project.bottle.read(bug.id).linked_from == (fix.id,)
    assert project.json("search", "fix")[0]["links"] == [bug.id]
    assert warnings(project) == []


@pytest.mark.parametrize(
    "text", ["`{id}`", "``[[{id}]]``", "```\n[[{id}]]\n```", "Run:\n\n    {id}", "https://example.test/{id}", "x{id}"]
)
def test_code_and_longer_words_are_left_alone(project, text):
    bug = project.store("The bug")
    assert project.store("The fix", text.format(id=bug.id)).links == ()
    project.store("Other", text.format(id=NOTHING))
    assert warnings(project) == []


def test_a_discarded_pill_makes_no_backlink_until_it_is_restored(project, bottle):
    bug = project.store("The bug")
    fix = project.store("The fix", bug.id)
    bottle.discard(fix.id)
    assert bottle.read(bug.id).linked_from == ()
    bottle.restore(fix.id)
    assert bottle.read(bug.id).linked_from == (fix.id,)


def test_a_link_to_a_superseded_pill_leads_on_to_the_latest_successor(project):
    old = project.store("Use npm")
    reader = project.store("Installing", f"[[{old.id}]]")
    latest = project.store("Use pnpm", supersedes=[project.store("Use yarn", supersedes=[old.id]).id])
    shown = project.run("pill", "show", reader.id).stdout
    assert f'Links to:\n  {old.id} "Use npm"\n    superseded by {latest.id} "Use pnpm"' in shown


def test_a_title_leads_to_a_pill_only_while_it_is_unique(project, bottle):
    note = imported(project, "Note", "notes/a.md", "[[cache  RULES|these]] and [[Cache rules#Expiry]]")
    assert links(project, note) == []
    first = project.store("Cache rules", "one")
    assert bottle.read(note.id).links == (first.id,)
    second = project.store("Cache rules", "two")
    assert links(project, note) == [] and bottle.read(first.id).linked_from == ()
    bottle.revise(first.id, title="Old rules")
    assert bottle.read(note.id).links == (second.id,)
    bottle.purge(second.id)
    assert links(project, note) == [] and warnings(project) == []


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("[x](./caf%C3%A9%20rules.md#why)", "Coffee"),
        ("[x](<café rules.md>)", "Coffee"),
        ("[x](/docs/adr/café%20rules.md?plain=1)", "Coffee"),
        ("[[Café rules]]", "Coffee"),
        ("[x](../../AGENTS.md#whats-tested)", "Code: What's tested"),
        ("[x](../../AGENTS.md)", "Agents"),
        ("[x](../long.md)", "Long (part 1 of 2)"),
        ("[[Long]]", "Long (part 1 of 2)"),
    ],
)
def test_imported_files_link_by_their_sources(project, text, title):
    record = imported(project, "Record", "docs/adr/0001.md", text)
    imported(project, "Same name", "other/AGENTS.md")
    imported(project, "Coffee", "docs/adr/café rules.md")
    imported(project, "Code: What's tested", "AGENTS.md#code-what-s-tested")
    imported(project, "Agents", "AGENTS.md")
    imported(project, "Long (part 2 of 2)", "docs/long.md (part 2)")
    imported(project, "Long (part 1 of 2)", "docs/long.md")
    assert links(project, record) == [title]
    assert project.bottle.read(project.bottle.read(record.id).links[0]).linked_from == (record.id,)


def test_check_names_the_line_of_a_link_to_nothing(project):
    pill = project.store("Lost", f"One.\n\nTwo,\nand [[{NOTHING}]].\n\n[three](gone.md)")
    lines = project.text(pill.path).split("\n")
    assert [lines[each["line"] - 1] for each in warnings(project)] == [f"and [[{NOTHING}]].", "[three](gone.md)"]
    project.run("check", "--strict", code=1)
    project.bottle.discard(pill.id)
    project.run("check", "--strict")


def test_what_was_never_meant_for_a_pill_is_no_fault(project):
    project.write("docs/guide.md", "")
    project.store("Words", f"preferences {NOTHING} [[preferences]] [[tool.mypy]] [[{project.work}]]")
    project.store("Files", "[a](docs/guide.md) [b](../../../docs/gone.md) [c](src/a.py) [d](../../README.md)")
    imported(project, "Record", "docs/adr/0001.md", "[never imported](0002.md) [[Nor this]]")
    assert warnings(project) == []


def test_capsules_link_to_capsules_and_never_mix_with_pills(project, capsules):
    tabs, pill = capsules.store("Tabs", "").pill, project.store("A pill")
    style = capsules.store("Style", f"[[{tabs.id}]] [[{pill.id}]]").pill
    assert style.links == (tabs.id,)
    assert f'Linked from:\n  {style.id} "Style"' in project.run("capsule", "show", tabs.id).stdout
    assert project.store("Another", f"[[{tabs.id}]]").links == ()
    assert project.bottle.read(pill.id).linked_from == ()


def test_an_id_leads_into_another_bottle_of_the_repository(project):
    (package := project.path / "packages/api").mkdir(parents=True)
    with Bottle.create(package) as api:
        limit = api.store(None, "Rate limit", "", prescription_title="Work").pill
    retry = project.store("Retry", f"[[{limit.id}]]")
    assert warnings(project) == []
    project.commit()
    assert f'{limit.id} "Rate limit" · in bottle api' in project.run("pill", "show", retry.id).stdout
    assert project.json("pill", "show", retry.id)["links"] == [limit.id]
    assert f'{retry.id} "Retry" · in bottle shop' in project.run("pill", "show", limit.id, "--bottle", package).stdout


def test_a_query_that_is_an_id_finds_that_pill_first(project):
    bug = project.store("The bug")
    project.store("The fix", f"{bug.id} {bug.id}")
    assert project.titles(bug.id)[0] == "The bug"


@pytest.mark.anyio
async def test_many_links_fit_in_a_reply_and_no_title_passes_for_an_item(project):
    hub = project.store("Hub", "word " * 19_000)
    for number in range(150):
        imported(project, f"[{NOTHING}] {'long ' * 40}", f"{number}.md", hub.id)
    async with agent_in(project.path) as agent:
        reply = await agent("pill_read", id=hub.id)
    assert len(reply) <= MAX_REPLY and listed(reply) == [hub.id]
    assert "Linked from:" in reply and " more\n" in reply and "word word" in reply


def test_a_bottle_without_links_is_indexed_without_the_parser(project):
    project.write(".pillbox/plain.md", "Use `x[0]`, as [the docs](https://example.test/a.md) say.")
    command = [sys.executable, "-X", "importtime", "-m", "pillbox", "search"]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True, check=True)
    assert "the docs" in done.stdout and "markdown_it" not in done.stderr
