"""How close in meaning each pill is to a prompt.

Loading the model takes far longer than all the rest of a hook. A running `pillbox mcp` has it loaded already, so it
answers this one question on a socket in the home store, which only its user can reach.
"""

import json
import os
import socket
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pillbox.errors import PillboxError
from pillbox.format import paths
from pillbox.recall import limits

if TYPE_CHECKING:
    from pillbox.store.bottle import Bottle
    from pillbox.store.workspace import Workspace

Closeness = dict[str, float]

# The model reads no further than this.
_LONGEST_TEXT = 3_000
# Raise it when the question or the answer changes.
_PROTOCOL = 1


def of_prompt(project: Path, home: Path, prompt: str) -> Closeness | None:
    """By path, for the closest pills. None if the model cannot answer now, so that keywords must."""
    text = prompt[:_LONGEST_TEXT]
    for path in _sockets(home).glob(f"{_prefix(project)}*"):
        try:
            return _ask(path, text)
        except ConnectionRefusedError:
            with suppress(OSError):
                path.unlink()  # Its server was killed.
        except (OSError, ValueError):
            return None
    from pillbox.store.bottle import Bottle

    with closing(Bottle(project, home, hurried=True)) as bottle:
        return _compute(bottle, text)


@contextmanager
def served(workspace: "Workspace") -> Iterator[None]:
    """Answer hooks about the default bottle meanwhile. Where there can be no socket, each hook loads the model."""
    listener = None
    with suppress(PillboxError):
        if paths.model_stamp(workspace.home) and (bottle := workspace.bottle()).semantic.enabled:
            path = _sockets(bottle.home) / f"{_prefix(bottle.directory)}{os.getpid()}"
            listener = _listen(path)
    if listener:
        threading.Thread(target=_serve, args=(listener, bottle), daemon=True).start()
    try:
        yield
    finally:
        if listener:
            with suppress(OSError):
                path.unlink()
            with suppress(OSError), listener:
                listener.shutdown(socket.SHUT_RDWR)


def _compute(bottle: "Bottle", text: str) -> Closeness | None:
    with bottle.snapshot() as view:
        return bottle.semantic.closeness(view.index, text)


def _sockets(home: Path) -> Path:
    return home / "cache" / "sockets"


def _prefix(project: Path) -> str:
    # Short, since the whole path of a socket may have only about 100 bytes.
    return f"{_PROTOCOL}{zlib.crc32(os.fsencode(project)):08x}-"


def _listen(path: Path) -> socket.socket | None:
    if not hasattr(socket, "AF_UNIX"):
        return None
    listener = socket.socket(socket.AF_UNIX)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        listener.bind(str(path))
        listener.listen()
    except OSError:
        listener.close()
        return None
    return listener


def _serve(listener: socket.socket, bottle: "Bottle") -> None:
    with suppress(OSError):
        while True:
            connection, _ = listener.accept()
            with suppress(OSError, ValueError, PillboxError), connection, connection.makefile("rb") as reader:
                connection.settimeout(limits.wait(limits.MODEL))
                text = str(json.loads(reader.readline(20 * _LONGEST_TEXT)))
                connection.sendall(json.dumps(_compute(bottle, text)).encode() + b"\n")


def _ask(path: Path, text: str) -> Closeness | None:
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as reader:
        connection.settimeout(limits.wait(limits.MODEL))
        connection.connect(str(path))
        connection.sendall(json.dumps(text).encode() + b"\n")
        answer: Closeness | None = json.loads(reader.readline())
        return answer
