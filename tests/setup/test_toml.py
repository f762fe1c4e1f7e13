import tomllib

import pytest

from pillbox.setup import toml
from pillbox.setup.entries import Unsafe

KEYS = ("mcp_servers", "pillbox")
ENTRY = {"command": "pillbox", "args": ["mcp"]}


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x" # why',
        '# top\r\n[mcp_servers.docs]\r\ncommand = "docs"\r\n\r\n[tui]\r\na = 1\r\n# end\r\n',
        "[mcp_servers]\n\n",
        'mcp_servers.docs.command = "docs"\n',
    ],
)
def test_adding_then_dropping_gives_back_every_character(text):
    added = toml.put(text, KEYS, ENTRY)
    assert tomllib.loads(added)["mcp_servers"]["pillbox"] == ENTRY
    assert toml.drop(added, KEYS) == text


def test_a_new_key_goes_above_the_next_tables_comment():
    ours, rest = '[mcp_servers.pillbox]\r\ncommand = "pillbox"\r\n', "\r\n# Colours\r\n[tui]\r\n"
    assert toml.put(ours + rest, KEYS, {"args": ["mcp"]}) == f'{ours}args = ["mcp"]\r\n{rest}'


def test_an_inline_table_is_edited_in_place():
    text = '# mine\nmcp_servers = { docs = { command = "docs" } }\n'
    added = toml.put(text, KEYS, ENTRY)
    assert tomllib.loads(added) == {"mcp_servers": {"docs": {"command": "docs"}, "pillbox": ENTRY}}
    dropped = toml.drop(added, KEYS)
    assert tomllib.loads(dropped) == tomllib.loads(text)
    assert dropped.startswith("# mine\n")


def test_dropping_takes_the_subtables_and_keeps_the_next_tables_comment():
    ours = '[mcp_servers.pillbox]\nargs = [\n  "mcp",\n]\n\n[mcp_servers.pillbox.env]\nA = "1"\n'
    assert toml.drop(f"a = 1\n\n{ours}\n# Colours\n[tui]\n", KEYS) == "a = 1\n\n# Colours\n[tui]\n"


@pytest.mark.parametrize("header", ['["mcp_servers"."pillbox"]', "[ 'mcp_servers' . pillbox ] # ours"])
def test_any_spelling_of_the_header_keeps_the_next_tables_comment(header):
    ours, rest = f'{header}\ncommand = "pillbox"\n', "\n# Colours\n[tui]\n"
    assert toml.put(ours + rest, KEYS, {"args": ["mcp"]}) == f'{ours}args = ["mcp"]\n{rest}'
    assert toml.drop(f"a = 1\n\n{ours}{rest}", KEYS) == f"a = 1\n{rest}"


@pytest.mark.parametrize("comma", [",", ""])
def test_a_list_keeps_its_comments_and_a_new_key_stays_with_its_table(comma):
    ours = f'[mcp_servers.pillbox]\nenv_vars = [\n  # Ours\n  "A", # why\n  "B"{comma} # last\n] # all\n'
    text = toml.put(f"{ours}\n# Colours\n[tui]\n", KEYS, {"env_vars": ["A", "B", "C"], "args": ["mcp"]})
    lines = '  # Ours\n  "A", # why\n  "B", # last\n  "C"'
    assert text.startswith(f"[mcp_servers.pillbox]\nenv_vars = [\n{lines}")
    assert text.endswith('] # all\nargs = ["mcp"]\n\n# Colours\n[tui]\n')


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.pillbox.command = "pillbox"\nmcp_servers.pillbox.env.A = "1"\nmcp_servers.docs.command = "d"\n',
        '[mcp_servers]\npillbox.command = "pillbox"\npillbox.cwd = "."\ndocs.command = "d"\n',
        '[mcp_servers]\npillbox = { command = "pillbox" }\ndocs = { command = "d" }\n',
        'mcp_servers = { pillbox = { command = "pillbox" }, docs = { command = "d" } }\n',
        '[mcp_servers.docs]\ncommand = "d"\n[mcp_servers.pillbox]\ncommand = "pillbox"',
        '[mcp_servers.pillbox]\ncommand = "p"\n[mcp_servers.pillbox.env]\nA = "1"\n[mcp_servers.docs]\ncommand = "d"\n',
        '[mcp_servers.pillbox]\ncommand = "p"\n[mcp_servers.docs]\ncommand = "d"\n[mcp_servers.pillbox.env]\nA = "1"\n',
        '[mcp_servers.pillbox]\ncommand = "pillbox"\n[other]\n[mcp_servers.docs]\ncommand = "d"\n',
    ],
)
def test_the_table_is_changed_and_dropped_however_it_is_written(text):
    rest = "\n# Colours\n[tui]\nshade = nan\n"
    changed = toml.put(text + rest, KEYS, ENTRY)
    assert tomllib.loads(changed)["mcp_servers"]["pillbox"].items() >= ENTRY.items()
    dropped = toml.drop(changed, KEYS)
    assert tomllib.loads(dropped)["mcp_servers"] == {"docs": {"command": "d"}}
    assert changed.endswith(rest) and dropped.endswith(rest)


@pytest.mark.parametrize("text", ["a = 1\na = 2", "a = ", "mcp_servers = 3", "[[mcp_servers]]"])
def test_what_cannot_be_edited_safely_is_refused(text):
    with pytest.raises(Unsafe):
        toml.put(text, KEYS, ENTRY)
