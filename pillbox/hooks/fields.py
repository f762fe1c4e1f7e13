"""Reading a client's JSON, in which any field may be missing or of the wrong type.

Each function takes the names that the clients have for one field, and gives the first value that is usable.
"""

import json
from typing import Any

Fields = dict[str, Any]


def text_field(fields: Fields, *names: str) -> str:
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and value:
            return value
    return ""


def number_field(fields: Fields, *names: str) -> int | None:
    for name in names:
        value = fields.get(name)
        if type(value) is int:
            return value
    return None


def list_field(fields: Fields, *names: str) -> list[Any]:
    for name in names:
        value = fields.get(name)
        if isinstance(value, list):
            return value
    return []


def object_field(fields: Fields, *names: str) -> Fields:
    """Cursor and older versions of Copilot send some objects as JSON inside a string."""
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and value.startswith("{"):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                continue
        if isinstance(value, dict):
            return value
    return {}
