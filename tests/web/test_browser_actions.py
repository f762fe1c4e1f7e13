"""What only a real Chromium shows of actions and forms: Back, double clicks, and a server that stops."""

import pytest
from playwright.sync_api import expect

from tests.web.chromium import Tab
from tests.web.serving import SHOP, TOKEN, drifted, duplicates, served
from tests.web.test_actions import drifted_pair


@pytest.mark.parametrize("keeps_pages", [False, True])
def test_saving_again_after_back_loses_nobodys_work(open_page, url, project, capsules, keeps_pages):
    old, pill = project.store("Old"), project.store("Title", "Text")
    tab = Tab(open_page(f"{url}{SHOP}/pills/{pill.id}/edit", keeps_pages=keeps_pages))
    tab.type("title", ", mine")
    tab.type("supersedes", old.id)
    tab.save(".notice")
    project.bottle.revise(pill.id, content="The agent text")
    assert tab.go_back('[name=title][value="Title, mine"]') == keeps_pages
    tab.type("title", " again")
    tab.type("content", " and more")
    tab.save(".notice")
    now = project.bottle.read(pill.id)
    assert (now.title, now.content, now.supersedes) == ("Title, mine again", "The agent text and more", (old.id,))

    tab = Tab(open_page(f"{url}/capsules/new", keeps_pages=keeps_pages))
    tab.type("title", "Tabs")
    tab.save(".notice")
    assert tab.go_back() == keeps_pages
    tab.type("compound", "s")
    tab.run("editor.elements.pinned.click()")
    tab.save(".notice")
    assert [(hit.pill.compound, hit.pill.pinned) for hit in capsules.search().hits] == [("notes", True)]


@pytest.mark.parametrize("scripted", [True, False])
def test_two_tabs_keep_both_changes_and_a_reload_starts_from_the_file(open_page, url, project, scripted):
    pill = project.store("Title", "Text")
    first = open_page(f"{url}{SHOP}/pills/{pill.id}/edit", java_script_enabled=scripted)
    second, third = first.context.new_page(), first.context.new_page()
    for page in (second, third):
        page.goto(first.url)

    def save(page, label, text):
        page.get_by_label(label).fill(text)
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".notice")).to_contain_text("Saved.")
        return project.bottle.read(pill.id)

    save(first, "Title", "New title")
    assert save(second, "Content", "New text").title == "New title"
    third.reload()
    assert save(third, "Title", "Last title").content == "New text"


@pytest.mark.parametrize("keeps_pages", [False, True])
def test_undo_follows_to_other_pages_and_back_shows_the_queue_as_it_is(open_page, url, project, keeps_pages):
    alpha, *_ = drifted(project, "Alpha", "Beta", "Gamma")
    tab = Tab(open_page(f"{url}{SHOP}/review", keeps_pages=keeps_pages))
    two_cards, undo = ".item:nth-child(2):last-child", ".notice [data-key=u]"
    tab.leave(".item .danger", two_cards)
    tab.leave("[href$=timeline]", f"body:not(:has(#queue)) {undo}")
    assert tab.go_back(f"body:has({two_cards}) {undo}") == keeps_pages
    tab.leave("[href$=timeline]", f"body:not(:has(#queue)) {undo}")
    tab.leave(undo, ".notice:not(:has(form))")
    assert len(project.titles()) == 3

    tab.leave("[href$=review]", ".item:nth-child(3)")
    tab.leave(f"#queue [href$={alpha.id}]", ".toolbar")
    tab.leave(".toolbar .danger", undo)
    tab.navigate("history.go(-2)", f"body:has({two_cards}) {undo}")


def test_a_key_acts_on_no_other_branch_and_takes_both_of_a_pair_only_after_a_warning(open_page, url, project):
    duplicates(project)
    project.commit()
    page = open_page(f"{url}{SHOP}/review")
    project.git("switch", "--create", "other")
    page.keyboard.press("1")
    expect(page.locator(".notice")).to_contain_text("shown on main, but the project is now on other")
    expect(page.locator("#branch")).to_have_text("other")
    page.keyboard.type("xD")
    expect(page.locator(".notice")).to_contain_text("none would be left")
    assert len(project.titles()) == 2
    page.get_by_role("button", name="Discard anyway").click()
    expect(page.locator(".notice")).to_contain_text("Discarded 2 pills")


@pytest.mark.parametrize("scripted", [True, False])
def test_the_second_click_of_a_double_click_does_not_reach_the_next_card(open_page, url, project, scripted):
    drifted(project, "Alpha", "Beta", "Gamma")
    page = open_page(f"{url}{SHOP}/review", java_script_enabled=scripted)
    box = page.get_by_role("button", name="Discard", exact=True).first.bounding_box()
    # Holds the sheet that covers the page, so that the test does not depend on how quickly it clicks again.
    session = page.context.new_cdp_session(page)
    session.send("Animation.enable")
    session.send("Animation.setPlaybackRate", {"playbackRate": 0})
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    expect(page.locator(".notice")).to_contain_text("Discarded “Alpha”")
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    session.send("Animation.setPlaybackRate", {"playbackRate": 1})
    page.get_by_role("button", name="Undo").dblclick()
    expect(page.locator(".notice")).to_contain_text("Undone.")
    assert len(project.titles()) == 3


def test_a_pills_boxes_move_together_and_a_stale_queue_refreshes_itself(open_page, url, project):
    kept, gone = drifted_pair(project)
    page = open_page(f"{url}{SHOP}/review")
    page.get_by_label("Select all").check()
    page.get_by_label(f"Select “{kept.title}”").last.uncheck()
    page.get_by_role("button", name="Discard selected").click()
    expect(page.locator(".notice")).to_contain_text(f"Discarded “{gone.title}”")
    project.core.revise(kept.id, content="Never shown", checked=False)
    page.get_by_role("button", name="Confirm", exact=True).click()
    expect(page.locator(".notice")).to_contain_text("Nothing was done.")
    expect(page.locator(".item")).to_contain_text("Never shown")

    page.goto(f"{url}{SHOP}/search")
    page.get_by_role("searchbox").fill("shown")
    expect(page.locator("#results mark")).to_have_text("shown")
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Discard selected").click()
    expect(page.locator(".notice")).to_contain_text(f"Discarded “{kept.title}”")
    expect(page.get_by_role("searchbox")).to_have_value("shown")


def test_typed_text_outlasts_an_expired_sign_in_and_a_stopped_server(open_page, project):
    pill = project.store("Title", "Text")
    with served(project.path) as url:
        page = open_page(f"{SHOP}/pills/{pill.id}/edit", server=url)
        page.get_by_label("Content").fill("Two\nlines")
        page.context.clear_cookies()
        page.get_by_role("button", name="Save").click()
        page.get_by_label("Link or token").fill(f"{url}/?token={TOKEN}")
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator(".notice")).to_contain_text("Saved.")
        assert project.bottle.read(pill.id).content == "Two\nlines"
        page.goto(f"{url}{SHOP}/pills/{pill.id}/edit")
        page.get_by_label("Content").fill("An hour of typing")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".notice")).to_contain_text("The server did not answer")
    expect(page.get_by_label("Content")).to_have_value("An hour of typing")


def test_a_choice_and_a_commit_message_outlast_other_pages_and_an_expired_sign_in(open_page, url, project):
    project.store("Chosen")
    project.store("Unticked")
    page = open_page(f"{url}{SHOP}/changes")
    page.get_by_label("Select “Unticked”").uncheck()
    page.get_by_label("Commit message").fill("My own words")
    page.get_by_role("link", name="Chosen").click()
    project.store("Arrived meanwhile")
    page.go_back()
    expect(page.get_by_label("Commit message")).to_have_value("My own words")
    page.context.clear_cookies()
    page.get_by_role("button", name="Commit selected").click()
    page.get_by_label("Link or token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".notice")).to_contain_text("Committed as")
    assert project.git("log", "-1", "--format=%B") == "My own words"
    expect(page.locator("#commit .row a.title")).to_have_text(["Arrived meanwhile", "Unticked"])
    expect(page.get_by_label("Commit message")).not_to_have_value("My own words")


def test_a_reason_is_typed_without_the_mouse_and_the_next_item_needs_none(open_page, url, project):
    drifted(project, "Caching rules", "Deploy order", "Logging style")
    page = open_page(f"{url}{SHOP}/review")
    expect(page.locator(".item.current")).to_be_visible()
    page.keyboard.type("rdocs changed")
    page.keyboard.press("Enter")
    expect(page.locator(".item")).to_have_count(2)
    page.keyboard.press("r")
    page.keyboard.press("Escape")
    page.keyboard.press("c")
    expect(page.locator(".item")).to_have_count(1)
    assert project.run("diff", "--uncommitted").stdout.count("Reason: docs changed") == 1
