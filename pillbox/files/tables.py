"""Markdown tables that cannot have many more cells than their text has characters."""

from markdown_it.rules_block import StateBlock, table

_SPARE_CELLS = 20


def bounded_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A short row is filled up with empty cells, so a wide header over many of them makes millions from kilobytes."""
    if not table(state, start, end, True):
        return False
    return silent or table(state, start, _end_of_rows(state, start, end), False)


def _end_of_rows(state: StateBlock, start: int, end: int) -> int:
    """Where the table ends by itself, or where its cells would outnumber its characters."""
    columns = len(state.getLines(start + 1, start + 2, 0, False).strip().strip("|").split("|"))
    interruptions = state.md.block.ruler.getRules("blockquote")
    for line in range(start + 2, end):
        if state.isEmpty(line) or state.sCount[line] < state.blkIndent or state.is_code_block(line):
            return line
        if any(interrupts(state, line, end, True) for interrupts in interruptions):
            return line
        if columns * (line - start) > state.eMarks[line] - state.bMarks[start] + _SPARE_CELLS:
            return line
    return end
