"""Changes and the commits' pages in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.web.chromium import Tab
from tests.web.serving import SHOP


def test_an_unticked_change_that_would_go_too_is_named_before_the_commit(open_page, project):
    first, second = project.store("First"), project.store("Second")
    project.commit()
    project.bottle.confirm([first.id, second.id])
    page = open_page(f"{SHOP}/changes")
    expect(page.locator("#brought")).to_be_hidden()
    page.get_by_label("Select “Second”").uncheck()
    expect(page.locator("#brought")).to_contain_text("committed whole: Second")
    page.get_by_role("button", name="Commit selected").click()
    expect(page.locator(".notice")).to_contain_text("Committed as")
    assert project.git("status", "--short") == ""
    page.get_by_role("link", name="Show the commit").click()
    expect(page.locator("#whole .message")).to_contain_text("Confirmed: Second")


def test_why_leads_from_a_line_to_the_middle_of_its_history_and_to_a_whole_commit(open_page, project):
    for number in range(22):
        project.write("a.py", f"def total():\n    return {number}\n")
        project.commit(f"Step {number}")
    page = open_page(f"{SHOP}/why", viewport={"width": 390, "height": 800})
    page.get_by_label("File, line or symbol").fill("a.py:2")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator("#lines .asked")).to_have_text("return 21")
    page.locator("#commits").get_by_role("link", name="Show more").click()
    expect(page.locator("#commits .commit")).to_have_count(22)
    revealed = page.locator(".commit", has=page.get_by_text("Step 2", exact=True))
    expect(revealed).to_be_in_viewport()
    revealed.locator(".commit-id").click()
    expect(page.locator(".diff .added")).to_have_text("+    return 2")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("keeps_pages", [False, True])
def test_back_to_changes_shows_neither_what_was_committed_nor_its_message(open_page, project, keeps_pages):
    project.store("Chosen")
    waiting = project.store("Waiting")
    tab = Tab(open_page(f"{SHOP}/changes", keeps_pages=keeps_pages))
    tab.leave(f"[name=change][value$={waiting.id}]", "#commit")
    tab.run("commit.elements.message.value = 'My own words'")
    tab.leave("#commit .primary", ".notice")
    assert project.git("log", "-1", "--format=%B") == "My own words"
    tab.leave("[href$=timeline]", "body:not(:has(#commit))")
    tab.navigate("history.go(-2)", "#commit .row:only-child :checked")
    assert tab.run("commit.elements.message.value").endswith("Stored: Waiting")
    assert tab.run("'was-kept' in sessionStorage") == keeps_pages
