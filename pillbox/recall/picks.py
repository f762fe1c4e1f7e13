"""A pill that is worth showing, before it has been loaded."""

import os
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pillbox.recall.conversations import DOUBTED, TEXT, TITLE
from pillbox.recall.event import Event
from pillbox.store import location, registry

if TYPE_CHECKING:
    from pillbox.model import Pill


class Pick(NamedTuple):
    """`file` is set if it was picked for citing that. Without `whole`, only its title is worth showing."""

    id: str
    path: str
    whole: bool
    reason: Literal["prompt", "error", "file", "edit", "pinned"]
    file: str = ""
    # Those that the edit has changed.
    symbols: tuple[str, ...] = ()

    @property
    def level(self) -> int:
        return DOUBTED if self.symbols else TEXT if self.whole else TITLE


class Recalled(NamedTuple):
    """`pills` are best first. `counted` has, for each file, the ids of further pills that cite it."""

    pills: list[tuple[Pick, "Pill"]]
    counted: dict[str, list[str]]
    remind: bool


def nearest_projects(own: Path, home: Path, event: Event) -> list[Path]:
    """The project of each file in hand."""
    root = location.root_of(own) if event.touches else None
    if root is None:
        return []
    paths = [location.inside(root, event.folder, touch.path) for touch in event.touches]
    folders = dict.fromkeys((root / path).parent for path in paths if path)
    return [project for folder in folders if (project := location.nearest(folder, own, home))]


def merged(own: Path, home: Path, found: dict[Path, Recalled]) -> Recalled:
    """The bottles take turns. Each pill names its bottle, and files are from the conversation's own project."""
    from pillbox.model import Pill, from_bottle

    lists = []
    counted: dict[str, list[str]] = {}
    for project, recalled in found.items():
        name = registry.remember(home, project)
        files = {file: os.path.relpath(project / file, own).replace(os.sep, "/") for file in recalled.counted}
        lists.append(
            [(it._replace(file=files.get(it.file, "")), from_bottle(pill, name)) for it, pill in recalled.pills]
        )
        for file, ids in recalled.counted.items():
            counted.setdefault(files[file], []).extend(ids)
    firsts: dict[str, tuple[Pick, Pill]] = {}
    for pair in filter(None, chain.from_iterable(zip_longest(*lists))):
        firsts.setdefault(pair[0].id, pair)
    return Recalled(list(firsts.values()), counted, any(recalled.remind for recalled in found.values()))
