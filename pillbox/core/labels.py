"""What git adds to a pill: its standing, and its drift."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from pillbox.drift import anchors
from pillbox.errors import PillboxError
from pillbox.git import standing
from pillbox.git.ledger import Head, Ledger
from pillbox.git.runner import NotFetched
from pillbox.index.pills import Citing
from pillbox.index.snapshot import Snapshot
from pillbox.model import Drift, Pill, amended


def label(
    index: Snapshot,
    ledger: Ledger | None,
    pills: Sequence[Pill],
    on_failure: Callable[[PillboxError], None] | None = None,
) -> list[Pill]:
    """Where git fails, the drift of each pill that cites a file is `unknown`."""
    if ledger is None or not pills:
        return list(pills)
    citing = [Citing.of(pill) for pill in pills if pill.files]
    try:
        with ledger.snapshot(with_history=bool(citing)) as head:
            labelled, findings = _with_standing(head, pills), anchors.drifted(index, head, citing)
    except PillboxError as error:
        if on_failure:
            on_failure(error)
        if isinstance(error, NotFetched):
            # A clone that lacks its older trees still has HEAD's.
            with suppress(PillboxError), ledger.snapshot() as head:
                pills = _with_standing(head, pills)
        return with_unknown_drift(pills)
    return [_with_drift(pill, findings[pill.path].drift) if pill.path in findings else pill for pill in labelled]


def with_unknown_drift(pills: Iterable[Pill]) -> list[Pill]:
    return [_with_drift(pill, [Drift(path=file, change="unknown") for file in pill.files]) for pill in pills]


def _with_standing(head: Head, pills: Sequence[Pill]) -> list[Pill]:
    standings = standing.standings(head, {pill.path: pill.version for pill in pills})
    return [amended(pill, standing=standings[pill.path]) for pill in pills]


def _with_drift(pill: Pill, drift: Iterable[Drift]) -> Pill:
    """A file that has lost a symbol is among `files_changed`, since the file itself is still there."""
    drift = tuple(drift)
    gone = tuple(each.path for each in drift if each.change == "gone" and not each.symbol)
    changed = {each.path: None for each in drift if each.change in ("changed", "gone") and each.path not in gone}
    return amended(pill, drift=drift, files_changed=tuple(changed), files_gone=gone)
