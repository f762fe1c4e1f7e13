"""The lines of a command's output that say what went wrong."""

import re
from collections import Counter

_MOST_LINES = 2_000
_LONGEST_LINE = 400
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
# These mean an error even if the client does not say that the command failed. Both patterns are for lower case.
_CLEAR = r"error\b[ ]?[:\[(!]|exception\b[:(]|panic(?::|ked)|fatal\b|\bfail(?:ed|ure)?\b[: ]|err!|segmentation fault"
_POSSIBLE = (
    r"error|exception|fail|cannot|can't|could not|couldn't|unable|denied|refused|not found|no such|undefined|missing"
    r"|invalid|illegal|unknown|unexpected|unsupported|timed out|expired|abort|assert"
)


def error_lines(output: str, *, failed: bool) -> list[str]:
    """Without repeats. If a command failed and no line says why, every line is a candidate."""
    output = re.sub(_COLOUR, "", output) if "\x1b" in output else output
    lines = [stripped for line in output.splitlines() if (stripped := line.strip())]
    # Thousands of lines often differ only in a number.
    distinct = list({re.sub(r"\d+", "0", line[:_LONGEST_LINE]): line for line in dict.fromkeys(lines)}.values())
    pattern = re.compile(f"{_CLEAR}|{_POSSIBLE}" if failed else _CLEAR)
    found: list[str] = []
    for number, line in enumerate(distinct):
        if mark := pattern.search(line.lower()):
            found.append(line[max(0, mark.start() - _LONGEST_LINE // 2) :])
            if line.endswith(":"):
                found += distinct[number + 1 : number + 2]
    if failed:
        found = found + distinct[-2:] if found else distinct
    if len(found) > _MOST_LINES:
        found = _likeliest(found)
    return list(dict.fromkeys(line[:_LONGEST_LINE] for line in found))


def _likeliest(lines: list[str]) -> list[str]:
    """The first, the last, and those that start unlike the rest, as a cause does among thousands of `FAILED` lines."""
    ends = _MOST_LINES // 4
    starts = Counter(line.partition(" ")[0] for line in lines)
    middle = sorted(lines[ends:-ends], key=lambda line: starts[line.partition(" ")[0]])
    return lines[:ends] + middle[: _MOST_LINES - 2 * ends] + lines[-ends:]
