import os
import shutil
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.serving import NOTE_A_KEPT_PAGE, TOKEN, client_in, served

# Read now: each test runs with the PILLBOX_ variables cleared.
REQUIRED = os.environ.get("PILLBOX_REQUIRE_BROWSER") == "1"
NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
expect.set_options(timeout=20_000)


@pytest.fixture
def client(project):
    with client_in(project.path) as opened:
        yield opened


@pytest.fixture
def url(project):
    with served(project.path) as address:
        yield address


# Not for the session: while Playwright runs, no other event loop can.
@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """Gives a Chromium whose back/forward cache is on, or off."""
    if not (program := next(filter(None, map(shutil.which, NAMES)), None)):
        (pytest.fail if REQUIRED else pytest.skip)("The browser tests need Chromium on PATH (apt install chromium).")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield cache(
            lambda keeps_pages: playwright.chromium.launch(
                executable_path=program,
                env=environment,
                args=["--disable-gpu", "--disable-quic"],
                ignore_default_args=["--disable-back-forward-cache"] if keeps_pages else [],
            )
        )


@pytest.fixture
def open_page(launch, url):
    """Signs in. Afterwards it fails the test for a script error, a policy violation or a request to elsewhere."""
    faults, contexts = [], []

    def open_page(path, *, keeps_pages=False, server=url, **options):
        contexts.append(launch(keeps_pages).new_context(base_url=server, **{"locale": "en-GB"} | options))
        contexts[-1].add_init_script(NOTE_A_KEPT_PAGE)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(f"{server}/") or faults.append(request.url))
        page.goto(f"{path}?token={TOKEN}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
