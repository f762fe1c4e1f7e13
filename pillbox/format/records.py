"""The model as JSON, for `--json` and for HTTP."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pillbox.format.dates import write_time
from pillbox.model import Hit, Pill

# What Pillbox keeps on a record for its own use.
_INTERNAL = ("screened", "content_digest", "baseline", "is_in_submodule")


def record(value: object) -> Any:
    """Plain lists, dictionaries and scalars. A hit is its pill's fields with its own beside them."""
    if is_dataclass(value):
        found = {
            field.name: record(getattr(value, field.name)) for field in fields(value) if field.name not in _INTERNAL
        }
        if isinstance(value, Hit):
            return found.pop("pill") | found
        return found | {"state": value.state} if isinstance(value, Pill) else found
    if isinstance(value, Mapping):
        return {key: record(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [record(item) for item in value]
    if isinstance(value, datetime):
        return write_time(value)
    return str(value) if isinstance(value, Path) else value
