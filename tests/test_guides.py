"""The commands in the README and the guides.

A `console` block is run, in a copy of the project that examples/demo.py leaves behind. A page's blocks run in order,
in the same copy. Its ids, commits, dates and paths stand for whatever is printed in their place, and an id that was
printed can be typed in a later command. `…` stands for the rest of a line, or by itself for any number of lines.
A command in an `sh` block is not run, but it must be one that Pillbox accepts.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from pillbox.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ID = r"\b[prc](?=[a-z]*\d)[0-9a-hjkmnp-tv-z]{10}\b"
# How a guide writes something that differs between runs, and what may be printed in its place.
VARYING = {
    ID: r"([prc][0-9a-z]{10})",
    r"\b(?=[a-f]*\d)[0-9a-f]{8,40}\b": r"[0-9a-f]{8,40}",
    r"\b\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?Z)?)?": r"\d{4}-\d\d(?:-\d\d(?:[T ][\d:]+Z)?)?",
    r"/home/you": r"/\S*?",
    r"…": r".*",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pattern_of(expected):
    pieces = []
    for line in expected.splitlines():
        if line.strip() == "…":
            pieces.append(r"(?:.*\n)*?")
            continue
        for piece in re.split(f"({'|'.join(VARYING)})", line.rstrip()):
            stands_for = [printed for written, printed in VARYING.items() if re.fullmatch(written, piece)]
            pieces.append(stands_for[0] if stands_for else re.escape(piece))
        pieces.append(r" *\n")
    return "".join(pieces) + r"\s*"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([sys.executable, ROOT / "examples" / "demo.py", "--keep", folder], check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_a_guides_commands_print_what_it_shows(page, demo, home):
    shop = shutil.copytree(demo / "second", home / "shop")
    shutil.copytree(demo / "home" / ".pillbox" / "capsules", home / ".pillbox" / "capsules")
    real_ids = {}
    for block in blocks(page, "console"):
        for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            typed = re.sub(ID, lambda id: real_ids.get(id[0], id[0]), command)
            done = subprocess.run(
                ["bash", "-c", f"exec 2>&1; {typed}"],
                cwd=shop,
                env=os.environ,
                input="",
                capture_output=True,
                text=True,
            )
            printed = re.fullmatch(pattern_of(expected), done.stdout)
            assert printed, f"$ {command}\n{done.stdout}"
            real_ids.update(zip(re.findall(ID, expected), printed.groups(), strict=True))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_a_guides_other_commands_have_only_options_that_exist(page):
    for line in re.findall(r"^pillbox (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        command, words = cli, shlex.split(line, comments=True)
        while isinstance(command, click.Group) and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)} | {
            "--help",
            "-",
        }
        assert {word.partition("=")[0] for word in words if word.startswith("-")} <= known, line


@pytest.mark.parametrize(
    ("expected", "printed", "matches"),
    [
        ("[p7ze3jygjq8] Use…\n…\nEnd\n", "[pabcdefghjk] Use PKCE\none\ntwo\nEnd\n", True),
        ("[p7ze3jygjq8] Use PKCE\n", "[pabcdefghjk] Use OAuth\n", False),
        ("One\n", "One\nTwo\n", False),
    ],
)
def test_only_what_varies_between_runs_may_differ(expected, printed, matches):
    assert bool(re.fullmatch(pattern_of(expected), printed)) == matches
