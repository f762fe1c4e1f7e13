import html
import re
import shutil

import pytest

from pillbox import Bottle
from pillbox.safety import hidden
from tests.project import pillbox
from tests.web.forms import form_in
from tests.web.serving import SHOP, client_in
from tests.web.test_drift import words

CHANGES = f"{SHOP}/changes"
SECRET = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"


def ticks(page):
    """The value of each change's checkbox, by its key."""
    values = map(html.unescape, re.findall(r'name="change" value="([^"]*)"', page.text))
    return {value.partition(" ")[2]: value for value in values}


def send(client, *changes, to=CHANGES, **fields):
    return client.post(to, data={"change": changes, "branch": "main"} | fields)


def in_the_menu(client):
    return re.search(r"data-changes=[^>]*>([^<]*)<", client.get(f"{SHOP}/timeline").text)[1]


@pytest.fixture
def pills(project):
    old = project.store("Old", "Before.")
    project.commit()
    project.bottle.revise(old.id, content="After.")
    return old, project.store("By an agent", "Mind `<script>unreviewed</script>`.")


def test_every_page_has_the_branch_and_the_count(client, project, pills):
    assert in_the_menu(client) == "2"
    project.git("switch", "--create", "prune-pills")
    assert all("prune-pills" in client.get(path).text for path in (SHOP, "/capsules", f"{SHOP}/pills/p0000000000"))
    project.commit()
    assert in_the_menu(client) == ""


def test_only_the_chosen_changes_are_committed_with_a_message_for_them(client, project, pills):
    page = client.get(CHANGES)
    assert "+After." in page.text and "&lt;script&gt;unreviewed" in page.text
    stale_suggestion = {"message": "Pillbox: all of it\r\n", "suggested": "Pillbox: all of it"}
    assert "Committed as" in send(client, ticks(page)[pills[0].id], **stale_suggestion).text
    assert project.git("log", "-1", "--format=%B") == "Pillbox: revise 1 pill\n\n- Revised: Old"
    assert list(ticks(client.get(CHANGES))) == [pills[1].id]


@pytest.mark.parametrize("meanwhile", ["revised", "branch", "committed"])
def test_what_was_not_on_screen_is_not_committed(client, project, pills, meanwhile):
    seen = ticks(client.get(CHANGES))[pills[0].id]
    if meanwhile == "revised":
        project.bottle.revise(pills[0].id, content="Unseen.")
    elif meanwhile == "branch":
        project.git("switch", "--create", "other")
    else:
        project.run("commit", pills[0].id)
    head = project.git("rev-parse", "HEAD")
    page = send(client, seen, message="My own words")
    assert page.status_code == 409 and "My own words" in page.text and project.git("rev-parse", "HEAD") == head
    assert " checked" not in page.text


def test_a_hooks_refusal_is_shown_and_the_choice_and_message_stay(client, project, pills):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho '<b>Not</b> on Fridays'\nexit 1\n").chmod(0o755)
    chosen = ticks(client.get(CHANGES))[pills[1].id]
    page = send(client, chosen, message="My own words")
    assert "&lt;b&gt;Not&lt;/b&gt; on Fridays" in page.text and "My own words" in page.text
    assert re.findall(r'value="([^"]*)" checked', page.text) == [chosen]


def test_a_failure_of_git_does_not_read_as_nothing_to_commit(client, project, pills):
    project.write(".git/index", "damaged")
    assert in_the_menu(client) == "?" and "Nothing to commit" not in client.get(CHANGES).text


def test_a_commit_that_is_sent_twice_is_made_once_and_is_no_error(client, project, pills):
    chosen = ticks(client.get(CHANGES))[pills[0].id]
    answers = [send(client, chosen).text for _ in range(2)]
    assert all(f"Committed as {project.git('rev-parse', 'HEAD')[:10]}" in answer for answer in answers)


def test_the_page_says_what_else_a_choice_would_change_for_the_team(client, project):
    first, second, old = project.store("First"), project.store("Second"), project.store("Old rule")
    project.commit()
    project.bottle.confirm([first.id, second.id])
    project.store("New rule", supersedes=[old.id], files=["src/app.py"])
    page = client.get(CHANGES)
    assert "Supersedes: Old rule" in page.text and "Files: src/app.py" in page.text
    assert "whole, with: Second" in words(page) and "whole, with: First" in words(page)
    head = project.git("rev-parse", "HEAD")
    warning = send(client, ticks(page)[first.id])
    assert "Not ticked, but in a file that is committed whole: Second" in words(warning, 409)
    assert project.git("rev-parse", "HEAD") == head
    assert "committed whole: Second." in form_in(warning, "changes").send(client).text
    assert project.git("rev-parse", "HEAD~") == head


def test_hidden_text_is_marked_on_the_page_and_its_commit_is_refused_with_the_place(client, project):
    project.commit()
    head = project.git("rev-parse", "HEAD")
    pill = project.store("By an agent", "Shown. <script>unreviewed</script>")
    page = client.get(CHANGES)
    assert hidden.REMOVED in page.text
    refused = send(client, ticks(page)[pill.id])
    assert refused.status_code == 422 and f"{pill.path}:" in refused.text and "hidden text" in refused.text.lower()
    assert project.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize("has_root_bottle", [True, False])
def test_the_changes_of_nested_bottles_are_listed_and_get_one_commit(project, has_root_bottle):
    if not has_root_bottle:
        shutil.rmtree(project.path / ".pillbox")
    for name in ("api", "app", "docs"):
        folder = project.write(f"packages/{name}/main.py", "").parent
        pillbox(folder, "init", ".")
        with Bottle(folder) as bottle:
            bottle.store(bottle.open_prescription("Work").id, f"About {name}", "Text")
    with client_in(project.path) as client:
        page = client.get(CHANGES)
        links = re.findall(r'href="([^"]*/pills/[^"]*)">(About \w+)', page.text)
        assert len(links) == 3 and all(title in client.get(link).text for link, title in links)
        chosen = [tick for key, tick in ticks(page).items() if re.match("packages/ap./p", key)]
        assert "In api, app Committed as" in words(send(client, *chosen))
        assert re.findall(r">(About \w+)<", client.get(CHANGES).text) == ["About docs"]
    assert project.git("status", "--short", "packages/api/.pillbox", "packages/app/.pillbox") == ""
    assert {"- Stored: About api", "- Stored: About app"} <= set(project.git("log", "-1", "--format=%B").split("\n"))


def test_an_ignored_bottle_does_not_read_as_nothing_to_commit(client, project):
    project.git("rm", "-r", "--cached", "--ignore-unmatch", ".pillbox")
    project.write(".gitignore", ".pillbox/\n")
    project.commit()
    project.store("Never shared")
    page = words(client.get(CHANGES))
    assert "Git ignores the bottle" in page and ".gitignore, line 1" in page and "Nothing to commit" not in page
    assert client.get(f"{CHANGES}/count").text == "?"
    listed = project.run("diff", "--uncommitted")
    assert "Git ignores the bottle" in listed.stderr and "No uncommitted changes." not in listed.stdout
    project.write(".gitignore", "")
    assert client.get(f"{CHANGES}/count").text == str(len(ticks(client.get(CHANGES))))


def test_a_pill_that_a_refusing_hook_rewrote_is_named_and_can_then_be_committed(client, project, pills):
    path = pills[0].path
    fixer = f"#!/bin/sh\ngrep -q Fixed {path} && exit\necho Fixed >> {path}\necho {SECRET}\nexit 1\n"
    project.write(".git/hooks/pre-commit", fixer).chmod(0o755)
    refused = send(client, *ticks(client.get(CHANGES)).values())
    assert "tick them, and commit again: Old " in words(refused, 409) and "+Fixed" in refused.text
    assert SECRET not in refused.text and "[redacted: " in refused.text
    assert "Nothing to commit" in send(client, *ticks(refused).values()).text
