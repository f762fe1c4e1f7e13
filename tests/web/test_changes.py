import html
import re

import pytest

from pillbox.safety import hidden
from tests.web.serving import SHOP

CHANGES = f"{SHOP}/changes"


def ticks(page):
    """The value of each change's checkbox, by its key."""
    values = map(html.unescape, re.findall(r'name="change" value="([^"]*)"', page.text))
    return {value.partition(" ")[2]: value for value in values}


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
    assert "Committed as" in client.post(CHANGES, data={"change": ticks(page)[pills[0].id]} | stale_suggestion).text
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
    page = client.post(CHANGES, data={"change": seen, "message": "My own words"})
    assert page.status_code == 409 and "My own words" in page.text and project.git("rev-parse", "HEAD") == head
    assert " checked" not in page.text


def test_a_hooks_refusal_is_shown_and_the_choice_and_message_stay(client, project, pills):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho '<b>Not</b> on Fridays'\nexit 1\n").chmod(0o755)
    chosen = ticks(client.get(CHANGES))[pills[1].id]
    page = client.post(CHANGES, data={"change": chosen, "message": "My own words"})
    assert "&lt;b&gt;Not&lt;/b&gt; on Fridays" in page.text and "My own words" in page.text
    assert re.findall(r'value="([^"]*)" checked', page.text) == [chosen]


def test_a_failure_of_git_does_not_read_as_nothing_to_commit(client, project, pills):
    project.write(".git/index", "damaged")
    assert in_the_menu(client) == "?" and "Nothing to commit" not in client.get(CHANGES).text


def test_a_commit_that_is_sent_twice_is_made_once_and_is_no_error(client, project, pills):
    form = {"change": ticks(client.get(CHANGES))[pills[0].id]}
    answers = [client.post(CHANGES, data=form).text for _ in range(2)]
    assert all(f"Committed as {project.git('rev-parse', 'HEAD')[:10]}" in answer for answer in answers)


def test_the_page_says_what_else_a_choice_would_change_for_the_team(client, project):
    first, second, old = project.store("First"), project.store("Second"), project.store("Old rule")
    project.commit()
    project.bottle.confirm([first.id, second.id])
    project.store("New rule", supersedes=[old.id], files=["src/app.py"])
    page = client.get(CHANGES)
    assert "Supersedes: Old rule" in page.text and "Files: src/app.py" in page.text
    assert page.text.count("Shares a file with 1 other change.") == 2
    assert "committed whole: Second." in client.post(CHANGES, data={"change": ticks(page)[first.id]}).text


def test_hidden_text_is_marked_on_the_page_and_its_commit_is_refused_with_the_place(client, project):
    project.commit()
    head = project.git("rev-parse", "HEAD")
    pill = project.store("By an agent", "Shown. <script>unreviewed</script>")
    page = client.get(CHANGES)
    assert hidden.REMOVED in page.text
    refused = client.post(CHANGES, data={"change": ticks(page)[pill.id]})
    assert refused.status_code == 422 and f"{pill.path}:" in refused.text and "hidden text" in refused.text.lower()
    assert project.git("rev-parse", "HEAD") == head
