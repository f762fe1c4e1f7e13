"""A bound on the HTML that links add. A link is a few characters to write, and can stand for thousands."""

_FOR_ANY_TEXT = 20_000
_PER_CHARACTER = 12


class Allowance:
    """For one text. Once it is spent, the text's other links are shown as plain words."""

    def __init__(self, text: str) -> None:
        self._left = _FOR_ANY_TEXT + _PER_CHARACTER * len(text)

    @property
    def is_spent(self) -> bool:
        return self._left <= 0

    def spend(self, *pieces: object) -> None:
        self._left -= sum(len(str(piece)) for piece in pieces)
