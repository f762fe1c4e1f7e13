"""Which files are one person's own: those of an agent's user-wide and local scopes, wherever they are kept."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Every hidden folder of the home is personal. These are named so that what they link to is personal too.
_IN_HOME = (
    *(".agents", ".aim", ".augment", ".claude", ".cline", ".clinerules", ".codeium", ".codex", ".continue"),
    *(".copilot", ".cursor", ".gemini", ".junie", ".kilocode", ".kiro", ".qwen", ".roo", ".serena", ".windsurf"),
    *("Cline/Rules", "Documents/Cline"),
    *(".cursorrules", ".windsurfrules", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
)
# A second account's folder, such as ~/.claude-work, is personal even while no variable points to it.
_OTHER_ACCOUNTS = (".claude[-_.]*", ".codex[-_.]*")
# Where Linux, macOS and Windows keep a user's settings, and the agents that keep theirs there.
_SETTINGS_IN_HOME = (".config", "Library/Application Support", "AppData/Roaming")
_SETTINGS_VARIABLES = ("XDG_CONFIG_HOME", "APPDATA")
_IN_SETTINGS = (
    *("amp", "claude", "crush", "github-copilot", "goose", "opencode", "zed"),
    *("Code/User", "Code - Insiders/User", "Cursor/User", "VSCodium/User"),
)
# Each variable that moves an agent's folder, and the path from its value to that folder.
_FOLDER_VARIABLES = {
    "CLAUDE_CONFIG_DIR": "",
    "CLINE_DIR": "",
    "CODEX_HOME": "",
    "COPILOT_HOME": "",
    "GEMINI_CLI_HOME": ".gemini",
    "KIRO_HOME": "",
    "OPENCODE_CONFIG_DIR": "",
    "SERENA_HOME": "",
}
# People link these into a repository of their dotfiles.
_OFTEN_LINKED = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "agent-memory", "memories", "rules", "steering")
_LOCAL_NAME = re.compile(r"(?i)\.(?:local|override)(?:\.instructions)?\.mdc?$")
_LOCAL_FOLDER = re.compile(r"(?i)/(?:agent-memory-local|\.serena/memories/global)/")


@dataclass(frozen=True)
class Scopes:
    """`user_wide` has the user's own folders and files. `claude_folders` are those that stand for ~/.claude.

    `homes` and `settings` have each folder both as it is spelled and as its links resolve.
    """

    user_wide: frozenset[Path]
    claude_folders: frozenset[Path]
    homes: frozenset[Path]
    settings: frozenset[Path]

    @classmethod
    def of_user(cls, variables: Mapping[str, str]) -> "Scopes":
        """`variables` is the environment, which only the command line reads."""
        home = Path.home()
        moved = {
            name: Path(os.path.abspath(os.path.expanduser(variables[name])))
            for name in (*_FOLDER_VARIABLES, *_SETTINGS_VARIABLES)
            if variables.get(name)
        }
        settings = [home / name for name in _SETTINGS_IN_HOME]
        settings += [moved[name] for name in _SETTINGS_VARIABLES if name in moved]
        places = [home / name for name in _IN_HOME]
        # A home folder that cannot be listed has no file that could be imported either.
        with suppress(OSError):
            places += [folder for pattern in _OTHER_ACCOUNTS for folder in home.glob(pattern)]
        places += [folder / name for folder in settings for name in _IN_SETTINGS]
        places += [moved[name] / below for name, below in _FOLDER_VARIABLES.items() if name in moved]
        places += [place / name for place in places for name in _OFTEN_LINKED if os.path.islink(place / name)]
        claude_folders = {_real(home / ".claude"), _real(moved.get("CLAUDE_CONFIG_DIR", home / ".claude"))}
        homes = _with_real([home])
        return cls(_with_real(places), frozenset(claude_folders), homes, _with_real(settings) - homes)

    def is_local(self, path: Path) -> bool:
        """Whether it is one person's file for one project, as CLAUDE.local.md is."""
        return bool(_LOCAL_NAME.search(path.name)) and self.user_wide.isdisjoint(path.parents)

    def is_personal(self, path: Path, project: Path | None) -> bool:
        path = Path(os.path.normpath(path))
        if _LOCAL_NAME.search(path.name) or _LOCAL_FOLDER.search(path.as_posix()):
            return True
        for place in (path, *path.parents):
            if place in self.user_wide:
                return True
            # Agents keep work trees in their own folders. The files of such a project are still the team's.
            if place == project:
                break
            # No list of agents is complete, so any folder where a program keeps its user's files counts.
            if place in self.settings or (place.parent in self.homes and place.name.startswith(".")):
                return not any(_real(folder) == project for folder in path.parents if folder.is_relative_to(place))
        return False


def _with_real(paths: list[Path]) -> frozenset[Path]:
    return frozenset({*paths, *map(_real, paths)})


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
