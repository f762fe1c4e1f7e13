"""Where a command's JSON is described only by its help, the help names every key."""

import re

import pytest

from pillbox.setup.clients import NAMES
from tests.cli.test_learn import write_log


def keys_in(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item)}
    if isinstance(value, dict):
        return set(value) | keys_in(list(value.values()))
    return set()


@pytest.mark.parametrize(
    "command",
    ["status", "setup claude-code codex", "import notes", "conversations", "conversations --mark-read"],
)
def test_the_help_names_every_key_of_the_json(project, home, command):
    project.run("setup", "claude-code")
    for folder in ("api", "notes"):
        (project.path / folder).mkdir()
    project.run("init", "api")
    (project.path / "notes/cents.md").write_text("# Money\n\nUse cents.\n")
    (project.path / "notes/unknown.xyz").write_text("?")
    (project.path / ".pillbox/broken.md").write_text("---\ntitle: Never closed\n")
    write_log(project, home, "cents", type="user", message={"role": "user", "content": "We use cents here."})
    write_log(project, home, "unknown", type="utterance", words="We use tabs here.")

    words = command.split()
    keys = keys_in(project.json(*words)) - set(NAMES)
    described = project.run(words[0], "--help").stdout.partition("Keys with --json:")[2]

    assert keys and keys <= set(re.findall(r"\w+", described))
