"""Links between pills, on the pages."""

import pytest
from playwright.sync_api import expect

from pillbox import Bottle
from pillbox.web.markup import markdown
from tests.web.serving import API, SHOP


def link_to(pill):
    return f'<a href="{SHOP}/pills/{pill.id}">{pill.title}</a>'


def test_a_bare_web_address_is_a_link_and_a_file_name_is_not():
    html = markdown("See https://example.test/a_b. Not setup.py, README.md, ftp://a.test or `https://code.test`.")
    assert html.count("<a ") == 1 and 'href="https://example.test/a_b" rel="noopener' in html


@pytest.mark.parametrize("text", ["[x](gone.md)", "[[No such title]]", "[x](//a.test/b.md)", "[x](javascript:a.md)"])
def test_a_link_that_leads_to_no_pill_stays_as_it_was_typed(text):
    assert markdown(text) == f"<p>{text}</p>\n"


def test_a_page_follows_a_new_title_and_escapes_it(project, client):
    bug = project.store("The bug")
    fix = project.store("The fix", f"[[{bug.id}]] [[{bug.id}|<i>]]")
    assert client.get(f"{SHOP}/pills/{fix.id}").text.count(link_to(bug)) == 2
    project.bottle.revise(bug.id, title="<b>Bold")
    page = client.get(f"{SHOP}/pills/{fix.id}").text
    assert "&lt;b&gt;Bold</a>" in page and "<b>" not in page and "<i>" not in page
    assert client.get(f"{API}/pills/{bug.id}").json()["linked_from"] == [fix.id]


def test_snippets_histories_and_problems_show_an_ids_title(project, client):
    bug = project.store("The bug")
    project.store("The fix", f"Because of [[{bug.id}]].")
    assert f"Because of {link_to(bug)}." in client.get(SHOP).text
    assert link_to(bug) in client.get(f"{SHOP}/search?query=because").text
    project.commit()
    newer = project.store("The real bug", supersedes=[bug.id])
    project.commit()
    assert link_to(newer) in client.get(f"{SHOP}/pills/{bug.id}/history").text
    project.write(".pillbox/copy.md", project.text(newer.path))
    assert f"{newer.id} ({link_to(newer)})" in client.get(f"{SHOP}/review").text


def test_a_reader_clicks_through_records_to_a_successor_and_another_bottle(project, open_page):
    project.write("notes/a.md", "# Outline\n\nSee [the ranges](b.md).")
    project.write("notes/b.md", "# Ranges\n\nTen of them.")
    project.run("import", "notes")
    outline, ranges = (project.bottle.search(title).hits[0].pill for title in ("outline", "ten"))
    (package := project.path / "api").mkdir()
    with Bottle.create(package) as api:
        limit = api.store(None, "Rate limit", "", prescription_title="Work").pill
    project.store("New ranges", f"Mind {limit.id}.", supersedes=[ranges.id])
    project.commit()
    page = open_page(f"{SHOP}/pills/{outline.id}")
    page.locator(".prose").get_by_role("link", name="the ranges").click()
    expect(page.locator("h1")).to_have_text("Ranges")
    page.locator("aside").get_by_role("link", name="Outline").click()
    for title in ("New ranges", "Rate limit"):
        page.locator(".prose").get_by_role("link", name=title).click()
        expect(page.locator("h1")).to_have_text(title)
    assert "/bottles/api/" in page.url
