"""Declares a tool's arguments, and bends what clients send toward the declared types."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pillbox.errors import invalid
from pillbox.format.fields import Field
from pillbox.model import MAX_BYTES


@dataclass(frozen=True)
class Argument:
    name: str
    type: Literal["string", "integer", "boolean", "array"]
    description: str = ""
    required: bool = False


def for_key(field: Field, description: str) -> Argument:
    if field.is_list:
        return Argument(field.name, "array", description)
    return Argument(field.name, "boolean" if field.type == "flag" else "string", description)


def schema(arguments: tuple[Argument, ...]) -> dict[str, Any]:
    """Plain types only. Some clients reject `anyOf` and nulls, and some drop defaults and bounds."""
    properties = {
        argument.name: {"type": argument.type}
        | ({"items": {"type": "string"}} if argument.type == "array" else {})
        | ({"description": argument.description} if argument.description else {})
        for argument in arguments
    }
    required = [argument.name for argument in arguments if argument.required]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def coerce(arguments: tuple[Argument, ...], given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments to call with. An optional one that is empty is left out: agents fill in defaults.

    A boolean that is false is kept, since its default may be true.
    """
    known = {argument.name: argument for argument in arguments}
    if unknown := [name[:60] for name in given if name not in known]:
        raise invalid(
            "Unknown argument {unknown}. This tool takes: {known}.",
            unknown=", ".join(unknown[:10]),
            known=", ".join(known) or "none",
        )
    if len(json.dumps(given, ensure_ascii=False).encode(errors="replace")) > MAX_BYTES:
        raise invalid(
            "The request is over the limit of {limit} MiB. Split it into several pills.", limit=MAX_BYTES >> 20
        )
    values = {}
    for name, argument in known.items():
        value = given.get(name)
        if value is None and argument.required:
            raise invalid("`{name}` is required. This tool takes: {known}.", name=name, known=", ".join(known))
        is_empty = value in (None, "", []) or (value is False and argument.type != "boolean")
        if argument.required or not is_empty:
            values[name] = _COERCIONS[argument.type](name, value)
    return {name: value for name, value in values.items() if value or value is False or known[name].required}


def _string(name: str, value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _integer(name: str, value: object) -> int:
    if not isinstance(value, bool) and (whole := re.fullmatch(r"\s*([+-]?\d{1,15})(\.0*)?\s*", str(value))):
        return int(whole[1])
    raise invalid("`{name}` must be a whole number, not {value:.80}.", name=name, value=json.dumps(value))


def _boolean(name: str, value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise invalid("`{name}` must be true or false, not {value:.80}.", name=name, value=json.dumps(value))
    return word in ("true", "yes", "1")


def _array(name: str, value: object) -> list[str]:
    if isinstance(value, str):
        text, value = value, re.split(r"[,\n]", value)
        if text.lstrip().startswith("["):
            with suppress(ValueError, RecursionError):
                value = json.loads(text)
    items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
    if any(isinstance(item, dict | list | bool) for item in items):
        raise invalid("`{name}` must be a list of strings, not {value:.80}.", name=name, value=json.dumps(value))
    return [text for item in items if (text := str(item).strip())]


_COERCIONS = {"string": _string, "integer": _integer, "boolean": _boolean, "array": _array}
