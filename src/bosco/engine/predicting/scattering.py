"""Spreading sparse rows out in a dense chunk."""

from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span


@kernel
def scatter_rows(starts: Span, columns: Span, values: Span, offsets: Span, cells: Span, written: Span) -> int:
    """Write CSR rows into `cells`, where a column starts at its offset. Those left out share offset 0.

    `written` gets the other places, for `wipe`. Returns how many there are.
    """
    count, first = 0, starts[0]
    for row in range(len(starts) - 1):
        for entry in range(starts[row] - first, starts[row + 1] - first):
            offset = offsets[columns[entry]]
            cells[offset + row], written[count] = values[entry], offset + row
            count += offset != 0
    return count


@kernel
def wipe(cells: Span, written: Span) -> None:
    for i in range(len(written)):
        cells[written[i]] = 0.0
