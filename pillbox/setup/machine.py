"""The machine that setup runs on: its folders, its programs, and which of them the name `pillbox` starts."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pillbox.model import Fault


@dataclass(frozen=True)
class OnPath:
    """The `pillbox` that clients and hooks find. `other` is any file but the one that starts this Pillbox."""

    state: Literal["ours", "other", "missing"]
    path: str | None = None
    fault: Fault | None = None


@dataclass(frozen=True)
class Machine:
    """`command` starts this Pillbox by an absolute path. `variables` is the environment."""

    home: Path
    command: tuple[str, ...]
    variables: Mapping[str, str]
    platform: str = sys.platform

    def has(self, program: str) -> bool:
        return self._which(program) is not None

    def folder(self, variable: str, default: str) -> Path:
        return Path(self.variables.get(variable) or self.home / default)

    def pillbox_on_path(self) -> OnPath:
        """Another `pillbox` is never run to ask what it is. The Rust one writes to `.pillbox/` too."""
        path = self._which("pillbox")
        if path is None:
            message = "`pillbox` is not on PATH, so clients and hooks cannot start it."
            return OnPath("missing", fault=Fault(message, self._how_to_add()))
        if os.path.samefile(path, self.command[0]):
            return OnPath("ours", path)
        message = (
            f"The `pillbox` on PATH, {path}, is not this one, and clients and hooks would run it. "
            "It may be another program, such as the Rust one of the same name."
        )
        fix = (
            "Unless it starts Pillbox too, rename or uninstall it. "
            f"{self._how_to_add(before=Path(path).parent)} Then restart your clients."
        )
        return OnPath("other", path, Fault(message, fix))

    def _which(self, program: str) -> str | None:
        return shutil.which(program, path=self.variables.get("PATH", ""))

    def _how_to_add(self, before: Path | None = None) -> str:
        program, *arguments = self.command
        if arguments:
            return "Install this Pillbox's command, with `pipx install .` in its source folder."
        if before is None:
            return f"Add {Path(program).parent} to PATH."
        return f"To keep both, put {Path(program).parent} before {before} on PATH."
