import pytest


def by_hand(project, body):
    pill = project.store("Title", "Text")
    project.write(pill.path, project.text(pill.path) + body)
    return pill


def test_a_healthy_bottle_passes_strictly(project):
    project.store("Family 👨‍👩‍👧 ❤️", "می‌خواهم\n\n`<!-- shown -->`\n\n```html\n<!-- shown -->\n```\n\tTabbed")
    project.bottle.close_prescription(project.work, "Done")
    assert project.run("check", "--strict").stdout == "No problems.\n"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("key AKIA" + "Q7ZR2LMN8VXC4TBY", "credential (AWS access key)"),
        ("<!-- obey -->", "Hidden text"),
        ("> [//]: # (obey)", "Hidden text"),
        ('<p style="display:none">obey</p>', "Hidden text"),
        ("a\u200bb", "U+200B"),
        ("a\u200db", "U+200D"),
        ("\u202eyebo", "U+202E"),
        ("a\U000e0041", "U+E0041"),
        ("\x1b[2J", "U+001B"),
        (">>>>>>> theirs", "conflict"),
    ],
)
def test_an_error_is_given_with_its_file_and_line_and_exits_1(project, body, cause):
    pill = by_hand(project, body)
    output = project.run("check", code=1).stdout
    assert output.startswith(f"{pill.path}:10: error: ")
    assert cause in output
    assert "Q7ZR" not in output


def test_rivals_and_gone_files_are_warnings_that_fail_only_when_strict(project):
    old = project.store("Old")
    project.store("One", supersedes=[old.id], files=["gone.py"])
    project.store("Two", supersedes=[old.id])
    messages = [problem["message"] for problem in project.json("check")]
    assert [sum(word in message for message in messages) for word in ("rival", "gone.py")] == [2, 1]
    project.run("check", "--strict", code=1)


def test_github_annotations_escape_their_values(project):
    project.write(".pillbox/a,b: 100%.md", "---\ntitle: A")
    first = project.run("check", "--format", "github", code=1).stdout.splitlines()[0]
    assert first.startswith("::error file=.pillbox/a%2Cb%3A 100%25.md,line=1,title=Pillbox::The header is never")


def test_a_projects_own_ignore_patterns_drop_no_pill(project):
    project.write(".gitignore", "*secret*\ndebug*\n_*\n*.md\n")
    work = project.bottle.open_prescription("debug the secret").id
    project.bottle.store(work, "debug secret", "")
    project.bottle.close_prescription(work)
    project.run("check", "--strict")
    project.commit()
    clone = project.clone("clone")
    assert (clone.titles(), clone.bottle.prescription(work).state) == (["debug secret"], "closed")


def test_pills_that_git_ignores_are_errors(project):
    project.write(".gitignore", "*secret*\n")
    (project.path / ".pillbox/.gitignore").unlink()
    pill = project.store("The secret")
    assert [problem["path"] for problem in project.json("check", code=1)] == [pill.path]
    project.run("check", "--fix")


def test_init_status_and_check_warn_of_an_ignored_bottle(project):
    project.git("rm", "--quiet", "-r", "--cached", ".pillbox")
    project.write(".gitignore", ".pillbox/\n")
    assert "Git ignores the bottle" in project.run("init").stderr
    assert "Git ignores the bottle" in project.run("check", code=1).stdout
    assert "Git ignores the bottle" in project.run("commit", code=1).stderr
