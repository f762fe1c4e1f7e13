"""A random value in a Markdown table, in the row or the column of a secret's name."""

import re
from collections.abc import Iterator

from pillbox.files.credential_rules.names import STEMS, SecretName, secret_name
from pillbox.files.credential_rules.values import SAMPLE, Credential, compiled

_ROW = r"(?m)^[^|\n]*+\|.*+"
_RULE = r"[^|A-Za-z]*+(?:\|[ :-]*+)++\s*"
_CELL = r"(?:\\\||[^|])++"
_DECORATION = " \t\r`*\"'"


def find(text: str, lowered: str) -> Iterator[Credential]:
    if "|" not in text or not any(stem in lowered for stem in STEMS):
        return
    columns: dict[int, SecretName] = {}
    above: dict[int, SecretName] = {}
    end = 0
    for row in compiled(_ROW).finditer(text):
        if row.start() > end + 1:
            columns, above = {}, {}
        end = row.end()
        if "-" in row[0] and compiled(_RULE).fullmatch(row[0]):
            columns = above
            continue
        # Without a header, a bar may as well be a shell's pipe.
        is_table = row[0].lstrip().startswith("|") or (row[0].count("|") >= 3 and row[0].rstrip().endswith("|"))
        above = {}
        row_name = None
        for column, (start, cell) in enumerate(_cells(text, row)):
            name = columns.get(column) or row_name
            if name and _is_one_value(cell) and name.holds(cell[:SAMPLE], assigned=True):
                yield Credential(start, start + len(cell), name.kind)
            elif named := _as_name(cell):
                above[column] = named
                row_name = named if is_table else None


def _cells(text: str, row: re.Match[str]) -> Iterator[tuple[int, str]]:
    for cell in compiled(_CELL).finditer(text, *row.span()):
        indent = len(cell[0]) - len(cell[0].lstrip(_DECORATION))
        yield cell.start() + indent, cell[0].strip(_DECORATION)


def _is_one_value(cell: str) -> bool:
    return cell.isascii() and " " not in cell


def _as_name(cell: str) -> SecretName | None:
    is_label = len(cell) <= 60 and cell.count(" ") <= 3 and "[redacted" not in cell
    return secret_name(cell) if is_label else None
