"""The repository's history, over the API and on the pages."""

import html
import os
import re
import sys
from typing import get_args

import pytest

from pillbox import Bottle
from pillbox.history.results import Gap, HistoryResults
from pillbox.model import MAX_QUERY
from tests.web.serving import API, SHOP, client_in, failure
from tests.web.test_drift import words

RETRY = "def retry_call():\n    return 3\n"
REASON = "Customers were charged twice."
ISSUE = "Webhooks fail after a timeout\n\n" + '  File "src/app.py", line 2, in retry_call\n' * 200
SPANISH = {"accept-language": "es"}


@pytest.fixture
def reverted(project):
    """The id of a commit that a later one undid."""
    project.write("src/app.py", RETRY)
    project.commit("Retry webhooks\n\nThe gateway drops the first call after a timeout.")
    project.write("src/app.py", RETRY.replace("3", "99"))
    tried = project.commit("Retry webhooks forever").strip()
    project.write("src/app.py", RETRY)
    project.commit(f'Revert "Retry webhooks forever"\n\nThis reverts commit {tried}.\n\n{REASON}')
    return tried


def why_links(response):
    return {html.unescape(link) for link in re.findall(rf'href="({SHOP}/why\?[^"]*)"', response.text)}


def test_the_api_answers_as_the_command_line_does(client, project, reverted):
    project.store("Three tries", files=["src/app.py#retry_call"])
    found = client.get(f"{API}/history", params={"query": "webhoks", "files": ["src"], "limit": 5}).json()
    assert found == project.json("history", "webhoks", "--file", "src", "--limit", "5")
    assert {commit["id"]: commit["revert_reason"] for commit in found["commits"]}[reverted] == REASON
    assert client.get(f"{API}/history").json() == project.json("history")
    for place in ("src/app.py", "src/app.py:2", "src/app.py#retry_call"):
        why = client.get(f"{API}/why", params={"path": place}).json()
        assert why == project.json("why", place) and why["pills"] and why["commits"]


def test_a_whole_issue_is_posted_to_the_api(client, project, reverted):
    found = client.post(f"{API}/history", json={"query": ISSUE, "files": ["src"], "limit": 1}).json()
    assert found == project.json("history", ISSUE, "--file", "src", "--limit", "1") and len(found["commits"]) == 1
    assert client.post(f"{API}/history", json={}).json() == client.get(f"{API}/history").json()


def test_the_api_refuses_a_wrong_question(client, reverted):
    for body in ({"query": "x" * (MAX_QUERY + 1)}, {"limit": 0}, {"file": "a.py"}, {"files": ["../a.py"]}):
        assert failure(client.post(f"{API}/history", json=body)) == (422, "validation_error")
    for path in ("history?limit=101", "history?file=a.py", "why", "why?path=", "why?path=src/app.py:99"):
        assert failure(client.get(f"{API}/{path}")) == (422, "validation_error")
    for path in ("missing.py", "src/app.py#missing"):
        assert failure(client.get(f"{API}/why", params={"path": path})) == (404, "not_found")


def test_a_reverted_commit_stands_out_with_the_reason(client, reverted):
    page = client.get(f"{SHOP}/history?query=webhooks")
    assert re.search(rf"Retry webhooks forever Reverted by \w{{8}} {REASON}", words(page))
    assert page.text.count("commit reverted") == 1
    assert "The gateway drops the first call" in words(page)
    assert "Files most likely to matter src/app.py" in words(page)
    assert why_links(page) == {f"{SHOP}/why?path=src%2Fapp.py"}


def test_no_question_shows_the_most_telling_commits(client, reverted):
    assert re.search(f"Most telling commits .*{REASON}", words(client.get(f"{SHOP}/history")))
    assert "Nothing found" in words(client.get(f"{SHOP}/history?query=zeppelin"))


def test_a_short_question_gets_a_url_and_a_long_one_is_answered_in_place(client, reverted):
    short = client.post(f"{SHOP}/history", data={"query": "retry\r\nwebhooks", "files": ""})
    assert short.url.query == b"query=retry%0Awebhooks"
    long = client.post(f"{SHOP}/history", data={"query": ISSUE, "files": "src\r\n\r\ndocs"})
    assert not long.history and ISSUE in html.unescape(long.text)
    assert REASON in words(short) and REASON in words(long)


def test_an_error_shows_under_the_form_which_keeps_what_was_typed(client, reverted):
    page = client.post(f"{SHOP}/history", data={"query": "</textarea> why", "files": "../outside"})
    assert page.status_code == 422
    assert re.search(r'&lt;/textarea&gt; why</textarea>.*\.\./outside</textarea>.*role="alert"', page.text, re.DOTALL)
    page = client.get(f"{SHOP}/why", params={"path": "src/app.py#retry_cal"})
    assert re.search(r'value="src/app.py#retry_cal".*role="alert".*Similar names: retry_call', page.text, re.DOTALL)


def test_why_shows_the_pills_and_then_the_commits(client, project, reverted):
    project.store("Three tries", files=["src/app.py"])
    page = words(client.get(f"{SHOP}/why?path=src/app.py:2"))
    assert re.search(
        "retry_call src/app.py .*return 3 Pills about it .*Three tries.* Commits that shaped this line .*Retry", page
    )


def test_a_full_list_offers_more(client, project):
    for number in range(21):
        project.write("app.py", f"size = {number}\n")
        project.commit(f"Choose size{number}")
    for path in ("history?files=app.py", "why?path=app.py"):
        first, more = client.get(f"{SHOP}/{path}"), client.get(f"{SHOP}/{path}&more=1")
        assert [page.text.count('class="row commit') for page in (first, more)] == [20, 21]
        assert "Show more" in first.text and "Show more" not in more.text


def test_commit_text_is_shown_only_as_text(client, project):
    trap = "<i>[x](https://example.com)\u202e"
    project.write("app.py", "one")
    tried = project.commit(f"Webhook {trap}\n\nBecause {trap}").strip()
    project.write("app.py", "two")
    project.commit(f'Revert "Webhook"\n\nThis reverts commit {tried}.\n\nIt broke {trap}')
    for path in ("history?query=webhook", "why?path=app.py"):
        page = client.get(f"{SHOP}/{path}")
        assert "Webhook &lt;i&gt;[x](https://example.com)" in words(page)
        assert not re.search('<i>|\u202e|href="https', page.text)


@pytest.mark.parametrize("name", ["pages/[id].tsx", "a b&c+d.py", "año.py", "c#/a.cs", "notes#1.md"])
def test_a_file_with_an_unusual_name_leads_to_its_why_page(client, project, name):
    project.write(name, "one")
    project.commit("Add the webhook")
    (link,) = why_links(client.get(f"{SHOP}/history?query=webhook"))
    assert "Add the webhook" in words(client.get(link))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_file_name_that_is_not_unicode_breaks_no_answer(client, project):
    project.write(os.fsdecode(b"caf\xe9.py"), "one")
    project.commit("Add the webhook")
    for base in (API, SHOP):
        assert "Add the webhook" in client.get(f"{base}/history?query=webhook").text


def test_a_pills_files_and_symbols_lead_to_why_pages_that_answer(client, project, reverted):
    pill = project.store("Three tries", files=["src/app.py#retry_call"])
    project.commit("Learn")

    def places():
        links = why_links(client.get(f"{SHOP}/pills/{pill.id}"))
        pages = [client.get(link) for link in links]
        assert not any('role="alert"' in page.text for page in pages)
        return {page.url.params["path"] for page in pages}

    assert places() == {"src/app.py", "src/app.py#retry_call"}
    project.git("mv", "src/app.py", "src/calls.py")
    project.commit("Rename")
    assert {"src/app.py"} < places() <= {"src/app.py", "src/calls.py", "src/calls.py#retry_call"}
    project.git("mv", "src/calls.py", "src/app.py")
    project.write("src/app.py", "def other_thing():\n    return 1\n")
    project.commit("Stop retrying")
    assert places() == {"src/app.py"}


def test_a_shallow_clone_says_so_in_the_readers_language(project, reverted):
    with client_in(project.clone("shallow", "--depth=1").path) as client:
        assert client.get("/api/v1/bottles/shallow/history").json()["gaps"] == ["shallow"]
        for path in ("history", "why?path=src/app.py"):
            assert "This is a shallow clone" in words(client.get(f"/bottles/shallow/{path}"))
            assert "Este es un clon superficial" in words(client.get(f"/bottles/shallow/{path}", headers=SPANISH))


def test_a_project_without_git_says_that_it_has_no_history(tmp_path):
    (tmp_path / "shop").mkdir()
    Bottle.create(tmp_path / "shop").close()
    with client_in(tmp_path / "shop") as client:
        page = words(client.get(f"{SHOP}/history?query=webhook"))
    assert "not in a git repository" in page and "Nothing found" not in page


def test_every_gap_has_a_sentence_of_its_own(client, monkeypatch):
    gaps = get_args(Gap)
    monkeypatch.setattr("pillbox.history.history.History.search", lambda *_: HistoryResults(gaps=gaps))
    banners = re.findall(r'class="banner warn gap">([^<]*)', client.get(f"{SHOP}/history").text)
    assert len({banner.strip() for banner in banners} - {""}) == len(gaps)


def test_why_names_a_file_that_it_could_not_read_in_every_front_end(client, project, reverted):
    broken = project.store("Three tries", files=["src/app.py"]).path
    project.write(broken, "<<<<<<< HEAD\nThree\n=======\nFour\n>>>>>>> other\n")
    assert [it["path"] for it in client.get(f"{API}/why?path=src/app.py").json()["problems"]] == [broken]
    assert [it["path"] for it in project.json("why", "src/app.py")["problems"]] == [broken]
    assert "1 file needs fixing" in words(client.get(f"{SHOP}/why?path=src/app.py"))
    with Bottle(project.path) as bottle:
        assert [it.path for it in bottle.why("src/app.py").problems] == [broken]
