import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.project import Project, agent_in, index_file, listed, refused

pytestmark = pytest.mark.anyio


@pytest.fixture
def blog(project):
    """Another project that this user has used."""
    with Project.create(project.path.parent / "blog") as other:
        other.run("status")
        yield other


def found(project, *arguments):
    return [(hit["bottle"], hit["title"]) for hit in project.json("search", "--all-bottles", *arguments)]


async def test_other_projects_appear_only_when_asked_for_and_capsules_never(project, blog, capsules):
    ours, theirs = project.store("Webhooks are retried"), blog.store("Webhooks are signed")
    capsules.store("Webhooks should be logged", "")
    async with agent_in(project.path) as agent:
        for reply in (await agent("pill_search", query="webhooks"), await agent("bottle_context", query="webhooks")):
            assert listed(reply)[-1] == ours.id and "blog" not in reply
        reply = await agent("pill_search", query="webhooks signed", bottle="*")
        assert listed(reply) == [theirs.id, ours.id] and "in bottle blog" in reply and "in bottle shop" in reply
        assert "bottle" in await agent.error("pill_read", id=theirs.id)
    hits = project.bottle.search("webhooks signed", bottle="*").hits
    assert [hit.bottle for hit in hits] == ["blog", "shop"]


def test_the_order_is_that_of_one_bottle_with_all_the_pills(project, blog, tmp_path):
    large = [f"Deploy step {number} uses the cache" for number in range(20)] + ["The cache key has the locale"]
    small = ["The locale is set at deploy", "Clear the cache by hand"]
    with Project.create(tmp_path / "whole") as whole:
        for part, titles in ((project, large), (blog, small)):
            for title in titles:
                part.store(title)
                whole.store(title)
        for query in ("cache locale", "lcoale", '"cache key"', "hand deploy"):
            expected = whole.titles(query, limit=2)
            assert [title for _, title in found(project, query, "--limit", 2)] == expected


def test_a_word_that_one_bottle_has_is_not_corrected_in_another(project, blog):
    project.store("The tenant is in the path")
    blog.store("A tenet of the design")
    blog.store("Each tenent is misspelt")
    assert found(project, "tenant") == [("shop", "The tenant is in the path")]


def test_pages_and_filters_span_the_bottles(project, blog):
    for number, part in enumerate((project, blog, project, blog)):
        part.store(f"Note {number}", compound="bugfix" if number > 1 else None, files=[f"{number % 2}.py"])
    assert [found(project, "--limit", 1, "--offset", at)[0][1] for at in range(4)] == [
        f"Note {n}" for n in (3, 2, 1, 0)
    ]
    assert found(project, "note", "--compound", "bugfix", "--file", "1.py") == [("blog", "Note 3")]


def test_a_pill_that_two_clones_share_is_found_once(project):
    project.store("Webhooks are retried")
    project.commit()
    project.clone("copy").run("status")
    assert found(project, "webhooks") == found(project) == [("shop", "Webhooks are retried")]


@pytest.mark.parametrize("fate", ["was moved or deleted", "has no bottle", "format"])
def test_a_bottle_that_is_missing_or_broken_is_named_and_skipped(project, blog, fate):
    project.store("Webhooks are retried")
    if fate == "format":
        blog.write(".pillbox/bottle.yaml", "format: 99\n")
    else:
        shutil.rmtree(blog.path if "moved" in fate else blog.path / ".pillbox")
    done = project.run("search", "webhooks", "--all-bottles")
    assert "Webhooks are retried" in done.stdout and "Skipped the bottle blog" in done.stderr and fate in done.stderr


def test_a_damaged_index_among_them_is_rebuilt(project, blog):
    project.store("Webhooks are retried")
    blog.store("Webhooks are signed")
    with closing(sqlite3.connect(index_file(blog))) as db, db:
        db.execute("UPDATE pills SET content = 'tampered'")
    assert sorted(hit.pill.content for hit in project.bottle.search("webhooks", bottle="*").hits) == ["", ""]


def test_it_works_outside_any_project_and_refuses_a_ref(project, blog, home):
    blog.store("Webhooks are signed")
    assert found(Project(home), "webhooks") == [("blog", "Webhooks are signed")]
    with refused("validation_error", "for one bottle"):
        project.bottle.search("webhooks", bottle="*", ref="main")
