"""A pill that is worth showing, before it has been loaded."""

from typing import Literal, NamedTuple

from pillbox.recall.conversations import DOUBTED, TEXT, TITLE


class Pick(NamedTuple):
    """`file` is set if it was picked for citing that. Without `whole`, only its title is worth showing."""

    id: str
    path: str
    whole: bool
    reason: Literal["prompt", "error", "file", "edit", "pinned"]
    file: str = ""
    # Those that the edit has changed.
    symbols: tuple[str, ...] = ()
    # The agent has had its text already.
    is_known: bool = False

    @property
    def level(self) -> int:
        return DOUBTED if self.symbols else TEXT if self.whole else TITLE
