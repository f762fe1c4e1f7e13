"""The pieces of Markdown that the converters from AsciiDoc and reStructuredText both write."""

import re

_MOST_COLUMNS = 50


def code_block(lines: list[str], language: str = "") -> list[str]:
    """Its fence is longer than any run of backticks in the code."""
    longest = max((len(run) for line in lines for run in re.findall(r"`+", line)), default=0)
    fence = "`" * max(3, longest + 1)
    return ["", fence + re.sub(r"[^\w+#.-]", "", language), *lines, fence, ""]


def table(rows: list[list[str]]) -> list[str]:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in rows]
    if not lines:
        return []
    columns = len(rows[0]) if len(rows[0]) <= _MOST_COLUMNS else 1
    return ["", lines[0], "|" + "---|" * columns, *lines[1:], ""]


def link(label: str, target: str) -> str:
    target = target.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    return f"[{label.strip() or target}]({target})"


def joined(lines: list[str]) -> str:
    """With no two blank lines in a row, except in code."""
    kept: list[str] = []
    fence = ""
    for line in lines:
        if line.strip() or fence or (kept and kept[-1].strip()):
            kept.append(line)
        if fence and line == fence:
            fence = ""
        elif not fence and (opening := re.match(r"`{3,}", line)):
            fence = opening[0]
    return "\n".join(kept)
