"""What the hook tells the server about where agents work, since a server stays in the folder where it started.

The notes are among the caches that a repository's work trees share. A lost one only makes the server ask.

Claude Code's subagents share one server, whose roots name only the main agent's folder. But a call has the same id
in the hook and in the request.
"""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from pillbox.git.repository import Repository

_KEPT_SECONDS = 86_400


def note_call(call: str, folder: Path) -> None:
    """The call with this id, which is about to reach the server, comes from an agent in that folder."""
    _write(folder, f"call-{_key(call)}", folder)


def of_call(call: str, own: Path) -> Path | None:
    notes = _notes(own)
    return _read(notes / f"call-{_key(call)}") if call and notes else None


def note_move(start: Path, tree: Path) -> None:
    """A conversation that began in the work tree `start` is at work in another."""
    _write(start, f"move-{_key(str(start))}-{_key(str(tree))}", tree)


def moves_from(start: Path, since: float) -> set[Path]:
    notes = _notes(start)
    found = [_read(note, since) for note in notes.glob(f"move-{_key(str(start))}-*")] if notes else []
    return set(filter(None, found))


def _notes(folder: Path) -> Path | None:
    repository = Repository.around(folder)
    return repository.for_project(repository.git.folder).main_cache / "whereabouts" if repository else None


def _write(beside: Path, name: str, folder: Path) -> None:
    if (notes := _notes(beside)) is None:
        return
    with suppress(OSError):
        notes.mkdir(parents=True, exist_ok=True)
        draft = notes / f"new-{os.getpid()}"
        draft.write_bytes(os.fsencode(folder))
        os.replace(draft, notes / name)
        for note in notes.iterdir():
            if time.time() - note.stat().st_mtime > _KEPT_SECONDS:
                note.unlink()


def _read(note: Path, since: float = 0) -> Path | None:
    with suppress(OSError):
        if note.stat().st_mtime >= since and os.path.isdir(folder := os.fsdecode(note.read_bytes())):
            return Path(folder)
    return None


def _key(text: str) -> str:
    """Safe as a file name. hashlib would take a hook longer to import than this is worth."""
    data = os.fsencode(ascii(text))
    return f"{zlib.crc32(data):08x}{zlib.crc32(data[::-1]):08x}"
