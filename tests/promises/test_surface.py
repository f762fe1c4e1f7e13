"""A program written against a release keeps working in every later one."""

import json
import re
from dataclasses import replace

import click
import pytest

from pillbox.mcp.arguments import Argument
from pillbox.mcp.tools import TOOLS
from tests.promises import reference, surface

FROZEN = json.loads(reference.FROZEN.read_text())


def test_nothing_public_is_removed_or_changed_incompatibly(home):
    assert surface.breaks(FROZEN, surface.current(home), reference.unreleased_notes()) == []


def test_whatever_is_public_is_frozen(home):
    assert surface.current(home) == FROZEN, "If you mean to keep this for good, run scripts/reference."


def test_the_snapshot_notices_a_break(home, monkeypatch):
    tools = {name: tool for name, tool in TOOLS.items() if name != "bottle_list"}
    tools["capsule_discard"] = replace(tools["capsule_discard"], arguments=(Argument("why", "string", required=True),))
    monkeypatch.setattr(surface, "TOOLS", tools)
    monkeypatch.setattr("pillbox.Bottle.read", lambda self, id: None)
    assert surface.breaks(FROZEN, surface.current(home)) == [
        "Bottle.read lost ref=None",
        "tool bottle_list is gone",
        "tool capsule_discard lost id: string",
        "tool capsule_discard now requires why",
    ]


@pytest.mark.parametrize(
    ("notes", "broken"),
    [
        ("- `bottle_list` is gone.\n- `pillbox pill\n  show` has no `--ref` now.", []),
        ("`bottle_list` is gone.", ["pillbox pill show lost --ref: text"]),
        ("- `bottle_list` and `pillbox pill show`.\n- `--ref`.", ["pillbox pill show lost --ref: text"]),
        ("`pillbox pill show` has no `--ref`. See bottle_list, or `bottle_lists`.", ["tool bottle_list is gone"]),
    ],
)
def test_a_name_may_go_only_if_the_upgrade_notes_name_it_with_its_owner(notes, broken):
    frozen = {"tool bottle_list": surface.part([]), "pillbox pill show": surface.part(["--ref: text"])}
    assert surface.breaks(frozen, {"pillbox pill show": surface.part([])}, notes) == broken


def test_the_reference_pages_and_the_schemas_say_what_the_code_does():
    for page, text in (*reference.pages(), *reference.schemas()):
        assert page.read_text(encoding="utf-8") == text, "Run scripts/reference."


def test_the_reference_has_every_option_and_argument_under_its_owner():
    def sections(name):
        return (reference.DOCS / name).read_text(encoding="utf-8").split("\n### `")[1:]

    for path, command in surface.commands():
        if not isinstance(command, click.Group):
            [text] = [text for text in sections("commands.md") if re.match(f"{path}[ `]", text)]
            options = {max(each.opts, key=len) for each in command.params if isinstance(each, click.Option)}
            assert options - set(re.findall(r"--[\w-]+", text)) <= {"--bottle", "--json"}, path
    for name, tool in TOOLS.items():
        [text] = [text for text in sections("tools.md") if text.startswith(f"{name}`")]
        assert {each.name for each in tool.arguments} <= set(re.findall(r"`(\w+)`", text)), name


def test_every_command_takes_a_bottle_and_has_an_example():
    for path, command in surface.commands():
        options = {name for each in command.params for name in each.opts}
        prints_data = not isinstance(command, click.Group) and path not in (
            "pillbox hook",
            "pillbox mcp",
            "pillbox serve",
        )
        assert options >= {"--bottle", *["--json"] * prints_data}, path
        assert re.search(rf"Examples?:\n(.*\n)*.*{path}", command.help), path


def anchors_of(page):
    """As GitHub makes them from the headings: lower case, with no punctuation, and hyphens for spaces."""
    text = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [reference.DOCS.parent / "README.md", *sorted(reference.DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_the_docs_link_only_to_what_exists(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
    assert page.name == "README.md" or f"(docs/{page.name})" in (reference.DOCS.parent / "README.md").read_text(
        encoding="utf-8"
    )


def test_the_python_pages_example_runs(project, monkeypatch, capsys):
    monkeypatch.chdir(project.path)
    exec(re.search(r"```python\n(.*?)```", (reference.DOCS / "python.md").read_text(), re.DOTALL)[1], {})
    assert "Use PKCE for the CLI" in capsys.readouterr().out
