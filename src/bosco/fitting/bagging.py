"""Which rows each tree of a forest drew."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bosco.data import Matrix, spelling_unchecked
from bosco.engine.threads import parallel_map
from bosco.fitting.samplers import Sampler
from bosco.fitting.training import Training
from bosco.model import Model
from bosco.model.chunks import dense_rows

FINGERPRINT_ROWS, FINGERPRINT_CELLS = 1024, 1 << 15


@dataclass(frozen=True, eq=False)
class Bag:
    """One tree's rows. They are not stored: the seed draws them again."""

    n_given: int  # rows passed to `fit`
    rows: np.ndarray | None  # those of them with a weight above 0; None for all
    sampler: Sampler | None  # None if it had each of them once
    seed: int
    fingerprint: int  # of the rows with a weight above 0

    def counts(self) -> np.ndarray:
        """How often the tree drew each row that was passed to `fit`."""
        counts = np.zeros(self.n_given, np.int32)
        counts[slice(None) if self.rows is None else self.rows] = (
            self.sampler.counts(self.seed) if self.sampler else 1
        )
        return counts


def fingerprint(matrix: Matrix, y: np.ndarray, rows: np.ndarray | None) -> int:
    """A checksum of all the targets and of evenly spaced rows, whatever their dtype, layout or library."""
    rows = np.arange(len(y)) if rows is None else rows
    n_sampled = min(len(rows), FINGERPRINT_ROWS, max(2, FINGERPRINT_CELLS // matrix.shape[1]))
    cells = dense_rows(matrix, rows[np.linspace(0, len(rows) - 1, n_sampled).astype(np.intp)])
    numbers = np.concatenate([cells.ravel(), y[rows].ravel()], dtype=np.float64) + 0.0  # -0 becomes 0
    numbers[np.isnan(numbers)] = np.nan  # there are many NaNs
    return zlib.crc32(numbers.astype("<f8", copy=False).data)


def read_training_again(
    model: Model, bags: Sequence[Bag], X: Any, y: Any, owner: str
) -> tuple[Matrix, np.ndarray]:
    """X as the model reads it, and y as its task does, if they are what all the trees were grown on."""
    first = bags[0]
    if any((bag.n_given, bag.fingerprint) != (first.n_given, first.fingerprint) for bag in bags):
        raise ValueError(
            "The trees were not all grown on the same rows, so no one table is their training data."
        )
    with spelling_unchecked():
        matrix = model.schema.encode(X, owner)
    truth = model.task.encode(y, matrix.shape[0])
    if len(truth) != first.n_given:
        raise ValueError(
            f"This is not the training data: that had {first.n_given} rows, and X has {len(truth)}."
        )
    if fingerprint(matrix, truth, first.rows) != first.fingerprint:
        raise ValueError(
            f"This is not the training data: pass the X and y that {owner} was fitted on, "
            "with the rows in the same order."
        )
    return matrix, truth


def in_bag_bits(bags: Sequence[Bag], n_threads: int) -> np.ndarray:
    """Trees x rows, packed into bits: whether the tree drew the row."""
    bits = np.empty((len(bags), (bags[0].n_given + 7) // 8), np.uint8)

    def draw(index: int) -> None:
        bits[index] = np.packbits(bags[index].counts() > 0)

    parallel_map(draw, range(len(bags)), n_threads)
    return bits


def require_same_rows(bags: Sequence[Bag], training: Training, parameter: str) -> None:
    own = training.given_matrix.shape[0], fingerprint(training.matrix, training.y, None)
    if any((bag.n_given, bag.fingerprint) != own for bag in bags):
        raise ValueError(
            f"{parameter} needs every tree to have been grown on these rows, and some were grown on others."
        )
    if not all(np.array_equal(groups, training.groups) for groups in _groupings(bags)):  # type: ignore[arg-type]
        raise ValueError(f"{parameter} needs every tree to have been grown with the same groups.")


def groups_of(bags: Sequence[Bag]) -> np.ndarray | None:
    """The groups that all the trees drew whole, for each row that counts."""
    first, *others = _groupings(bags)
    return first if all(np.array_equal(first, other) for other in others) else None  # type: ignore[arg-type]


def _groupings(bags: Sequence[Bag]) -> list[np.ndarray | None]:
    return [sampler and sampler.groups for sampler in dict.fromkeys(bag.sampler for bag in bags)]  # type: ignore[misc]
