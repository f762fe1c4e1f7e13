"""Which program the name `pillbox` starts. Clients and hooks find it on PATH, where another may have that name."""

import os
import re
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pillbox.model import Fault
from pillbox.setup.clients import Machine

SECONDS_TO_ANSWER = 3.0
# Every release of ours answers `--version` in this form. The Rust program's answer has no comma.
_OUR_ANSWER = re.compile(r"pillbox, version \d")
_LONGEST_ANSWER = 200
_LARGEST_LAUNCHER = 1 << 20
_FOLDER_VARIABLES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PILLBOX_HOME", "PWD")


@dataclass(frozen=True)
class OnPath:
    """An `unknown` program gave no answer, or was not safe to ask."""

    state: Literal["ours", "other", "unknown", "missing"]
    path: str | None = None
    fault: Fault | None = None


def identify(machine: Machine) -> OnPath:
    path = shutil.which("pillbox", path=machine.variables.get("PATH", ""))
    if path is None:
        message = "`pillbox` is not on PATH, so clients and hooks cannot start it."
        return OnPath("missing", fault=Fault(message, _how_to_add(machine)))
    if _starts_this_installation(path, machine):
        return OnPath("ours", path)
    # A relative path leads into the working directory, whose files may be a stranger's.
    answer = _ask_for_version(path, machine) if os.path.isabs(path) else ""
    if _OUR_ANSWER.match(answer):
        return OnPath("ours", path)
    fix = f"{_how_to_add(machine, before=Path(path).parent)} Then restart your clients."
    if answer:
        message = (
            f"The `pillbox` on PATH, {path}, is another program, such as the Rust one of the same name. "
            "Clients and hooks would run it instead of this Pillbox."
        )
        return OnPath("other", path, Fault(message, f"Rename or uninstall that program. {fix}"))
    message = f"The `pillbox` on PATH, {path}, may be broken or another program. Clients and hooks would run it."
    return OnPath("unknown", path, Fault(message, f"Repair, rename or uninstall that program. {fix}"))


def is_our_launcher(path: str) -> bool:
    """The script or .exe that an installer writes names the module that it runs."""
    return b"pillbox.__main__" in _start_of(path)


def _how_to_add(machine: Machine, before: Path | None = None) -> str:
    program, *arguments = machine.command
    if arguments:
        return "Install this Pillbox's command, with `pipx install .` in its source folder."
    if before is None:
        return f"Add {Path(program).parent} to PATH."
    return f"To keep both, put {Path(program).parent} before {before} on PATH."


def _starts_this_installation(path: str, machine: Machine) -> bool:
    """It is our own launcher, a link to it, or a script that names it."""
    program, *arguments = machine.command
    if arguments:
        return False
    with suppress(OSError):
        if os.path.samefile(path, program):
            return True
    script = os.fsdecode(_start_of(path)) if os.name == "posix" else ""
    for spelling in ("$HOME", "${HOME}", "~"):
        script = script.replace(f"{spelling}/", f"{machine.home}/")
    runs_it = rf"""^(exec )?["']?{re.escape(program)}["']? "\$@"$"""
    return script.startswith("#!") and re.search(runs_it, script, re.MULTILINE) is not None


def _start_of(path: str) -> bytes:
    # Opening a named pipe would wait for ever.
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(_LARGEST_LAUNCHER)
    return b""


def _ask_for_version(path: str, machine: Machine) -> str:
    """The first line of the answer, or nothing.

    The Rust program also keeps its data in `.pillbox/` and `~/.pillbox/`, so it is given a scratch folder as both
    its working directory and its home. It gets neither our input nor our terminal.
    """
    with suppress(OSError), tempfile.TemporaryDirectory(prefix="pillbox-", ignore_cleanup_errors=True) as scratch:
        variables = {name: value for name, value in machine.variables.items() if not name.startswith("XDG_")}
        variables |= dict.fromkeys(_FOLDER_VARIABLES, scratch)
        # A Pillbox from `pip install --user` has its code under the real home.
        variables["PYTHONUSERBASE"] = site.getuserbase()
        process = subprocess.Popen(
            [path, "--version"],
            cwd=scratch,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            return _first_line(process)
        finally:
            _end(process)
    return ""


def _first_line(process: subprocess.Popen[bytes]) -> str:
    lines = []

    def read() -> None:
        assert process.stdout
        with process.stdout as output:
            lines.append(output.readline(_LONGEST_ANSWER))

    # On Windows, only a thread can give up on a pipe.
    reading = threading.Thread(target=read, daemon=True)
    reading.start()
    reading.join(SECONDS_TO_ANSWER)
    return b"".join(lines).decode(errors="replace").strip()


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):
        process.wait(SECONDS_TO_ANSWER)
