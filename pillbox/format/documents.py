"""Each kind of file in format 1, to and from the model."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import field as default
from functools import lru_cache
from pathlib import Path
from typing import Any

from pillbox import model
from pillbox.errors import Message, PillboxError
from pillbox.format import confirmations, disk, editing, mentions, names, scalars, text
from pillbox.format.fields import FIELDS, PILL_KEYS, PRESCRIPTION_KEYS, Field
from pillbox.format.header import Header
from pillbox.format.names import BOTTLE, SETTINGS
from pillbox.format.paths import inside_project
from pillbox.format.text import Unreadable
from pillbox.model import FORMAT, Pill, Prescription, Problem

_OPENING_HEADING = re.compile(r"#{1,6}[ \t]++([^\s#].*)")
_BASELINE = re.compile(r"['\"]?([0-9a-f]{12}(?: [0-9a-f]{12})+)")
_LISTED_ID = re.compile(rf"\b{names.ID.pattern}\b")
_FORMAT = re.compile(r"""(?i)(?<![\w-])format["']?\s*+:\s*+(?:!!\w++ )?["']?[v+]?0*+(\d{1,9})""")
_FORMAT_NUMBER = re.compile(r"0*+([1-9]\d{0,8})(?:\.0+)?")
_FENCE_LIKE = re.compile(r"(?m)^[^\S\n]*+(?:-{2}|[–—]|\+{3})")
_OUR_KEY = re.compile(r"(?im)^[^\S\n]*+(?:id|title|compound|supersedes|pinned|discarded) *+[:=]")
# The parser is slow at each `[`. A text with more has no links, so that one file cannot hold up every search.
_MOST_BRACKETS = 10_000
_SPELLED_KEYS = tuple(field.name for field in FIELDS if field.is_guard or not field.is_hint)

LIST_RULES = "grep -rlE '^(pinned: true|before_)' .pillbox"
# For an agent that has no Pillbox. The bottle's README and setup's section both hold these two lines.
WITH_GREP = f"""\
- Without Pillbox, read the pills as files: `{LIST_RULES}` lists the rules, and `grep -rli WORD .pillbox` searches.
- Skip a pill that has `discarded: true`, or whose `id` is found by \
`grep -rlE '^(supersedes:.*| *- )ID' --exclude='_confirmed*' .pillbox`: \
in a `_discarded` list it is discarded, and in another pill it is superseded, unless that one is discarded."""

_README = f"""\
# Pillbox

This folder is the project's memory. Coding agents save what they learn here as Markdown files
("pills"), one folder for each piece of work ("prescription"), and search it before they start.

Commit it with the code, and review it as you would code. You can edit or delete any pill by hand.
`pillbox search` finds pills, and `pillbox check` reports what is wrong with them.

{WITH_GREP}
"""
_GITIGNORE = """\
# Keep the project's own patterns (*secret*, debug*) from dropping pills.
!*/
!*.md
!*.yaml
!_*
*.tmp
pillbox.db*
"""
# The settings come last: they are what makes the folder a bottle.
_SKELETON = {
    "README.md": _README,
    ".gitignore": _GITIGNORE,
    ".prettierrc": '{"requirePragma": true}\n',
    SETTINGS: f"format: {FORMAT}\n",
}


@dataclass(frozen=True)
class Parsed:
    """What a file holds. `missing` names the keys whose values were implied rather than read."""

    pill: Pill | None = None
    prescription: Prescription | None = None
    ids: tuple[str, ...] = ()
    # What a confirmation records beside each id.
    notes: Mapping[str, str] = default(default_factory=dict)
    missing: tuple[str, ...] = ()
    warnings: tuple[Problem, ...] = ()


def parse(path: str, data: bytes) -> Parsed:
    """Read any file for which `names.kind_of` has a kind. Raises `Unreadable`."""
    kind = names.kind_of(path)
    if kind == "closed":
        return Parsed()
    source = text.plain(data, advice=text.CAPSULE_ADVICE if path.startswith(names.CAPSULES) else text.FIX_ADVICE)
    if kind == "pill":
        return _pill(path, Header(source))
    if kind == "prescription":
        return _prescription(path, Header(source))
    if kind == "settings":
        _stated_format(source)
        return Parsed()
    text.refuse_conflicts(source)
    ids = tuple(dict.fromkeys(_LISTED_ID.findall(re.sub(r"#.*", "", source.lower()))))
    return Parsed(ids=ids, notes=confirmations.notes_in(source))


def _pill(path: str, header: Header) -> Parsed:
    is_capsule = path.startswith(names.CAPSULES)
    kind: names.IdKind = "c" if is_capsule else "p"
    content = text.trim(text.unescape_markers(header.body))
    stated = {
        "id": _id(header, kind),
        "title": text.one_line(header.text("title")),
        "compound": text.one_line(header.optional("compound")),
    }
    values: dict[str, Any] = {
        "id": stated["id"] or names.implied_id(kind, path),
        "title": stated["title"] or first_heading(content) or names.implied_title(path),
        "compound": stated["compound"] or "note",
    }
    for field in FIELDS:
        if field.name not in values and field.name in header.entries and (field.in_capsules or not is_capsule):
            values[field.name] = _hint(header, field) if field.is_hint else _value(header, field)
        if field.limit and len(values.get(field.name) or ()) > field.limit:
            _warn_of_limit(header, field.name, field.limit)
    if len(content) > model.MAX_CONTENT:
        _warn_of_limit(header, "content", model.MAX_CONTENT)
    if "baseline" in header.entries and (baseline := _BASELINE.match(header.entries["baseline"].value)):
        values["baseline"] = baseline[1]
    pill = Pill(**values, content=content, path=path)
    _notice_unread(header, pill.id, _SPELLED_KEYS)
    missing = _missing(header, pill, stated)
    return Parsed(pill=pill, missing=missing, warnings=_warnings(path, header))


def _value(header: Header, field: Field) -> editing.Value:
    match field.type:
        case "text":
            return header.optional(field.name) or None
        case "time":
            return header.time(field.name)
        case "paths":
            return _paths(header, field.name)
        case "ids":
            return _ids(header, field.name)
        case "lines" if field.settable:
            return _phrases(header, field)
        case "lines":
            return tuple(header.items(field.name))
        case "flag":
            return header.flag(field.name)


def _hint(header: Header, field: Field) -> editing.Value:
    """Whatever cannot be read counts as absent. Only a guard warns of it."""
    warnings = list(header.warnings)
    try:
        return _value(header, field)
    except Unreadable as error:
        header.warn(field.name, "`{key}` is ignored. {reason}", key=field.name, reason=error.message)
        default: editing.Value = field.default
        return default
    finally:
        if not field.is_guard:
            header.warnings[:] = warnings


def _phrases(header: Header, field: Field) -> tuple[str, ...]:
    """Commas part the commands in `git commit, git push`, but not a sentence, or anything in quotes."""
    value = header.entries[field.name].value
    is_quoted = scalars.QUOTED.fullmatch(scalars.split_comment(value)[0])
    is_sentence = not field.is_guard and value and not value.startswith(("[", "|", "#", "- ", '"', "'"))
    items = [header.optional(field.name)] if is_quoted or is_sentence else header.items(field.name)
    return tuple(filter(None, map(text.one_line, items)))


def _warn_of_limit(header: Header, key: str, limit: int) -> None:
    header.warn(key, "`{key}` is over its limit of {limit:,}. Shorten it, or split the pill.", key=key, limit=limit)


def _prescription(path: str, header: Header) -> Parsed:
    folder = names.folder_of(path)
    stated = {"id": _id(header, "r"), "title": text.one_line(header.text("title"))}
    prescription = Prescription(
        id=stated["id"] or names.implied_id("r", folder),
        title=stated["title"] or first_heading(header.body) or names.implied_title(folder),
        author=header.optional("author") or None,
        agent=header.optional("agent") or None,
        branch=header.optional("branch") or None,
        opened=header.time("opened"),
        path=folder,
    )
    _notice_unread(header, prescription.id, PRESCRIPTION_KEYS)
    missing = _missing(header, prescription, stated)
    return Parsed(prescription=prescription, missing=missing, warnings=_warnings(path, header))


def implied_prescription(folder: str) -> Prescription:
    """A folder of pills with no `_prescription.md` counts as a closed prescription."""
    title = names.implied_title(folder) if "/" in folder else "Loose pills"
    return Prescription(id=names.implied_id("r", folder), title=title, path=folder, state="closed")


def _stated_format(source: str) -> int:
    header = Header(source, fenced=False)
    if number := _FORMAT_NUMBER.fullmatch(header.word("format")):
        return int(number[1])
    raise Unreadable("The format is not stated. Write `format: {format}`.", header.line("format"), format=model.FORMAT)


def require_format(settings: bytes) -> None:
    """Refuse a newer format. Any other fault of `bottle.yaml` is a problem like any file's."""
    # For a file that does not read: a newer format may spell it otherwise, be one side of a conflict, or be saved in
    # another encoding.
    loosely_read = re.sub(r"#.*|\0", "", text.source_code(settings))
    newest = max(map(int, _FORMAT.findall(loosely_read)), default=model.FORMAT)
    with suppress(Unreadable):
        newest = _stated_format(text.plain(settings))
    if newest > model.FORMAT:
        raise PillboxError(
            "unsupported_format",
            "This bottle is in format {newest}, and this Pillbox reads format {format}. Upgrade Pillbox.",
            newest=newest,
            format=model.FORMAT,
        )


def _id(header: Header, kind: names.IdKind) -> str:
    id = header.word("id").lower()
    if id and not (id[0] == kind and names.ID.fullmatch(id)):
        header.warn(
            "id", "`{id}` is not an id like {kind}8h2m4qzt7c, so it is ignored. Remove the line.", id=id[:40], kind=kind
        )
        return ""
    return id


def _notice_unread(header: Header, id: str, keys: tuple[str, ...]) -> None:
    """Name what was surely meant as a field, and is not read as one."""
    for key in header.entries:
        if key not in keys and (meant := _near_key(key, keys)) and meant not in header.entries:
            header.warn(
                key,
                "`{key}` is not a key that Pillbox reads. If you meant `{meant}`, write that.",
                key=key,
                meant=meant,
            )
    if header.fences is None:
        top = "\n".join(header.body[:2000].split("\n")[:15])
        advice = Message("Start the file with a line of `---`, and end the header with another.")
        # Our own header, displaced. Reading it as text could revive a discarded pill.
        if (start := top.find(f"id: {id}")) >= 0:
            raise Unreadable("The header is out of place. {advice}", text.line_at(top, start), advice=advice)
        if _FENCE_LIKE.search(top) and (field := _OUR_KEY.search(top)):
            message = Message("This looks like a header, but is read as content. {advice}", advice=advice)
            header.warnings.append((text.line_at(top, field.start()), message))


@lru_cache(maxsize=256)
def _near_key(key: str, keys: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(key, keys, 1, 0.8)), None)


def _missing(header: Header, record: Pill | Prescription, stated: dict[str, str]) -> tuple[str, ...]:
    missing = tuple(key for key, value in stated.items() if not value and not header.optional(key))
    for key in missing:
        header.warn(
            key,
            "No `{key}`, so it is `{record}`. `pillbox check --fix` writes that.",
            key=key,
            record=getattr(record, key),
        )
    return missing


def _paths(header: Header, key: str) -> tuple[str, ...]:
    paths = []
    for item in header.paths(key):
        if item[0] in "`“‘" and item[-1] in "`”’":
            header.warn(key, "The marks around {item} are read as part of the path. Remove them.", item=item[:80])
        if path := inside_project(item):
            paths.append(path)
        else:
            header.warn(key, "`{item}` is ignored. Cite a path from the project's root, inside it.", item=item[:80])
    return tuple(dict.fromkeys(paths))


def _ids(header: Header, key: str) -> tuple[str, ...]:
    ids = []
    for item in header.items(key):
        found = _LISTED_ID.findall(item.lower().partition("#")[0])
        ids += found
        if not found:
            header.warn(key, "`{item}` is ignored. List the whole ids of the replaced pills.", item=item[:40])
    return tuple(dict.fromkeys(ids))


def _warnings(path: str, header: Header) -> tuple[Problem, ...]:
    return tuple(
        Problem(path=path, line=line, message=message, severity="warning")
        for line, message in dict.fromkeys(header.warnings)
    )


def first_heading(content: str) -> str:
    """The text of the first heading outside code."""
    if opening := _OPENING_HEADING.match(content):
        title = opening[1].strip()
        unclosed = title.rstrip("#")
        return (unclosed.rstrip() if unclosed.endswith(" ") else title)[: model.MAX_TITLE]
    if "#" not in content and "=" not in content:
        return ""
    # Imported only now: most files state a title or open with one, and the parser is slow to load.
    from pillbox.format import markdown

    return markdown.first_heading(content)[: model.MAX_TITLE]


def mentions_in(content: str) -> list[mentions.Mention]:
    """In order, and without those in code."""
    if not mentions.may_have_any(content) or content.count("[") > _MOST_BRACKETS:
        return []
    from pillbox.format import markdown

    return markdown.mentions(content)


def differences(old: Pill, new: Pill) -> tuple[str, ...]:
    """The fields that a revision changed. Discarding is not one."""

    def differs(key: str) -> bool:
        if key == "content":
            return (old.content, old.content_digest) != (new.content, new.content_digest)
        # What was taken out of a screened value is not known here, so it may be what has changed.
        return getattr(old, key) != getattr(new, key) or (key in new.screened and old.version != new.version)

    return tuple(key for key in (*PILL_KEYS, "content") if key not in ("discarded", "seen") and differs(key))


def write_pill(pill: Pill) -> bytes:
    return editing.compose({key: getattr(pill, key) for key in PILL_KEYS}, pill.content)


def write_prescription(prescription: Prescription) -> bytes:
    return editing.compose({key: getattr(prescription, key) for key in PRESCRIPTION_KEYS})


def write_ids(ids: Iterable[str], notes: Mapping[str, str] | None = None) -> bytes:
    """Each note is a comment after its id."""
    notes = notes or {}
    return "".join(confirmations.line_for(id, notes.get(id, "")) for id in sorted(ids)).encode()


def write_skeleton(project: Path) -> list[str]:
    missing = [name for name in _SKELETON if not os.path.lexists(project / BOTTLE / name)]
    for name in missing:
        disk.write(project, f"{BOTTLE}/{name}", _SKELETON[name].encode())
    return [f"{BOTTLE}/{name}" for name in missing]
