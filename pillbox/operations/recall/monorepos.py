"""Recall from several bottles of one repository. `own` is the conversation's project."""

import os
from itertools import chain, zip_longest
from pathlib import Path

from pillbox.core import monorepo, places, registry
from pillbox.operations.recall.event import Event
from pillbox.operations.recall.picks import Pick, Recalled


def nearest_projects(own: Path, home: Path, event: Event) -> list[Path]:
    """The project of each file in hand."""
    root = monorepo.root_of(own) if event.touches else None
    if root is None:
        return []
    paths = [places.inside(root, event.folder, touch.path) for touch in event.touches]
    folders = dict.fromkeys((root / path).parent for path in paths if path)
    return [project for folder in folders if (project := monorepo.nearest(folder, own, home))]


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
