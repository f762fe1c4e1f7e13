"""The edit form keeps what was typed, and what others wrote meanwhile."""

import html
import re

from pillbox.web.differences import passages
from tests.web.forms import BROWSER, form_in, opened
from tests.web.serving import SHOP, TOKEN, drifted, files_of


def editor(client, pill):
    return opened(client, f"{SHOP}/pills/{pill.id}/edit", "edit")


def test_changes_to_different_fields_are_both_kept(client, project):
    pill = project.store("Title", "Text")
    form = editor(client, pill)
    project.bottle.revise(pill.id, content="The agent's text", pinned=True)
    assert "Saved." in form.send(client, title="My title").text
    now = project.bottle.read(pill.id)
    assert (now.title, now.content, now.pinned) == ("My title", "The agent's text", True)


def test_a_conflict_opens_with_its_differences_and_its_form_has_the_other_changes(client, project):
    start = "A long sentence. " * 3_000
    pill = project.store("Title", f"{start}It is tried three times.")
    form = editor(client, pill)
    project.bottle.revise(pill.id, content=f"{start}It is tried five times.", compound="trap")
    conflict = form.send(client, content=f"{start}It is tried four times.")
    assert conflict.status_code == 409
    assert conflict.text.index("<del>five</del><ins>four</ins>") < conflict.text.index(start)
    form_in(conflict, "edit").send(client)
    now = project.bottle.read(pill.id)
    assert now.content.endswith("four times.") and now.compound == "trap"


def test_each_differing_passage_is_found_with_a_little_around_it():
    assert list(passages("Same", "Same")) == []
    assert list(passages("", "New")) == [("", "", "New", "")]
    found = passages("One a.\nKept.\nTwo b end", "One x.\nKept.\nTwo y end")
    assert [(each.theirs, each.mine) for each in found] == [("a.", "x."), ("b", "y")]


def test_a_form_that_is_sent_again_does_not_take_back_what_it_saved_before(client, project):
    old, pill = project.store("Old"), project.store("Title", "Text")
    form = editor(client, pill)
    form.send(client, title="New title", supersedes=old.id)
    assert "Saved." in form.send(client, content="New text").text
    now = project.bottle.read(pill.id)
    assert (now.title, now.content, now.supersedes) == ("New title", "New text", (old.id,))


def test_an_edit_waits_for_the_branch_on_which_it_began(client, project):
    pill = project.store("Title", "Text")
    project.commit()
    form = editor(client, pill)
    project.git("switch", "--create", "other")
    refused = form.send(client, content="Typed")
    assert refused.status_code == 409 and "shown on main, but the project is now on other" in refused.text
    assert form_in(refused, "edit").send(client).status_code == 409
    assert project.bottle.read(pill.id).content == "Text"
    project.git("switch", "main")
    form_in(refused, "edit").send(client)
    assert project.bottle.read(pill.id).content == "Typed"


def test_files_shows_each_symbol_and_saves_what_was_left_there(client, project):
    project.write("a.py", "def first():\n    return 1\n\n\ndef second():\n    return 2\n")
    project.write("b.py", "")
    pill = project.store("Title", "Text", files=["a.py#first", "b.py"])
    form = editor(client, pill)
    assert dict(form.fields)["files"] == "a.py#first\nb.py"
    assert "Nothing changed." in form.send(client).text
    for typed, watched in (("a.py#second", "second in a.py"), ("a.py", "all of a.py")):
        answer = editor(client, pill).send(client, files=typed)
        assert "Saved." in answer.text and re.findall('class="watched">(.*?)<', answer.text) == [watched]
        assert dict(editor(client, pill).fields)["files"] == typed


def test_taking_a_symbol_out_of_files_clears_no_flag(client, project):
    project.write("a.py", "def first():\n    return 1\n")
    pill = project.store("Title", "Text", files=["a.py#first"])
    project.commit()
    project.write("a.py", "def first():\n    return 2\n")
    project.commit()
    assert "Saved. It is still flagged." in editor(client, pill).send(client, files="a.py").text


def test_a_pills_page_says_when_it_is_shown_and_has_its_text_before_discard_both(client, project):
    old = project.store("Old", pinned=True)
    new = project.store("New", "Its own words", files=["a.py"], pinned=True, supersedes=[old.id])
    page = client.get(f"{SHOP}/pills/{new.id}").text
    assert "At the start of every task" in page and "the code that it cites" in page
    assert page.index("Its own words") < page.index("Discard both")
    page = client.get(f"{SHOP}/pills/{old.id}").text
    assert "Never, while" in page and "At the start of every task" not in page


def test_checking_against_the_code_holds_only_for_the_code_and_text_that_were_there(client, project):
    (pill,) = drifted(project, "Drifted")

    def change_the_code():
        project.write("src/app.py", "three")
        project.commit()

    for change in (lambda: project.core.revise(pill.id, content="Unseen", checked=False), change_the_code):
        form = editor(client, pill)
        change()
        before = files_of(project)
        answer = form.send(client, title="Typed", checked="on")
        assert answer.status_code == 409 and files_of(project) == before
    assert "Saved and confirmed." in form_in(answer, "edit").send(client, checked="on").text
    assert project.titles() == ["Typed"]


def test_paths_may_be_separated_by_commas_and_a_missing_one_is_named(client, project):
    for name in ("a.py", "b.py", "one, two.txt"):
        project.write(name, "")
    pill = project.store("Title", "Text")
    answer = editor(client, pill).send(client, files="a.py, typo.py,b.py\r\none, two.txt", content="")
    assert "Cited, but not in the project: typo.py." in answer.text
    assert project.bottle.read(pill.id).files == ("a.py", "typo.py", "b.py", "one, two.txt")


def test_a_capsule_that_is_saved_again_takes_its_new_pin_and_compound(client, capsules):
    form = opened(client, "/capsules/new", "new")
    for pinned, compound in (([], "note"), (["on"], "style"), ([], "style")):
        assert "Saved." in form.send(client, title="Tabs", compound=compound, pinned=pinned).text
        assert [(hit.pill.pinned, hit.pill.compound) for hit in capsules.search().hits] == [(bool(pinned), compound)]


def test_an_edit_outlasts_an_expired_sign_in_and_a_wrong_token(client, project):
    pill = project.store("Title", "Text")
    form, typed = editor(client, pill), 'An hour of "typing"\r\n</textarea> & déjà vu'
    del client.headers["Authorization"]
    asked = form.send(client, content=typed)
    asked = form_in(asked, "edit").send(client, token="wrong")
    assert asked.status_code == 401 and "wrong" not in asked.text and project.bottle.read(pill.id).content == "Text"
    sign_in = form_in(asked, "edit")
    foreign = client.post(sign_in.action, data={"token": TOKEN}, headers=BROWSER | {"Origin": "http://127.0.0.1:3000"})
    assert foreign.status_code == 403 and not client.cookies
    assert "Saved." in sign_in.send(client, token=f" http://127.0.0.1:4242/?token={TOKEN} ").text
    assert project.bottle.read(pill.id).content == typed.replace("\r", "")


def test_signing_in_with_the_whole_link_returns_to_the_page_that_was_asked_for(client):
    del client.headers["Authorization"]
    asked = client.get(f"{SHOP}/search?query=a%26b&state=all", headers=BROWSER)
    form = form_in(asked, "search")
    answer = client.get(form.action, params=dict(form.fields) | {"token": f"http://localhost:1/?token={TOKEN}"})
    assert answer.status_code == 200 and str(answer.url).endswith(f"{SHOP}/search?query=a%26b&state=all")


def test_a_refusal_is_in_the_readers_language_and_has_no_code(client, project):
    pill = project.store("Title")
    form = opened(client, f"{SHOP}/pills/{pill.id}", "discard", pill)
    project.bottle.revise(pill.id, content="New")
    client.headers["Accept-Language"] = "es"
    alert = html.unescape(re.search(r'role="alert">(.*?)</p>', form.send(client).text)[1])
    assert alert == "No se hizo nada. “Title” cambió desde que se mostró en la página."


def test_an_edit_without_a_version_is_refused_and_keeps_what_was_typed(client, project):
    pill = project.store("Title", "Text")
    before = files_of(project)
    refused = editor(client, pill).send(client, content="Typed", opened=[], version=[])
    assert refused.status_code == 409 and files_of(project) == before
    assert "does not say which version" in refused.text
    form_in(refused, "edit").send(client)
    assert project.bottle.read(pill.id).content == "Typed"
