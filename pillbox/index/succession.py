"""Which pills are hidden by others, and who stands in for each."""

from graphlib import CycleError, TopologicalSorter

from pillbox.index.connection import IN_LIST, Connection, json_list

_LINKS = "SELECT pills.id, target, state FROM supersedes JOIN pills USING (row)"


def update(db: Connection, ids: set[str]) -> None:
    """Settle `successors` and the `superseded` state for every pill linked, however remotely, to `ids`."""
    if not db.value("SELECT EXISTS (SELECT 1 FROM supersedes) OR EXISTS (SELECT 1 FROM successors)"):
        return
    family, links = _family(db, ids)
    members = json_list(family)
    present = set(db.column(f"SELECT id FROM pills WHERE id {IN_LIST} AND +state != 'discarded'", members))
    replacers: dict[str, set[str]] = {}
    for source, target in links:
        if target in present:
            replacers.setdefault(target, set()).add(source)
    successors = _successors(replacers)
    db.execute(f"DELETE FROM successors WHERE id {IN_LIST}", (members,))
    db.executemany(
        "INSERT INTO successors VALUES (?, ?)", [(id, successor) for id in successors for successor in successors[id]]
    )
    db.execute(f"UPDATE pills SET state = 'live' WHERE id {IN_LIST} AND +state = 'superseded'", (members,))
    db.execute(
        f"UPDATE pills SET state = 'superseded' WHERE id {IN_LIST} AND +state = 'live'", (json_list(successors),)
    )


def _family(db: Connection, ids: set[str]) -> tuple[set[str], set[tuple[str, str]]]:
    family: set[str] = set()
    links = set()
    while ids:
        family |= ids
        query = f"{_LINKS} WHERE pills.id {IN_LIST} UNION ALL {_LINKS} WHERE target {IN_LIST}"
        found = db.execute(query, [json_list(ids)] * 2).fetchall()
        links |= {(source, target) for source, target, state in found if state != "discarded"}
        ids = {id for source, target, _ in found for id in (source, target)} - family
    return family, links


def _successors(replacers: dict[str, set[str]]) -> dict[str, set[str]]:
    try:
        order = list(TopologicalSorter(replacers).static_order())
    except CycleError:
        above = {id: _reachable(replacers, id) for id in replacers}
        return _successors({id: {each for each in replacers[id] if id not in above.get(each, ())} for id in replacers})
    successors: dict[str, set[str]] = {}
    for id in order:
        if replacers.get(id):
            successors[id] = {
                successor for replacer in replacers[id] for successor in successors.get(replacer, {replacer})
            }
    return successors


def _reachable(replacers: dict[str, set[str]], start: str) -> set[str]:
    seen: set[str] = set()
    edge = replacers[start]
    while edge:
        seen |= edge
        edge = {further for id in edge for further in replacers.get(id, ())} - seen
    return seen
