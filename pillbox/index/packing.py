"""A pill's header as the index keeps it: JSON, by the table of fields."""

import json
import zlib
from datetime import datetime
from typing import Any

from pillbox.files.fields import FIELDS
from pillbox.model import Pill

_encode = json.JSONEncoder(default=datetime.isoformat, separators=(",", ":")).encode


def pack(pill: Pill) -> str:
    return _encode({field.name: value for field in FIELDS if (value := getattr(pill, field.name))})


def unpack(header: str) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(header)
    for field in FIELDS:
        if field.name in values:
            if field.type == "time":
                values[field.name] = datetime.fromisoformat(values[field.name])
            elif field.is_list:
                values[field.name] = tuple(values[field.name])
    return values


def checksum(path: str, digest: str, header: str, content: str) -> int:
    """SQLite notices damage to its own structures, but not to the values in them."""
    return zlib.crc32(f"{path}{digest}{header}{content}".encode())
