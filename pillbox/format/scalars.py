"""One value of a header, between YAML and text. Every value is a string: nothing is retyped."""

import re

from pillbox.format.text import Unreadable

QUOTED = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')""")

_INDICATORS = frozenset("\"'[]{}|>&*!%@`,#")
_RETYPED = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan"})
_SAFE_START = re.compile(r"[^\W\d_]|[._]+[^\W\d_]")
_SIMPLY_QUOTED = re.compile(r'"([^"\\]*)"')
_COMMENT = re.compile(r"(?:^|(?<=\s))#(?:\s|$)")
_ITEM = re.compile(r"""\s*+(?:"([^"]*+)"|'([^']*+)')\s*+(?:,|$)|((?:\{[^{}]*+\}|[^,])++)""")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\t": "\\t"}
_MAX_DEPTH = 20


def write(value: str) -> str:
    """The value as YAML that every reader takes for this same string."""
    ordinary = value.isprintable() and value == value.strip() and value.lower() not in _RETYPED
    if ordinary and _SAFE_START.match(value) and is_plain(value):
        return value
    return '"' + "".join(map(_escape, value)) + '"'


def _escape(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def is_plain(raw: str) -> bool:
    """Whether YAML reads this line as the very text that was typed."""
    return not (
        raw[:1] in _INDICATORS
        or raw[:2] in ("- ", "? ", "-", "?")
        or ": " in raw
        or " #" in raw
        or "\t" in raw
        or raw.endswith(":")
    )


def split_comment(raw: str) -> tuple[str, str]:
    """A value and its comment. `bug #12` is all value: but for after quotes, a comment has a space after its `#`."""
    if "#" not in raw:
        return raw, ""
    if (quoted := QUOTED.match(raw)) and raw[quoted.end() :].lstrip()[:1] in "#":
        return quoted[0], raw[quoted.end() :]
    if comment := _COMMENT.search(raw):
        value = raw[: comment.start()].rstrip()
        return value, raw[len(value) :]
    return raw, ""


def split_commas(typed: str) -> list[str]:
    """The items of a list on one line. A comma in quotes, or in a glob's braces, parts nothing."""
    return [item for groups in _ITEM.findall(typed) if (item := "".join(groups).strip())]


def read(raw: str, line: int) -> tuple[str, bool]:
    """The value of a line that is not plain, and whether a YAML reader would need quotes around it to agree."""
    typed = split_comment(raw)[0]
    if simple := _SIMPLY_QUOTED.fullmatch(typed):
        return simple[1], False
    if raw[0] in "\"'" and isinstance(value := load(typed, line), str):
        return value, False
    closer = {'"': '"', "[": "]", "{": "}"}.get(raw[0])
    if closer and closer not in raw[1:]:
        raise Unreadable("The {mark} is never closed. Close it, or put the value in quotes.", line, mark=raw[0])
    if raw[0] == typed[-1:] == '"' and '"' not in typed[1:-1]:
        return typed[1:-1], True  # A Windows path, say, whose backslashes are no escapes.
    return typed, not is_plain(typed)


def load(source: str, line: int) -> str | list[str] | None:
    """A string or a flat list of them. None if YAML reads anything else, or nothing."""
    import yaml

    values: list[str] = []
    listed = False
    try:
        # Events, not objects: this stops at the first nested value, however deep the rest goes.
        for event in yaml.parse(f"key: {source}\n", getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent) and not (event.anchor or event.tag):
                values.append(event.value)
            elif isinstance(event, yaml.SequenceStartEvent) and not listed:
                listed = True
            elif isinstance(event, yaml.NodeEvent) and values:
                return None
    except (yaml.YAMLError, ValueError, OverflowError):
        return None
    if any("\ud800" <= character <= "\udfff" for value in values for character in value):
        raise Unreadable("The value escapes half of a character. Type the character itself.", line)
    return values[1:] if listed else values[1] if len(values) == 2 else None


def references(source: str, line: int) -> tuple[set[str], set[str]]:
    """The anchors that a value defines, and the aliases that it uses."""
    import yaml

    anchors: set[str] = set()
    aliases: set[str] = set()
    depth = 0
    too_deep = Unreadable(
        "The value nests past the limit of {max_depth} levels. Flatten it.", line, max_depth=_MAX_DEPTH
    )
    try:
        for event in yaml.parse(f"key: {source}\n", getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise too_deep
            if isinstance(event, yaml.NodeEvent) and event.anchor:
                (aliases if isinstance(event, yaml.AliasEvent) else anchors).add(event.anchor)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        # libyaml reads ahead, and may meet its own limit before it has given us an event.
        if "nesting" in str(error):
            raise too_deep from error
    return anchors, aliases
