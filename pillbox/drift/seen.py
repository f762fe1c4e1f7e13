"""What a pill watches, and what someone saw there: the entries of `seen`.

An entry reads `src/auth.py#login definition 3fa2c91b7e4410 9ce1b2a4c0d1`. That is the piece of code, its kind, its
fingerprint, and the start of git's id for the file that held it. A fingerprint opens with two digits for the rules that
made it, so that one made by other rules is never taken for a change.

A folder has no id. If it had uncommitted changes, its entry ends in the fingerprint of the folder at HEAD instead.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, cast

Kind = Literal["definition", "lines", "file", "folder"]

GONE = "gone"

_ENTRY = re.compile(r"(.+) (definition|lines|file|folder) ([0-9a-f]{14}|gone)(?: ([0-9a-f]{12}))?")
# The `#` of JavaScript's `Class.#private` is part of the name.
_NAMED = re.compile(r"(.+?)#((?:#?[^#/.]+\.)*#?[^#/.]+)")


class Piece(NamedTuple):
    """A `definition` of this name, the blocks whose first `lines` hold this name, or a whole `file` or `folder`."""

    path: str
    kind: Kind
    name: str = ""


class Seen(NamedTuple):
    piece: Piece
    fingerprint: str
    blob: str = ""

    @property
    def is_gone(self) -> bool:
        return self.fingerprint == GONE

    @property
    def scheme(self) -> str:
        return self.fingerprint[:2]

    def matches(self, now: "Seen") -> bool:
        """The same digest or the same file is the same code, whichever rules read it."""
        is_same_file = now.piece.kind != "folder" and bool(now.blob) and self.blob == now.blob
        return is_same_file or self.fingerprint[2:] == now.fingerprint[2:]

    def __str__(self) -> str:
        path, kind, name = self.piece
        place = f"{path}#{name}" if name else path
        return f"{place} {kind} {self.fingerprint} {self.blob}".strip()


def can_be_written(piece: Piece) -> bool:
    """Not so for a name such as `operator/`, which would not be read back."""
    return [entry.piece for entry in parse([str(Seen(piece, GONE))])] == [piece]


def parse(entries: Iterable[str]) -> list[Seen]:
    """Whatever does not read as an entry is passed over. Its path then counts as seen by the pill's commit."""
    found = []
    for entry in entries:
        if match := _ENTRY.fullmatch(entry):
            path, kind, name = match[1], cast(Kind, match[2]), ""
            if kind in ("definition", "lines"):
                if not (named := _NAMED.fullmatch(path)):
                    continue
                path, name = named.groups()
            found.append(Seen(Piece(path, kind, name), match[3], match[4] or ""))
    return found
