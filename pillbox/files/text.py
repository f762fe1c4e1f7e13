"""Bytes to text, as editors save them and as merges leave them."""

import codecs
import re

MAX_FILE_BYTES = 1 << 20

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UNMARKED = (
    (re.compile(rb"(?:[^\0]\0){2}"), "utf-16-le"),
    (re.compile(rb"(?:\0[^\0]){2}"), "utf-16-be"),
)
# Western text has its accents one or two at a time. Longer runs mean another script's code page.
_NOT_WESTERN = re.compile(rb"[\x80-\x9f\xa1-\xff]{4}|[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_MARKER = r"(?:<{7}|>{7}|\|{7})(?:[ \t]|$)"
_CONFLICT = re.compile(rf"^{_MARKER}", re.MULTILINE)
_TO_ESCAPE = re.compile(rf"^(?=\\*+{_MARKER})", re.MULTILINE)
_ESCAPED = re.compile(rf"^\\(?=\\*+{_MARKER})", re.MULTILINE)


class Unreadable(Exception):
    """A file that must be neither served nor rewritten."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.line = line


def too_large() -> Unreadable:
    return Unreadable(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB. Shorten or split it.")


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding. A byte order mark stays in the text, so that an edit can keep it."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = next((name for start, name in _UNMARKED if start.match(data)), None)
    try:
        return data.decode(encoding or "utf-8"), encoding or "utf-8"
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    if encoding is None and not _NOT_WESTERN.search(data):
        try:
            return data.decode("cp1252"), "cp1252"
        except UnicodeDecodeError:
            pass
    raise Unreadable("The text is in an unknown encoding, or in two. Save the file as UTF-8.", line)


def encode(text: str, encoding: str) -> bytes:
    """Keep a file's encoding, unless the new text would not read back from it."""
    try:
        data = text.encode(encoding)
        if decode(data)[0] == text:
            return data
    except (UnicodeEncodeError, Unreadable):
        pass
    return text.encode()


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def plain(data: bytes) -> str:
    """The text of a file, whatever its encoding and line ends."""
    return unix_lines(decode(data)[0].lstrip("\ufeff"))


def trim(content: str) -> str:
    """Drop outer blank space, but not the first line's indent, which can make it a code block."""
    content = content.rstrip()
    first = len(content) - len(content.lstrip())
    return content[content.rfind("\n", 0, first) + 1 :]


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def refuse_conflicts(text: str) -> None:
    if _may_have_markers(text) and (marker := _CONFLICT.search(text)):
        raise Unreadable(
            "The file has merge conflict markers. Resolve the conflict, "
            "or put a backslash before a marker that is only quoted.",
            line_at(text, marker.start()),
        )


def escape_markers(content: str) -> str:
    return _TO_ESCAPE.sub(r"\\", content) if _may_have_markers(content) else content


def unescape_markers(body: str) -> str:
    return _ESCAPED.sub("", body) if _may_have_markers(body) else body


def _may_have_markers(text: str) -> bool:
    return "<<<<<<<" in text or ">>>>>>>" in text or "|||||||" in text


def blob_id(data: bytes, algorithm: str = "sha1") -> str:
    """The name that git gives these bytes, so a file can be compared with a commit without git."""
    import hashlib

    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
