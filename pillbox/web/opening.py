"""What an edit form held when it was opened.

It is in the form's address. After Back, a browser may load the form afresh and put the old typing into it, and the
address is the only thing that then still belongs to that typing.
"""

import secrets
from typing import NamedTuple, Self

from pillbox.operations.forms import Draft

# Matches no value, so that a save which differs from the file in this field is a conflict.
_UNKNOWN = "x"


class Opening(NamedTuple):
    """`key` tells one opening of a form from another. `digests` are those of its draft."""

    key: str
    digests: tuple[str, ...]

    @classmethod
    def of(cls, draft: Draft) -> Self:
        return cls(secrets.token_hex(6), draft.digests())

    @classmethod
    def parse(cls, written: str) -> Self | None:
        key, *digests = written.split(".")
        return cls(key, tuple(digests)) if len(digests) == len(Draft().digests()) else None

    def shown_again(self, draft: Draft) -> "Opening":
        """For the same form, loaded again with `draft`. A field that has changed may hold either value."""
        if self.digests == draft.digests():
            return self
        pairs = zip(self.digests, draft.digests(), strict=True)
        return Opening(secrets.token_hex(6), tuple(old if old == new else _UNKNOWN for old, new in pairs))

    def __str__(self) -> str:
        return ".".join([self.key, *self.digests])
