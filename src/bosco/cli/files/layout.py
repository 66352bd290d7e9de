"""Where the table starts among a file's first rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_high

from bosco.cli.errors import InputError, suggestion
from bosco.cli.files.grid import Cells
from bosco.data.spelling import VALUE_GAPS, folded
from bosco.data.text.names import find_names, tidy_name

TITLE_ROWS = 30  # the header is looked for this far down
SAMPLED_COLUMNS = 100  # at each end of a wide table
VALUE = re.compile(r"[-+\N{MINUS SIGN}($€£]*[.,]?\d[-+\d\s.,:/%€)TZeE]*|(?i:true|false)")
YEAR, POSITION = re.compile(r"(19|20)\d\d"), re.compile(r"first|last|-?\d{1,3}")

Merges = Sequence[tuple[range, range]]


@dataclass(frozen=True)
class Layout:
    rows: range  # of the header, from 0. The data start where they stop.
    header: Cells | None
    width: int


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The column that an option means: by name, by position from 1, or as "first" or "last"."""
    if found := find_names([wanted], names):
        return found[wanted]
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
    reserved, names, repeats = set(given), dict[str, None](), dict[str, int]()
    for position, own in enumerate(given, 1):
        stem = name = own or f"column{position}"
        while name in names or (name != own and name in reserved):
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        names[name] = None
    return list(names)


def has_names(head: list[Cells], expected: Collection[str]) -> bool:
    """Whether the table in these rows has most of the names that the command is looking for."""
    wanted = _names_among(expected)
    try:
        header = find_layout(head, None, expected).header
    except InputError:
        return False
    return 2 * len(find_names(wanted, column_names(header or []))) > len(wanted)


def find_layout(
    head: list[Cells], header_row: int | None, expected: Collection[str], merges: Merges = ()
) -> Layout:
    """`head` must hold something. `header_row` counts from 1, is 0 for no header, and None if unknown."""
    rows = [list(map(str.strip, cells)) for cells in head]
    if header_row is not None and header_row > len(rows):
        raise InputError(f"--header {header_row} is past the end of the file, which has {len(rows)} rows.")
    valued = _columns_of_values([cells for cells in rows if any(cells)])
    if header_row:
        start, has_header = header_row - 1, True
    elif header_row is None and (named := _naming_row(rows, expected)) is not None:
        start, has_header = named, True
    else:
        start, has_header = _table_start(rows, valued, may_have_header=header_row is None)
    if not has_header:
        return Layout(
            range(start, start), None, median_high(len(cells) for cells in rows[start:] if any(cells))
        )

    def is_joined_to_next(row: int) -> bool:
        for own, columns in merges:  # a name that is merged downward has its column's cells below it
            is_across = row in own and row + 1 in own and len(columns) < len(rows[row])
            if is_across and any(any(cells[columns.start : columns.stop]) for cells in rows[own.stop :]):
                return any(rows[row + 1]) or row == start
        return not header_row and _are_one_header(rows[row], rows[row + 1], valued)

    end = start + 1
    while start and is_joined_to_next(start - 1):
        start -= 1
    while end < len(rows) and is_joined_to_next(end - 1):
        end += 1
    header = (
        head[start]
        if end == start + 1
        else _joined(rows[start:end], [one for one in merges if start <= one[0].start < end])
    )
    below = [cells for cells in rows[end:] if any(cells)]
    if below and all(len(cells) == len(header) + 1 and cells[-1] for cells in below):
        raise InputError(
            f"The header, in row {end}, has {len(header)} cells, but the rows below it have one more. "
            "Give every column a name, or name the right row with --header or separator with --separator."
        )
    return Layout(range(start, end), header, len(header))


def _are_one_header(upper: Cells, lower: Cells, valued: list[int]) -> bool:
    """Whether both rows hold names, and need each other: one names groups, and the other their columns."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    if any(VALUE.fullmatch(cell) and not YEAR.fullmatch(cell) for cell in (*lower, *upper)):
        return False
    if any(cell.endswith(":") for cell in upper):  # as in "Author:"
        return False
    names = list(filter(None, lower))
    has_groups = any(below and not above for above, below in pairs[1:]) and any(upper[1:])
    lacks_names = any(above and not below for above, below in pairs) or len(set(names)) < len(names)
    is_data = not any(pairs[at][1] not in VALUE_GAPS for at in valued if at < len(pairs))
    return (
        lacks_names and not is_data and (has_groups or len(set(filter(None, upper))) < sum(map(bool, upper)))
    )


def _joined(rows: list[Cells], merges: Merges) -> Cells:
    """A name reaches to the right as far as it is merged or, with no merged cells, up to the next name."""
    columns = [list(parts) for parts in zip_longest(*rows, fillvalue="")]
    lowest = Counter(parts[-1] for parts in columns)
    for at in range(1, len(columns)):
        is_merged = any(at in own and at - 1 in own for _, own in merges)
        needs_group = "" in lowest or lowest[columns[at][-1]] > 1
        if is_merged or (not merges and any(columns[at]) and needs_group):
            depth = next((depth for depth, part in enumerate(columns[at]) if part), len(rows))
            if is_merged or any(columns[at - 1][depth:]):
                columns[at][:depth] = columns[at - 1][:depth]
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in columns]


def _names_among(expected: Collection[str]) -> list[str]:
    return [name for name in expected if not POSITION.fullmatch(name)]


def _naming_row(rows: list[Cells], expected: Collection[str]) -> int | None:
    """The index of the early row that holds most of the names that the command is looking for.

    A title may hold a name too, but has few cells. So may a row of data, but it has values.
    """
    if not (wanted := _keys(_names_among(expected))):
        return None
    usual = median_high([_n_distinct(cells) for cells in rows if any(cells)])
    found = [
        index
        for index, cells in enumerate(rows[:TITLE_ROWS])
        if 2 * len(wanted & _keys(cells)) > len(wanted) and 2 * _n_distinct(cells) >= usual
    ]

    def likeness(index: int) -> tuple[bool, int]:
        cells = rows[index]
        unnamed_index = not cells[0]
        return not any(map(VALUE.fullmatch, cells)), _n_distinct(cells) + unnamed_index

    return max(found, key=likeness, default=None)


def _table_start(rows: list[Cells], valued: list[int], may_have_header: bool) -> tuple[int, bool]:
    """A header has words above columns of values, and fills more cells than a title does."""
    filled = [index for index, cells in enumerate(rows) if any(cells)]
    body = [rows[index] for index in filled[len(filled) // 2 :]]
    usual = median_high([sum(map(bool, cells)) for cells in body])
    wide = [index for index in filled if 2 * sum(map(bool, rows[index])) > usual]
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


def _columns_of_values(rows: list[Cells]) -> list[int]:
    columns, body = [], rows[len(rows) // 2 :]
    positions = range(max(map(len, body)))
    for position in sorted({*positions[:SAMPLED_COLUMNS], *positions[-SAMPLED_COLUMNS:]}):
        cells = [
            row[position] for row in body[-20:] if position < len(row) and row[position] not in VALUE_GAPS
        ]
        if 2 * sum(bool(VALUE.fullmatch(cell)) for cell in cells) > len(cells):
            columns.append(position)
    return columns


def _names_values(cells: Cells, valued: list[int]) -> bool:
    above = [cells[position] for position in valued if position < len(cells)]
    return any(cell not in VALUE_GAPS and not VALUE.fullmatch(cell) for cell in above)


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


def _keys(cells: Collection[str]) -> set[str]:
    return set(map(str.strip, folded("\0".join(cells)).split("\0"))) - {""}


def _n_distinct(cells: Cells) -> int:
    return len(set(cells) - {""})
