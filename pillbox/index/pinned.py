"""A named query for the pinned pills, without loading them."""

from pillbox.index.snapshot import Snapshot, query


@query
def live(index: Snapshot) -> list[tuple[str, str]]:
    """Each one's id and path, newest first."""
    select = "SELECT id, path FROM pills WHERE pinned AND state = 'live' ORDER BY created DESC, id DESC"
    return list(index.db.execute(select))
