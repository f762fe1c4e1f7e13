"""The ways to the rest of what a page cuts: a commit's own page, all of a flag's evidence, and Why at length."""

import html
import re
import shutil

import pytest

from tests.project import Project
from tests.web.serving import SHOP, client_in
from tests.web.test_changes import SECRET
from tests.web.test_drift import words


def followed(client, page, text):
    return client.get(html.unescape(re.search(rf'href="([^"]*)"[^>]*>(?:<code>)?{text}', page.text)[1]))


def subjects(page, section):
    shown = page.text.partition(f'<section class="card" id="{section}">')[2].partition("</section>")[0]
    return re.findall(r'<p class="title" dir="auto">([^<]*)', shown)


def test_a_commits_id_leads_to_its_whole_message_and_diff_without_credentials(client, project):
    project.write("old.py", "".join(f"keep_{n} = {n}\n" for n in range(20)))
    project.commit()
    project.git("mv", "old.py", "new.py")
    project.write("new.py", project.text("new.py") + f"token = '{SECRET}'\n")
    project.write("logo.png", b"\0\1")
    id = project.commit(f"Rotate <b>keys</b>\n\n{'A long reason. ' * 900}\n\nThe end \u202e {SECRET}").strip()
    listed = client.get(f"{SHOP}/history?query=rotate")
    page = followed(client, listed, id[:8])
    assert "The end" not in listed.text and "The end \\u202e [redacted: " in page.text
    assert SECRET not in page.text and "<b>keys" not in page.text
    assert "old.py moved to new.py" in words(page) and "+token = " in page.text and "keep_1 " not in page.text
    assert "logo.png This file is binary" in words(page)
    assert followed(client, listed, "Read the whole message").url == page.url


def test_a_commits_files_come_a_page_at_a_time(client, project):
    for number in range(25):
        project.write(f"file{number:02}.txt", f"text {number}\n")
    first = client.get(f"{SHOP}/commits/{project.commit().strip()[:7]}")
    assert "+text 24" not in first.text and "+text 24" in followed(client, first, "Next").text


@pytest.mark.parametrize("id", ["0" * 40, "HEAD", "--all", "abc"])
def test_what_is_no_commits_id_is_not_found(client, project, id):
    project.commit()
    page = client.get(f"{SHOP}/commits/{id}")
    assert page.status_code == 404 and "has no commit" in page.text


def test_a_commit_that_no_branch_or_tag_has_is_not_shown(client, project):
    project.write(".gitignore", ".env\n")
    project.commit()
    other = project.clone("other")
    other.write("theirs.txt", "PRIVATE\n")
    borrowed = other.commit()
    project.write(".git/objects/info/alternates", f"{other.path}/.git/objects\n".encode())
    project.write("slip.txt", "PRIVATE\n")
    dropped = project.commit()
    project.git("reset", "--hard", "HEAD~")
    project.write(".env", "PRIVATE\n")
    project.git("stash", "--all")
    for id in (borrowed, dropped, project.git("rev-parse", "stash^3")):
        page = words(client.get(f"{SHOP}/commits/{id}"), 404)
        assert "on no branch or tag" in page and "PRIVATE" not in page
    project.git("switch", "--detach", dropped)
    assert "+PRIVATE" in client.get(f"{SHOP}/commits/{dropped}").text
    project.git("branch", "kept")
    project.git("switch", "--orphan", "empty")
    assert "+PRIVATE" in client.get(f"{SHOP}/commits/{dropped}").text


def test_a_long_file_is_compared_unless_too_much_of_it_has_changed(client, project):
    lines = [f"{number * number % 149}\n" for number in range(100_000)]
    project.write("data.txt", "".join(lines))
    project.commit()
    project.write("data.txt", "".join([*lines[:3], "first\n", *lines[4:50], "second\n", *lines[50:]]))
    page = words(client.get(f"{SHOP}/commits/{project.commit()}"))
    assert "data.txt @@ line 4 1 4 -9 +first 16 25 @@ line 51 69 17 +second 116 68" in page
    project.write("data.txt", "".join(sorted(lines)))
    assert "too large to compare" in client.get(f"{SHOP}/commits/{project.commit()}").text


def test_html_in_a_name_is_text_and_no_link_leads_to_another_files_lines(client, project):
    project.write("<u>.py", "x = '<u>'\n")
    project.write(".gitignore", ".env\n")
    project.write(".env", "PRIVATE\n")
    project.write("../outside", "PRIVATE\n")
    (project.path / "near").symlink_to(".env")
    (project.path / "far").symlink_to("../outside")
    pill = project.store("About <u>", files=["<u>.py"])
    project.commit()
    project.write("<u>.py", "y = '<u>'\n")
    project.git("commit", "--all", "--message=Use <u>")
    for path in (f"commits/{project.git('rev-parse', 'HEAD')}", f"pills/{pill.id}/evidence", "why?path=<u>.py:1"):
        page = client.get(f"{SHOP}/{path}").text
        assert "&lt;u&gt;" in page and "<u>" not in page
    for path in ("near", "far", "../outside"):
        assert "PRIVATE" not in client.get(f"{SHOP}/why?path={path}:1").text


def test_the_oldest_commit_of_a_shallow_clone_is_not_said_to_add_every_file(project):
    project.write("a.txt", "from before\n")
    project.commit()
    project.write("b.txt", "new\n")
    id = project.commit("The latest").strip()
    project.git("clone", "--depth=1", project.path.as_uri(), str(project.path.parent / "thin"))
    with client_in(project.path.parent / "thin") as client:
        page = client.get(f"/bottles/thin/commits/{id}").text
    assert "The latest" in page and "shallow clone" in page and "from before" not in page


def test_a_flag_leads_to_every_commit_and_line_behind_it(client, project):
    project.write("a.py", "def total():\n    a = 0\n")
    pill = project.store("About `total`", files=["a.py#total"])
    project.commit()
    for step in range(5):
        project.write("a.py", project.text("a.py") + "".join(f"    b{step}_{n} = {n}\n" for n in range(20)))
        project.commit(f"Step {step}")
    for path in (f"{SHOP}/review", f"{SHOP}/pills/{pill.id}"):
        brief = client.get(path)
        whole = followed(client, brief, "See every commit")
        assert "Step 0" not in brief.text and all(f"Step {step}" in whole.text for step in range(5))
        assert brief.text.count("+    b") < whole.text.count("+    b") == 100


def test_why_shows_a_line_and_keeps_its_commits_apart_from_its_functions(client, project):
    for subject, rate, fee in (("Add", 1, 1), ("Raise the rate", 2, 1), ("Raise the fee", 2, 2)):
        project.write("a.py", f"def total():\n    rate = {rate}\n    fee = {fee}\n    token = '{SECRET}'\n")
        project.commit(subject)
    page = client.get(f"{SHOP}/why?path=a.py:2")
    assert re.findall(r'class="asked" data-number="(\d+)">(.*)', page.text) == [("2", "    rate = 2")]
    assert "[redacted: " in page.text and SECRET not in page.text
    assert subjects(page, "commits") == ["Raise the rate", "Add"] and subjects(page, "around") == ["Raise the fee"]


def test_why_shows_no_line_of_a_file_that_was_never_committed(client, project):
    project.commit()
    project.write(".env", "PRIVATE=yes\n")
    assert "PRIVATE" not in client.get(f"{SHOP}/why?path=.env:1").text


def test_why_says_where_commits_are_left_out_until_all_are_shown(client, project):
    for number in range(21):
        project.write("a.py", f"value = {number}\n")
        project.commit(f"Step {number}")
        if number == 19:
            assert "left out here" not in client.get(f"{SHOP}/why?path=a.py").text
    page = client.get(f"{SHOP}/why?path=a.py")
    assert re.search("Step 2 .* left out here.* Step 0 ", words(page)) and "Step 1" not in subjects(page, "commits")
    whole = followed(client, page, "Show more")
    assert subjects(whole, "commits") == [f"Step {n}" for n in reversed(range(21))] and "left out" not in whole.text


def test_a_partial_clone_shows_a_commits_message_and_says_why_there_is_no_diff(project):
    project.write("a.txt", "one\n")
    id = project.commit("The first").strip()
    project.write("a.txt", "two\n")
    project.commit()
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "--filter=blob:none", project.path.as_uri(), str(project.path.parent / "thin"))
    with client_in(project.path.parent / "thin") as client:
        page = words(client.get(f"/bottles/thin/commits/{id}"))
    assert "The first" in page and "partial clone" in page


def test_why_leads_to_the_commit_of_a_submodule_and_back(project, tmp_path):
    with Project.create(tmp_path / "library") as library:
        library.write("dates.py", "FORMAT = 'iso'\n")
        id = library.commit("Parse dates").strip()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.path), "vendor/library")
    project.commit("Add the library")
    with client_in(project.path) as client:
        why = client.get(f"{SHOP}/why", params={"path": "vendor/library/dates.py"})
        page = followed(client, why, id[:8])
        assert "Parse dates" in words(page) and "+FORMAT" in words(page)
        assert "Parse dates" in words(followed(client, page, "dates.py"))
        assert client.get(f"{SHOP}/commits/{'1' * 40}").status_code == 404


def test_a_merge_and_a_submodule_have_a_page_even_with_no_bottle(project):
    shutil.rmtree(project.path / ".pillbox")
    project.write("a.txt", "one\n")
    base = project.commit().strip()
    project.git("switch", "--create", "side")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    project.git("commit", "--message=Add a library")
    project.git("switch", "main")
    project.git("merge", "--no-ff", "--no-edit", "side")
    with client_in(project.path) as client:
        page = client.get(f"{SHOP}/commits/{project.git('rev-parse', 'HEAD')}")
        assert "1 file changed. A merge" in words(page) and f"library +{'1' * 40}" in words(page)
        assert "a.txt @@ line 1 +one" in words(followed(client, page, base[:8]))
        assert "Nothing to commit" not in client.get(f"{SHOP}/changes").text
