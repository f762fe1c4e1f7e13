"""Reads and writes a file that belongs to a client or a person, in its own encoding and through its links."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.format import disk, paths, text
from pillbox.setup.entries import Unsafe


@dataclass(frozen=True)
class File:
    """`target` is `path` with its links followed. A missing file has an empty `text`."""

    path: Path
    target: Path
    text: str
    mark: str
    encoding: str
    project: Path | None


def read(path: Path, project: Path | None) -> File:
    """`project` is None for a file of the user's own, whose links may lead anywhere."""
    target = Path(os.path.realpath(path))
    # A link may have come with a clone, and could lead to any of the user's files.
    if project and paths.project_file(project, path) is None:
        raise Unsafe(f"a link leads out of the project's files, to {target}")
    if os.path.lexists(target) and not os.path.isfile(target):
        raise Unsafe("it is not a file")
    content, encoding = _decoded(target)
    mark = "\ufeff" if content.startswith("\ufeff") else ""
    return File(path, target, content.removeprefix(mark), mark, encoding, project)


def write(file: File, content: str) -> None:
    """Empty content deletes the file."""
    target = file.target
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise Unsafe("it is read-only")
    if os.path.exists(target) and os.stat(target).st_nlink > 1:
        raise Unsafe("it has hard links, and saving it would part it from them")
    try:
        if not content and not file.path.is_symlink():
            _delete(file.path, file.project)
            return
        # The client would refuse an empty JSON file.
        content = content or ("{}\n" if file.path.suffix in (".json", ".jsonc") else "")
        disk.write(target.parent, target.name, text.encode(file.mark + content, file.encoding))
    except (OSError, UnicodeError, PillboxError) as error:
        cause = error.__cause__ or error
        raise Unsafe(f"it cannot be written: {getattr(cause, 'strerror', None) or cause}") from error


def _decoded(path: Path) -> tuple[str, str]:
    """A file's text and its encoding."""
    try:
        content, encoding = text.decode(disk.read(path.parent, path.name) or b"")
    except text.NotText as error:
        raise Unsafe("it is not UTF-8, nor UTF-16 with a byte order mark") from error
    except text.Unreadable as error:
        if isinstance(error.__cause__, OSError):
            raise Unsafe(f"it cannot be read: {error.__cause__.strerror}") from error
        raise Unsafe(f"it is over the limit of {text.MAX_FILE_BYTES >> 20} MiB") from error
    try:
        text.refuse_conflicts(text.unix_lines(content))
    except text.Unreadable as error:
        raise Unsafe("it has merge conflict markers") from error
    return content, encoding


def _delete(path: Path, project: Path | None) -> None:
    path.unlink()
    with suppress(OSError):
        for folder in path.parents if project else [path.parent]:
            if folder == project or folder.is_symlink():
                break
            folder.rmdir()
