"""Which lines of which files a search printed. Every grep, and every client's search tool, has a layout of its own."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache

from pillbox.recall.event import MAX_TOUCHES, PrintedLine, Touch

_MOST_LINES = 1_000
_LONGEST_LINE = 500
# `12:text`, `12-text` for context, Gemini's `L12: text` and OpenCode's `  Line 12: text`.
_NUMBERED = r"(?:L|\s*Line )?(\d{1,9})[:-](.*)"


def with_printed_lines(touches: Sequence[Touch], output: str, event_folder: str, folders: Sequence[str]) -> list[Touch]:
    """`touches`, and one for each further file that the output has lines of. Its paths start at one of `folders`."""

    @cache
    def file_named(name: str) -> str:
        paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders)
        return next((path for path in paths if os.path.isfile(os.path.join(event_folder, path))), "")

    searched = [touch.path for touch in touches if touch.printed is not None]
    printed: dict[str, list[PrintedLine]] = {}
    heading = ""
    for whole_line in output.split("\n", _MOST_LINES)[:_MOST_LINES]:
        line = whole_line[:_LONGEST_LINE].rstrip()
        if file := file_named(line.removeprefix("File: ").removesuffix(":")):
            heading = file
            continue
        file, rest = _split_off_file(line, file_named)
        numbered = re.match(_NUMBERED, rest)
        found = PrintedLine(int(numbered[1]), numbered[2].strip()) if numbered else PrintedLine(0, rest.strip())
        if numbered:
            file = file or heading
        if found.text:
            for path in [file] if file else searched:
                printed.setdefault(path, []).append(found)

    lines = {path: tuple(found) for path, found in printed.items()}
    named = [it if it.printed is None else it._replace(printed=lines.get(it.path, ())) for it in touches]
    others = [Touch(path, printed=found) for path, found in lines.items() if path not in searched]
    return (named + others)[:MAX_TOUCHES]


def _split_off_file(line: str, file_named: Callable[[str], str]) -> tuple[str, str]:
    """The file that the line starts with, if any, and the rest. A file's own name may have `:` or `-` in it."""
    for separator in list(re.finditer(r"[:-]", line))[:10]:
        if file := file_named(line[: separator.start()]):
            return file, line[separator.end() :]
    return "", line
