"""Finds the pills about a file that they do not cite, since the code has moved there."""

from pillbox.drift import anchors
from pillbox.format import names
from pillbox.git import ledger
from pillbox.git.ledger import Head
from pillbox.index import pills
from pillbox.index.filters import covering
from pillbox.index.snapshot import Snapshot


def pills_moved_to(index: Snapshot, head: Head, files: tuple[str, ...]) -> tuple[str, ...]:
    """The pills' paths. Only those whose files were touched since the last call are looked at again."""
    known, touched = ledger.followed(head), ledger.touched(head)
    citing = pills.live_citing(index) if "" in touched else pills.live_citing_any(index, touched)
    citing += pills.citing_at(index, [pill for to, pill in known if to in touched or _overlaps(to, files)])
    # A pill that a merge has just brought may cite a path that moved long ago.
    citing += pills.citing_in(index, [path for path in touched if path.partition("/")[0] == names.BOTTLE])
    findings = anchors.drifted(index, head, citing)
    # `drifted` has noted the moves, so nothing is left to follow from these paths.
    head.note_followed((), touched)
    destinations = [(path, it.moved_to) for path, finding in findings.items() for it in finding.drift if it.moved_to]
    return tuple(sorted({path for path, destination in destinations if _overlaps(destination, files)}))


def _overlaps(destination: str, files: tuple[str, ...]) -> bool:
    return destination in covering(files) or not covering((destination,)).isdisjoint(files)
