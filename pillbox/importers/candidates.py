"""What a project already has that `pillbox import` could take. Only names are looked at, so that it is quick."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from pillbox.drift import work_tree
from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.git.repository import files_in
from pillbox.importers import ignoring
from pillbox.importers.agent_files import INSTRUCTIONS, RULE_SUFFIXES, RULES_FOLDER
from pillbox.importers.scopes import Scopes

_RECORDS = r"_?adrs?|decisions|decision[-_]records|architecture[-_]decisions"
_MEMORIES = r"\.claude/agent-memory|\.serena/memories"
_FOLDER = re.compile(
    rf"(?i)((?:[^/]+/)*?(?:{_RECORDS}|{_MEMORIES}|{RULES_FOLDER.pattern}))/.*\.(?:mdc?|adoc|asciidoc|rst)"
    r"|(\.engram|\.aim)/.*"
)
_RULE = re.compile(rf"(?:^|/)(?:{RULES_FOLDER.pattern})/.*\.md$")
_NOT_THE_PROJECTS_OWN = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|tests?|fixtures|testdata|\.pillbox)/")
# The user pastes these into a shell. A name that a clone chose must not pass for an option, a variable or a command.
_PLAIN_PATH = re.compile(r"[\w.][\w ./@+-]*")


def find(project: Path, variables: Mapping[str, str]) -> list[str]:
    """The team's files and folders, from the project's root. Those nearest to it come first."""
    scopes = Scopes.of_user(variables)
    found = set()
    for path in _paths(project):
        if (candidate := _candidate(path)) and not scopes.is_personal(project / path, project):
            found.add(candidate)
    own = [path for path in found if _PLAIN_PATH.fullmatch(path) and not _NOT_THE_PROJECTS_OWN.search(path)]
    without_links = [path for path in own if paths.project_file(project, path) == project / path]
    there = [path for path in without_links if os.path.exists(project / path)]
    return sorted(there, key=lambda path: (path.count("/"), path))


def instruction_files(project: Path, scopes: Scopes, known: set[str]) -> list[str]:
    """The team's files that are `known` to hold instructions or rules, or have such a file's name or place."""
    return sorted(
        path
        for path in (files_in(project) if ignoring.repository_of(project) else work_tree.walk(project))
        if path in known or (_is_named_for_agents(path) and not _NOT_THE_PROJECTS_OWN.search(path))
        if not scopes.is_personal(project / path, project)
        if paths.project_file(project, path) == project / path and os.path.isfile(project / path)
    )


def _is_named_for_agents(path: str) -> bool:
    return bool(INSTRUCTIONS.fullmatch(path.rpartition("/")[2]) or path.endswith(RULE_SUFFIXES) or _RULE.search(path))


def _candidate(path: str) -> str | None:
    if INSTRUCTIONS.fullmatch(path.rpartition("/")[2]):
        return path
    folder = _FOLDER.fullmatch(path)
    return folder[1] or folder[2] if folder else None


def _paths(project: Path) -> list[str]:
    if not ignoring.repository_of(project):
        patterns = ("*", "*/*", "doc*/*/*", ".*/*/*", ".claude/agent-memory/*/*")
        return [path.relative_to(project).as_posix() for pattern in patterns for path in project.glob(pattern)]
    try:
        return files_in(project)
    except PillboxError:
        # Without git's word on what is ignored, any file might be private. `init` names git's error itself.
        return []
