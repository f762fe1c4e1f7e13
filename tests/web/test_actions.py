"""An action is held to what its page showed, and its undo to the files that it left."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pillbox.errors import PillboxError
from tests.web.forms import as_shown, form_in, opened
from tests.web.serving import SHOP, drifted, duplicates, files_of, idle

REVIEW = f"{SHOP}/review"


def refuses(client, project, form, reason, /, **fields):
    before = files_of(project)
    response = form.send(client, **fields)
    assert (response.status_code, reason in response.text) == (409, True), response.text
    assert files_of(project) == before


def act(client, verb, *ids):
    """Gives the form that undoes it."""
    return form_in(client.post(f"{SHOP}/{verb}", data=as_shown(client, *ids)), "undo")


def kinds(project):
    return [item["kind"] for item in project.json("review")]


def drifted_pair(project):
    project.write("src/app.py", "one")
    pair = duplicates(project)
    for pill in pair:
        project.bottle.revise(pill.id, files=["src/app.py"])
    project.commit("Learn")
    project.write("src/app.py", "two")
    project.commit("Change the code")
    return pair


def test_a_pill_that_reads_differently_or_is_not_there_is_left_alone(client, project):
    (pill,) = drifted(project, "Drifted")
    forms = [opened(client, REVIEW, verb, pill) for verb in ("confirm", "discard")]
    project.bottle.revise(pill.id, content="Never shown")
    project.commit()
    for form in forms:
        refuses(client, project, form, "has changed since the page showed it")
    project.bottle.purge(pill.id)
    refuses(client, project, forms[0], "is no longer here")


def test_an_action_is_refused_on_another_branch_and_both_are_named(client, project):
    (pill,) = drifted(project, "Drifted")
    project.git("switch", "--create", "release/1.2")
    forms = [opened(client, REVIEW, verb, pill) for verb in ("confirm", "discard")]
    for switch, now in ((["main"], "main"), (["--detach"], "a detached HEAD")):
        project.git("switch", *switch)
        for form in forms:
            refuses(client, project, form, f"shown on release/1.2, but the project is now on {now}.")
    project.git("switch", "release/1.2")
    assert "Discarded “Drifted”" in forms[1].send(client).text


def test_a_pill_is_not_discarded_for_a_flag_that_someone_has_answered(client, project):
    (pill,) = drifted(project, "Drifted")
    form = opened(client, REVIEW, "discard", pill)
    project.bottle.confirm([pill.id])
    refuses(client, project, form, "or its flag, has changed")


def test_every_list_shows_a_flag_as_the_action_will_find_it(client, project):
    (pill,) = drifted(project, "Drifted")
    for page in ("search", "search?query=drifted&bottle=all", f"prescriptions/{project.work}"):
        assert "Discarded “Drifted”" in opened(client, f"{SHOP}/{page}", "discard").send(client, id=pill.id).text
        assert "Restored “Drifted”" in opened(client, f"{SHOP}/archive", "restore", pill).send(client).text


def test_confirming_is_refused_once_the_cited_code_has_moved_on_but_not_for_other_commits(client, project):
    (pill,) = drifted(project, "Drifted")
    form = opened(client, REVIEW, "confirm", pill)
    project.write("src/app.py", "three")
    project.commit("Change it again")
    refuses(client, project, form, "The code that")
    form = opened(client, f"{SHOP}/pills/{pill.id}", "confirm", pill)
    project.write("src/other.py", "unrelated")
    project.commit("Change something else")
    assert "Confirmed “Drifted”" in form.send(client).text


def test_the_last_of_two_rivals_or_of_two_duplicates_is_not_discarded_from_an_old_page(client, project):
    old = project.store("Old")
    rivals = [project.store(title, supersedes=[old.id]) for title in ("Redis", "Postgres")]
    for gone, kept in (rivals, duplicates(project)):
        single, bulk = opened(client, REVIEW, "discard", kept), opened(client, REVIEW, "discard")
        project.run("pill", "discard", gone.id)
        refuses(client, project, single, "Nothing was done.")
        refuses(client, project, bulk, "Nothing was done.", id=kept.id)


def test_discarding_both_of_a_pair_asks_first(client, project):
    pair = duplicates(project)
    asked = opened(client, REVIEW, "discard").send(client, id=[pill.id for pill in pair])
    assert "none would be left: “About webhook”, “On webhook”." in asked.text and len(project.titles()) == 2
    assert "Discarded 2 pills" in form_in(asked, "discard", *pair).send(client).text


def test_a_prescription_is_not_closed_discarded_or_purged_with_a_pill_that_was_not_shown(client, project):
    first = project.store("First")
    page, work = f"{SHOP}/prescriptions/{project.work}", project.core.to_change(first.id).prescription_id
    with project.core.snapshot() as view:
        prescription = view.prescription(work)
    for change in (lambda: project.store("Late"), lambda: project.bottle.revise(first.id, content="New")):
        forms = [opened(client, page, verb, prescription) for verb in ("close", "discard")]
        change()
        for form in forms:
            refuses(client, project, form, "or its pills have changed")
    opened(client, page, "discard", prescription).send(client)
    purge = opened(client, f"{SHOP}/purge?id={work}", "purge", prescription)
    project.bottle.revise(first.id, content="Newer")
    refuses(client, project, purge, "or its pills have changed")


@pytest.mark.parametrize("version", ["", "x", "::::", "a:b:c:--help:main:p-"])
def test_a_malformed_version_matches_nothing(client, project, version):
    pill = project.store("Any")
    form = opened(client, f"{SHOP}/pills/{pill.id}", "confirm", pill)
    refuses(client, project, form, "Nothing was done.", **{f"seen:{pill.id}": version})


def test_a_request_that_comes_twice_acts_once_and_is_answered_alike(client, project):
    (pill,) = drifted(project, "Drifted")

    def twice(form, text):
        with ThreadPoolExecutor() as pool:
            answers = list(pool.map(form.send, [client, client]))
        assert all(text in answer.text for answer in answers)
        return answers[1]

    before = files_of(project)
    confirm = opened(client, REVIEW, "confirm", pill)
    for _ in range(2):
        answer = twice(confirm, "Confirmed “Drifted”")
        assert len(files_of(project)) == len(before) + 1
        twice(form_in(answer, "undo"), "Undone.")
        assert files_of(project) == before
    twice(opened(client, REVIEW, "discard", pill), "Discarded “Drifted”")
    twice(opened(client, f"{SHOP}/purge?id={pill.id}", "purge", pill), "Purged “Drifted”")


def test_without_javascript_a_pill_in_two_items_has_one_box(client, project):
    pair = drifted_pair(project)
    assert sorted(opened(client, REVIEW, "discard").boxes) == sorted(pill.id for pill in pair)


def test_discarding_a_successor_warns_of_the_older_pill_and_offers_to_discard_both(client, project):
    old = project.store("Old")
    new = project.store("New", supersedes=[old.id])
    page = client.get(f"{SHOP}/pills/{new.id}")
    assert "brings back what it replaced" in page.text
    answer = form_in(page, "discard", new, old).send(client)
    assert project.titles() == [] and "live again" not in answer.text
    form_in(answer, "undo").send(client)
    answer = form_in(page, "discard", new).send(client)
    assert "The older “Old” is live again." in answer.text
    form_in(answer, "discard", old).send(client)
    assert project.titles() == []


def test_discarding_a_prescription_warns_of_what_its_pills_replaced(client, project):
    old = project.store("Old")
    later = project.bottle.open_prescription("Later")
    project.bottle.store(later.id, "New", "", supersedes=[old.id])
    assert "“Old” is live again" in client.post(f"{SHOP}/discard", data=as_shown(client, later.id)).text


def test_undo_says_why_it_cannot_after_a_stash_a_checkout_or_an_edit(client, project):
    pill = project.store("Kept")
    project.commit()
    before = files_of(project)
    for verb in ("discard", "confirm"):
        undo = act(client, verb, pill.id)
        project.git("stash", "--include-untracked")
        refuses(client, project, undo, "a checkout or a stash")
        project.git("stash", "pop")
        project.git("switch", "--create", verb)
        refuses(client, project, undo, "on the branch main")
        project.git("switch", "main")
        assert "Undone." in undo.send(client).text and files_of(project) == before
    undo = act(client, "discard", pill.id, project.store("Other").id)
    project.bottle.revise(pill.id, content="An agent's work")
    refuses(client, project, undo, pill.path)


def test_undoing_the_restore_of_one_pill_leaves_it_to_come_back_with_its_prescription(client, project):
    pill, _ = project.store("One"), project.store("Two")
    project.bottle.discard_prescription(project.work)
    before = files_of(project)
    for id in (pill.id, project.work):
        act(client, "restore", id).send(client)
        assert files_of(project) == before
    project.bottle.restore_prescription(project.work)
    assert sorted(project.titles()) == ["One", "Two"]


@pytest.mark.parametrize("note", [b"# By hand\n\nText", b"\xef\xbb\xbf# By hand\r\n", b"\n\n# By hand\n\n---\n"])
def test_a_hand_written_note_has_its_own_bytes_after_an_undo_or_a_restore(client, project, note):
    path = project.write(".pillbox/notes/hand.md", note)
    id = project.bottle.search().hits[0].pill.id
    act(client, "discard", id).send(client)
    assert path.read_bytes() == note
    project.bottle.discard(id)
    project.bottle.restore(id)
    assert path.read_bytes() == note


def test_a_bulk_action_that_fails_halfway_changes_nothing(client, project, monkeypatch):
    pill, folder = project.store("First"), idle(project)
    before = files_of(project)

    def full_disk(*_):
        raise PillboxError("storage_error", "No space left.")

    monkeypatch.setattr("pillbox.store.prescriptions.discard", full_disk)
    assert client.post(f"{SHOP}/discard", data=as_shown(client, pill.id, folder.name[-11:])).status_code == 500
    assert files_of(project) == before


def test_a_pair_that_is_confirmed_for_drift_stays_until_it_is_confirmed_as_a_pair(client, project, tmp_path):
    pair = drifted_pair(project)
    before = files_of(project)
    undo = form_in(opened(client, REVIEW, "confirm", *pair).send(client), "undo")
    assert kinds(project) == ["files_changed"] * 2
    undo.send(client)
    assert files_of(project) == before
    for pill in pair:
        opened(client, REVIEW, "confirm", pill).send(client)
    assert kinds(project) == ["near_duplicates"]
    project.commit()
    assert kinds(project) == ["near_duplicates"]
    project.run("check", "--strict")
    copy = project.enter_context(type(project).create(tmp_path / "copy"))
    copy.run("import", project.write("export.jsonl", project.run("export").stdout))
    assert "near_duplicates" in kinds(copy)
    opened(client, REVIEW, "confirm", *pair).send(client)
    assert kinds(project) == []


def test_a_prescriptions_page_and_the_capsules_have_bulk_actions(client, project, capsules):
    ids = [project.store(title).id for title in ("One", "Two", "Three")]
    page = f"{SHOP}/prescriptions/{project.work}"
    assert "Discarded 2 pills" in opened(client, page, "discard").send(client, id=ids[:2]).text
    opened(client, page, "discard").send(client, f"{SHOP}/restore", id=ids[0])
    assert sorted(project.titles()) == ["One", "Three"]
    capsules.store("Tabs", "")
    form = opened(client, "/capsules", "discard")
    assert "Discarded “Tabs”" in form.send(client, id=form.boxes).text


def test_a_selection_from_several_bottles_is_acted_on_and_undone_whole(client, project):
    other = project.clone("other")
    other.run("status")
    project.store("Cache here")
    there = other.store("Cache there")
    search = f"{SHOP}/search?query=cache&bottle=*"
    form = opened(client, search, "discard")
    assert f"other/{there.id}" in form.boxes
    other.bottle.revise(there.id, content="Revised")
    refuses(client, project, form, "Cache there", id=form.boxes)
    before = files_of(project) | files_of(other)
    for verb in ("confirm", "discard"):
        answer = opened(client, search, "discard").send(client, f"{SHOP}/{verb}", id=form.boxes)
        assert "2 pills" in answer.text and not files_of(other).items() <= before.items()
        form_in(answer, "undo").send(client)
        assert files_of(project) | files_of(other) == before


@pytest.mark.parametrize("verb", ["discard", "restore", "confirm", "close", "purge"])
def test_an_action_is_refused_unless_each_id_has_a_version(client, project, verb):
    shown, unseen = project.store("Shown"), project.store("Unseen")
    before = files_of(project)
    for fields in ({"id": unseen.id}, as_shown(client, shown.id) | {"id": [shown.id, unseen.id]}):
        answer = client.post(f"{SHOP}/{verb}", data=fields)
        assert answer.status_code == 409 and "does not say what it showed" in answer.text
    assert files_of(project) == before
