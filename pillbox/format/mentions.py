"""What in a pill's text may be a link, and the addresses at which to look for its target."""

import posixpath
import re
import unicodedata
from typing import Literal, NamedTuple

from pillbox.format import names

# Not as a part of a longer word, a file name or a web address.
BARE_ID = re.compile(rf"(?<![\w/\\=#@.-]){names.ID.pattern}(?![\w@]|[-./]\w)")
# The rest are compiled on first use, since a hook needs none of them.
# Every text is searched for this. It starts with a letter, and not with the look behind, so that `re` can skip ahead.
_ID_SHAPE = r"[rpc](?<![a-z0-9].)[0-9a-hjkmnp-tv-z]{10}(?![a-z0-9])"
_FILE_LINK = r"(?i)\][(:]\s*+<?+(?!https?:)[^\]\n]*?(?:\.|%2e)(?:md|markdown|adoc|asciidoc|rst)"
_MARKDOWN_FILE = r"(?i)(?![a-z][a-z0-9+.-]*:|//)[^?#]*(?:\.|%2e)(?:md[cx]?|markdown|adoc|asciidoc|rst)(?:[?#]|$)"
_SOURCE = r"(?s)(.*?)(?:#([\w~-]+))?(?: \(part (\d{1,6})\))?"
_FIRST_PART = r" \(part 1 of \d+\)$"


class Mention(NamedTuple):
    """A bare id, what is between double brackets, or the destination of a Markdown link. `line` counts from 0."""

    form: Literal["bare", "brackets", "file"]
    written: str
    line: int = 0

    @property
    def id(self) -> str | None:
        """The id that it spells out, if any."""
        name = re.split(r"[|#]", self.written)[0].strip().lower()
        return name if self.form != "file" and names.ID.fullmatch(name) else None


class Address(NamedTuple):
    """A `path` is a pill's own file. A `source` is the file that it was imported from, and `stem` that file's name."""

    kind: Literal["id", "path", "source", "title", "stem"]
    target: str
    anchor: str = ""


class Origin(NamedTuple):
    """A pill's `source`, taken apart. One file may have become a pill for each section, or several numbered parts."""

    file: str
    stem: str
    anchor: str
    part: int


def may_have_any(content: str) -> bool:
    """A quick test, which spares most texts the Markdown parser."""
    has_brackets = "[[" in content and "]]" in content
    return bool(has_brackets or re.search(_FILE_LINK, content) or re.search(_ID_SHAPE, content))


def is_markdown_file(destination: str) -> bool:
    """Whether a Markdown link is a relative one, to a file that could be a pill or the source of one."""
    return bool(re.match(_MARKDOWN_FILE, destination))


def addresses(mention: Mention, path: str, source: str | None) -> list[Address]:
    """Where to look, best first, for a mention in the pill with this `path` and `source`."""
    if mention.form == "file":
        return _of_file(mention.written, path, source)
    found = [Address("id", mention.id)] if mention.id else []
    if mention.form == "brackets":
        name = mention.written.partition("|")[0]
        # The whole name comes first, since a title may have a `#` of its own.
        for title in (name, name.partition("#")[0]):
            found.append(Address("title", title_key(title)))
        file, _, anchor = name.partition("#")
        found.append(Address("stem", _stem(file), _letters(anchor)))
    return [address for address in dict.fromkeys(found) if address.target]


def file_and_anchor(destination: str) -> tuple[str, str]:
    from urllib.parse import unquote

    file, _, anchor = destination.partition("#")
    return unicodedata.normalize("NFC", unquote(file.partition("?")[0])).replace("\\", "/"), unquote(anchor)


def beside(path: str, file: str) -> str:
    """Where a link to `file` leads from the file at `path`. A leading slash means the project's root."""
    return posixpath.normpath(posixpath.join(names.folder_of(path), file)).lstrip("/")


def origin(source: str) -> Origin:
    match = re.fullmatch(_SOURCE, unicodedata.normalize("NFC", source))
    assert match
    return Origin(match[1], _stem(match[1]), _letters(match[2] or ""), int(match[3] or 1))


def title_key(title: str) -> str:
    """Alike for titles that differ in case or spacing. The first part of a split file answers to the whole's title."""
    return " ".join(unicodedata.normalize("NFC", re.sub(_FIRST_PART, "", title)).casefold().split())


def _of_file(destination: str, path: str, source: str | None) -> list[Address]:
    file, anchor = file_and_anchor(destination)
    anchor = _letters(anchor)
    found = [Address("source", beside(origin(source).file, file), anchor)] if source else []
    found += [Address("path", beside(path, file)), Address("source", beside(path, file), anchor)]
    if not source:
        # An agent does not know where its pill will be kept, so it writes paths from the project's root.
        found += [Address("path", beside("", file)), Address("source", beside("", file), anchor)]
    if id := names.id_in_name(file):
        # The pill's file may have been renamed or moved since.
        found.append(Address("id", id))
    return list(dict.fromkeys(found))


def _stem(file: str) -> str:
    return title_key(re.sub(r"(?i)\.(?:md[cx]?|markdown|adoc|asciidoc|rst)$", "", names.name_of(file.strip())))


def _letters(anchor: str) -> str:
    """Each tool has its own way to make an anchor from a heading, but they all keep the letters and digits."""
    return re.sub(r"[\W_]+", "", anchor.casefold())
