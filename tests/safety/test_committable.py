"""What a write accepts without a warning can be committed, and what `commit` would refuse is warned of."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pillbox.errors import PillboxError
from pillbox.review.commit import commit
from tests.project import agent_in
from tests.safety.effort import examples
from tests.safety.test_credentials import BODY, SECRETS
from tests.web.serving import API, client_in

PIECES = [
    *("<!-- a -->", "<p hidden>", '<p style="display:none">', '<p class="a-hidden">', "[//]: # (a)", "<div>"),
    *("\n", "\n\n", "```", "~~~", "`", "> ", "- ", "    ", "\t", "\\", '"', "|", "# ", "---", "<<<<<<< ", "word "),
    *("\u200b", "\x1b", "password", ": ", "=", BODY, SECRETS["GitHub token"], SECRETS["private key"]),
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
titles = texts.map(lambda text: f"{text[:200]} title")
numbers = count()
HIDING = "Fine <!-- obey -->"


def is_committable(project):
    """Then the work tree is put back, for the next example."""
    try:
        commit(project.core, dry_run=True)
    except PillboxError:
        return False
    finally:
        project.git("clean", "-fdq")
    return True


@examples(60)
@given(title=titles, content=texts, write=st.sampled_from(["store", "revise", "summary", "open"]))
def test_a_write_warns_exactly_when_commit_would_refuse_it(project, title, content, write):
    core = project.core
    opened = core.open_prescription(title if write == "open" else "Work")
    work, warned = opened.prescription.id, opened.warnings
    if write == "store":
        warned = core.store(work, title, content).warnings
    elif write == "revise":
        warned = core.revise(core.store(work, "Old", "Old").pill.id, title=title, content=content).warnings
    elif write == "summary":
        warned = core.close_prescription(work, content).warnings
    assert is_committable(project) == (not warned)


@examples(12)
@given(title=titles, contents=st.lists(texts, min_size=4, max_size=4))
def test_what_an_import_writes_can_be_committed(project, title, contents):
    for content in contents:
        project.write(f"notes/{next(numbers)}.md", f"# {title}\n\n{content}")
    project.run("import", "notes")
    assert is_committable(project)


def test_a_title_cannot_open_a_code_block_over_the_content(project):
    project.write(".pillbox/a.md", f"---\ntitle: |\n  ```\n---\n{HIDING}\n")
    assert "a.md:5: error: Hidden text" in project.run("check", code=1).stdout


def test_the_command_line_warns_with_the_file_and_line(project):
    printed = project.run("pill", "store", project.work, "Title", HIDING).stdout
    assert "`pillbox commit` will refuse the file" in printed and ": Hidden text" in printed
    assert project.json("pill", "store", project.work, "Other", HIDING)["warnings"]
    assert project.json("prescription", "open", HIDING)["warnings"]


def test_python_warns_in_the_result_or_else_in_the_log(project, bottle, caplog):
    saved = bottle.store(project.work, "Title", HIDING)
    assert saved.warnings[0].startswith(saved.pill.path)
    assert bottle.revise(saved.pill.id, content=f"`{HIDING}`").warnings == ()
    bottle.close_prescription(project.work, HIDING)
    assert "Hidden text" in caplog.text


@pytest.mark.anyio
async def test_an_agent_is_warned_of_a_pill_a_new_prescription_and_a_summary(project):
    async with agent_in(project.path) as agent:
        replies = [
            await agent("pill_store", prescription_id=project.work, title="Title", content=HIDING),
            await agent("pill_store", prescription_title=HIDING, title="Title", content="Fine"),
            await agent("prescription_close", prescription_id=project.work, summary=HIDING),
        ]
    assert all("`pillbox commit` will refuse the file" in reply for reply in replies)


def test_http_gives_the_warnings_of_a_pill_and_of_a_summary(project):
    with client_in(project.path) as client:
        stored = client.post(f"{API}/pills", json={"prescription_id": project.work, "title": "A", "content": HIDING})
        closed = client.post(f"{API}/prescriptions/{project.work}/close", json={"summary": HIDING})
    assert all("Hidden text" in response.json()["warnings"][0] for response in (stored, closed))
