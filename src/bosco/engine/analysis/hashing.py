"""A hash of each row of a table. Saved models hold some, so the method must never change."""

import numpy as np

from bosco.engine.jit.bits import bits_of, random_bits
from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span
from bosco.engine.jit.vectors import where


@kernel
def add_to_hashes(cells: Span, hashes: Span) -> None:
    """Mix each row's cells, narrowed to float32, into its hash. Both zeros are one value, as are all NaNs."""
    width = len(cells) // len(hashes)
    for row in range(len(hashes)):
        mixed = 0
        for column in range(width):
            value = np.float64(np.float32(cells[row * width + column]))
            mixed ^= random_bits(where(value == value, bits_of(value + 0.0), -1), column)
        hashes[row] = random_bits(mixed, hashes[row])
