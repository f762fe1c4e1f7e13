"""The bottles that this user has used, by name."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from pillbox.errors import PillboxError
from pillbox.format import disk, names, paths
from pillbox.format.text import storable
from pillbox.git.repository import find_git_directory
from pillbox.index import lock

_FILE = "bottles.json"
# By name, when each bottle's settings were written. A move keeps that time, and another project has its own.
_DATES = "cache/bottle-dates.json"


def known(home: Path) -> dict[str, Path]:
    """A damaged list counts as empty: each bottle is learned again when it is next used."""
    return {name: Path(place) for name, place in _read(home, _FILE).items()}


def stamp(home: Path) -> int | None:
    """Changes when a bottle is added or forgotten."""
    with suppress(OSError):
        return (home / _FILE).stat().st_mtime_ns
    return None


def name_of(home: Path, project: Path) -> str:
    """As `remember` gives it, but without adding the project to the list."""
    return _name(home, known(home), project)


def remember(home: Path, project: Path) -> str:
    """The project's name: its folder's, made unique. A moved project takes over the entry of its old place.

    A home that cannot be written stops no work.
    """
    name, date = name_of(home, project), _date(project)
    with suppress(PillboxError):
        paths.prepare_home_store(home)
        if known(home).get(name) != project or _read(home, _DATES).get(name) != date:
            with _changing(home) as bottles:
                name = _name(home, bottles, project)
                bottles[name] = project
                with suppress(PillboxError):
                    disk.write(home, _DATES, json.dumps(_read(home, _DATES) | {name: date}).encode())
    return name


def forget(home: Path, name: str) -> Path:
    with _changing(home) as bottles:
        if name not in bottles:
            raise PillboxError("bottle_not_found", "No bottle is named {name!r}. See `pillbox bottle list`.", name=name)
        return bottles.pop(name)


def _read(home: Path, file: str) -> dict[str, str]:
    data = disk.attempt(home, file)
    with suppress(ValueError, RecursionError):
        if isinstance(data, bytes) and isinstance(entries := json.loads(data), dict):
            return {name: value for name, value in sorted(entries.items()) if isinstance(value, str)}
    return {}


def _date(project: Path) -> str:
    with suppress(OSError, ValueError):
        return str((project / names.BOTTLE / names.SETTINGS).lstat().st_mtime_ns)
    return ""


def _name(home: Path, bottles: dict[str, Path], project: Path) -> str:
    for name, place in bottles.items():
        if place == project:
            return name
    for name, place in bottles.items():
        if place.name == project.name and _has_left(place) and _read(home, _DATES).get(name) == _date(project):
            return name
    base = storable(project.name) or "root"
    return next(name for number in count(1) if (name := base if number == 1 else f"{base}-{number}") not in bottles)


def _has_left(project: Path) -> bool:
    """Whether its folder is gone for good. Inside a repository, a checkout may bring it back."""
    try:
        project.lstat()
    except FileNotFoundError:
        return find_git_directory(project) is None
    except (OSError, ValueError):
        pass
    return False


@contextmanager
def _changing(home: Path) -> Iterator[dict[str, Path]]:
    with lock.named(home, "bottles"):
        bottles = known(home)
        yield bottles
        entries = {name: str(place) for name, place in bottles.items()}
        disk.write(home, _FILE, f"{json.dumps(entries, indent=2)}\n".encode())
