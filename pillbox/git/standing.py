"""Whether a file of the bottle is committed, and whether the default branch has it."""

from contextlib import suppress

from pillbox.errors import PillboxError
from pillbox.files import disk
from pillbox.files.text import Unreadable, blob_id
from pillbox.git.ledger import Head, Ledger, at_head, fact
from pillbox.git.repository import Repository
from pillbox.model import Standing


def standings(head: Head, digests: dict[str, str]) -> dict[str, Standing | None]:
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
