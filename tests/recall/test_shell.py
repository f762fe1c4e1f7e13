import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillbox.recall.event import LAST_LINE, Event, Touch
from pillbox.recall.payloads import CommandResult
from pillbox.recall.shell.effects import describe_command
from tests.safety.effort import examples


def run(command, output="", failed=False, folder="/shop"):
    return describe_command(Event("tool", "s", folder), command, "", CommandResult(output, failed))


@pytest.mark.parametrize(
    ("command", "touches"),
    [
        ("cat -n a.py 'b c.py' d\\ e.py a.py", [Touch("a.py"), Touch("b c.py"), Touch("d e.py")]),
        ("LC_ALL=C /usr/bin/less a.py 2>/dev/null # b.py", [Touch("a.py")]),
        ("head -20 a.py; head -n5 b.py", [Touch("a.py", lines=(1, 20)), Touch("b.py", lines=(1, 5))]),
        ("tail -n 5 a.py\ntail -n +7 b.py", [Touch("a.py"), Touch("b.py", lines=(7, LAST_LINE))]),
        ("sed -n '10,50p;70p' a.py", [Touch("a.py", lines=(10, 50)), Touch("a.py", lines=(70, 70))]),
        ("sed -ne 10,+5p < a.py", [Touch("a.py", lines=(10, 15))]),
        ("nl -ba a.py | sed -n '10,50p' | head -5", [Touch("a.py", lines=(10, 14))]),
        ("cat a.py | python -", [Touch("a.py")]),
        ("awk -F , 'NR>=3 && NR<9' a.py", [Touch("a.py", lines=(3, 8))]),
        ('grep -n -A 3 "a|b > c" a.py | head', [Touch("a.py", code="a|b > c", printed=())]),
        ("rg -g '*.py' -e total src a.py", [Touch("a.py", code="total", printed=())]),
        ("cd src && cat ../a.py /etc/b", [Touch("a.py"), Touch("/etc/b")]),
        ("(cd src; cat a.py); cat b.py", [Touch("src/a.py"), Touch("b.py")]),
        ("cd src; bash -lc 'cd x && sed -n \"1,2p\" a.py'", [Touch("src/x/a.py", lines=(1, 2))]),
        ("Get-Content -Raw .\\src\\a.py", [Touch("src/a.py")]),
        ('pwsh -Command "gc -Path a.py | Select-Object -Skip 9 -First 5"', [Touch("a.py", lines=(10, 14))]),
        ("sed -i.bak s/a/b/ a.py", [Touch("a.py", True, code="s/a/b/")]),
        ("sed -i '' -e s/a/b/ a.py", [Touch("a.py", True, code="s/a/b/")]),
        ("perl -pi -e s/a/b/ a.py", [Touch("a.py", True, code="s/a/b/")]),
        ("echo x>>a.py 2>&1", [Touch("a.py", True, code="x")]),
        ("make | tee -a a.log", [Touch("a.log", True)]),
        ("Set-Content a.py -Value x", [Touch("a.py", True, code="x")]),
        ("cat > a.py <<'END'\ncat it's.py\nEND\ncat b.py", [Touch("a.py", True, code="cat it's.py\n"), Touch("b.py")]),
    ],
)
def test_files_that_are_read_or_edited_are_found(command, touches):
    assert list(run(command).touches) == touches


@pytest.mark.parametrize(
    "command",
    [
        "ls a.py",
        "git add a.py",
        "python a.py",
        "sh a.sh > /dev/null",
        "echo 'cat a.py'",
        "cat $FILE *.py",
        "cd $PLACE && cat a.py",
        "grep -r a.py .",
        'git commit -m "$(cat <<\'EOF\'\nSay "a > b.py"; cat c.py\nEOF\n)"',
    ],
)
def test_naming_a_file_is_not_touching_it(command):
    assert run(command).touches == ()


def test_a_cd_that_the_events_folder_already_shows_is_not_followed_twice(tmp_path):
    (tmp_path / "src").mkdir()
    assert run("cd src && cat a.py", folder=str(tmp_path / "src")).touches == (Touch("a.py"),)


@pytest.mark.parametrize("failed", [None, True])
@pytest.mark.parametrize(
    "command", ["cat a.py", "cd x && rg Error | head", "git -C x --no-pager diff", "git log; ls", "pillbox search x"]
)
def test_printed_code_is_no_failure(command, failed):
    event = run(command, "raise KeyError", failed)
    assert (event.output, event.failed) == ("", False)


def test_a_search_that_finds_nothing_has_read_its_file_and_a_failed_cat_has_not():
    assert run("grep total a.py", failed=True).touches == (Touch("a.py", code="total", printed=()),)
    assert run("cat a.py", "No such file", failed=True).touches == ()


@pytest.mark.parametrize("command", ["pytest 2>&1 | tail -20", "make || true"])
def test_output_is_given_when_the_exit_code_is_another_programs(command):
    event = run(command, "Boom")
    assert (event.output, event.failed) == ("Boom", False)


@pytest.mark.parametrize(
    ("command", "output", "failed", "committed"),
    [
        ("git add . && git commit -m x", "", False, True),
        ("git -C x -c a=b commit -am log", "[main (root-commit) 1a2b3c4] log", None, True),
        ("git commit -qm x", "Checks passed", None, True),
        ("git commit -m x && git push", "[main 1a2b3c4] x\nfatal: no remote", True, True),
        ("git commit -m x", "lint....Failed", None, False),
        ("git commit -m x", "", True, False),
        ("git commit -m x || true", "nothing to commit", False, False),
        ("git commit --dry-run", "", False, False),
        ("echo git commit; git log --grep commit", "[main 1a2b3c4] x", False, False),
    ],
)
def test_only_a_commit_that_was_made_counts(command, output, failed, committed):
    assert run(command, output, failed).committed is committed


def test_a_pill_stored_from_the_shell_counts():
    assert run("pillbox --bottle x pill store r1 Title Text").stored
    assert run("uv run pillbox pill store r1 Title Text", failed=None).stored
    assert not run("pillbox pill store r1 Title Text", failed=True).stored
    assert not run("pillbox pill store --help").stored


PIECES = "cat sed head awk rg gc cd git bash -c -n -i -e -- - 5 ² 1,2p a.py | && ; ( ) < > << <<< ' \" \\ $( \n \0"


@examples(100)
@given(st.lists(st.sampled_from(PIECES.split(" ")) | st.text(max_size=3)).map(" ".join))
def test_no_command_raises(command):
    run(command)
