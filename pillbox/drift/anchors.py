"""A pill's anchors are the commits at which it was known to hold. It has drifted if HEAD differs from them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pillbox.files import names
from pillbox.git import ledger
from pillbox.git.ledger import Head
from pillbox.index import pills, prescriptions
from pillbox.index.pills import Citing
from pillbox.index.snapshot import Snapshot


class Drift(NamedTuple):
    """The cited files that differ from the pill's newest anchor."""

    changed: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()


def drifted(index: Snapshot, head: Head, citing: Sequence[Citing]) -> dict[str, Drift]:
    """By path, for those of the pills that have drifted. `head` must have its history."""
    if not citing:
        return {}
    # One git process now for every pill that the new commits concern, rather than one in each later search.
    new_folders = ledger.new_folders(head)
    everyone = [*citing, *pills.citing_in(index, new_folders)] if new_folders else citing
    anchors = _anchors(index, head, everyone)
    wanted = {f"{anchor}:{file}" for pill in everyone for anchor in anchors[pill.path] for file in pill.files}
    then = head.objects(wanted, new_folders)
    at_head = ledger.at_head(head, {file for pill in citing for file in pill.files})
    now = {path: file.object for path, file in at_head.items()}
    return {pill.path: drift for pill in citing if (drift := _compare(pill.files, anchors[pill.path], then, now))}


def _anchors(index: Snapshot, head: Head, citing: Sequence[Citing]) -> dict[str, list[str]]:
    """By path, oldest first: the commits that added the pill, its confirmations, and its prescription's summaries.

    A pill that is itself not committed yet, or whose confirmation is not, holds as of now and needs none.
    """
    folders = {names.folder_of(pill.path) for pill in citing}
    summaries = pills.summary_paths(index, folders)
    confirmations = defaultdict(list)
    for path, id in prescriptions.confirmations(index, folders):
        confirmations[names.folder_of(path), id].append(path)
    vouching = {
        pill.path: [pill.path, *confirmations.get((names.folder_of(pill.path), pill.id), ())] for pill in citing
    }
    added = ledger.additions(head, {*summaries, *(path for paths in vouching.values() for path in paths)})
    summed_up = defaultdict(list)
    for path in added.keys() & summaries:
        summed_up[names.folder_of(path)].append(added[path])
    anchors: dict[str, list[str]] = {}
    for path, witnesses in vouching.items():
        own = [added[witness] for witness in witnesses if witness in added]
        additions = own + summed_up.get(names.folder_of(path), []) if len(own) == len(witnesses) else []
        anchors[path] = [addition.commit for addition in sorted(additions)]
    return anchors


def _compare(files: tuple[str, ...], anchors: list[str], then: dict[str, str], now: dict[str, str]) -> Drift | None:
    differing: list[str] = []
    for anchor in anchors:
        differing = [file for file in files if then[f"{anchor}:{file}"] != now.get(file, "")]
        if not differing:
            break
    if not differing:
        return None
    return Drift(tuple(file for file in differing if file in now), tuple(file for file in differing if file not in now))
