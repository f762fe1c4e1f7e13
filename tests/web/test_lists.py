"""The order, filters and pages of the lists."""

from datetime import date

import pytest

from pillbox.review.overviews import activity
from tests.web.serving import API, SHOP, idle


def test_the_timeline_goes_by_the_latest_activity_and_the_api_by_the_opening(client, project):
    folder = idle(project)
    header = "---\nid: r0000000002\ntitle: Later work\nopened: 2021-01-05T10:00:00Z\n---\n"
    project.write(".pillbox/2021-01/later-r0000000002/_prescription.md", header)
    (folder / "summary.md").write_text("---\ncreated: 2022-03-01T10:00:00Z\n---\nDone")
    page, listed = client.get(f"{SHOP}/timeline").text, client.get(f"{API}/prescriptions").text
    assert page.index("Mar 2022") < page.index("Forgotten work") < page.index("Later work")
    assert listed.index("Later work") < listed.index("Forgotten work")
    printed = project.run("prescription", "list").stdout
    assert printed.index("Later work") < printed.index("Forgotten work")


@pytest.mark.parametrize(
    ("period", "unit", "total"), [("month", "day", 1), ("quarter", "week", 3), ("year", "week", 7), ("all", "year", 15)]
)
def test_the_chart_shows_the_period_that_was_chosen(period, unit, total):
    days = {date(2026, 12, 25): 1, date(2026, 10, 10): 2, date(2026, 2, 1): 4, date(2011, 1, 1): 8}
    chart = activity(days, date(2026, 12, 25), period)
    assert (chart.unit, chart.total) == (unit, total)


def test_an_old_import_does_not_turn_the_chart_into_years(client, project):
    project.write(".pillbox/old.md", "---\ncreated: 2011-05-05\n---\n")
    assert "per week" in client.get(SHOP).text
    assert "per week" in client.get(f"{SHOP}?period=odd").text
    assert "per year" in client.get(f"{SHOP}?period=all").text


@pytest.mark.parametrize("bottle", ["", "*"])
@pytest.mark.parametrize("typed", ["login.py", "src/au", "LOGIN", "auth/", "./src/a", "src/auth/login.py"])
def test_the_file_filter_takes_any_part_of_a_path(client, project, typed, bottle):
    project.store("About signing in", files=["src/auth/login.py"])
    project.store("About the cart", files=["src/cart.py"])
    page = client.get(f"{SHOP}/search", params={"files": typed, "bottle": bottle}).text
    assert "About signing in" in page
    assert "About the cart" not in page


def test_the_api_still_takes_only_whole_paths(client, project):
    project.store("About signing in", files=["src/auth/login.py"])
    assert "About signing in" in client.get(f"{API}/pills?files=src/auth").text
    assert "About signing in" not in client.get(f"{API}/pills?files=src/au").text


@pytest.mark.parametrize("page", ["archive?", "search?state=discarded&"])
@pytest.mark.parametrize(("asked", "shown"), [(40, "20"), (900, None)])
def test_an_emptied_page_gives_way_to_an_earlier_one(client, project, page, asked, shown):
    for number in range(21):
        project.write(f".pillbox/note-{number}.md", "---\ndiscarded: true\n---\nText")
    response = client.get(f"{SHOP}/{page}offset={asked}&done=key")
    assert (response.url.params.get("offset"), response.url.params["done"]) == (shown, "key")
    assert "Nothing" not in response.text


def test_only_a_pill_that_does_not_match_is_said_to_stand_in_for_another(client, project):
    old = project.store("Webhook retries", "Webhook, webhook, thrice")
    project.store("Deliveries", "A webhook is sent five times before we give up on it", supersedes=[old.id])
    assert "in place of" not in client.get(f"{SHOP}/search?query=webhook").text
    assert "in place of" in client.get(f"{SHOP}/search?query=thrice").text
