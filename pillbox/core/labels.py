"""What git adds to a pill: its standing, and its drift."""

from collections.abc import Sequence
from typing import NamedTuple

from pillbox.drift import anchors
from pillbox.errors import PillboxError
from pillbox.git import standing
from pillbox.git.ledger import Ledger
from pillbox.index.pills import Citing
from pillbox.index.snapshot import Snapshot
from pillbox.model import Pill, amended


class Labelled(NamedTuple):
    """After a `failure` of git's the pills have no labels, though they may have drifted."""

    pills: list[Pill]
    failure: PillboxError | None = None


def label(index: Snapshot, ledger: Ledger | None, pills: Sequence[Pill]) -> Labelled:
    if ledger is None or not pills:
        return Labelled(list(pills))
    citing = [Citing(pill.path, pill.id, pill.files) for pill in pills if pill.files]
    try:
        with ledger.snapshot(with_history=bool(citing)) as head:
            standings = standing.standings(head, {pill.path: pill.version for pill in pills})
            drifts = anchors.drifted(index, head, citing)
    except PillboxError as error:
        return Labelled(list(pills), error)
    labelled = []
    for pill in pills:
        changed, gone = drifts.get(pill.path, anchors.Drift())
        labelled.append(amended(pill, standing=standings[pill.path], files_changed=changed, files_gone=gone))
    return Labelled(labelled)
