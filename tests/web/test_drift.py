import re

import pytest

from tests.web.forms import as_shown, opened
from tests.web.serving import API, SHOP, client_in, files_of
from tests.web.test_pages import edit

RETRY = "def retry_call():\n    return 3\n"
OTHER = "def other_thing():\n    return 1\n"
BOX = 'type="checkbox" name="checked"'


def words(response, status=200):
    assert response.status_code == status
    return " ".join(re.sub(r"<[^>]*>", " ", response.text.replace("<wbr>", "")).split())


def both_pages(client, pill):
    return client.get(f"{SHOP}/pills/{pill.id}"), client.get(f"{SHOP}/review")


@pytest.fixture
def pill(project):
    project.write("src/app.py", RETRY + OTHER)
    stored = project.store("Three tries", "`retry_call` tries three times.", files=["src/app.py"])
    project.commit("Learn")
    return stored


@pytest.fixture
def flagged(project, pill):
    project.write("src/app.py", RETRY.replace("3", "'<i>\u202e'") + OTHER.replace("1", "2"))
    project.commit("Try <i>more\u202e")
    return pill


def test_a_flag_shows_its_symbol_commit_and_diff_as_text(client, project, flagged):
    author = project.git("log", "-1", "--format=%an").strip()
    for page in both_pages(client, flagged):
        assert "retry_call src/app.py changed" in words(page)
        assert f"Try &lt;i&gt;more\\u202e {author} just now" in words(page)
        assert '<span class="removed">-    return 3' in page.text
        assert '<span class="added">+    return &#39;&lt;i&gt;\\u202e' in page.text
        assert not re.search("<i>|\u202e|other_thing", page.text)
    assert "changed: retry_call" in words(client.get(f"{SHOP}/search"))
    assert "modificado: retry_call" in words(client.get(f"{SHOP}/search", headers={"accept-language": "es"}))


def test_a_pill_whose_symbol_is_gone_can_be_confirmed(client, project, pill):
    project.write("src/app.py", OTHER)
    project.commit("Stop retrying")
    for page in both_pages(client, pill):
        assert "gone: retry_call" in words(page) and "files changed" not in words(page)
        assert f'<form method="post" action="{SHOP}/confirm">' in page.text
    assert 'data-kind="files_gone"' in page.text
    client.post(f"{SHOP}/confirm", data=as_shown(client, pill.id))
    assert "Nothing to review" in client.get(f"{SHOP}/review").text


def test_a_pill_whose_source_is_gone_can_be_confirmed(client, project):
    project.run("import", project.write("CLAUDE.md", "## Use npm\n\nInstall with npm."))
    id = project.bottle.search("npm").hits[0].pill.id
    project.bottle.revise(id, content="Install with `npm ci`.")
    project.run("import", project.write("CLAUDE.md", "## Use pnpm\n\nOnly pnpm may install."))
    assert "Source gone" in words(client.get(f"{SHOP}/review"))
    client.post(f"{SHOP}/confirm", data=as_shown(client, id))
    assert "Nothing to review" in client.get(f"{SHOP}/review").text


def test_a_move_shows_the_new_path_and_is_no_flag(client, project, pill):
    project.git("mv", "src/app.py", "src/calls.py")
    project.commit("Rename")
    page, review = both_pages(client, pill)
    assert "src/app.py moved to src/calls.py" in words(page) and 'id="evidence"' not in page.text
    assert "Nothing to review" in review.text
    assert BOX not in client.get(f"{SHOP}/pills/{pill.id}/edit").text


def test_uncommitted_changes_are_said(client, project, pill):
    project.write("src/app.py", RETRY.replace("3", "4") + OTHER)
    assert "not committed yet: retry_call src/app.py changed" in words(client.get(f"{SHOP}/pills/{pill.id}"))


def test_a_shallow_clone_says_that_drift_is_unknown_for_a_pill_with_no_fingerprint(project, flagged, tmp_path):
    project.write(flagged.path, project.text(flagged.path).replace(f"seen:\n  - {flagged.seen[0]}\n", ""))
    project.commit("As written by hand")
    clone = tmp_path / "shallow" / "shop"
    project.git("clone", "--depth", "1", project.path.as_uri(), str(clone))
    with client_in(clone) as client:
        name = client.get("/api/v1/bottles").json()["items"][0]["name"]
        for path in (f"pills/{flagged.id}", "review"):
            assert "git fetch --unshallow" in words(client.get(f"/bottles/{name}/{path}"))
        assert "drift unknown" in words(client.get(f"/bottles/{name}/search"))
        (item,) = client.get(f"/api/v1/bottles/{name}/review").json()["items"]
    assert (item["kind"], item["pills"]) == ("drift_unknown", [])


EDITS = [{}, {"title": "Retries"}, {"content": "`retry_call` tries often."}, {"content": ""}]


@pytest.mark.parametrize("fields", EDITS)
def test_an_edit_leaves_a_pill_flagged(client, project, flagged, fields):
    assert BOX in client.get(f"{SHOP}/pills/{flagged.id}/edit").text
    before = files_of(project).keys()
    assert "It is still flagged." in edit(client, flagged, **fields).text
    assert files_of(project).keys() == before
    project.write("README", "Something to commit")
    project.commit("Edit")
    assert project.bottle.read(flagged.id).files_changed == ("src/app.py",)


@pytest.mark.parametrize("fields", EDITS)
def test_an_edit_that_was_checked_against_the_code_confirms_once(client, project, flagged, fields):
    before = files_of(project).keys()
    page = edit(client, flagged, checked="on", **fields)
    assert ("Saved and confirmed." if fields else "Confirmed.") in page.text
    # New text carries its own fingerprints.
    assert len(files_of(project).keys() - before) == (0 if fields.get("content") else 1)
    assert project.bottle.read(flagged.id).drift == ()


@pytest.mark.parametrize("fields", [{"title": " "}, {"files": "../outside"}])
def test_a_refused_edit_keeps_the_tick_and_confirms_nothing(client, project, flagged, fields):
    before = files_of(project)
    assert f"{BOX} checked" in edit(client, flagged, flagged="on", checked="on", **fields).text
    assert files_of(project) == before


def test_http_gives_the_drift_and_its_evidence(client, flagged):
    drift = {"path": "src/app.py", "symbol": "retry_call", "change": "changed", "moved_to": None}
    read = client.get(f"{API}/pills/{flagged.id}").json()
    assert (read["drift"], read["files_changed"]) == ([drift], ["src/app.py"])
    assert (read["symbols"], read["seen"]) == (list(flagged.symbols), list(flagged.seen))
    (item,) = client.get(f"{API}/review").json()["items"]
    (evidence,) = item["evidence"]
    assert (item["kind"], item["pills"], evidence["drift"]) == ("files_changed", [read], drift)
    assert evidence["commits"][0]["subject"].startswith("Try") and "-    return 3" in evidence["diff"]
    assert client.get(f"{API}/review?offset=1").json() == {"items": [], "next_offset": None}


def test_a_pills_page_says_what_it_watches_without_the_fingerprints(client, project, pill):
    page = f"{SHOP}/pills/{pill.id}"
    shown = words(client.get(page))
    assert "Watches retry_call in src/app.py" in shown and pill.seen[0].split()[2] not in shown
    client.patch(f"{API}/pills/{pill.id}", json={"watch": False})
    assert "Watches Nothing" in words(client.get(page))
    client.patch(f"{API}/pills/{pill.id}", json={"watch": True})
    assert "Watches retry_call in src/app.py" in words(client.get(page))


def test_a_reason_from_the_review_shows_in_the_changes_and_the_history(client, project, flagged):
    opened(client, f"{SHOP}/review", "confirm", flagged).send(client, reason="Only <b> differs.")
    assert "Reason: Only &lt;b&gt; differs." in words(client.get(f"{SHOP}/changes"))
    project.commit()
    assert "Reason: Only &lt;b&gt; differs." in words(client.get(f"{SHOP}/pills/{flagged.id}/history"))


def test_http_takes_a_reason(client, project, flagged):
    assert client.post(f"{API}/pills/{flagged.id}/confirm", json={"reason": "Still three."}).json()["drift"] == []
    assert "Reason: Still three." in project.run("diff", "--uncommitted").stdout
