"""What the menu says of a bottle on every page: its branch, and how many changes are not committed."""

from contextlib import suppress
from typing import NamedTuple

from pillbox.errors import PillboxError
from pillbox.operations import uncommitted
from pillbox.web.site import Site


class Standing(NamedTuple):
    """`changes` is a question mark where git cannot say. The Changes page then gives the reason."""

    in_git: bool = False
    branch: str | None = None
    changes: int | str = 0


def of(site: Site, name: str | None) -> Standing:
    # The page may be the one that says why the bottle cannot be opened.
    with suppress(PillboxError):
        if name and (repository := (bottle := site.bottle(name)).repository()):
            with suppress(PillboxError):
                return Standing(True, repository.branch(), uncommitted.count(bottle))
            return Standing(True, repository.branch(), "?")
    return Standing()
