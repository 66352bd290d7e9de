"""Spreading sparse rows out in a dense chunk."""

from bosco.engine.constants import NONE
from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import where


@kernel
def scatter_rows(starts: Span, columns: Span, values: Span, offsets: Span, cells: Span, written: Span) -> int:
    """Write CSR rows into `cells`, where a column starts at its offset, or is left out if that is NONE.

    `written` gets the places, for `wipe`. Returns how many there are. The last cell is scratch.
    """
    count, first, scratch = 0, starts[0], len(cells) - 1
    for row in range(len(starts) - 1):
        for entry in range(starts[row] - first, starts[row + 1] - first):
            offset = offsets[columns[entry]]
            written[count] = place = where(offset == NONE, scratch, offset + row)
            cells[place], count = values[entry], count + (offset != NONE)
    return count


@kernel
def wipe(cells: Span, written: Span) -> None:
    for i in range(len(written)):
        cells[written[i]] = 0.0
