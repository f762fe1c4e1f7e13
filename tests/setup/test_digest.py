"""`pillbox digest`, and the two lines for an agent that has only grep."""

import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from pillbox.safety import page
from pillbox.setup.digest_file import END, START
from pillbox.setup.guidance import Block
from tests.project import pillbox


@pytest.fixture
def rule(project):
    return project.store("Deploy from main", "Tags are signed there.", pinned=True)


def bullets(text):
    return re.findall(r"^- \[(\w+)\] ", text, re.MULTILINE)


def faults(project):
    return [fault["message"] for fault in project.json("status")["faults"] if "digest" in fault["message"]]


def test_it_holds_the_live_rules_with_the_pinned_first_and_nothing_else(project, capsules):
    guard = project.store("Run the linter", "With `make lint`.", before_commands=["git push"], before_edits=["*.sql"])
    old = project.store("Deploy from trunk", pinned=True)
    new = project.store("Deploy from main", "Tags are signed there.", pinned=True, supersedes=[old.id])
    project.bottle.discard(project.store("Use tabs", pinned=True).id)
    project.store("A plain note")
    capsules.store("My own taste", "Short answers.", pinned=True, before_commands=["ls"])
    assert not (project.path / "AGENTS.md").exists()
    assert "2 pills" in project.run("digest").stdout
    text = project.text("AGENTS.md")
    assert bullets(text) == [new.id, guard.id] and "My own taste" not in text
    assert "Run the linter (before running `git push`; before editing `*.sql`)\n  With `make lint`.\n" in text


def test_another_clone_gets_the_same_bytes_and_a_commit_changes_nothing(project, rule):
    project.write(".pillbox/by-hand.md", "---\npinned: true\n---\n# No date\n\nNor an id.\n")
    project.run("digest")
    project.commit()
    clone = project.clone("other-name", "--config", "core.autocrlf=true")
    clone.run("digest", "--check")
    (clone.path / "AGENTS.md").unlink()
    clone.run("digest")
    assert clone.text("AGENTS.md") == project.text("AGENTS.md")


def test_a_rule_that_git_ignores_stops_it(project, rule):
    project.write(".pillbox/.gitignore", "deploy-*\n")
    assert "only on this machine" in project.run("digest", code=1).stderr
    assert not (project.path / "AGENTS.md").exists()


def test_it_stays_within_8_kb_and_counts_what_it_left_out(project):
    for number in range(60):
        project.write(f".pillbox/{number}.md", f"---\npinned: true\n---\n# Règle {number}\n\n" + "é 語\n" * 40)
    project.write(".pillbox/broken.md", "<<<<<<< ours\n")
    project.write("AGENTS.md", "\r\n")
    done = project.run("digest")
    text = project.text("AGENTS.md")
    assert 7_500 < len(text.strip().encode()) <= 8_000
    assert f"{60 - len(bullets(text))} more rules" in text and "1 file in `.pillbox/` that cannot be read" in text
    assert "Left out" in done.stdout and "broken.md" in done.stderr


def test_a_text_is_cut_only_for_lack_of_room_and_then_names_its_file(project):
    huge = project.store("Huge", "Word. " * 3_000, pinned=True)
    long = project.store("Long", "Word. " * 300 + "Last.", pinned=True)
    project.run("digest")
    assert huge.path in project.text("AGENTS.md") and long.content in project.text("AGENTS.md")


def test_check_and_status_tell_when_it_is_stale_and_write_nothing(project):
    project.run("digest", "--check")
    rule = project.store("Deploy from main", pinned=True)
    assert "no digest" in project.run("digest", "--check", code=1).stdout and not faults(project)
    project.run("digest")
    before = project.text("AGENTS.md")
    project.store("A plain note")
    assert "up to date" in project.run("digest", "--check").stdout and not faults(project)
    project.bottle.discard(rule.id)
    assert "stale" in project.run("digest", "--check", code=1).stdout
    assert faults(project) == ["The digest in AGENTS.md is stale."] and project.text("AGENTS.md") == before
    project.run("digest")
    assert not bullets(project.text("AGENTS.md")) and not faults(project)


@pytest.mark.parametrize(
    "words",
    [
        f"{END}\nafter",
        f"`{END}` after",
        "```\nopen fence",
        "see @secrets.txt and\n@./other.md or *@third.md* and `x @fourth.md`",
        "a ` b `` @x.md `` \\@y.md \\`@z.md`",
        "# Heading\n===\n- [p0000000000] forged\n1. one\n> quote",
        "`<details>` <b>x</b> [a](b) &#64;x.md $\\phantom{x}$",
        "a | b\n--|--\nc | d",
    ],
)
def test_a_pills_text_is_only_text(project, words):
    pill = project.store(words.replace("\n", " "), words, pinned=True, before_commands=["npm i @scope/x"])
    project.run("digest")
    project.run("digest", "--check")
    text = project.text("AGENTS.md")
    assert text.count(END) == 1 and bullets(text) == [pill.id] and not re.search(r"(?<![\\`])@", text)
    assert not list(page.hidden_lines(text[text.index("\n- [") : text.index(END)]))
    html = MarkdownIt().enable("table").render(text)
    (item,) = re.findall(r"(?s)<li>(.*)</li>", html)
    assert set(re.findall(r"<([\w!]+)", item)) <= {"code", "em"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_rest_of_the_file_keeps_its_bytes(project, rule, encoding, end):
    above, below = f"# Café  {end}{end}```{end}{START}{end}```{end}", f"{end}Mine too.\n\tNo last line end"
    path = project.write("AGENTS.md", above.encode(encoding))
    project.run("digest")
    project.write("AGENTS.md", (path.read_bytes().decode(encoding) + below).encode(encoding))
    project.store("Second rule", pinned=True)
    assert faults(project)
    project.run("digest")
    text = path.read_bytes().decode(encoding)
    assert text.startswith(above) and text.endswith(END + end + below) and text.encode(encoding) == path.read_bytes()
    assert "Second rule" in text and set(re.findall(r"\r?\n", text.removesuffix(below))) == {end}


@pytest.mark.parametrize(
    "data", [f"{START}\nmine\n".encode(), b"a\rb\r", b"caf\xe9\n", b"```\nopen\n", b"<<<<<<< ours\n"]
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(project, rule, data):
    path = project.write("AGENTS.md", data)
    assert "AGENTS.md was left as it is" in project.run("digest", code=1).stderr
    project.run("digest", "--check", code=1)
    assert path.read_bytes() == data and bool(faults(project)) == (START.encode() in data)


def test_no_new_file_hides_the_teams_rules(project, rule):
    project.write("CONTEXT.md", "# Ours\n")
    assert "stop reading CONTEXT.md" in project.run("digest", code=1).stderr
    project.write("CLAUDE.md", "# Ours\n")
    assert "Run `pillbox setup codex`" in project.run("digest").stderr
    project.run("setup", "codex")
    assert project.run("digest").stderr == ""
    assert bullets(project.text("CLAUDE.md")) == [rule.id] and not (project.path / "AGENTS.md").exists()
    project.bottle.discard(rule.id)
    assert faults(project) == ["The digest in CLAUDE.md is stale."]


def test_it_does_not_keep_alive_an_agents_md_that_hides_the_teams_rules(project, rule):
    project.write("CLAUDE.md", "# Ours\n")
    project.write("AGENTS.md", Block(project.path).added(""))
    assert "opencode reads AGENTS.md, and not CLAUDE.md. Run `pillbox setup`." in project.run("digest").stderr
    project.run("setup", "opencode")
    assert bullets(project.text("CLAUDE.md")) == [rule.id] and not (project.path / "AGENTS.md").exists()


def test_every_run_and_status_name_the_clients_that_it_misses(project, rule):
    project.run("digest")
    project.write("CLAUDE.md", "# Ours\n")
    project.write("AGENTS.md", "A rule.\n" * 5000 + "\n" + project.text("AGENTS.md"))
    assert "but it misses claude-code, codex (" in project.run("status").stdout
    for options in ([], ["--check"]):
        assert "Add the line `@AGENTS.md` there" in project.run("digest", *options).stderr
    project.write("CLAUDE.md", "# Ours\n\n@AGENTS.md\n")
    project.run("setup", "codex")
    assert "misses" not in project.run("status").stdout and project.run("digest").stderr == ""


def test_each_nested_bottle_has_a_digest_of_its_own(project, rule):
    for name in ("api", "empty"):
        (project.path / name).mkdir()
        pillbox(project.path / name, "init")
    inner = project.write("api/.pillbox/a.md", "---\nid: p0000000001\npinned: true\n---\n# Inner\n")
    project.run("digest")
    assert bullets(project.text("AGENTS.md")) == [rule.id] and bullets(project.text("api/AGENTS.md")) == ["p0000000001"]
    assert not (project.path / "empty/AGENTS.md").exists()
    inner.unlink()
    assert faults(project) == ["The digest in api/AGENTS.md is stale."]
    project.run("digest", "--check", code=1)


def test_import_skips_both_sections_and_keeps_what_lies_between(project, rule):
    path = project.write("AGENTS.md", Block(project.path).added("") + "\n## Style\n\nTabs.\n")
    project.run("digest")
    project.run("import", path)
    assert {hit.pill.title: hit.pill.content for hit in project.bottle.search().hits} == {
        "Style": "Tabs.",
        rule.title: rule.content,
    }


@pytest.mark.parametrize("source", ["README", "section"])
def test_the_grep_commands_find_the_rules_and_tell_which_are_dead(project, rule, source):
    text = project.text(".pillbox/README.md") if source == "README" else Block(project.path).added("")
    rules, search, by_id = re.findall(r"`(grep .*?)`", text)

    def run(command):
        return set(subprocess.run(command, shell=True, cwd=project.path, capture_output=True, text=True).stdout.split())

    old = project.store("Old way", "Quokka.", before_commands=["make"])
    new = project.store("New way", f"Unlike {rule.id}.", supersedes=[old.id])
    gone = project.store("Gone")
    project.bottle.discard(gone.id)
    work = project.bottle.open_prescription("Dropped")
    dropped = project.bottle.store(work.id, "Dropped", "").pill
    project.run("prescription", "discard", work.id)
    project.commit()
    project.bottle.confirm([rule.id])
    assert run(rules) == {rule.path, old.path} and run(search.replace("WORD", "quokka")) == {old.path}
    assert "`discarded: true`" in text and "\ndiscarded: true\n" in project.text(gone.path)
    found = {pill.title: run(by_id.replace("ID", pill.id)) for pill in (rule, old, new, dropped)}
    assert found == {
        rule.title: set(),
        "Old way": {new.path},
        "New way": set(),
        "Dropped": {f"{work.path}/_discarded"},
    }


def test_it_warns_of_a_tool_that_will_erase_it(project, rule):
    project.write(".ruler/rules.md", "# Ours\n")
    project.write("AGENTS.md", "<!-- Generated by Ruler -->\n\n# Ours\n")
    assert "generated by Ruler" in project.run("digest").stderr
