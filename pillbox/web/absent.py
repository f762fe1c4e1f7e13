"""What a page says of a project whose bottle is no longer there."""

import shlex

from pillbox.errors import PillboxError
from pillbox.operations.absence import Absence
from pillbox.web.language import Language


def as_error(language: Language, name: str, absent: Absence) -> PillboxError:
    return PillboxError("bottle_not_found", _sentence(language, name, absent))


def _sentence(language: Language, name: str, absent: Absence) -> str:
    match absent.reason:
        case "folder_gone":
            return language.say(
                "The folder `{folder}` is gone. If it was moved, run `pillbox status` in its new place. To take it off the list, run `pillbox bottle forget {name}`.",  # noqa: E501
                folder=absent.folder,
                name=shlex.quote(name),
            )
        case "forbidden":
            return language.say("Pillbox is not allowed into `{folder}`. Check its permissions.", folder=absent.folder)
        case "not_on_branch":
            return language.say(
                "The project in `{folder}` is on `{branch}`, which has no bottle. Switch to a branch that has one, or merge that branch.",  # noqa: E501
                folder=absent.folder,
                branch=absent.branch,
            )
        case "deleted_but_committed":
            return language.say(
                "The bottle was deleted from `{folder}`, but git still has it. To bring it back, run `git checkout HEAD -- .pillbox` there.",  # noqa: E501
                folder=absent.folder,
            )
        case "deleted":
            return language.say(
                "The bottle was deleted from `{folder}`. To start a new one, run `pillbox init` there.",
                folder=absent.folder,
            )
