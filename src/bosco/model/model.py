"""A fitted model: its columns, its classes and its trees. A single tree is a model with one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bosco.data import Matrix, Schema
from bosco.engine import walking
from bosco.engine.memory import Span
from bosco.engine.threads import blocks, share
from bosco.engine.walking import Walkers
from bosco.model.tree import Tree

CHUNK_CELLS = 1 << 19  # rows pass through all the trees in chunks, which bounds the copies of them
CHUNK_ROWS = 1 << 15
THREAD_WALKS = 20_000  # rows times trees, below which a thread costs more than it saves
_NOTHING = {kind: np.empty(0, kind) for kind in (np.int32, np.uint8, np.float64)}


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    classes: list[Span]  # by output; empty for regression
    trees: list[Tree]
    hard_voting: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def n_outputs(self) -> int:
        return self.trees[0].n_outputs

    @cached_property
    def paths(self) -> list[walking.Paths]:
        fields = walking.Paths.__dataclass_fields__
        return [walking.Paths(*(getattr(tree.arrays, name) for name in fields)) for tree in self.trees]

    @cached_property
    def grove(self) -> walking.Grove:
        """The trees as the engine walks them."""
        first = self.trees[0]
        return walking.Grove(
            first=self.paths[0],
            addresses=np.array([paths.address for paths in self.paths], np.int64),
            width=self.schema.n_columns,
            ordered=np.flatnonzero(first.arrays.order_starts >= 0),
            gathers=(walking.VOTES if self.hard_voting else walking.SHARES)
            if self.classes
            else walking.VALUES,
            n_sums=first.n_values,
            class_outputs=np.repeat(np.arange(len(first.n_classes)), first.n_classes),
        )

    def answers(self, matrix: Matrix, n_threads: int = 1, in_bag: Span | None = None) -> Span:
        """Rows x values: the mean of the trees' answers.

        With `in_bag`, trees x rows packed into bits, a row is shown only to the trees that left it
        out. Where there are none, its answer is NaN.
        """
        sums = np.zeros((matrix.shape[0], self.grove.n_sums))
        if (
            len(sums) == 1
            and in_bag is None
            and isinstance(matrix, np.ndarray)
            and not len(self.grove.ordered)
        ):
            places = np.zeros(len(self.trees) + 1, np.int32)
            walking.visit_one_row(self.grove, np.ascontiguousarray(matrix, np.float64), places, sums)
            return sums / len(self.trees)

        def visit(rows: slice, cells: Span, codes: Span, walkers: Walkers) -> None:
            skipped, n_trees = _NOTHING[np.uint8], len(self.trees)
            if in_bag is not None:
                bits = np.unpackbits(in_bag[:, rows.start // 8 : (rows.stop + 7) // 8], axis=1)
                skipped = np.ascontiguousarray(bits[:, rows.start % 8 :][:, : len(cells)])
                seen_by = n_trees - skipped.sum(axis=0, dtype=np.int32)[:, None]
            part = sums[rows]
            walking.visit_leaves(self.grove, cells, codes, skipped, walkers, part, _NOTHING[np.int32])
            part /= n_trees if in_bag is None else np.where(seen_by > 0, seen_by, np.nan)

        self.for_chunks(matrix, n_threads, visit)
        return sums

    def leaves(self, matrix: Matrix, n_threads: int = 1) -> Span:
        """Rows x trees: the leaf that each row reaches, as a node in the engine's order."""
        found = np.empty((matrix.shape[0], len(self.trees)), np.int32)

        def visit(rows: slice, cells: Span, codes: Span, walkers: Walkers) -> None:
            no_skips, no_sums = _NOTHING[np.uint8], _NOTHING[np.float64]
            walking.visit_leaves(self.grove, cells, codes, no_skips, walkers, no_sums, found[rows])

        self.for_chunks(matrix, n_threads, visit)
        return found

    def by_output(self, answers: Span) -> list[Span]:
        """A classifier's answers as one table of probabilities for each output."""
        if len(self.classes) == 1:
            return [answers]
        return np.split(answers, np.cumsum([len(classes) for classes in self.classes[:-1]]), axis=1)

    def predictions(self, answers: Span) -> Span:
        """Answers as `predict` gives them: labels or numbers, with a column for each of several outputs."""
        return self.decode(self.likeliest(answers) if self.classes else answers)

    def likeliest(self, answers: Span) -> Span:
        """Rows x outputs: the number of the first of the likeliest classes."""
        return np.array([shares.argmax(axis=1) for shares in self.by_output(answers)]).T

    def decode(self, y: Span) -> Span:
        """Rows x outputs of class numbers or targets, in the form that the user gave them."""
        if not self.classes:
            return y[:, 0] if self.n_outputs == 1 else y
        labels = [classes.take(numbers) for classes, numbers in zip(self.classes, y.T, strict=True)]
        if len(labels) == 1:
            return labels[0]
        if len({column.dtype.kind for column in labels}) > 1:  # or NumPy would turn numbers into text
            labels = [column.astype(object) for column in labels]
        return np.stack(labels, axis=1)

    def can_join(self, other: "Model") -> bool:
        """Whether two models' trees read rows alike and answer alike, so that one forest can hold both."""
        mine, theirs = self.trees[0], other.trees[0]
        if mine.arrays.order_starts is theirs.arrays.order_starts:
            return True  # grown in one fit
        return (
            self.schema == other.schema
            and (mine.n_classes, mine.n_outputs) == (theirs.n_classes, theirs.n_outputs)
            and all(map(np.array_equal, self.classes, other.classes))
            and np.array_equal(mine.arrays.order_starts, theirs.arrays.order_starts)
        )

    def for_chunks(
        self, matrix: Matrix, n_threads: int, visit: Callable[[slice, Span, Span, Walkers], None]
    ) -> None:
        """Call `visit(rows, cells, codes, walkers)` on chunks of the matrix, as `walking` takes them."""
        (n_rows, width), source = matrix.shape, by_rows(matrix)
        n_threads = max(1, min(n_threads, n_rows * len(self.trees) // THREAD_WALKS))
        most = max(1, min(CHUNK_ROWS, CHUNK_CELLS // width))
        n_chunks = -(-n_rows // (most * n_threads)) * n_threads

        def visit_chunks(chunks: Iterator[slice], _: Span | None = None) -> None:
            walkers = walking.new_walkers()
            for rows, cells, codes in self.read_chunks(source, chunks, most):
                visit(rows, cells, codes, walkers)

        if n_chunks == 1:
            visit_chunks(iter([slice(0, n_rows)]))
        else:
            share(visit_chunks, blocks(n_rows, -(-n_rows // n_chunks)), n_threads)

    def read_chunks(
        self, matrix: Matrix, chunks: Iterator[slice], most: int
    ) -> Iterator[tuple[slice, Span, Span]]:
        """The rows, cells and codes of each chunk, of `most` rows at most, of a matrix from `by_rows`.

        Taking the next chunk may wipe the cells of the last.
        """
        ordered, codes = self.grove.ordered, _NOTHING[np.int32]
        for rows, cells in _dense_chunks(matrix, chunks, most, copy=len(ordered) > 0):
            if len(ordered):
                codes = np.fmax(cells[:, ordered], -1).astype(np.int32, order="C")
            yield rows, cells, codes


def by_rows(matrix: Matrix) -> Matrix:
    """The matrix in a form whose rows are quick to take."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.tocsr()


def _dense_chunks(
    matrix: Matrix, chunks: Iterator[slice], most: int, copy: bool
) -> Iterator[tuple[slice, Span]]:
    if isinstance(matrix, np.ndarray):
        for rows in chunks:
            yield rows, np.array(matrix[rows], np.float64, order="C", copy=copy or None)
        return
    # Writing and wiping the stored entries costs far less than zeroing a wide chunk.
    cells = np.zeros((min(most, matrix.shape[0]), matrix.shape[1]))
    for rows in chunks:
        starts = matrix.indptr[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        places = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), matrix.indices[entries]
        cells[places] = matrix.data[entries]
        yield rows, cells[: len(starts) - 1]
        cells[places] = 0
