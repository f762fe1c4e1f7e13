"""Which pills a prompt or an error brings, by their words."""

import pytest

from tests.project import listed

NOT_FOUND = "uv: command not found"


def test_a_prompt_in_the_words_of_when_brings_the_pill(project, session, tariff):
    pill = project.store("Workers share one socket", "It is opened before the fork.", when=["replies get mixed up"])
    assert listed(session.prompt("Two customers' replies were mixed up")) == [pill.id]


def test_words_from_different_phrases_of_when_do_not_add_up(project, session, tariff):
    when = ["slow nightly export", "garbled badge", "stale banner"]
    pill = project.store("Workers share one socket", "It is opened before the fork.", when=when)
    assert session.prompt("Export a banner with our badge") == ""
    assert listed(session.prompt("The export is slow")) == [pill.id]


def test_a_prompts_word_is_not_the_start_of_a_longer_one(project, session, tariff):
    project.store("Append options last", "The parser reads from the left.")
    assert session.prompt("Let the app opt out") == ""


@pytest.mark.parametrize(
    ("title", "content", "related", "small_talk"),
    [
        (
            "Los correos pasan por una cola",
            "Si falta un correo, mira primero el registro del worker y luego inténtalo otra vez.",
            "los correos se quedan en la cola",
            "¿puedes mirar esto primero?",
        ),
        (
            "邮件通过队列发送",
            "直接发送会阻塞请求。如果邮件丢失，先看一下后台进程的日志，然后再试一次。",
            "邮件卡在队列里了",
            "你可以先看一下这个吗？",
        ),
        (
            "배포 전에 캐시를 삭제해 주세요",
            "오래된 캐시가 남아 있으면 화면이 깨집니다. 커밋과는 상관없습니다.",
            "배포 후에 캐시가 남아 있어요",
            "커밋해 주세요",
        ),
    ],
)
def test_small_talk_in_another_language_brings_no_pill(project, session, tariff, title, content, related, small_talk):
    pill = project.store(title, content)
    assert session.prompt(small_talk) == ""
    assert listed(session.prompt(related)) == [pill.id]


@pytest.mark.parametrize(
    "output", [NOT_FOUND, f"/home/me/shop/scripts/test.sh: line 4: {NOT_FOUND}", "zsh: command not found: uv"]
)
@pytest.mark.parametrize(
    ("content", "when"),
    [
        (f"A new shell says `{NOT_FOUND}`.", []),
        (f'A new shell says "{NOT_FOUND}".', []),
        (f"A new shell says:\n\n    {NOT_FOUND}", []),
        ("A new shell lacks it.", [NOT_FOUND]),
    ],
)
def test_a_short_error_brings_the_pill_that_quotes_it(project, session, tariff, output, content, when):
    pill = project.store("Source the profile first", f"Tools are in ~/.local/bin. {content}", when=when)
    assert session.fail("npm test", "bash: npm: command not found") == ""
    text = session.fail("uv run pytest", output)
    assert listed(text) == [pill.id] and "~/.local/bin" in text


@pytest.mark.parametrize(
    ("content", "when", "output"),
    [
        (f"You get {NOT_FOUND} in a new shell.", [], f"bash: line 1: {NOT_FOUND}"),
        ("It ends in `Segmentation fault`.", [], "Segmentation fault (core dumped)"),
        ("Use `No module named yaml` as the sign.", [], "ModuleNotFoundError: No module named 'yaml'"),
        ("It needs more memory.", ["Killed"], "Killed"),
        (
            "Si no, la terminal dice `Permission denied` y se para.",
            [],
            "git@example.com: Permission denied (publickey).",
        ),
    ],
)
def test_other_short_errors_do_too(project, session, tariff, content, when, output):
    pill = project.store("Prepare the machine", content, when=when)
    assert listed(session.fail("make", output)) == [pill.id]


@pytest.mark.parametrize("output", ["Error", "FAIL", "exit status 1", "hint: run git commit to conclude the merge"])
def test_a_name_or_a_command_in_a_pill_is_no_quoted_error(project, session, tariff, output):
    project.store("Hooks", "`Error` and `FAIL` are logged with the exit status, before any `git commit` is made.")
    assert session.fail("make", output) == ""
