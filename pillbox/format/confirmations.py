"""What a confirmation says beside each id. It stands in comments, so that the file is still a YAML list of ids.

- p7ze3jygjq8  # saw 5d41402abc4b for drift
  # title: Use PKCE for the CLI
  # by: Second developer
  # reason: Only the port has changed.
  # seen: src/auth/login.py#login definition 3fa2c91b7e4410 9ce1b2a4c0d1
"""

import re
from typing import Literal, NamedTuple, Self

from pillbox.format import names
from pillbox.format.text import digest
from pillbox.model import Pill

# A confirmation `for drift` answers a flag, and one `as distinct` a pair of near-duplicates. Any other does both.
Purpose = Literal["", "for drift", "as distinct"]

# Release 2 wrote further digests after the first.
_SAW = r"(?P<saw>[0-9a-f]{12})(?: [0-9a-f]{12})*(?: (?P<purpose>for drift|as distinct))?"
_DETAIL = r"(?:title|by|reason|seen): .*"
_IN_FILE = rf"(?m)^- (?P<id>{names.ID.pattern}) +# saw (?P<first>{_SAW}) *$(?P<rest>(?:\n *# {_DETAIL})*)"


class Note(NamedTuple):
    """`saw` is a digest of the pill as it was confirmed. One that was written by hand has none."""

    saw: str = ""
    purpose: Purpose = ""
    title: str = ""
    by: str = ""
    reason: str = ""
    seen: tuple[str, ...] = ()

    @classmethod
    def parse(cls, written: str) -> Self:
        first, *rest = written.split("\n")
        if not (opening := re.fullmatch(_SAW, first)):
            return cls()
        details = [line.partition(": ")[::2] for line in rest]
        said = {key: value for key, value in details if key in ("title", "by", "reason")}
        purpose: Purpose = opening["purpose"] or ""  # type: ignore[assignment]
        return cls(opening["saw"], purpose, seen=tuple(value for key, value in details if key == "seen"), **said)

    def __str__(self) -> str:
        details = [("title", self.title), ("by", self.by), ("reason", self.reason), *(("seen", it) for it in self.seen)]
        return "\n".join([f"{self.saw} {self.purpose}".strip(), *(f"{key}: {it}" for key, it in details if it)])

    def vouches_for(self, pill: Pill) -> bool:
        """Whether it says that the pill, with its present text and citations, is true of some code."""
        # Release 2 wrote one of the last two.
        texts = ("", version_of(pill), pill.content_digest, digest([pill.content, *pill.files, *pill.symbols]))
        return self.purpose != "as distinct" and self.saw in texts


def version_of(pill: Pill) -> str:
    """What a new confirmation `saw`. A new title or pin leaves it as it is."""
    return digest([pill.content_digest, *pill.files, *pill.symbols])


def notes_in(source: str) -> dict[str, str]:
    """By id, each note as `Note.parse` takes it."""
    return {it["id"]: it["first"] + re.sub(r"\n *# ", "\n", it["rest"]) for it in re.finditer(_IN_FILE, source)}


def line_for(id: str, note: str) -> str:
    return f"- {id}  # saw {note}".replace("\n", "\n  # ") + "\n" if note else f"- {id}\n"
