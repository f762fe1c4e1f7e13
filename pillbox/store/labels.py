"""What git adds to a pill: its standing, and its drift."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from pillbox.drift import findings
from pillbox.errors import PillboxError
from pillbox.format import disk
from pillbox.format.text import Unreadable, blob_id
from pillbox.git.ledger import Head, Ledger, at_head, fact
from pillbox.git.repository import Repository
from pillbox.git.runner import NotFetched
from pillbox.index.pills import Citing
from pillbox.index.snapshot import Snapshot
from pillbox.model import Drift, Pill, Standing, amended


def label(
    index: Snapshot,
    ledger: Ledger | None,
    pills: Sequence[Pill],
    on_failure: Callable[[PillboxError], None] | None = None,
) -> list[Pill]:
    """Where git fails, the drift of each pill that cites a file is `unknown`."""
    if ledger is None or not pills:
        return list(pills)
    citing = [Citing.of(pill) for pill in pills if pill.files and pill.watch]
    try:
        with ledger.snapshot() as head:
            labelled, drifted = _with_standing(head, pills), findings.drifted(index, head, citing)
    except PillboxError as error:
        if on_failure:
            on_failure(error)
        if isinstance(error, NotFetched):
            # A clone that lacks its older trees still has HEAD's.
            with suppress(PillboxError), ledger.snapshot() as head:
                pills = _with_standing(head, pills)
        return with_unknown_drift(pills)
    return [_with_drift(pill, drifted[pill.path].drift) if pill.path in drifted else pill for pill in labelled]


def with_unknown_drift(pills: Iterable[Pill]) -> list[Pill]:
    return [
        _with_drift(pill, [Drift(path=file, change="unknown") for file in pill.files if pill.watch]) for pill in pills
    ]


def _with_standing(head: Head, pills: Sequence[Pill]) -> list[Pill]:
    standings = standings_of(head, {pill.path: pill.version for pill in pills})
    return [amended(pill, standing=standings[pill.path]) for pill in pills]


def _with_drift(pill: Pill, drift: Iterable[Drift]) -> Pill:
    """A file that has lost a symbol is among `files_changed`, since the file itself is still there."""
    drift = tuple(drift)
    gone = tuple(each.path for each in drift if each.change == "gone" and not each.symbol)
    changed = {each.path: None for each in drift if each.change in ("changed", "gone") and each.path not in gone}
    return amended(pill, drift=drift, files_changed=tuple(changed), files_gone=gone)


def standings_of(head: Head, digests: dict[str, str]) -> dict[str, Standing | None]:
    """For each path with its digest. A committed file has none where there is no default branch."""
    merged: Standing | None = "merged" if fact(head, "default") else None
    found: dict[str, Standing | None] = dict.fromkeys(digests, "uncommitted")
    for path, file in at_head(head, digests).items():
        if file.object == digests[path] or _same_to_git(head.repository, path, file.object):
            found[path] = "unmerged" if file.is_unmerged else merged
    return found


def is_in_head(ledger: Ledger, path: str) -> bool:
    """False too where git cannot tell."""
    with suppress(PillboxError), ledger.snapshot() as snapshot:
        return path in at_head(snapshot, [path])
    return False


def _same_to_git(repository: Repository, path: str, blob: str) -> bool:
    """Git may have checked the file out with CRLF, or may name objects by SHA-256."""
    try:
        data = disk.read(repository.project, path) or b""
    except Unreadable:
        return False
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return blob in (blob_id(data, algorithm), blob_id(data.replace(b"\r\n", b"\n"), algorithm))
