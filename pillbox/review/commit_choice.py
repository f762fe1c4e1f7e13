"""The uncommitted changes of several bottles of one repository, for a person to choose from."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pillbox.errors import Stale
from pillbox.review import commit as committing
from pillbox.review.changes import Change, Group, Uncommitted
from pillbox.review.commit import Chosen, Outcome
from pillbox.store.bottle import Bottle
from pillbox.store.monorepo import Covered, Member


class Row(NamedTuple):
    """One change, with the bottle and the group that it is in."""

    member: Member
    pending: Uncommitted
    group: Group
    change: Change

    @property
    def key(self) -> str:
        """Two bottles may both have a `.pillbox/README.md`, so a key starts with the way to its bottle."""
        return self.member.prefix + self.change.key

    @property
    def version(self) -> str:
        return self.pending.version(self.change)


class Choice:
    """`rows` has every change at one moment, by its key, and bottle by bottle."""

    def __init__(self, covered: Covered) -> None:
        self._pending = {member: Uncommitted(member.bottle) for member in covered.members}
        rows = [
            Row(member, pending, group, change)
            for member, pending in self._pending.items()
            for group in pending.groups
            for change in group.changes
        ]
        self.rows = {row.key: row for row in rows}

    def brought_by(self, keys: Collection[str]) -> list[Row]:
        """The other rows that would be committed with these, since they share a file."""
        return [
            self.rows[chosen.member.prefix + change.key]
            for chosen in self._chosen(keys)
            for change in chosen.pending.brought_by(chosen.changes)
        ]

    def bottles_of(self, keys: Collection[str]) -> list[Bottle]:
        return [chosen.member.bottle for chosen in self._chosen(keys)]

    def suggested_message(self, keys: Collection[str]) -> str:
        return committing.suggested_message([group for it in self._chosen(keys) for group in it.going().groups])

    def require_seen(self, versions: Mapping[str, str]) -> None:
        """Each of these rows must still have the version at which a person saw it."""
        if any(key not in self.rows or self.rows[key].version != version for key, version in versions.items()):
            raise Stale("conflict", "The changes are no longer those that were shown. Look at them again.")

    def commit(self, keys: Collection[str], message: str | None) -> Outcome:
        """One commit, whichever bottles the rows are in."""
        chosen = self._chosen(keys)
        for each in chosen:
            committing.require_ready(each.member)
        return committing.commit_chosen(chosen, message)

    def _chosen(self, keys: Collection[str]) -> list[Chosen]:
        changes: dict[Member, list[Change]] = {}
        for row in (self.rows[key] for key in keys if key in self.rows):
            changes.setdefault(row.member, []).append(row.change)
        return [Chosen(member, self._pending[member], own) for member, own in changes.items()]
