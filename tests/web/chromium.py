"""Ways to drive a page in a real Chromium."""

from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect


def press(page, key, notice):
    page.wait_for_load_state()
    page.keyboard.press(key)
    expect(page.locator(".notice")).to_contain_text(notice)
    page.wait_for_load_state()


class Tab:
    """Drives a page by Chromium's own protocol, since Playwright loses track of one that comes back from the cache."""

    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)

    def run(self, script):
        return self.session.send("Runtime.evaluate", {"expression": script})["result"].get("value")

    def wait_for(self, selector):
        for _ in range(400):
            # The question may meet a page that is being left.
            with suppress(Error):
                if self.run(f"document.readyState == 'complete' && !!document.querySelector('{selector}')"):
                    return
            self.page.wait_for_timeout(50)
        pytest.fail(f"No {selector} in: {self.run('document.body.innerText')}")

    def type(self, name, text):
        self.run(f"{{ const it = editor.elements.{name}; it.focus(); it.selectionStart = it.value.length; }}")
        self.session.send("Input.insertText", {"text": text})

    def navigate(self, script, expected):
        # The page may be left before the script's answer is sent.
        with suppress(Error):
            self.run(script)
        self.wait_for(expected)

    def save(self, expected):
        self.navigate("editor.requestSubmit()", expected)

    def leave(self, link, expected):
        self.navigate(f"document.querySelector('{link}').click()", expected)

    def go_back(self, expected="#editor"):
        """Whether the page came from the back/forward cache, even if it then loaded itself again."""
        self.run("sessionStorage.removeItem('was-kept')")
        self.navigate("history.back()", expected)
        return bool(self.run("sessionStorage.getItem('was-kept')"))
