"""What the pages say when something is wrong."""

import html
import re
import shutil

import pytest

from pillbox.format.paths import home_store
from pillbox.store.workspace import Workspace
from tests.web.serving import API, SHOP

SPANISH = {"accept-language": "es"}


def alert(response):
    found = re.search(r'role="alert"[^>]*>(.*?)</(?:p|div)>', response.text, re.DOTALL)[1]
    return html.unescape(re.sub(r"<[^>]+>", "", found)).strip()


@pytest.fixture
def blog(tmp_path):
    (tmp_path / "blog").mkdir()
    workspace = Workspace(home_store(None))
    folder = workspace.create(str(tmp_path / "blog")).directory
    workspace.close()
    return folder


@pytest.mark.parametrize(
    ("path", "english", "spanish"),
    [
        (f"{SHOP}/search?files=../x", "../x is not inside the project", "../x no está dentro del proyecto"),
        (f"{SHOP}/search?author={'a' * 1200}", "“Author” has 1,200 characters", "tiene 1\xa0200 caracteres"),
        (f"{SHOP}/search?state=odd", "a state that does not exist", "un estado que no existe"),
        (f"{SHOP}/search?offset=x", "The page number", "El número de página"),
        (f"{SHOP}/timeline?state=odd", "a state that does not exist", "un estado que no existe"),
        (f"{SHOP}/pills/p0000000000", "Nothing here has the id p0000000000", "no hay nada con el id p0000000000"),
        (f"{SHOP}/why?path=app.py:9", "app.py has no line 9", "app.py no tiene línea 9"),
        (f"{SHOP}/why?path=app.py%23totl", "Similar names: total", "Nombres parecidos: total"),
        (f"{SHOP}/why?path=no.py", "There is no no.py", "no.py no existe"),
        (f"{SHOP}/history?files=../x", "outside the project", "fuera del proyecto"),
        ("/bottles/nowhere", "No bottle is named “nowhere”", "ningún frasco llamado «nowhere»"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_is_plain_words_in_the_readers_language(client, project, path, english, spanish):
    project.write("app.py", "def total():\n    pass\n")
    project.commit("Begin")
    for words, headers in ((english, {}), (spanish, SPANISH)):
        said = alert(client.get(path, headers=headers))
        assert words in said
        assert not re.search(r"validation_error|not_found|[`<]|Technical|Detalle", said)


def test_json_keeps_the_cores_message(client):
    assert "name that with `bottle`" in client.get(f"{API}/pills/p0000000000", headers=SPANISH).json()["message"]


@pytest.mark.parametrize("page", ["", "/search", "/review", "/pills/p0000000001"])
def test_a_broken_file_is_explained_in_spanish(client, project, page):
    project.write(".pillbox/note-p0000000001.md", "---\ntitle: a\ntitle: b\n---\n")
    assert "La clave <code>title</code> también está en la línea 2" in client.get(SHOP + page, headers=SPANISH).text


def test_a_moved_project_names_its_folder_and_leaves_the_others_reachable(client, blog):
    blog.rename(blog.with_name("journal"))
    page = client.get("/bottles/blog/timeline")
    assert page.status_code == 404
    assert f"The folder {blog} is gone" in alert(page)
    assert f'<a class="title" href="{SHOP}">' in page.text
    assert client.get("/").url.path == SHOP
    assert f"<code>{blog}</code> se movió o se borró" in client.get(f"{SHOP}/search?bottle=*", headers=SPANISH).text


def test_the_home_page_says_that_the_servers_own_project_is_gone(client, project, blog):
    project.path.rename(project.path.with_name("store"))
    page = client.get("/")
    assert f"The folder {project.path} is gone" in alert(page)
    assert '<a class="title" href="/bottles/blog">' in page.text
    assert client.get("/bottles/blog").status_code == client.get("/capsules").status_code == 200


def test_a_branch_without_a_bottle_is_named(client, project):
    project.commit("Begin")
    project.git("checkout", "-b", "old")
    project.git("rm", "-r", ".pillbox")
    project.git("commit", "-m", "Without")
    assert f"{project.path} está en old, que no tiene frasco" in alert(client.get(SHOP, headers=SPANISH))


def test_a_deleted_bottle_says_whether_git_still_has_it(client, project, blog):
    project.commit("Begin")
    for folder in (project.path, blog):
        shutil.rmtree(folder / ".pillbox")
    assert "git still has it" in alert(client.get(SHOP))
    assert "To start a new one" in alert(client.get("/bottles/blog"))


def test_a_pills_history_is_told_in_the_readers_language_and_its_json_in_english(client, project):
    pill = project.store("Old", "Text")
    project.commit()
    project.bottle.revise(pill.id, title="added", content="More")
    project.commit()
    new = project.store("content", supersedes=[pill.id])
    project.commit()
    page = client.get(f"{SHOP}/pills/{pill.id}/history", headers=SPANISH).text
    titles = [re.sub(r"<[^>]+>", "", title) for title in re.findall(r'<span class="title">(.*)</span>', page)]
    assert titles == ["Sustituida por content", "Cambios en título, contenido", "Añadida"]
    events = project.json("pill", "log", pill.id)
    assert [event["change"] for event in events] == [f"superseded by {new.id}", "revised title, content", "added"]
    assert list(events[0]) == ["commit", "author", "time", "subject", "change", "diff", "reason", "agent"]
