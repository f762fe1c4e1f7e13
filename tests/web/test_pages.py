import re
import shutil
from datetime import date

import pytest

from pillbox import Bottle
from pillbox.index import counts
from pillbox.review.overviews import activity as chart
from tests.web.forms import as_shown, opened
from tests.web.serving import SHOP, client_in, drifted, duplicates, files_of, hidden, idle


def edit(client, pill, /, **fields):
    return opened(client, f"{SHOP}/pills/{pill.id}/edit", "edit").send(client, **fields)


def test_every_link_leads_to_a_page_and_stored_text_is_never_markup(client, project, capsules):
    trap = "<i>\"'{x}\u202e"
    old = project.store(f"Old {trap}", trap, compound=trap, files=[trap], pinned=True)
    for name in ("One", "Two"):
        project.store(f"{name} {trap}", f"{trap} &#x202e;", supersedes=[old.id])
    project.bottle.close_prescription(project.bottle.open_prescription(trap, agent=trap).id, trap)
    project.bottle.discard(project.store(f"Discarded {trap}").id)
    capsules.store(trap, trap)
    drifted(project, f"Drifted {trap}")
    duplicates(project)
    idle(project)
    project.write(".pillbox/broken.md", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    project.write(".pillbox/by-hand.md", "# No header\n")
    seen, waiting = set(), {SHOP, f"{SHOP}/search?query=old&state=all"}
    while waiting:
        seen.add(path := waiting.pop())
        response = client.get(path)
        assert response.status_code == 200, path
        assert "<i>" not in response.text, path
        assert "\u202e" not in re.sub(r'(?s)value="[^"]*"|<textarea.*?</textarea>', "", response.text), path
        waiting |= {link.replace("&amp;", "&") for link in re.findall(r'href="(/[^"]*)"', response.text)} - seen
    assert {f"{SHOP}/review?kind=idle", f"{SHOP}/pills/{old.id}/history", "/capsules/archive"} <= seen


def test_an_empty_page_says_what_will_show_there(client):
    for path in ("", "/search", "/search?query=none", "/timeline", "/review", "/archive"):
        assert 'class="empty"' in client.get(f"{SHOP}{path}").text, path
    assert "No capsules yet." in client.get("/capsules").text


def test_bad_addresses_get_a_4xx_page_with_the_code(client):
    for path, status, code in [
        ("/nowhere", 404, "not_found"),
        ("/bottles/other", 404, "bottle_not_found"),
        (f"{SHOP}/pills/%00", 404, "not_found"),
        (f"{SHOP}/prescriptions/r0000000000", 404, "not_found"),
        ("/capsules/p0000000000/edit", 404, "not_found"),
        (f"{SHOP}/search?offset=-1", 422, "validation_error"),
        (f"{SHOP}/search?files=../x", 422, "validation_error"),
        (f"{SHOP}/search?compound={'x' * 256}", 422, "validation_error"),
        (f"{SHOP}/timeline?state=x", 422, "validation_error"),
        (f"{SHOP}/archive?offset={'9' * 30}", 422, "validation_error"),
        (f"{SHOP}/review?kind=x", 422, "validation_error"),
        (f"{SHOP}/purge", 422, "validation_error"),
        ("/static/%00", 404, "not_found"),
    ]:
        response = client.get(path)
        assert (response.status_code, f'data-code="{code}"' in response.text) == (status, True), path


def test_with_no_bottle_and_with_one_that_has_no_git_and_an_odd_name(home, tmp_path):
    folder = tmp_path / "año 100% #1"
    folder.mkdir()
    with client_in(home) as client:
        assert "pillbox init" in client.get("/").text
    with Bottle.create(folder) as bottle, client_in(folder) as client:
        overview = client.get("/")
        assert "This bottle is empty" in overview.text
        pill = bottle.store(bottle.open_prescription("Work").id, "Plain", "").pill
        assert "no history" in client.get(f"{overview.url}/pills/{pill.id}/history").text
        shown = as_shown(client, pill.id, base=overview.url)
        assert "Discarded “Plain”" in client.post(f"{overview.url}/discard", data=shown).text
        shutil.rmtree(folder / ".pillbox")
        assert "The bottle was deleted" in client.get("/").text


def test_search_pages_keep_their_filters(client, project):
    for number in range(21):
        project.write(f".pillbox/notes/{number}.md", f"---\ntitle: Cache {number}\nauthor: Dev\n---\n")
    project.store("Cache by another")
    first = client.get(f"{SHOP}/search?query=cache&author=dev").text
    second = client.get(re.search(r'rel="next" href="([^"]*)"', first)[1].replace("&amp;", "&")).text
    assert (first.count("<mark>Cache</mark>"), second.count("<mark>Cache</mark>")) == (20, 1)
    assert 'rel="next"' not in second and "by another" not in first + second


def test_the_form_empties_fields_and_an_unchanged_one_changes_no_byte(client, project):
    old = project.store("Old")
    pill = project.store("New", "Two\nlines", files=["a.py"], supersedes=[old.id], compound="trap", pinned=True)
    project.bottle.purge(old.id)
    before = files_of(project)
    assert "Nothing changed." in edit(client, pill, content="Two\r\nlines", pinned="on").text
    assert files_of(project) == before
    edit(client, pill, content="", files="", supersedes="", compound="", pinned=[])
    now = project.bottle.read(pill.id)
    assert (now.content, now.files, now.supersedes, now.compound, now.pinned) == ("", (), (), "note", False)


def test_a_refused_edit_keeps_what_was_typed(client, project):
    pill = project.store("Title", "Text")
    before = files_of(project)
    for fields in ({"title": " "}, {"files": "../outside"}, {"supersedes": "p0000000000"}, {"opened": ""}):
        response = edit(client, pill, content="An hour of typing", **fields)
        assert 400 <= response.status_code < 500 and "An hour of typing</textarea>" in response.text
    assert files_of(project) == before
    form = opened(client, f"{SHOP}/pills/{pill.id}/edit", "edit")
    project.bottle.purge(pill.id)
    assert "An hour of typing</textarea>" in form.send(client, content="An hour of typing").text
    assert project.titles() == []


def test_the_form_replaces_the_list_of_superseded_pills(client, project):
    purged, kept, revived = (project.store(title) for title in ("Purged", "Kept", "Revived"))
    pill = project.store("New", "Text", supersedes=[purged.id, kept.id, revived.id])
    project.bottle.purge(purged.id)
    edit(client, pill, supersedes=f"{purged.id} {kept.id}")
    assert project.titles() == ["New", "Revived"]


def test_undo_takes_back_only_what_that_action_did(client, project):
    first, second = project.store("First"), project.store("Second")
    project.bottle.confirm([first.id])
    project.bottle.discard(second.id)
    before = files_of(project)
    for verb, ids in [
        ("confirm", [first.id]),
        ("discard", [first.id, second.id]),
        ("restore", [first.id, second.id]),
        ("close", [project.work]),
        ("discard", [project.work]),
    ]:
        key = hidden(client.post(f"{SHOP}/{verb}", data=as_shown(client, *ids)), "key")
        assert files_of(project) != before
        assert "Undone." in client.post("/undo", data={"key": key, "back": SHOP}).text
        assert files_of(project) == before, verb
    assert client.post("/undo", data={"key": "unknown"}).status_code == 404


def test_one_bad_id_stops_a_bulk_action_and_nothing_live_is_purged(client, project):
    pill = project.store("Live")
    before = files_of(project)
    with_a_bad_id = as_shown(client, pill.id) | {"id": [pill.id, "p0000000000"], "seen:p0000000000": "any"}
    assert "is no longer here" in client.post(f"{SHOP}/discard", data=with_a_bad_id).text
    for id in (pill.id, project.work):
        assert "is not discarded" in client.post(f"{SHOP}/purge", data=as_shown(client, id)).text
    assert files_of(project) == before
    project.bottle.discard_prescription(project.work)
    late = project.write(f"{pill.path.rpartition('/')[0]}/late.md", "# Merged in later\n")
    assert "Merged in later" in client.post(f"{SHOP}/purge", data=as_shown(client, project.work)).text
    late.unlink()
    client.post(f"{SHOP}/purge", data=as_shown(client, project.work, pill.id))
    assert not late.parent.exists()


def test_the_queue_is_that_of_the_command(client, project):
    drifted(project, "Drifted")
    duplicates(project)
    idle(project)
    kinds = [item["kind"] for item in project.json("review")]
    assert re.findall(r'data-kind="(\w+)"', client.get(f"{SHOP}/review?kind=rivals&offset=40").text) == kinds
    assert ">3<" in client.get(f"{SHOP}/review/count").text


@pytest.mark.parametrize(
    ("first", "unit", "start", "shown"),
    [
        ("2026-12-01", "day", date(2026, 11, 26), 2),
        ("2026-06-03", "week", date(2026, 6, 1), 2),
        ("2024-02-29", "month", date(2024, 2, 1), 2),
        ("2011-05-05", "year", date(2011, 1, 1), 2),
        ("0001-01-01", "year", date(1997, 1, 1), 1),
    ],
)
def test_the_chart_takes_the_finest_unit_that_shows_the_whole_life(project, first, unit, start, shown):
    for name, day in {"first": first, "latest": "2026-12-25", "future": "9999-12-31", "undated": "soon"}.items():
        project.write(f".pillbox/{name}.md", f"---\ncreated: {day}\n---\n")
    with project.core.snapshot() as view:
        activity = chart(counts.pills_by_day(view.index), date(2026, 12, 25), "all")
    assert (activity.unit, activity.bars[0][0], activity.total, activity.bars[-1][1]) == (unit, start, shown, 1)
