"""The header key `imported`, which tells a change in a pill's source from a change made to the pill."""

from dataclasses import dataclass, replace

from pillbox.format import fields, names, text
from pillbox.format.header import Header
from pillbox.model import Pill

KEY = "imported"
HEADER_KEYS = (*fields.PILL_KEYS, KEY)
# A stamp has a short digest of each of these, in this order. Only ever add to the end.
FIELDS = (
    "title",
    "content",
    "compound",
    "author",
    "created",
    "files",
    "supersedes",
    "pinned",
    "discarded",
    "when",
    "watch",
)
# No import gives these, so a pill that has one was edited.
_NEVER_IMPORTED = [it for it in fields.FIELDS if it.name == "symbols" or (it.settable and it.name not in FIELDS)]
_DIGEST = 5


@dataclass(frozen=True)
class Stamp:
    """`digests` has each field as the source last gave it. `wording` is an instruction's `Item.wording`.

    A pill whose header has no stamp gets one that is not `is_written`.
    """

    digests: dict[str, str]
    wording: str = ""
    is_written: bool = True

    def __str__(self) -> str:
        return "".join(self.digests.values()) + (f"-{self.wording}" if self.wording else "")

    @property
    def says_gone(self) -> bool:
        """Whether an import found that the text had left its source."""
        return self.digests["discarded"] == _DISCARDED

    def has_compound(self, compound: str) -> bool:
        return self.digests["compound"] == _digest(compound)

    def as_gone(self) -> "Stamp":
        return replace(self, digests=self.digests | {"discarded": _DISCARDED})

    def is_edited(self, pill: Pill) -> bool:
        """Whether someone has changed the pill, other than by discarding or restoring it."""
        now = digests(pill)
        has_own_keys = any(getattr(pill, field.name) != field.default for field in _NEVER_IMPORTED)
        return has_own_keys or any(now[key] != self.digests[key] for key in FIELDS if key != "discarded")


def read(data: bytes, pill: Pill) -> Stamp:
    """A stamp may lack digests. The text then counts as imported, and `pinned` and the like as set by a person."""
    written, _, wording = Header(text.plain(data)).text(KEY).partition("-")
    unmarked = digests(replace(pill, pinned=False, discarded=False, when=(), watch=True))
    last = {key: written[place * _DIGEST :][:_DIGEST] or unmarked[key] for place, key in enumerate(FIELDS)}
    return Stamp(last, wording, bool(written))


def digests(pill: Pill) -> dict[str, str]:
    values = {key: getattr(pill, key) for key in FIELDS}
    values |= {"files": "\n".join(pill.files), "when": "\n".join(pill.when)}
    values["supersedes"] = " ".join(sorted(pill.supersedes))
    return {key: _digest(value) for key, value in values.items()}


def _digest(value: object) -> str:
    return names.derived_id("p", str(value or ""))[1 : 1 + _DIGEST]


_DISCARDED = _digest(True)
NOT_DISCARDED = _digest(False)
