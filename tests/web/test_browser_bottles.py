"""A repository with several bottles, or none, and a project that is moved, in a real Chromium."""

import json
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from pillbox import Bottle
from pillbox.format.paths import home_store
from tests.project import Project, git, pillbox
from tests.web.chromium import Tab, press
from tests.web.serving import SHOP, served

PACKAGES = ("api", "cli", "web")


@contextmanager
def package_in(project, name):
    Bottle.create(project.write(f"packages/{name}/app.py", "one").parent).close()
    with Project(project.path / "packages" / name) as package:
        yield package


@pytest.fixture
def pills(project):
    """By bottle, a flagged pill. The home store then knows none of the bottles, as after a clone."""
    project.write("app.py", "one")
    found = {"shop": project.store("Rule of shop", files=["app.py"])}
    for name in PACKAGES:
        with package_in(project, name) as package:
            found[name] = package.store(f"Rule of {name}", files=["app.py"], compound="gotcha")
    project.commit("Learn")
    for file in project.path.rglob("app.py"):
        file.write_text("two")
    project.commit("Change the code")
    return found


@pytest.fixture
def removed():
    """The bottles to take out of the repository before the server starts."""
    return []


@pytest.fixture
def url(project, pills, removed):
    for folder in removed:
        shutil.rmtree(project.path / folder / ".pillbox")
    if removed:
        project.commit("Remove bottles")
    (home_store(None) / "bottles.json").unlink(missing_ok=True)
    with served(project.path) as address:
        yield address


def waiting(project):
    return sorted(pill["title"] for item in project.json("review") for pill in item["pills"])


def switcher(page):
    return page.locator(".switch .menu strong").all_text_contents()


def test_review_lists_what_the_command_lists_and_acts_in_each_bottle(open_page, project):
    page = open_page(SHOP)
    expect(page.locator("#waiting")).to_have_text("4")
    assert switcher(page) == ["shop", *PACKAGES]
    expect(page.locator("#nested .title")).to_have_text(list(PACKAGES))
    expect(page.locator(".tiles a").first).to_contain_text("and 3 in nested bottles")
    assert sorted(page.locator(".brief .title").all_text_contents()) == waiting(project)
    page.goto(f"{SHOP}/review")
    assert sorted(page.locator(".item .title").all_text_contents()) == waiting(project)

    page.locator(".item", has_text="Rule of cli").get_by_role("button", name="Discard").click()
    expect(page.locator(".notice .where")).to_have_text("In cli")
    expect(page.locator(".item")).to_have_count(3)
    assert waiting(project) == ["Rule of api", "Rule of shop", "Rule of web"]
    press(page, "u", "Undone.")
    expect(page.locator(".notice .where")).to_have_text("In cli")
    expect(page.locator(".item")).to_have_count(4)

    page.wait_for_load_state()
    page.locator("#all").check()
    press(page, "Shift+C", "Confirmed 4 pills.")
    expect(page.locator(".notice .where")).to_have_text("In shop, api, cli, web")
    assert waiting(project) == []


@pytest.mark.parametrize("keeps_pages", [False, True])
@pytest.mark.parametrize("removed", [[], ["."]])
def test_back_shows_what_was_done_in_a_packages_own_pages(open_page, project, pills, keeps_pages):
    tab = Tab(open_page(f"{SHOP}/review", keeps_pages=keeps_pages))
    link, undo = f"[href$={pills['api'].id}]", ".notice [data-key=u]"
    tab.leave(f"#queue {link}", ".toolbar")
    tab.leave(".toolbar .danger", undo)
    assert "Rule of api" not in waiting(project)
    tab.navigate("history.go(-2)", f"body:has(#queue):not(:has(#queue {link})) {undo}")
    assert tab.run("'was-kept' in sessionStorage") == keeps_pages
    tab.leave("[href$=changes]", f"body:has(#commit {link}) {undo}")
    tab.leave(undo, "body:not(:has(#commit)) .notice")
    assert project.git("status", "--short") == ""
    tab.navigate("history.go(-2)", f"#queue {link}")


def test_a_card_leads_to_the_pill_and_the_code_of_its_own_bottle(open_page, pills):
    page = open_page(f"{SHOP}/review")
    card = page.locator(".item", has_text="Rule of api")
    links = card.locator("a").evaluate_all("links => links.map(link => link.pathname)")
    assert len(links) >= 4 and all("/bottles/api" in link for link in links)
    card.locator(".title").click()
    expect(page.locator("h1")).to_have_text("Rule of api")


def test_an_idle_prescription_of_a_package_can_be_closed_from_the_top(open_page, project):
    header = "---\nid: r0000000001\ntitle: Forgotten work\nopened: 2020-01-05T10:00:00Z\n---\n"
    project.write("packages/api/.pillbox/2020-01/forgotten-r0000000001/_prescription.md", header)
    page = open_page(f"{SHOP}/review")
    page.locator("[data-kind=idle]").get_by_role("button", name="Close").click()
    expect(page.locator(".notice")).to_contain_text("Closed “Forgotten work”.")
    assert "idle" not in [item["kind"] for item in project.json("review")]


def test_the_overview_does_not_deny_a_packages_open_work(open_page, project):
    project.run("prescription", "close", project.work)
    page = open_page(SHOP)
    expect(page.locator("#nested")).to_contain_text("1 open prescription")
    expect(page.locator("main")).not_to_contain_text("No work is in progress")


def test_a_package_that_cannot_be_opened_is_named_and_the_others_are_still_reviewed(open_page, project):
    project.write("packages/api/.pillbox/bottle.yaml", "format: 99\n")
    page = open_page(SHOP)
    expect(page.locator(".banner.bad")).to_contain_text("packages/api/.pillbox")
    page.goto(f"{SHOP}/review")
    expect(page.locator("[data-kind=problem]")).to_contain_text("packages/api/.pillbox")
    expect(page.locator("[data-kind=files_changed]")).to_have_count(3)


def test_why_leads_to_the_pill_of_another_bottle(open_page):
    page = open_page(SHOP)
    page.goto(f"{SHOP}/why?path=packages/api/app.py")
    page.get_by_role("link", name="Rule of api").click()
    expect(page.locator("h1")).to_have_text("Rule of api")


def test_a_search_of_all_bottles_stays_one(open_page):
    page = open_page(SHOP)
    page.goto(f"{SHOP}/search?bottle=*")
    page.locator("#results .compound", has_text="gotcha").first.click()
    expect(page.locator("#results .row")).to_have_count(3)
    page.goto(f"{SHOP}/search?bottle=*&query=rule&compound=none")
    page.get_by_role("link", name="Clear the filters").click()
    expect(page.locator("#results .row")).to_have_count(4)


@pytest.mark.parametrize("removed", [["."]])
def test_a_repository_with_package_bottles_only_has_its_pages(open_page, project):
    page = open_page("/")
    expect(page.locator("h1")).to_have_text("shop")
    expect(page.locator("#waiting")).to_have_text("3")
    assert switcher(page) == ["shop", *PACKAGES]
    for link in page.locator(".places a").evaluate_all("links => links.map(link => link.href)"):
        assert page.goto(link).status == 200
    page.goto(f"{SHOP}/search?query=rule")
    expect(page.locator("#results .row")).to_have_count(3)
    page.goto(f"{SHOP}/why?path=packages/web/app.py")
    expect(page.locator("#pills .title")).to_have_attribute("href", re.compile("/bottles/web/pills/"))
    page.goto(f"{SHOP}/review")
    page.wait_for_load_state()
    page.locator("#all").check()
    press(page, "Shift+D", "Discarded 3 pills.")
    assert waiting(project) == []


@pytest.mark.parametrize("removed", [[".", *(f"packages/{name}" for name in PACKAGES)]])
def test_history_and_why_need_no_bottle(open_page, project):
    page = open_page("/")
    expect(page.locator("h1")).to_have_text("No bottle yet")
    page.get_by_role("link", name="Search the history").click()
    expect(page.locator("main")).to_contain_text("Change the code")
    page.goto(f"{SHOP}/why?path=app.py")
    expect(page.locator("#commits")).to_contain_text("Change the code")
    project.run("init")
    page.goto("/")
    expect(page.locator("main")).to_contain_text("This bottle is empty")


@pytest.mark.parametrize("folder", ["shop", "store"])
def test_a_moved_project_is_listed_once_under_the_name_of_its_folder(open_page, project, folder):
    page = open_page(SHOP)
    expect(page.locator("#waiting")).to_have_text("4")
    moved = project.path.parent / "elsewhere" / folder
    moved.parent.mkdir()
    project.path.rename(moved)
    page.reload()
    expect(page.locator("h1")).to_have_text("The project was moved or deleted")
    pillbox(moved, "status", code=None)
    if folder != "shop":
        pillbox(moved, "bottle", "forget", "shop")
    page.goto("/")
    assert sorted(switcher(page)) == sorted([folder, *PACKAGES])
    page.goto(f"/bottles/{folder}/review")
    expect(page.locator(".item")).to_have_count(4)
    listed = json.loads(pillbox(moved, "bottle", "list", "--json").stdout)
    assert [bottle["present"] for bottle in listed] == [True] * 4


def test_another_project_does_not_take_a_moved_ones_name(project):
    project.run("status", code=None)
    moved = project.path.parent / "elsewhere" / "shop"
    moved.parent.mkdir()
    project.path.rename(moved)
    with Project.create(project.path.parent / "new" / "shop") as other:
        assert other.json("init")["name"] == "shop-2"
    assert json.loads(pillbox(moved, "status", "--json", code=None).stdout)["name"] == "shop"


def test_a_package_that_this_branch_lacks_keeps_its_name(project, pills):
    project.run("status", code=None)
    git(project.path, "rm", "-rq", "packages/api")
    with Project.create(project.path.parent / "api") as other:
        assert other.json("init")["name"] == "api-2"


@pytest.mark.parametrize("locale", ["en-GB", "es-ES"])
def test_no_heading_of_the_overview_breaks_in_two(open_page, locale):
    page = open_page(SHOP, locale=locale, viewport={"width": 1280, "height": 800})
    heights = page.locator(".card h2").evaluate_all("headings => headings.map(heading => heading.offsetHeight)")
    assert len(heights) > 4 and max(heights) < 30
