"""Records out of JSON, JSON Lines or a table, read with their place at hand for a message."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping

from pillbox.format.text import Unreadable
from pillbox.importers.batch import MAX_ITEMS

MAX_VALUES = 2_000_000

_SPACE = re.compile(r"[\s\ufeff]*")


class Row:
    """`what` names the record. Keys match whatever their letter case and underscores."""

    def __init__(self, value: object, what: str, line: int = 1) -> None:
        self.what = what
        self.line = line
        if not isinstance(value, Mapping):
            raise self.fault("is not an object")
        self._values = {_bare(key): item for key, item in value.items()}

    def __contains__(self, key: str) -> bool:
        return _bare(key) in self._values

    def has_value(self, key: str, value: str) -> bool:
        return self._values.get(_bare(key)) == value

    def fault(self, problem: str) -> Unreadable:
        return Unreadable(
            "{what} {problem}. Correct it, or export the source again.", self.line, what=self.what, problem=problem
        )

    def exact(self, key: str) -> str:
        value = self._values.get(_bare(key))
        if isinstance(value, bool) or not isinstance(value, str | int | float | None):
            raise self.fault(f"has a `{key}` that is not text")
        return "" if value is None else str(value)

    def text(self, *keys: str) -> str:
        """The first of these that has a value."""
        return next(filter(None, (self.exact(key).strip() for key in keys)), "")

    def digits(self, *keys: str) -> str:
        """A time as part of a key, whatever its punctuation."""
        return re.sub(r"\D", "", self.text(*keys)[:40])[:14]

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._values.get(_bare(key))
        if not isinstance(value, bool | None):
            raise self.fault(f"has a `{key}` that is not true or false")
        return default if value is None else value

    def texts(self, key: str) -> list[str]:
        values = self._list(key)
        if not all(isinstance(value, str | int | float) for value in values):
            raise self.fault(f"has `{key}` that are not text")
        return list(map(str, values))

    def rows(self, key: str) -> list["Row"]:
        if len(self._list(key)) > MAX_ITEMS:
            raise Unreadable(
                "`{key}` is over the limit of {max_items:,} records. Split it.", self.line, key=key, max_items=MAX_ITEMS
            )
        return [Row(value, f"Item {place} of `{key}`", self.line) for place, value in enumerate(self._list(key), 1)]

    def nested(self, key: str) -> "Row":
        """An object, or a text that holds one as JSON. It is empty if there is none."""
        value = self._values.get(_bare(key)) or {}
        if isinstance(value, str):
            try:
                value = json.loads(value, strict=False) or {}
            except (ValueError, RecursionError):
                raise self.fault(f"has a `{key}` that is not JSON") from None
        return Row(value, f"The `{key}` of {self.what[0].lower()}{self.what[1:]}", self.line)

    def completed_by(self, other: "Row", keys: Iterable[str]) -> "Row":
        """A copy that takes these keys from `other` where it has no value of its own."""
        missing = {_bare(key): other.exact(key) for key in keys if not self.exact(key) and other.exact(key)}
        return Row(self._values | missing, self.what, self.line) if missing else self

    def _list(self, key: str) -> list[object]:
        values = self._values.get(_bare(key))
        if not isinstance(values, list | None):
            raise self.fault(f"has `{key}` that are not a list")
        return values or []


def from_json(source: str) -> Iterator[Row]:
    """Each object of a text, whether they come one to a line, indented, or in one array."""
    if source.count("{") + source.count("[") > MAX_VALUES + len(source) // 100:
        raise Unreadable(
            "The JSON is over the limit of {max_values:,} objects and lists. Split it.", max_values=MAX_VALUES
        )
    decoder = json.JSONDecoder(strict=False)
    position, counted, line = 0, 0, 1
    while (space := _SPACE.match(source, position)) and (position := space.end()) < len(source):
        line += source.count("\n", counted, position)
        counted = position
        try:
            value, position = decoder.raw_decode(source, position)
        except json.JSONDecodeError as error:
            reason = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            message = f"The JSON is damaged or cut short ({reason}). Correct it, or export the source again."
            raise Unreadable(message, error.lineno) from error
        except RecursionError:
            raise Unreadable("The JSON nests past the limit. No known format is that deep.", line) from None
        except ValueError as error:
            raise Unreadable("The JSON has a number past the limit of digits. Correct it.", line) from error
        for each in value if isinstance(value, list) else [value]:
            yield Row(each, "The record", line)


def _bare(key: str) -> str:
    return key.strip().lower().replace("_", "")
