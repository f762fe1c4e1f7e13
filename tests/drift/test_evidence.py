import re
import subprocess

import pytest

from pillbox import Bottle
from pillbox.store.flags import Explanation, explain
from tests.drift.shells import SHELLS, add_a_shell, change_another_function, edit, move, move_the_function, start
from tests.project import Project, agent_in, git

LIMIT = "def limit():\n    return 10\n"
TEN_TO_500 = ["-    return 10", "+    return 500"]


def explained(project, pill):
    with project.core.snapshot() as view:
        return explain(view, [view.read(pill.id)])[pill.path]


def changed_lines(evidence):
    return [line for line in evidence.diff.split("\n") if line[0] in "+-"]


def the_rest(project, text, of):
    """Runs the command that the text gives for what it leaves out."""
    command = re.search(rf"… [\d,]+ more {of}s?: (.*)", text)[1]
    return subprocess.run(command, shell=True, cwd=project.path, capture_output=True, text=True, check=True).stdout


def about_limit(project, path="a.py", code=LIMIT):
    project.write(path, code)
    pill = project.store("`limit` is 10", files=[path])
    project.commit("Add the pill")
    return pill


def about_limit_in_a_submodule(project):
    library = project.path.parent / "library"
    git(library.parent, "init", "--quiet", library)
    Project(library).write("a.py", LIMIT)
    Project(library).commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library, "lib")
    return about_limit(project, "lib/a.py")


def summary(project, pill):
    (evidence,) = explained(project, pill).evidence
    return [it.subject for it in evidence.commits], changed_lines(evidence)


def test_the_evidence_is_the_commits_and_the_diff_of_just_the_symbol(project):
    pill = start(project)
    assert explained(project, pill).evidence == []
    first = add_a_shell(project)
    change_another_function(project)
    second = add_a_shell(project, shell="elvish")
    edit(project, "def shells", "# A comment.\ndef shells")
    (evidence,) = explained(project, pill).evidence
    assert [(it.id, it.subject, it.author) for it in evidence.commits] == [
        (second, "Add elvish", "Test Author"),
        (first, "Add nu", "Test Author"),
    ]
    assert changed_lines(evidence) == [
        '-    return ["bash", "zsh", "fish"]',
        '+    return ["bash", "zsh", "fish", "elvish", "nu"]',
    ]
    assert "other_" not in evidence.diff


def test_a_commit_with_an_impossible_date_and_a_token_for_its_author_is_still_evidence(project):
    pill = start(project)
    add_a_shell(project)
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    author = f"--author={token} <test@example.com>"
    project.git("commit", "--quiet", "--amend", "--no-edit", "--date=@999999999999 +0000", author)
    (evidence,) = explained(project, pill).evidence
    (commit,) = evidence.commits
    assert (commit.subject, commit.date.year) == ("Add nu", 1970)
    assert token not in commit.author


def test_a_vanished_symbol_comes_first_with_the_commit_that_removed_it(project):
    pill = start(project, text="`other_5` and `shells`.")
    change_another_function(project)
    commit = edit(project, SHELLS, "")
    gone, changed = explained(project, pill).evidence
    assert (gone.drift.symbol, gone.drift.change, changed.drift.symbol) == ("shells", "gone", "other_5")
    assert ([it.id for it in gone.commits], "-def shells():" in gone.diff) == ([commit], True)


@pytest.mark.parametrize("moved", ["file", "function"])
@pytest.mark.parametrize("is_confirmed", [False, True])
def test_the_evidence_follows_moved_code_and_does_not_blame_the_move(project, moved, is_confirmed):
    pill = start(project)
    if moved == "file":
        move(project, "src/a.py", "src/b.py")
    else:
        move_the_function(project)
    if is_confirmed:
        project.bottle.confirm([pill.id])
        project.commit()
    commit = add_a_shell(project, "src/b.py")
    (evidence,) = explained(project, pill).evidence
    assert ([it.id for it in evidence.commits], len(changed_lines(evidence))) == ([commit], 2)


def test_the_evidence_has_no_credentials(project):
    pill = start(project)
    token = "ghp_" + "aB3dE6gH9" * 4
    edit(project, '"fish"', f'"{token}"', message=f"Use {token}")
    (evidence,) = explained(project, pill).evidence
    assert (len(evidence.commits), len(changed_lines(evidence)), token in repr(evidence)) == (1, 2, False)


def test_uncommitted_changes_are_noted_only_for_what_the_pill_names(project):
    pill = start(project, files=["src/a.py", "src"])
    path = project.write("src/a.py", project.text("src/a.py").replace("value * 5", "value"))
    assert explained(project, pill).uncommitted == []
    project.write("src/a.py", project.text("src/a.py").replace("zsh", "ksh"))
    found = explained(project, pill)
    assert ([(it.symbol, it.change) for it in found.uncommitted], found.evidence) == ([("shells", "changed")], [])
    path.unlink()
    assert [(it.path, it.change) for it in explained(project, pill).uncommitted] == [("src/a.py", "gone")]


@pytest.mark.parametrize(
    ("option", "reason"), [("--depth=1", "shallow clone"), ("--filter=blob:none", "partial clone")]
)
def test_a_clone_that_lacks_what_was_seen_says_so_and_shows_the_code_as_it_is(project, option, reason):
    start(project)
    add_a_shell(project)
    project.git("config", "uploadpack.allowFilter", "true")
    # In a process of its own, which has not parsed the earlier file.
    shown = subprocess.check_output(["pillbox", "review"], cwd=project.clone("thin", option).path, text=True)
    assert reason in shown and '         return ["bash", "zsh", "fish", "nu"]' in shown
    # A shallow clone's only commit seems to have added everything.
    assert ("Add nu (" in shown) == (reason == "partial clone")


def test_of_a_long_definition_that_is_gone_only_the_start_is_shown(project):
    project.write("a.py", "def rate():\n" + "".join(f"    step_{number}()\n" for number in range(40)))
    pill = project.store("About `rate`", files=["a.py"])
    project.commit()
    project.write("a.py", "def other():\n    pass\n")
    project.commit()
    (evidence,) = explained(project, pill).evidence
    assert evidence.diff.startswith("-def rate():") and "step_20" not in evidence.diff and "more lines" in evidence.diff


def test_a_change_that_was_reverted_and_made_again_is_put_down_to_the_latest_commit(project):
    pill = start(project)
    first = add_a_shell(project)
    assert [commit.id for commit in explained(project, pill).evidence[0].commits] == [first]
    project.git("revert", "--no-edit", first)
    again = add_a_shell(project)
    assert explained(project, pill).evidence[0].commits[0].id == again


def test_the_change_nearest_the_pills_names_comes_first_and_docstrings_are_left_out(project):
    steps = [f"    step_{number}(1)\n" for number in range(200)]
    steps[150] = "    wait(timeout=1)\n"
    code = f'def run():\n    """Old words."""\n{"".join(steps)}'
    project.write("a.py", code)
    pill = project.store("`run` waits for one second", "That is its `timeout`.", files=["a.py"])
    project.commit()
    project.write("a.py", code.replace("1)", "2)").replace("Old", "New"))
    project.commit()
    (evidence,) = explained(project, pill).evidence
    assert "+    wait(timeout=2)" in evidence.diff.split("@@")[1]
    assert "words" not in evidence.diff and "step_199" not in evidence.diff
    assert "+    step_199(2)" in the_rest(project, evidence.diff, "line")


def test_with_no_name_to_go_by_the_change_with_the_pills_words_comes_first(project):
    code = "def run():\n    begin(1)\n" + "    step()\n" * 20 + "    show_error(1)\n"
    project.write("a.py", code)
    pill = project.store("`run` shows one error", files=["a.py"])
    project.commit()
    edit(project, "(1)", "(2)", "a.py")
    assert summary(project, pill)[1][:2] == ["-    show_error(1)", "+    show_error(2)"]


@pytest.mark.anyio
async def test_whatever_cuts_a_diff_says_how_much_and_how_to_get_it(project):
    def code(value):
        body = "".join(f"    step_{number}('{'x' * 80}', {value})\n" for number in range(25))
        return "".join(f"def job_{name}():\n{body}    last_{name}({value})\n" for name in "abc")

    project.write("a.py", code(1))
    pill = project.store("Jobs", "`job_a`, `job_b` and `job_c`.", files=["a.py"])
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    project.write("a.py", code(2))
    project.commit()
    async with agent_in(project.path) as agent:
        read = await agent("pill_read", id=pill.id)
    line_count = explained(project, pill).evidence[0].line_count
    for text in (read, project.run("review").stdout, project.run("diff").stdout):
        flags = text.split("Changed: ")[1:]
        assert len(flags) == 3
        for flag in flags:
            shown = re.findall(r"(?m)^    (?:[-+ ] *(?:step|def|last)|@@)", flag)
            assert shown and len(shown) + int(re.search(r"(\d+) more lines", flag)[1]) == line_count
        assert "+    last_c(2)" in the_rest(project, flags[-1], "line")


def test_the_commits_that_are_left_out_are_counted_and_can_be_listed(project):
    pill = start(project)
    commits = [add_a_shell(project, shell=f"s{number}") for number in range(5)]
    (evidence,) = explained(project, pill).evidence
    assert [it.id for it in evidence.commits] == commits[:1:-1] and "2 more commits" in evidence.diff
    assert set(re.findall(r"commit (\w+)", the_rest(project, evidence.diff, "commit"))) == set(commits[:2])


@pytest.mark.parametrize(("cited", "is_complete"), [("src/a.py", False), ("src", True)])
def test_a_long_history_still_has_a_diff_and_a_way_to_its_first_commit(project, cited, is_complete):
    project.write("src/a.py", "value = 0\n")
    pill = project.store("Nothing yet", files=[cited])
    project.commit()
    for number in range(1, 44):
        project.write("src/a.py", f"value = {number}\n")
        project.git("commit", "--quiet", "--all", "--message", f"Step {number}.")
    (evidence,) = explained(project, pill).evidence
    assert changed_lines(evidence) == ["-value = 0", "+value = 43"]
    assert ("older commits were not searched" not in evidence.diff) == is_complete
    assert "Step 1." in the_rest(project, evidence.diff, "commit")


def test_a_long_line_is_marked_where_it_is_cut(project):
    pill = about_limit(project)
    edit(project, "10", f"'{'x ' * 200}'", "a.py")
    assert "[…]\n… the long lines in full: git diff" in explained(project, pill).evidence[0].diff


@pytest.mark.parametrize("name", ["a.py", "a.txt"])
def test_one_changed_line_in_4500_is_shown(project, name):
    project.write(name, "".join(f"call({number})\n" for number in range(4500)))
    pill = project.store("All the calls", files=[name])
    project.commit()
    edit(project, "call(3000)", "call(-1)", name)
    assert summary(project, pill) == (["Change"], ["-call(3000)", "+call(-1)"])


@pytest.mark.parametrize("moved", ["file", "function"])
@pytest.mark.parametrize("order", ["raised first", "moved first"])
def test_a_corrected_citation_keeps_the_real_change(project, moved, order):
    pill = about_limit(project, code=LIMIT + "\n\ndef other():\n    return [1, 2, 3, 4, 5, 6, 7, 8, 9]\n" * 3)
    if order == "raised first":
        edit(project, "return 10", "return 500", "a.py", "Raise it")
    if moved == "file":
        move(project, "a.py", "b.py")
    else:
        function = project.write("b.py", project.text("a.py").partition("\n\n")[0] + "\n").read_text()
        edit(project, function, "", "a.py", "Move it")
    if order == "moved first":
        edit(project, "return 10", "return 500", "b.py", "Raise it")
    project.bottle.revise(pill.id, files=["b.py"])
    project.commit()
    assert summary(project, pill) == (["Raise it"], TEN_TO_500)


def test_the_evidence_reaches_back_past_the_rename_of_a_package_with_its_bottle(project):
    (project.path / "old").mkdir()
    Bottle.create(project.path / "old").close()
    with Project(project.path / "old") as package:
        pill = about_limit(package)
        edit(package, "10", "500", "a.py", "Raise it")
    move(project, "old", "new")
    with Project(project.path / "new") as package:
        assert summary(package, pill) == (["Raise it"], TEN_TO_500)
        shown = subprocess.check_output(explained(package, pill).evidence[0].command, shell=True, cwd=package.path)
    assert b"+    return 500" in shown


def test_the_evidence_for_a_submodule_is_its_own_commit_and_diff(project):
    pill = about_limit_in_a_submodule(project)
    project.git("switch", "--quiet", "--create", "feature")
    edit(Project(project.path / "lib"), "10", "500", "a.py", "Raise it")
    project.commit("Update the library")
    assert summary(project, pill) == (["Raise it"], TEN_TO_500)
    command = explained(project, pill).evidence[0].command
    assert b"+    return 500" in subprocess.check_output(command, shell=True, cwd=project.path)
    assert "+    return 500" in project.run("diff").stdout
    assert "git submodule update --init" in project.clone("bare").run("diff", "origin/main").stdout


def test_code_that_was_seen_but_never_committed_is_shown_as_it_is_now(project, monkeypatch):
    project.write("a.py", LIMIT.replace("10", "1"))
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        project.commit("Long ago")
    project.write("a.py", LIMIT)
    pill = project.store("`limit` is 10", files=["a.py"])
    edit(project, "10", "500", "a.py", "Raise it")
    (evidence,) = explained(project, pill).evidence
    assert [it.subject for it in evidence.commits] == ["Raise it"]
    assert "never committed" in evidence.diff and evidence.diff.endswith(" def limit():\n     return 500")


def test_changes_on_both_sides_of_a_merge_are_named_and_no_others(project):
    code = "def limit():\n    low = 1\n" + "    step()\n" * 5 + "    return 10\n" + "\n" * 5 + "OTHER = 1\n"
    pill = about_limit(project, code=code)
    changes = {"Low": ("low = 1", "low = 2"), "High": ("10", "500"), "Other": ("OTHER = 1", "OTHER = 2")}
    for branch, (old, new) in changes.items():
        project.git("switch", "--quiet", "--create", branch, "main")
        edit(project, old, new, "a.py", branch)
    for branch in ("Low", "High"):
        project.git("merge", "--quiet", "--no-edit", branch)
    assert sorted(summary(project, pill)[0]) == ["High", "Low"]


def test_a_folder_shows_its_changed_files_and_says_how_to_get_the_others(project):
    for name in "abcde":
        project.write(f"docs/{name}.txt", f"{name} one\n")
    pill = project.store("The docs are short", files=["docs"])
    project.commit()
    for name in "abcde":
        project.write(f"docs/{name}.txt", f"{name} two\n")
    project.commit("Rewrite")
    (evidence,) = explained(project, pill).evidence
    assert [it.subject for it in evidence.commits] == ["Rewrite"] and "docs/a.txt\n-a one\n+a two" in evidence.diff
    assert "+e two" in the_rest(project, evidence.diff, "changed file")


def test_gits_settings_do_not_change_the_evidence_but_the_projects_mailmap_does(project, tmp_path):
    for name in "abc":
        project.write(f"{name}.py", "".join(f"{name}_{number} = {number}\n" for number in range(20)))
    pill = about_limit(project, code=project.text("a.py") + LIMIT)
    edit(project, "return 10", "return 500", "a.py", "Raise it")
    for name in "abc":
        project.git("mv", f"{name}.py", f"new_{name}.py")
        project.write(f"new_{name}.py", "import os\n" + project.text(f"new_{name}.py"))
    project.write(".mailmap", f"Proper Name <{project.git('log', '-1', '--format=%ae')}>\n")
    project.commit("Rename")
    (tmp_path / "mailmap").write_text(project.text(".mailmap").replace("Proper", "Private"))
    settings = f"""diff.renameLimit=1 diff.renames=false diff.noprefix=true diff.external=false diff.algorithm=patience
        diff.orderFile=/nowhere diff.relative=true log.follow=true log.showRoot=false log.showSignature=true
        log.mailmap=false log.decorate=full log.date=relative format.pretty=oneline grep.patternType=perl
        grep.lineNumber=true grep.column=true grep.fullName=true color.ui=always core.abbrev=4
        mailmap.file={tmp_path / "mailmap"}"""
    odd = project.clone("odd", "--no-checkout")
    odd.git("checkout", "--quiet")
    for setting in settings.split():
        odd.git("config", *setting.split("="))
    assert summary(project, pill) == (["Raise it"], TEN_TO_500)
    assert explained(odd, pill) == explained(project, pill)
    assert explained(odd, pill).evidence[0].commits[0].author == "Proper Name"
    assert "Proper Name" in odd.run("pill", "log", pill.id).stdout


def test_a_clean_filter_like_that_of_lfs_does_not_change_the_evidence(project):
    project.git("config", "filter.pointer.clean", "git hash-object --stdin | sed 's/^/oid /'")
    project.write(".gitattributes", "*.csv filter=pointer\n")
    project.write("rates.csv", "limit,10\n")
    pill = project.store("The rates are low", files=["rates.csv"])
    project.commit()
    assert explained(project, pill) == Explanation()
    edit(project, "10", "500", "rates.csv", "Raise it")
    assert summary(project, pill)[0] == ["Raise it"]
    assert explained(project, pill) == explained(project.clone("no-filter"), pill)


def test_a_change_that_only_a_submodules_work_tree_has_is_shown(project):
    pill = about_limit_in_a_submodule(project)
    project.write("lib/a.py", LIMIT.replace("10", "500"))
    assert summary(project, pill) == ([], TEN_TO_500)
    command = explained(project, pill).evidence[0].command
    assert b"+    return 500" in subprocess.check_output(command, shell=True, cwd=project.path)
