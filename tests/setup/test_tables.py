"""A client has a row in several tables, since the hook cannot afford to import setup. They must agree."""

import re
from pathlib import Path

import pytest

from pillbox.importers.agent_files import INSTRUCTIONS
from pillbox.recall import tools
from pillbox.recall.clients import MOMENTS, OWN_HOOK_FILES
from pillbox.setup.clients import NAMES, clients
from pillbox.setup.hooks import Hooks
from pillbox.setup.instruction_files import READERS
from pillbox.setup.machine import Machine

PROJECT = Path("/no-such-project")
CLIENTS = clients(PROJECT, Machine(Path("/no-such-home"), ("pillbox",), {}))
HOOKS = {name: client.hooks for name, client in CLIENTS.items() if isinstance(client.hooks, Hooks)}


def test_setup_accepts_the_name_of_every_client():
    assert tuple(CLIENTS) == NAMES, "Add it to NAMES in pillbox/setup/clients.py."


def test_every_client_of_a_project_is_given_the_instructions():
    of_a_project = {name for name, client in CLIENTS.items() if not client.server.personal}
    assert of_a_project == set(READERS), "List the files that it reads in READERS, in setup/instruction_files.py."


def test_an_import_takes_every_clients_instruction_file_for_one():
    # CONTEXT.md is too common a name for other things.
    names = {Path(name).name for reader in READERS.values() for name in reader.names} - {"CONTEXT.md"}
    unknown = [name for name in names if not INSTRUCTIONS.fullmatch(name)]
    assert unknown == [], "Add it to INSTRUCTIONS in importers/agent_files.py."


@pytest.mark.parametrize("hooks", HOOKS.values(), ids=HOOKS)
def test_the_hook_answers_every_event_that_setup_installs(hooks):
    answered = MOMENTS.get(hooks.format.client, {})
    unanswered = [event.name.lower() for event in hooks.format.events if event.name.lower() not in answered]
    assert unanswered == [], "Add them, in lower case, to the client's row of MOMENTS in recall/clients.py."


@pytest.mark.parametrize("hooks", HOOKS.values(), ids=HOOKS)
def test_the_hook_knows_every_tool_that_starts_it(hooks):
    known = tools.SHELL_TOOLS | tools.READ_TOOLS | tools.SEARCH_TOOLS | tools.EDIT_TOOLS
    known |= {*tools.STORING_TOOLS, *tools.SHOWING_TOOLS}
    named = {name for event in hooks.format.events for name in re.findall(r"(?<=[(|])\w+(?=[|)])", event.tools or "")}
    assert named, "Give its tool events a matcher, such as ^(Read|Edit)$, or every call will start a process."
    assert set(map(str.lower, named)) - known == set(), "Say what the tool does, in the sets of recall/tools.py."


def test_the_hook_looks_for_a_clients_own_hooks_where_setup_writes_them():
    written = {name: HOOKS[name].path.relative_to(PROJECT).as_posix() for name in OWN_HOOK_FILES}
    assert written == OWN_HOOK_FILES, "Correct OWN_HOOK_FILES in recall/clients.py."
