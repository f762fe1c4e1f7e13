"""The pages in a real Chromium, checked against the files on the disk."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from types import SimpleNamespace

import httpx2
import pytest
from playwright.sync_api import expect

from pillbox.safety import hidden
from pillbox.web import server
from tests.web.chromium import press
from tests.web.serving import ROOT, SHOP, TOKEN, drifted, duplicates, files_of, idle


def test_search_as_you_type_then_read_a_pill_with_its_history(open_page, project):
    project.store("Deploy on Fridays")
    pill = project.store("Authentication uses PKCE", "```python\nimport os\n```", compound="decision")
    project.commit("Learn about login")
    project.bottle.revise(pill.id, content="```python\nimport sys\n```")
    page = open_page(f"{SHOP}/timeline")
    with page.expect_navigation():
        page.keyboard.press("/")
    page.get_by_role("searchbox").press_sequentially("authn")
    expect(page.locator("#results .title mark")).to_have_text("Authentication")
    expect(page.locator(".widened")).to_contain_text("“authn” to authentication")
    page.get_by_label("Compound").select_option("note")
    expect(page.locator("#results")).to_contain_text("Nothing found")
    page.get_by_label("Compound").select_option("decision")
    expect(page).to_have_url(re.compile(r"search\?query=authn&compound=decision$"))
    page.reload()
    for key in ("/", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text(pill.title)
    expect(page.locator(".prose .kn")).to_have_text("import")
    expect(page.locator("#history")).to_contain_text("Learn about login")
    expect(page.locator(".event[open] .removed")).to_have_text("-import os")


def test_an_edit_that_meets_another_shows_both_and_loses_neither(open_page, project):
    pill = project.store("Retry three times", "First text")
    page = open_page(f"{SHOP}/pills/{pill.id}")
    page.keyboard.press("e")
    page.get_by_label("Content").fill("My text, déjà vu")
    project.bottle.revise(pill.id, content="Their text")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".conflict .text")).to_have_text(["Their text", "My text, déjà vu"])
    expect(page.get_by_label("Content")).to_have_value("My text, déjà vu")
    assert project.text(pill.path).endswith("\nTheir text\n")
    page.get_by_label("Content").fill("Their text\nand mine")
    press(page, "Control+Enter", "Saved.")
    assert project.text(pill.path).endswith("\nTheir text\nand mine\n")


def test_discard_undo_restore_and_purge(open_page, project):
    pill = project.store("Wrong idea")
    original = project.text(pill.path)
    page = open_page(f"{SHOP}/pills/{pill.id}")
    press(page, "d", "Discarded “Wrong idea”")
    assert "discarded: true" in project.text(pill.path)
    press(page, "u", "Undone.")
    assert project.text(pill.path) == original
    press(page, "d", "Discarded")
    page.get_by_role("link", name="Archive").click()
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.locator("main")).to_contain_text("Nothing here")
    assert project.text(pill.path) == original
    press(page, "u", "Undone.")
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Purge selected").click()
    expect(page.locator("main")).to_contain_text(pill.path)
    assert (project.path / pill.path).exists()
    page.get_by_role("button", name="Purge for good").click()
    expect(page.locator(".notice")).to_contain_text("Purged")
    assert not (project.path / pill.path).exists()


def test_the_queue_is_worked_by_keyboard_alone(open_page, project):
    first, second, third = drifted(project, "Alpha", "Beta", "Gamma")
    older, newer = duplicates(project)
    forgotten = idle(project)
    page = open_page(f"{SHOP}/review")
    left, right = (side.bounding_box() for side in page.locator(".current section").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    expect(page.locator(".current .text mark")).to_have_text(["before", "afterwards"])
    press(page, "2", f"Discarded “{newer.title}”")
    assert ["discarded: true" in project.text(pill.path) for pill in (older, newer)] == [False, True]
    expect(page.locator("[data-total=all]")).to_have_text("4")
    before = files_of(project)
    page.keyboard.press("j")
    press(page, "c", "Confirmed “Beta”")
    (confirmation,) = files_of(project).keys() - before
    assert second.id in confirmation.read_text()
    press(page, "u", "Undone.")
    assert files_of(project) == before
    expect(page.locator(".current .title")).to_have_text("Beta")
    for key in "xkx":
        page.keyboard.press(key)
    press(page, "Shift+C", "Confirmed 2 pills")
    assert [project.bottle.read(pill.id).files_changed for pill in (first, second, third)] == [(), (), ("src/app.py",)]
    press(page, "d", "Discarded “Gamma”")
    press(page, "c", "Closed “Forgotten work”")
    expect(page.locator("main")).to_contain_text("Nothing to review")
    assert (forgotten / "_closed").exists() and project.json("review") == []


def test_bulk_discard_keeps_the_newer_duplicates_and_is_undone_whole(open_page, project):
    pairs = [duplicates(project, subject) for subject in ("webhook", "invoice")]
    before = files_of(project)
    page = open_page(f"{SHOP}/review")
    page.get_by_role("button", name="Select the older duplicates").click()
    press(page, "Shift+D", "Discarded 2 pills")
    assert set(project.titles()) == {newer.title for _, newer in pairs}
    press(page, "u", "Undone.")
    assert files_of(project) == before
    for pill in pairs[0] + pairs[1]:
        project.bottle.purge(pill.id)
    press(page, "1", "is no longer here")
    expect(page.locator(".item")).to_have_count(0)


def test_a_hostile_pill_runs_nothing_and_fetches_nothing(open_page, project, url):
    content = f"<script>document.title='ran'</script>\n[x](javascript:alert(1))\n![x]({url}/healthz)"
    page = open_page(f"{SHOP}/pills/{project.store('Hostile', content).id}")
    expect(page.locator(".prose")).to_have_text(f"{hidden.REMOVED}\n[x](javascript:alert(1))\n![x]({url}/healthz)")
    expect(page.locator(".prose :is(a, img, script)")).to_have_count(0)
    expect(page).to_have_title("Hostile · shop · Pillbox")


def test_capsules_and_the_bottle_switch_work_without_javascript(open_page, project, capsules):
    project.clone("other").run("status")
    page = open_page("/", java_script_enabled=False)
    page.locator(".switch summary").click()
    page.get_by_role("link", name=re.compile("^other")).click()
    page.get_by_role("link", name="Capsules").click()
    expect(page.locator(".switch summary")).to_have_text("other")
    page.get_by_role("link", name="New capsule").click()
    page.get_by_label("Title").fill("Squash before merging")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".notice")).to_contain_text("Discarded")
    assert [hit.pill.title for hit in capsules.search(state="discarded").hits] == ["Squash before merging"]
    assert project.git("status", "--porcelain") == ""


def test_on_a_dark_spanish_phone_every_page_fits_and_every_control_has_a_name(open_page, project):
    pill, _ = duplicates(project)
    project.store("unbroken" * 30, "x" * 300, compound="y" * 200)
    project.bottle.discard(project.store("Gone", "x" * 300, files=["long/" * 40 + "name"]).id)
    project.write("long/" + "name" * 40, "one")
    project.git("add", "long")
    project.git("commit", "--message", f"Fix unbroken {'y' * 200}", "--message", "z" * 300)
    page = open_page(SHOP, locale="es-MX", color_scheme="dark", viewport={"width": 340, "height": 700})
    expect(page.get_by_role("link", name="Por revisar")).to_contain_text("1")
    unnamed = """[...document.querySelectorAll('a, button, select, textarea, input:not([type=hidden])')]
        .filter(each => !(each.ariaLabel || each.labels?.length || each.textContent.trim())).length"""
    own = f"pills/{pill.id}"
    lists = ("", "search", "timeline", "review", "archive", "history", "history?query=unbroken", "why", "why?path=long")
    for path in (*lists, own, f"{own}/edit", f"prescriptions/{project.work}"):
        page.goto(f"{SHOP}/{path}".rstrip("/"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
        assert page.evaluate(unnamed) == 0, path
    expect(page.locator("html")).to_have_css("background-color", "rgb(19, 21, 23)")
    page.get_by_role("button", name="Claro u oscuro").click()
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(247, 246, 243)")


def test_a_flag_is_judged_by_its_diff_and_confirmed_while_editing(open_page, project):
    source = "def retry_call(call):\n    for _ in range(3):\n        call()\n"
    project.write("src/app.py", source)
    pill = project.store("Three tries", "`retry_call` tries three times.", files=["src/app.py"])
    project.commit("Learn")
    project.write("src/app.py", source.replace("3", "5"))
    project.commit("Try five times")
    page = open_page(f"{SHOP}/review")
    expect(page.locator(".flag .added")).to_contain_text("range(5)")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Content").fill("`retry_call` tries five times.")
    page.get_by_label("I checked this against the code").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".notice")).to_contain_text("Saved and confirmed.")
    assert project.bottle.read(pill.id).drift == ()


def test_a_pasted_traceback_leads_to_a_file_then_its_pill_then_its_symbol(open_page, project):
    project.write("src/app.py", "def retry_call():\n    return 3\n")
    project.commit("Retry webhooks after a timeout")
    project.store("Three tries", files=["src/app.py#retry_call"])
    traceback = "\nTraceback (most recent call last):\n" + '  File "src/app.py", line 2\n' * 100 + "webhook timeout"
    page = open_page(SHOP)
    page.get_by_role("link", name="History").click()
    page.wait_for_load_state()
    page.get_by_role("textbox", name="Question").fill(traceback)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#commits h2")).to_have_text("Commits that bear on it")
    expect(page.get_by_role("textbox", name="Question")).to_have_value(traceback)
    page.locator("#files").get_by_role("link", name="src/app.py").click()
    page.get_by_role("link", name="Three tries").click()
    page.get_by_role("link", name="retry_call").click()
    expect(page.get_by_label("File, line or symbol")).to_have_value("src/app.py#retry_call")
    expect(page.locator("#commits")).to_contain_text("Retry webhooks after a timeout")


def test_unticking_a_change_updates_the_message_and_leaves_it_uncommitted(open_page, project):
    pruned = project.store("Pruned")
    project.commit()
    project.bottle.discard(pruned.id)
    unreviewed = project.store("Unreviewed")
    page = open_page(f"{SHOP}/changes")
    page.get_by_label("Select “Unreviewed”").uncheck()
    expect(page.get_by_label("Commit message")).to_have_value("Pillbox: discard 1 pill\n\n- Discarded: Pruned")
    page.get_by_role("button", name="Commit selected").dblclick()
    expect(page.locator("#notices")).to_contain_text("Committed as")
    assert project.git("status", "--porcelain") == f"?? {unreviewed.path}"


@pytest.fixture
def other_server():
    """The port of another loopback server, and the path and headers of each request that it gets."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append((self.path, dict(self.headers)))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<h1>Other</h1>")

        def log_message(self, *details):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as other:
        threading.Thread(target=other.serve_forever, args=(0.01,)).start()
        yield other.server_port, received
        other.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_server_on_another_port_receives_nothing_that_works(launch, url, project, other_server, host):
    port, received = other_server
    ours, theirs = url.replace("127.0.0.1", host), f"http://{host}:{port}"
    pill = project.store("Private", f"See [the app]({theirs}/linked).")
    with launch(False).new_context() as context:
        page = context.new_page()
        page.goto(f"{ours}{SHOP}/pills/{pill.id}?token={TOKEN}")
        page.get_by_role("link", name="the app").click()
        expect(page.locator("h1")).to_have_text("Other")
        assert page.evaluate("[document.referrer, document.cookie, localStorage.length]") == ["", "", 0]
        for path in ("/", SHOP, "/s/", f"/s/{'0' * 32}/"):
            page.goto(theirs + path)
        (cookie,) = context.cookies()
    assert len(received) >= 5
    assert not any(secret in str(received) for secret in (TOKEN, ROOT[3:], cookie["value"]))
    with httpx2.Client(base_url=ours, trust_env=False, timeout=60) as http:
        for _, headers in received:
            replayed = {name: value for name, value in headers.items() if name != "Host"}
            assert http.get(SHOP, headers=replayed).status_code == 401


def test_a_plain_address_leads_to_its_page_only_in_a_browser_that_is_signed_in(open_page, url, project):
    project.store("Private")
    page = open_page(SHOP)
    page.goto(f"{SHOP}/search?query=private")
    expect(page.locator("#results .title")).to_have_text("Private")
    expect(page).to_have_url(f"{url}{ROOT}{SHOP}/search?query=private")
    page.context.clear_cookies()
    page.goto(f"{SHOP}/search?query=private")
    expect(page).to_have_url(f"{url}{ROOT}{SHOP}/search?query=private")
    page.get_by_label("Link or token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#results .title")).to_have_text("Private")


def test_the_page_that_open_gives_the_browser_signs_it_in(launch, url, monkeypatch):
    opened = Queue()
    monkeypatch.setattr(server.webbrowser, "open", opened.put)
    # The page is removed once the browser's command has ended and this time has passed.
    loaded = threading.Event()
    monkeypatch.setattr(server, "time", SimpleNamespace(sleep=loaded.wait))
    server.open_in_browser(f"{url}/?token={TOKEN}")
    with launch(False).new_context() as context:
        page = context.new_page()
        page.goto(opened.get(timeout=60), wait_until="commit")
        expect(page.locator("h1")).to_have_text("shop")
    loaded.set()
