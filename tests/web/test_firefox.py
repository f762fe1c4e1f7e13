"""Firefox restores forms by rules of its own. These tests are skipped unless it and geckodriver are on PATH."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.web.serving import NOTE_A_KEPT_PAGE, SHOP, TOKEN, drifted

pytestmark = pytest.mark.skipif(not shutil.which("geckodriver"), reason="geckodriver is not on PATH")


class Firefox:
    """As much of WebDriver as these tests need."""

    def __init__(self, port, keeps_pages):
        self.port, self.path = port, "/session"
        # With no DNS, Firefox reaches only the test's server.
        preferences = {
            "browser.sessionhistory.max_total_viewers": 5 if keeps_pages else 0,
            "network.dns.disabled": True,
        }
        options = {"moz:firefoxOptions": {"args": ["-headless"], "prefs": preferences}}
        self.path += "/" + self.send("", capabilities={"alwaysMatch": options})["sessionId"]

    def send(self, command, method="POST", **body):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, self.path + command, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def run(self, script):
        return self.send("/execute/sync", script=script, args=[])

    def find(self, selector):
        for _ in range(400):
            if found := self.send("/elements", using="css selector", value=selector):
                return found[0]
            time.sleep(0.05)
        pytest.fail(f"No {selector} in: {self.run('return document.body.innerText')}")

    def type(self, selector, text):
        self.send(f"/element/{next(iter(self.find(selector).values()))}/value", text=text)

    def click(self, selector, times=1):
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        steps = [{"type": "pointerMove", "origin": self.find(selector), "x": 0, "y": 0}, *press * times]
        self.run(f"document.querySelector('{selector}').scrollIntoView({{ block: 'center' }})")
        self.send("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])


@pytest.fixture
def firefox(keeps_pages, tmp_path):
    log = tmp_path / "geckodriver.log"
    command = ["geckodriver", "--port", "0", "--websocket-port", "0", "--profile-root", tmp_path]
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=environment) as driver:
        try:
            while not (listening := re.search(r"Listening on \S+:(\d+)\n", log.read_text())):
                assert driver.poll() is None, log.read_text()
                time.sleep(0.05)
            browser = Firefox(int(listening[1]), keeps_pages)
            yield browser
            browser.send("", "DELETE")
        finally:
            driver.terminate()


@pytest.mark.parametrize("keeps_pages", [False, True])
def test_back_brings_the_files_text_and_a_double_click_takes_one_pill(url, firefox, project, keeps_pages):
    pill, *_ = drifted(project, "Alpha", "Beta", "Gamma")
    firefox.send("/url", url=f"{url}{SHOP}/review?token={TOKEN}")
    firefox.click(".item:nth-child(2) .danger", times=2)
    firefox.find(".notice")

    firefox.send("/url", url=f"{url}{SHOP}/pills/{pill.id}/edit")
    firefox.type("[name=content]", "Mine")
    firefox.click("#editor .primary")
    firefox.find(".notice:not(.earlier)")
    project.bottle.revise(pill.id, content="The agent's text", compound="trap")
    firefox.send("/back")
    firefox.find("[name=compound][value=trap]")
    firefox.type("[name=content]", " and more")
    firefox.click("#editor .primary")
    firefox.find(".notice:not(.earlier)")
    assert project.bottle.read(pill.id).content == "The agent's text and more"
    assert sorted(project.titles()) == ["Alpha", "Gamma"]


@pytest.mark.parametrize("keeps_pages", [False, True])
def test_back_to_review_shows_no_settled_card(url, firefox, project, keeps_pages):
    pill, *_ = drifted(project, "Alpha", "Beta", "Gamma")
    firefox.send("/url", url=f"{url}{SHOP}/review?token={TOKEN}")
    firefox.run(NOTE_A_KEPT_PAGE)
    firefox.click(f"#queue [href$={pill.id}]")
    firefox.click(".toolbar .danger")
    firefox.find(".notice")
    firefox.run("history.go(-2)")
    firefox.find(".item:nth-child(2):last-child")
    assert firefox.run("return 'was-kept' in sessionStorage") == keeps_pages
