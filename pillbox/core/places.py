"""Which project a caller means, and where its caches are. A hook needs this before it loads anything else."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pillbox.core import registry
from pillbox.errors import PillboxError
from pillbox.files import disk, location, names
from pillbox.git.repository import Repository


class LeftOut(PillboxError):
    """The project has a bottle, but a sparse checkout has not brought it."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(
            "bottle_not_found",
            "This sparse checkout leaves out the project's bottle. "
            f"Run `git sparse-checkout add {repository.bottle}` in {repository.git.folder}.",
        )


def locate(given: str, home: Path, here: str = "") -> Path:
    """The project for a known bottle's name, or for a folder from `here`.

    The name wins, unless such a folder has its own bottle.
    """
    folder = location.directory(os.path.join(here, os.path.expanduser(given)))
    if is_name(given) and not location.has_bottle(folder, home) and (place := registry.known(home).get(given)):
        if not location.has_bottle(place, home):
            raise no_bottle(place)
        return place
    return find_project(folder, home)


def find_project(start: Path, home: Path) -> Path:
    try:
        return location.find_project(start, home)
    except PillboxError as error:
        raise (left_out(start) if error.code == "bottle_not_found" else None) or error from None


def no_bottle(project: Path) -> PillboxError:
    return left_out(project) or location.no_bottle(project)


def left_out(folder: Path, *, or_above: bool = True) -> LeftOut | None:
    """`pillbox init` would be the wrong advice there: it gives an empty memory."""
    repository = Repository.around(folder)
    with suppress(PillboxError):
        while repository and not repository.leaves_out_bottle():
            repository = Repository.around(repository.project.parent) if or_above and repository.prefix else None
        return LeftOut(repository) if repository else None
    return None


def require_usable(project: Path) -> None:
    """A checkout can take the bottle away, or bring a newer format, between any two calls."""
    if os.path.islink(folder := f"{project}{os.sep}{names.BOTTLE}"):
        raise PillboxError("storage_error", f"{folder}: {disk.LINK}")
    settings = disk.attempt(project, f"{names.BOTTLE}/{names.SETTINGS}")
    if settings is None:
        raise no_bottle(project)
    # Nearly every bottle has the file as `init` wrote it, which needs no parser.
    if isinstance(settings, bytes) and settings.strip() != b"format: 1":
        from pillbox.files import formats

        formats.require_format(settings)


def is_name(given: str) -> bool:
    return given not in (".", "..", "~") and "/" not in given and os.sep not in given


def cache_folder(project: Path, home: Path) -> Path:
    repository = Repository.around(project)
    if repository and repository.has_directory():
        return repository.cache
    return cache_without_git(project, home)


def cache_without_git(project: Path, home: Path) -> Path:
    return home / "cache" / names.derived_id("r", ascii(str(project)))


def usable(setting: str | None) -> str:
    """Nothing for a setting such as `${workspaceFolder}` that the client left unexpanded."""
    return "" if not setting or re.search(r"\$\{[^}]*\}", setting) else setting.strip()


def is_on(setting: str | None) -> bool:
    """A feature is on unless its variable turns it off."""
    return (setting or "").strip().lower() not in ("0", "false", "no", "off")


def inside(project: Path, folder: str, path: str) -> str | None:
    """`path`, which is absolute or from `folder`, as a path from the project's root. None if it lies outside."""
    whole = os.path.normpath(os.path.join(folder, path))
    for spelling in (whole, os.path.realpath(whole)):
        if spelling.startswith(f"{project}{os.sep}"):
            return spelling[len(str(project)) + 1 :].replace(os.sep, "/")
    return None
