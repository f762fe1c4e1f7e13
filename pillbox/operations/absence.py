"""What has become of a known project whose bottle is no longer there."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pillbox.core import places
from pillbox.errors import PillboxError
from pillbox.files import location, names
from pillbox.git.repository import Repository


@dataclass(frozen=True)
class Absence:
    """A folder that was moved leaves no trace, so it is `folder_gone` like one that was deleted."""

    folder: Path
    reason: Literal["folder_gone", "forbidden", "not_on_branch", "deleted_but_committed", "deleted"]
    branch: str = ""


def absence(project: Path, home: Path) -> Absence | None:
    """None while the bottle is there, or only left out of a sparse checkout, which its own error says."""
    if location.has_bottle(project, home) or places.left_out(project):
        return None
    try:
        (project / names.BOTTLE / names.SETTINGS).lstat()
    except PermissionError:
        return Absence(project, "forbidden")
    except (OSError, ValueError):
        pass
    with suppress(PillboxError):
        if found := _according_to_git(project):
            return found
    return Absence(project, "deleted" if project.is_dir() else "folder_gone")


def _according_to_git(project: Path) -> Absence | None:
    if not (repository := Repository.around(project)):
        return None
    settings = f"{repository.bottle}/{names.SETTINGS}"
    head, committed = repository.git.objects(["HEAD", f"HEAD:{settings}"])
    if committed:
        return Absence(project, "deleted_but_committed") if project.is_dir() else None
    # In a monorepo, the branch may lack the project's whole folder.
    others = repository.git.text("for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes").split()
    if others and any(repository.git.objects([f"{commit}:{settings}" for commit in others])):
        return Absence(project, "not_on_branch", repository.branch() or head[:8])
    return None
