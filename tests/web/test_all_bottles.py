from pillbox import Bottle
from tests.project import Project
from tests.web.serving import API


def test_the_search_page_can_search_every_bottle_and_leads_into_each(client, project):
    project.store("Webhooks are retried")
    with Project.create(project.path.parent / "blog") as blog:
        theirs = blog.store("Webhooks are signed")
        blog.run("status")
    assert theirs.id not in client.get("/bottles/shop/search?query=webhooks").text
    page = client.get("/bottles/shop/search", params={"query": "webhooks", "bottle": "*"}).text
    assert f'href="/bottles/blog/pills/{theirs.id}"' in page and "are retried" in page
    items = client.get("/api/v1/bottles/*/pills?query=signed+webhooks").json()["items"]
    assert [item["bottle"] for item in items] == ["blog", "shop"]


def test_a_search_leads_to_a_package_that_has_matches_and_a_hit_has_its_links_there(client, project):
    Bottle.create(project.write("api/main.py", "").parent).close()
    with Project(project.path / "api") as package:
        theirs = package.store("Tokens expire hourly")
    project.store("Refresh early", f"Because of [[{theirs.id}]].")
    project.commit()
    assert 'href="/bottles/api/search?query=tokens"' in client.get("/bottles/shop/search?query=tokens").text
    assert client.get(f"{API}/pills?query=tokens").json()["also_in"] == ["api"]
    assert client.get(f"{API}/pills?query=refresh").json()["items"][0]["links"] == [theirs.id]
    assert client.get(f"{API}/pills/{theirs.id}").json()["title"] == "Tokens expire hourly"
