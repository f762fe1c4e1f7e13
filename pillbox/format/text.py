"""Bytes to text, as editors save them and as merges leave them."""

import codecs
import re
from collections.abc import Iterable

from pillbox.errors import Message, invalid

MAX_FILE_BYTES = 1 << 20

# What to do about bytes that are not text. It depends on where they came from.
RESAVE_ADVICE = Message("Save it as UTF-8.")
FIX_ADVICE = Message("Save it as UTF-8, or name its encoding: `pillbox check --fix --encoding NAME`.")
CAPSULE_ADVICE = Message("Save it as UTF-8, or name its encoding: `pillbox check --capsules --fix --encoding NAME`.")
IMPORT_ADVICE = Message("Save it as UTF-8, or name its encoding with `--encoding NAME`.")

_MARK = "\ufeff"
_OPENS_WITH_HEADER = r"[\s\ufeff]*+---[ \t]*+[\r\n]"
_MARKER = r"(?:<{7}|>{7}|\|{7})(?:[ \t]|$)"
_CONFLICT = rf"(?m)^{_MARKER}"
_TO_ESCAPE = rf"(?m)^(?=\\*+{_MARKER})"
_ESCAPED = rf"(?m)^\\(?=\\*+{_MARKER})"


class Unreadable(Exception):
    """A file that must be neither served nor rewritten."""

    def __init__(self, message: str, line: int = 1, /, **arguments: object) -> None:
        self.message = Message(message, **arguments)
        self.line = line
        super().__init__(self.message)


class NotText(Unreadable):
    """Bytes that are not in the encoding in which they were read."""


def too_large() -> Unreadable:
    return Unreadable(
        "The file is over the limit of {max_file_bytes} MiB. Shorten or split it.", max_file_bytes=MAX_FILE_BYTES >> 20
    )


def decode(data: bytes, advice: str = RESAVE_ADVICE) -> tuple[str, str]:
    """The text and its encoding: UTF-8, or UTF-16 with its mark. The mark stays, so that an edit can keep it."""
    # Imported only now, since most hooks decode no file.
    import webencodings

    try:
        text, encoding = webencodings.decode(data, webencodings.UTF8, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NotText(
            "The text is not UTF-8, nor UTF-16 with a byte order mark. {advice}", line, advice=advice
        ) from error
    # A stored pill may quote a NUL. Its header shows that the encoding is right.
    if "\0" in text and not re.match(_OPENS_WITH_HEADER, text):
        message = Message(
            "The text has a NUL character, as UTF-32 does, and UTF-16 without a byte order mark. {advice}",
            advice=advice,
        )
        raise NotText(message, line_at(text, text.index("\0")))
    had_mark = encoding is not webencodings.UTF8 or data.startswith(codecs.BOM_UTF8)
    return (_MARK + text if had_mark else text), encoding.name


def encode(text: str, encoding: str) -> bytes:
    """The reverse of `decode`. UTF-16 always gets its mark, since it would not be read without one."""
    return (text if encoding == "utf-8" else _MARK + text.removeprefix(_MARK)).encode(encoding)


def encoding_named(name: str) -> str:
    """Python's own name for an encoding that a person has named."""
    try:
        # Python also has codecs that are not for text, such as base64. This refuses them.
        "\n".encode(name)
    except (LookupError, ValueError) as error:
        raise invalid(
            "{name!r} is not an encoding. Give one of Python's names, such as windows-1252, utf-16-le or utf-32.",
            name=name[:40],
        ) from error
    return codecs.lookup(name).name


def as_utf8(data: bytes, encoding: str | None = None, advice: str = RESAVE_ADVICE) -> bytes:
    """The same text and line ends in UTF-8, without a mark.

    `encoding` is for the files that `decode` refuses. One name is given for a whole folder, and it would garble those
    that are UTF-8 already.
    """
    try:
        text = decode(data, advice)[0]
    except NotText:
        if encoding is None:
            raise
        text = _decode_named(data, encoding)
    return text.lstrip(_MARK).encode()


def _decode_named(data: bytes, encoding: str) -> str:
    """Most codecs take nearly any bytes, so a decoding without errors does not show that the name is right."""
    wrong = NotText(
        "The text is not in {encoding}. Name its own encoding with `--encoding`, or save it as UTF-8.",
        encoding=encoding,
    )
    try:
        text = data.decode(encoding)
        text.encode()
    except UnicodeError as error:
        raise wrong from error
    # Read as UTF-16, a code page or the other byte order comes out as one long word.
    has_lost_spacing = re.search(rb"[ \r\n]", data) and not re.search(r"[ \r\n]", text)
    has_control_codes = re.search(r"[\0\x80-\x9f]", text)
    if has_lost_spacing or has_control_codes:
        raise wrong
    if b"\0" not in data:
        for number, line in enumerate(data.splitlines(), 1):
            if not line.isascii() and line.decode(errors="ignore").encode() == line:
                raise NotText("This line is UTF-8, and others are not. Retype those in an editor.", number)
    return text


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def plain(data: bytes, encoding: str | None = None, *, advice: str = RESAVE_ADVICE) -> str:
    """The text of a file, with Unix line ends and no mark. `encoding` is as for `as_utf8`."""
    return unix_lines(as_utf8(data, encoding, advice).decode())


def is_binary(content: bytes | str) -> bool:
    """By git's rule: a NUL near the start. UTF-16 is binary as bytes, but not once it is decoded."""
    start = content[:8000]
    return b"\0" in start if isinstance(start, bytes) else "\0" in start


def source_code(data: bytes) -> str:
    """Code to parse or show, which is never refused. A byte that is not text is spelled out, so a change shows."""
    import webencodings

    return unix_lines(webencodings.decode(data, webencodings.UTF8, errors="backslashreplace")[0])


def trim(content: str) -> str:
    """Drop outer blank space, but not the first line's indent, which can make it a code block."""
    content = content.rstrip()
    first = len(content) - len(content.lstrip())
    return content[content.rfind("\n", 0, first) + 1 :]


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def refuse_conflicts(text: str) -> None:
    if _may_have_markers(text) and (marker := re.search(_CONFLICT, text)):
        raise Unreadable(
            "The file has merge conflict markers. Resolve the conflict, "
            "or put a backslash before a marker that is only quoted.",
            line_at(text, marker.start()),
        )


def escape_markers(content: str) -> str:
    return re.sub(_TO_ESCAPE, r"\\", content) if _may_have_markers(content) else content


def unescape_markers(body: str) -> str:
    return re.sub(_ESCAPED, "", body) if _may_have_markers(body) else body


def _may_have_markers(text: str) -> bool:
    return "<<<<<<<" in text or ">>>>>>>" in text or "|||||||" in text


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    """The name that git gives these bytes, so a file can be compared with a commit without git."""
    import hashlib

    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def bounded(name: str, value: str, limit: int) -> str:
    if len(value) > limit:
        raise invalid(
            "`{name}` has {count:,} characters, and the limit is {limit:,}. Shorten or split it.",
            name=name,
            count=len(value),
            limit=limit,
        )
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise invalid(
            "`{name}` is not valid Unicode at character {start}. Send UTF-8.", name=name, start=error.start + 1
        ) from None
    return value


def one_line(value: str) -> str:
    if "\n" in value or "\r" in value:
        return " ".join(filter(None, (line.strip() for line in unix_lines(value).split("\n"))))
    return value


def listed(values: Iterable[str]) -> list[str]:
    """A lone string is one item, not a list of characters."""
    return [value.strip() for value in ([values] if isinstance(values, str) else values) if value.strip()]


def storable(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()


def digest(parts: Iterable[str]) -> str:
    """Stored in confirmations, so it must never change."""
    import hashlib

    return hashlib.sha1("\0".join(parts).encode(errors="replace"), usedforsecurity=False).hexdigest()[:12]
