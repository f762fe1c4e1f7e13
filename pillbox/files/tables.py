"""Markdown tables that cannot have many more cells than their text has characters."""

from collections.abc import Iterator

from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_block.table import escapedSplit

_SPARE_CELLS = 20


def bounded_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A short row is filled up with empty cells, so a wide header over many of them makes millions from kilobytes."""
    if not table(state, start, end, True):
        return False
    return silent or table(state, start, _end_of_rows(state, start, end), False)


def unpadded_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The header as a table, and below it the text of each cell that has a column. Short rows are not filled up."""
    if not table(state, start, end, True):
        return False
    if silent:
        return True
    columns = _columns(state, start)
    table(state, start, start + 2, False)
    for line in _rows(state, start, end):
        row = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
        for cell in escapedSplit(row.removeprefix("|"))[:columns]:
            state.push("td_open", "td", 1)
            text = state.push("inline", "", 0)
            text.content, text.children = cell.strip(), []
            state.push("td_close", "td", -1)
        state.line = line + 1
    return True


def _end_of_rows(state: StateBlock, start: int, end: int) -> int:
    """Where the table ends by itself, or where its cells would outnumber its characters."""
    columns = _columns(state, start)
    last = start + 1
    for line in _rows(state, start, end):
        if columns * (line - start) > state.eMarks[line] - state.bMarks[start] + _SPARE_CELLS:
            break
        last = line
    return last + 1


def _columns(state: StateBlock, start: int) -> int:
    return len(state.getLines(start + 1, start + 2, 0, False).strip().strip("|").split("|"))


def _rows(state: StateBlock, start: int, end: int) -> Iterator[int]:
    """The lines below the header."""
    interruptions = state.md.block.ruler.getRules("blockquote")
    for line in range(start + 2, end):
        if state.isEmpty(line) or state.sCount[line] < state.blkIndent or state.is_code_block(line):
            return
        if any(interrupts(state, line, end, True) for interrupts in interruptions):
            return
        yield line
