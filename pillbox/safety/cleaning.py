"""Checks and cleans what a caller wants stored, before any of it is written."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pillbox.errors import invalid
from pillbox.format import fields
from pillbox.format.paths import inside_project
from pillbox.format.text import bounded, listed, one_line, trim, unix_lines
from pillbox.model import MAX_CONTENT, MAX_PATH, MAX_TITLE
from pillbox.safety.credentials import redact


class Cleaner:
    """Cleans the fields of one write, and remembers the kinds of credential that it took out."""

    def __init__(self) -> None:
        self.redacted: tuple[str, ...] = ()

    def header(self, given: Mapping[str, Any], project: Path) -> dict[str, Any]:
        """The keys that `given` sets, each cleaned by its type.

        Callers fill in what they do not mean to set, so None and an empty value are left out.
        """
        cleaned: dict[str, Any] = {}
        for name, value in given.items():
            field = fields.BY_NAME.get(name)
            if field is None or not field.settable:
                raise invalid("`{name}` is not a field that can be set.", name=name)
            if value is None:
                continue
            if field.is_guard:
                value = guard_entries(name, value)
            match field.type:
                case "text" if value.strip():
                    cleaned[name] = self.line(name, value, field.limit or MAX_TITLE)
                case "paths" if paths := cited_paths(value, project, field):
                    cleaned[name] = tuple(dict.fromkeys(map(self.text, paths)))
                case "ids" if ids := listed(value):
                    cleaned[name] = tuple(ids)
                case "lines" if lines := listed(value):
                    cleaned[name] = self._lines(field, lines)
                case "flag":
                    cleaned[name] = bool(value)
        return cleaned

    def line(self, name: str, value: str, limit: int = MAX_TITLE) -> str:
        value = one_line(bounded(name, value.strip(), limit))
        if not value:
            raise invalid("`{name}` is empty. Give a few words.", name=name)
        return self.text(value)

    def content(self, value: str, name: str = "content") -> str:
        return self.text(bounded(name, trim(unix_lines(value)), MAX_CONTENT))

    def text(self, value: str) -> str:
        value, kinds = redact(value)
        self.redacted = tuple(dict.fromkeys(self.redacted + kinds))
        return value

    def _lines(self, field: fields.Field, given: list[str]) -> tuple[str, ...]:
        given = list(dict.fromkeys(given))
        if field.limit and len(given) > field.limit:
            raise invalid(
                "`{name}` has {count:,} entries, and the limit is {limit}. Keep those that matter most.",
                name=field.name,
                count=len(given),
                limit=field.limit,
            )
        return tuple(dict.fromkeys(self.line(field.name, line) for line in given))


def guard_entries(name: str, given: Iterable[str]) -> list[str]:
    """An entry that could hold no call is refused, since its writer would believe that the rule is in force."""
    entries = [given] if isinstance(given, str) and given else list(given)
    for entry in entries:
        if not entry.strip():
            raise invalid("`{name}` has an empty entry. Fill it in, or leave it out.", name=name)
        if "\n" in entry.strip():
            raise invalid("`{name}` has an entry of several lines. Give each line as an entry of its own.", name=name)
    return listed(entries)


def cited_paths(paths: Iterable[str], project: Path, field: fields.Field = fields.BY_NAME["files"]) -> tuple[str, ...]:
    """Paths from the project's root, with `/`. An absolute path inside the project is made relative."""
    paths = listed(paths)
    if field.limit and len(paths) > field.limit:
        raise invalid(
            "`{name}` has {count:,} paths, and the limit is {limit}. Cite their folder.",
            name=field.name,
            count=len(paths),
            limit=field.limit,
        )
    cited = []
    for given in paths:
        path = inside_project(bounded(field.name, given, MAX_PATH)) or _from_absolute(given, project)
        if path is None:
            raise invalid(
                "`{name}` has {given!r}, which is not a path inside the project. "
                "Give it from the project's root, like src/app.py.",
                name=field.name,
                given=given,
            )
        cited.append(path)
    return tuple(dict.fromkeys(cited))


def _from_absolute(given: str, project: Path) -> str | None:
    path = Path(given)
    if not path.is_absolute():
        return None
    try:
        whole = path if path.is_relative_to(project) else path.resolve()
        return inside_project(whole.relative_to(project).as_posix())
    except (ValueError, OSError, RuntimeError):
        return None
