import re

import pytest
from markdown_it import MarkdownIt


def test_a_branch_is_described_from_its_merge_base(project, bottle):
    project.write("src/a.py", "one")
    old = {name: project.store(name, "Text") for name in ("revised", "superseded", "discarded", "removed", "same")}
    project.store("cites", files=["src", "b.py"])
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    bottle.revise(old["revised"].id, content="New text")
    bottle.discard(old["discarded"].id)
    bottle.purge(old["removed"].id)
    bottle.store(bottle.open_prescription("Feature").id, "added", "Why", supersedes=[old["superseded"].id])
    project.write("src/a.py", "two")
    project.commit()
    project.git("switch", "--quiet", "main")
    project.store("later on main")
    project.commit()
    project.git("switch", "--quiet", "feature")

    diff = project.json("diff")
    assert {
        group["prescription"]["title"]: [(each["change"], each["pill"]["title"]) for each in group["pills"]]
        for group in diff["prescriptions"]
    } == {
        "Work": [(name, name) for name in ("revised", "superseded", "discarded", "removed")],
        "Feature": [("added", "added")],
    }
    assert [(each["pill"]["title"], each["files"]) for each in diff["affected"]] == [("cites", ["src"])]
    markdown = project.run("diff", "main").stdout
    assert "1 added, 1 revised, 1 superseded, 1 discarded, 1 removed" in markdown
    assert "New text" in markdown
    assert "No pill changes" in project.run("diff", "feature").stdout
    assert project.run("diff", "nowhere", code=1).stderr.startswith("not_found: ")


def test_stored_text_adds_no_heading_link_html_or_mention(project, bottle):
    hostile = "` `` @team [x](http://evil.example) <img src=x> www.evil.example #1 `"
    project.git("switch", "--quiet", "--create", "feature")
    work = bottle.open_prescription(hostile).id
    content = f"```\n# evil\n````\n~~~\n\t```````\n{hostile}\n</details>\n==="
    bottle.store(work, hostile, content, compound=hostile, files=["`@team`.py"])
    project.commit()
    html = MarkdownIt("commonmark").render(project.run("diff").stdout)
    outside_code = re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)
    assert "evil" in html
    assert not re.search(r"evil|@|#1|<a|<img|details", outside_code)
    assert re.findall(r"<h\d", html) == ["<h2", "<h3"]


def test_a_huge_diff_still_fits_a_comment(project):
    project.git("switch", "--quiet", "--create", "feature")
    for number in range(400):
        project.write(f".pillbox/n/{number}.md", f"# {'title ' * 40}")
    project.commit()
    markdown = project.run("diff").stdout
    assert len(markdown) < 65_536
    assert "The rest is left out" in markdown


def test_a_confirmed_pill_is_listed_again_if_its_file_changes_again(project, bottle):
    project.write("a.py", "one")
    pill = project.store("About a", files=["a.py"])
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    project.write("a.py", "two")
    bottle.confirm([pill.id])
    for text, affected in (("two", 0), ("three", 1)):
        project.write("a.py", text)
        project.commit()
        assert len(project.json("diff")["affected"]) == affected


def test_a_confirmation_is_listed_with_who_made_it_and_why(project):
    project.write("a.py", "one")
    pill = project.store("About a", files=["a.py"])
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    note = f"- {pill.id}  # saw 0123456789ab\n  # by: Test Author\n  # reason: Only the wording differs.\n"
    project.write(f"{pill.path.rpartition('/')[0]}/_confirmed-once.yaml", note)
    project.commit()
    assert "by `Test Author`: `Only the wording differs.`" in project.run("diff").stdout


@pytest.mark.parametrize("neighbour", ["# Readable\n", None])
@pytest.mark.parametrize("deleted", [".pillbox/work/old-rule.md", "app/.pillbox"])
def test_a_deleted_pill_is_listed_though_the_base_could_not_read_it(project, deleted, neighbour):
    bottle = deleted.partition("/work/")[0]
    project.write(f"{bottle}/bottle.yaml", "format: 1\n")
    project.write(f"{bottle}/work/old-rule.md", "# Café\n".encode("cp1252"))
    if neighbour:
        project.write(f"{bottle}/work/other.md", neighbour)
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    project.git("rm", "--quiet", "-r", deleted)
    project.commit()
    (group,) = project.json("diff")["prescriptions"]
    assert ("removed", f"{bottle}/work/old-rule.md") in [(it["change"], it["pill"]["path"]) for it in group["pills"]]
    assert "**Removed** `old rule`" in project.run("diff").stdout


def test_an_unreadable_pill_that_is_mended_or_left_alone_is_not_removed(project):
    for name in ("mended", "left"):
        project.write(f".pillbox/work/{name}.md", "# Café\n".encode("cp1252"))
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    project.write(".pillbox/work/mended.md", "# Café\n")
    project.commit()
    assert "Pills: 1 added." in project.run("diff").stdout
