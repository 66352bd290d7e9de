"""Where the table starts among a file's first rows, and what its columns are called."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from bosco.cli.columns.cells import GAPS
from bosco.cli.errors import InputError, suggestion
from bosco.cli.files.grid import Cells

TITLE_ROWS = 30  # the header is looked for this far down
VALUE = re.compile(r"[-+\N{MINUS SIGN}($€£]*[.,]?\d[-+\d\s.,:/%€)TZeE]*|(?i:true|false)")


@dataclass(frozen=True)
class Layout:
    rows_above: int  # above the first row of data, the header included
    header: Cells | None
    width: int
    passed_over: list[int]  # the rows above the data that hold something and are not the header


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).replace("\0", "").split())


def find_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name itself, or else the only one that differs from it just in case, spaces or width."""
    if wanted in names:
        return wanted
    alike = [name for name in names if _folded(name) == _folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The column that an option means: by name, by position from 1, or as "first" or "last"."""
    name = find_name(wanted, names)
    if name is not None:
        return name
    positions = {str(position): name for position, name in enumerate(names, 1)}
    positions |= {"first": names[0], "last": names[-1], "-1": names[-1]}
    if wanted not in positions:
        hint = suggestion(wanted, names)
        if list(names) == column_names([""] * len(names)):
            hint = (
                f"It has no header, so give a position from 1 to {len(names)}, or name a row with --header."
            )
        raise InputError(f"The table has no column {wanted!r}. {hint}")
    return positions[wanted]


def column_names(header: Cells) -> list[str]:
    """Distinct names. A column without one is called after its position, and a repeat gets a number."""
    given = list(map(tidy_name, header))
    reserved, names = set(given), dict[str, None]()
    for position, own in enumerate(given, 1):
        stem = name = own or f"column{position}"
        repeat = 1
        while name in names or (name != own and name in reserved):
            repeat += 1
            name = f"{stem}_{repeat}"
        names[name] = None
    return list(names)


def naming_row(head: list[Cells], expected: Collection[str]) -> int | None:
    """The index of the early row that holds most of the names that the command is looking for.

    A title may hold a name too, but has few cells. So may a row of data, but it has values.
    """
    wanted = {_folded(name) for name in expected if not re.fullmatch(r"first|last|-?\d{1,3}", name)}
    usual = median_high([_n_distinct(cells) for cells in head if any(cells)] or [0])
    found = [
        index
        for index, cells in enumerate(head[:TITLE_ROWS])
        if 2 * len(wanted.intersection(map(_folded, cells))) > len(wanted) and 2 * _n_distinct(cells) >= usual
    ]

    def likeness(index: int) -> tuple[bool, int]:
        cells = head[index]
        unnamed_index = not cells[0]
        return not any(map(VALUE.fullmatch, cells)), _n_distinct(cells) + unnamed_index

    return max(found, key=likeness, default=None)


def find_layout(head: list[Cells], header_row: int | None, expected: Collection[str]) -> Layout:
    """`head` must hold something. `header_row` counts from 1, is 0 for no header, and None if unknown."""
    rows = [[cell.strip() for cell in cells] for cells in head]
    if header_row is not None and header_row > len(rows):
        raise InputError(f"--header {header_row} is past the end of the file, which has {len(rows)} rows.")
    if header_row:
        start, has_header = header_row - 1, True
    elif header_row is None and (named := naming_row(rows, expected)) is not None:
        start, has_header = named, True
    else:
        start, has_header = _table_start(rows, may_have_header=header_row is None)
    width = len(rows[start])
    below = [cells for cells in rows[start + 1 :] if any(cells)]
    if not has_header:
        width = median_high([len(cells) for cells in [rows[start], *below]])
    elif below and all(len(cells) == width + 1 and cells[-1] for cells in below):
        raise InputError(
            f"The header, in row {start + 1}, has {width} cells, but the rows below it have {width + 1}. "
            "Give every column a name, or name the right row with --header or separator with --separator."
        )
    passed_over = [index + 1 for index in range(start) if any(rows[index])]
    return Layout(start + has_header, head[start] if has_header else None, width, passed_over)


def _table_start(rows: list[Cells], may_have_header: bool) -> tuple[int, bool]:
    """A header has words above columns of values, and fills more cells than a title does."""
    filled = [index for index, cells in enumerate(rows) if any(cells)]
    body = [rows[index] for index in filled[len(filled) // 2 :]]
    usual = median_high([sum(map(bool, cells)) for cells in body])
    wide = [index for index in filled if 2 * sum(map(bool, rows[index])) > usual]
    valued = _columns_of_values(body)
    above: list[int] = []
    for index in wide[:TITLE_ROWS]:
        if not _names_values(rows[index], valued):
            break
        above.append(index)
    if above and may_have_header:
        return max(above, key=lambda index: _n_distinct(rows[index])), True
    first, rest = rows[wide[0]], [rows[index] for index in wide[1:]]
    has_header = _counts_up(first, valued) if valued else not _recurs(first, rest)
    return wide[0], may_have_header and has_header


def _columns_of_values(body: list[Cells]) -> list[int]:
    columns = []
    for position in range(max(map(len, body))):
        cells = [row[position] for row in body[-20:] if position < len(row) and row[position] not in GAPS]
        if 2 * sum(bool(VALUE.fullmatch(cell)) for cell in cells) > len(cells):
            columns.append(position)
    return columns


def _names_values(cells: Cells, valued: list[int]) -> bool:
    above = [cells[position] for position in valued if position < len(cells)]
    return any(cell not in GAPS and not VALUE.fullmatch(cell) for cell in above)


def _counts_up(cells: Cells, valued: list[int]) -> bool:
    """Whether the cells are years, or the 0, 1, 2 that pandas writes for columns without names."""
    above = [cells[position] for position in valued if position < len(cells) and cells[position]]
    if len(above) < 3 or not all(cell.isdecimal() for cell in above):
        return False
    numbers = list(map(int, above))
    return (numbers[0] == 0 or 1900 <= numbers[0] <= 2100) and all(b == a + 1 for a, b in pairwise(numbers))


def _recurs(first: Cells, rest: list[Cells]) -> bool:
    """In a table of words, the cells of a data row turn up again further down, and names do not."""
    again = {
        position for row in rest for position, cell in enumerate(row[: len(first)]) if cell == first[position]
    }
    return 2 * sum(bool(first[position]) for position in again) > sum(map(bool, first))


def _folded(name: str) -> str:
    return tidy_name(unicodedata.normalize("NFKC", name)).casefold()


def _n_distinct(cells: Cells) -> int:
    return len({cell.strip() for cell in cells} - {""})
