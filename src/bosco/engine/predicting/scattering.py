"""Spreading sparse rows out in a dense chunk."""

from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span


@kernel
def scatter_rows(starts: Span, columns: Span, values: Span, offsets: Span, cells: Span) -> None:
    """Write CSR rows into `cells`, where each column starts at its offset."""
    first = starts[0]
    for row in range(len(starts) - 1):
        own, entry, end = cells[row:], starts[row] - first, starts[row + 1] - first
        while entry + 4 <= end:  # four at a time, since the compiler does not unroll this
            a, b = offsets[columns[entry]], offsets[columns[entry + 1]]
            c, d = offsets[columns[entry + 2]], offsets[columns[entry + 3]]
            own[a], own[b] = values[entry], values[entry + 1]
            own[c], own[d] = values[entry + 2], values[entry + 3]
            entry += 4
        for rest in range(entry, end):
            own[offsets[columns[rest]]] = values[rest]
