"""A pill that is worth showing, before it has been loaded."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from pillbox.operations.recall.conversations import DOUBTED, TEXT, TITLE

if TYPE_CHECKING:
    from pillbox.model import Pill


class Pick(NamedTuple):
    """`file` is set if it was picked for citing that. Without `whole`, only its title is worth showing."""

    id: str
    path: str
    whole: bool
    reason: Literal["prompt", "error", "file", "edit", "pinned"]
    file: str = ""
    # Those that the edit has changed.
    symbols: tuple[str, ...] = ()

    @property
    def level(self) -> int:
        return DOUBTED if self.symbols else TEXT if self.whole else TITLE


class Recalled(NamedTuple):
    """`pills` are best first. `counted` has, for each file, the ids of further pills that cite it."""

    pills: list[tuple[Pick, "Pill"]]
    counted: dict[str, list[str]]
    remind: bool
