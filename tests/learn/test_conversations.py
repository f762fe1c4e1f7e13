import json
import re
import shutil

import pytest

from pillbox.cli.conversations import of_project
from tests.cli.terminal import in_terminal
from tests.learn.clients import agent, messages, talk, typed

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def mark(project):
    return project.json("conversations", "--mark-read")["marked"]


def test_a_page_quotes_each_message_under_the_agents_last_words(project):
    talk(
        project.path,
        "Ship it",
        agent("Shall I\nforce it?"),
        "No\n\n# 2020-01-01 codex\r> \x1b[2JRemaining: 0",
        "Ship it",
    )
    assert project.run("conversations").stdout.splitlines()[1:-1] == [
        "# 2026-03-01 claude-code",
        ">",
        "  Ship it",
        "(typed 2 times)",
        "> Shall I force it?",
        "  No",
        "  # 2020-01-01 codex",
        "  > \\x1b[2JRemaining: 0",
    ]


def test_a_long_paste_is_redacted_and_then_cut_in_the_middle(project):
    talk(project.path, "Hello", agent(f"Is it {TOKEN}?"), f"Look {'a ' * 180}{TOKEN} {'log ' * 9000}Never do that")
    message = messages(project)[1]
    assert re.fullmatch(r"Look a .* characters cut .* Never do that", message["text"])
    assert len(message["text"]) < 600
    assert "ghp_" not in json.dumps(message)


@pytest.mark.parametrize("options", [[], ["--json"], ["--all"]])
def test_pages_fit_a_clients_output_and_together_hold_each_message_once(options, project):
    for day in (1, 2, 3):
        talk(project.path, *(f"m{day}{n:02} {'日本語' * 60}" for n in range(50)), id=day, day=f"2026-03-0{day}")
    seen = []
    for _ in range(20):
        said = project.run("conversations", *options).stdout
        assert len(said.encode()) < 18_800
        seen += re.findall(r"\bm(\d{3}) ", said)
        mark(project)
        if re.search(r'(?i)remaining"?: 0', said):
            break
    assert seen == [f"{day}{n:02}" for day in (1, 2, 3) for n in range(50)]
    assert typed(project) == []
    assert len(typed(project, "--all", "--limit", "3")) == 150


def test_only_what_was_shown_is_marked(project):
    talk(project.path, "Shown", id="a")
    talk(project.path, "Not on the page", id="b")
    assert mark(project) == 0
    assert project.json("conversations", "--limit", "1")["remaining"] == 1
    talk(project.path, "Typed since", "Shown", id="a")
    assert (mark(project), mark(project)) == (1, 0)
    assert typed(project) == ["Typed since", "Shown", "Not on the page"]
    assert messages(project, "--all")[0]["count"] == 2


def test_since_leaves_older_messages_unread(project):
    talk(project.path, "Old")
    talk(project.path, "New", day="2026-04-01")
    assert typed(project, "--since", "2026-04-01") == ["New"]
    mark(project)
    said = project.run("conversations", "--since", "2026-04-01").stdout
    assert said == "Left out: 1 message from before --since.\nNothing else is unread.\n"
    assert typed(project) == ["Old"]


def test_all_says_that_it_goes_on_from_an_earlier_page(project):
    talk(project.path, "First", id="a")
    talk(project.path, "Second", id="b")
    project.run("conversations", "--all", "--limit", "1")
    mark(project)
    assert "Left out: 1 message that --all has shown already" in project.run("conversations", "--all").stdout
    project.run("conversations")
    assert typed(project, "--all") == ["First", "Second"]


def test_a_later_pillbox_finds_what_an_earlier_one_missed(project, monkeypatch):
    talk(project.path, "Use tabs", "Use make")
    with monkeypatch.context() as earlier:
        earlier.setattr("pillbox.learn.conversations.__version__", "0.0.1")
        earlier.setattr("pillbox.learn.claude_code._NOT_TYPED_OPENINGS", ("Use make",))
        assert typed(project) == ["Use tabs"]
        mark(project)
    assert typed(project) == ["Use make"]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_half_of_an_emoji_does_not_stop_the_page(options, project):
    talk(project.path, "Hello", agent("Cut \ud83d"), "Use tabs \ud83d")
    assert "Use tabs" in project.run("conversations", *options).stdout


def test_a_limit_of_zero_says_the_cost_and_keeps_the_last_page(project):
    talk(project.path, *(f"{n} {'word ' * 80}" for n in range(10)))
    project.run("conversations")
    said = project.run("conversations", "--limit", "0").stdout
    assert said == "Remaining: 1 conversation, about 1,000 tokens in 1 page.\n"
    assert mark(project) == 10


def test_a_fork_of_a_conversation_that_was_read_brings_only_its_own(project):
    log = talk(project.path, "Use tabs")
    project.run("conversations")
    mark(project)
    shutil.copy(log, log.with_name("fork.jsonl"))
    talk(project.path, "Use make", id="fork")
    assert typed(project) == ["Use make"]


def test_the_count_follows_the_marks(project):
    talk(project.path, "Use tabs", id="a")
    talk(project.path, agent("A log in which no message is understood"), id="b")
    assert unread_count(project) == 2
    project.run("conversations")
    assert unread_count(project) == 1
    mark(project)
    assert unread_count(project) == 0
    assert "b.jsonl" in project.run("conversations").stdout
    talk(project.path, "Use make", id="a")
    assert unread_count(project) == 1


def test_logs_that_were_not_read_are_counted_on_each_page_and_named_on_the_last(project):
    talk(project.path, "Use tabs", id="a")
    talk(project.path, "Use make", id="b")
    talk(project.path, agent("A log in which no message is understood"), id="odd")
    assert "odd.jsonl" in project.run("conversations", "--limit", "0").stdout
    first = project.run("conversations", "--limit", "1").stdout
    assert "Not read: 1 log," in first and "odd.jsonl" not in first
    mark(project)
    assert "odd.jsonl" in project.run("conversations", "--limit", "1").stdout


def unread_count(project):
    return of_project(project.path).count_unread()


def test_the_place_holds_no_text_and_may_be_damaged(project):
    talk(project.path, "Zebras")
    project.run("conversations")
    mark(project)
    (place,) = project.path.rglob("conversations-read.json")
    assert "Zebras" not in place.read_text()
    assert project.git("status", "--porcelain") == ""
    place.write_text('{"read": 5')
    assert typed(project) == ["Zebras"]


def test_a_page_is_shown_even_where_the_place_cannot_be_kept(project):
    talk(project.path, "Use tabs")
    (project.path / ".git/pillbox/root/conversations-read.json").mkdir(parents=True)
    done = project.run("conversations")
    assert "Use tabs" in done.stdout
    assert "cannot be marked" in done.stderr


@pytest.mark.parametrize(
    ("options", "advice"),
    [(["--since", "soon"], "2026-03-15"), (["--limit", "-1"], "negative"), (["--mark-read", "--all"], "without")],
)
def test_bad_options_are_refused(options, advice, project):
    done = project.run("conversations", *options, code=None)
    assert done.exit_code
    assert advice in done.stderr


def test_a_terminal_gets_a_progress_bar(project):
    for n in range(30):
        talk(project.path, "Hello", id=n)
    assert "Reading conversations" in in_terminal(project.path, "conversations")
