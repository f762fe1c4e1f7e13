"""A checksum on a file's last line, which tells an earlier release's text from one that a person edited."""

import zlib

from pillbox.files.text import unix_lines


def signed(text: str, comment: str) -> str:
    """`comment` is a comment in the file's language, with `{}` for its words."""
    line = comment.format(f"`pillbox setup` updates this file until you edit it. {zlib.crc32(text.encode()):08x}")
    return f"{text}\n{line}\n"


def is_unedited(text: str, comment: str) -> bool:
    text = unix_lines(text)
    without_last_line = text.removesuffix("\n").rpartition("\n")[0]
    return text == signed(without_last_line, comment)
