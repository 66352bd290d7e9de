"""A fitted model: its columns, its classes and its trees. A single tree is a model with one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bosco.data import Matrix, Schema, spelling_unchecked
from bosco.data.spelling import SpellingError
from bosco.engine.predicting.leaves import SHARES, VALUES, VOTES, PackedForest, visit_leaves, visit_one_row
from bosco.engine.predicting.routing import Chunk, PackedTree
from bosco.engine.predicting.traversal import new_traversal
from bosco.engine.threads import parallel_loop
from bosco.model.chunks import by_rows, even_chunks, read_chunks, rows_at_once
from bosco.model.tree import Tree, first_classes

THREAD_TRAVERSALS = 20_000  # rows times trees, below which a thread costs more than it saves
_NOTHING = {kind: np.empty(0, kind) for kind in (np.int32, np.uint8, np.float64)}


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    classes: list[np.ndarray]  # by output; empty for regression
    trees: list[Tree]
    hard_voting: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def n_outputs(self) -> int:
        return self.trees[0].n_outputs

    @cached_property
    def packed(self) -> PackedForest:
        """The trees as kernels see them. Threads that come at once may each build their own."""
        first, fields = self.trees[0], PackedTree.__dataclass_fields__
        return PackedForest(
            trees=tuple(PackedTree(*(getattr(tree.arrays, name) for name in fields)) for tree in self.trees),
            width=self.schema.n_columns,
            gathers=(VOTES if self.hard_voting else SHARES) if self.classes else VALUES,
            n_sums=first.n_values,
            class_outputs=np.repeat(np.arange(len(first.n_classes)), first.n_classes),
        )

    def encode(self, X: Any, owner: str = "the model") -> Matrix:
        """`Schema.encode`, but the spelling does not matter in a column that no split uses."""
        try:
            return self.schema.encode(X, owner)
        except SpellingError:
            used = np.concatenate([tree.arrays.nodes["column"][~tree.is_leaf()] for tree in self.trees])
            names = {self.schema.column(index).name for index in np.unique(used).tolist()}
        with spelling_unchecked(except_in=names):
            return self.schema.encode(X, owner)

    def raw_predictions(
        self, matrix: Matrix, n_threads: int = 1, in_bag: np.ndarray | None = None
    ) -> np.ndarray:
        """Rows x values: the mean of the trees' answers.

        With `in_bag`, trees x rows packed into bits, a row is shown only to the trees that left it
        out. Where there are none, its answer is NaN.
        """
        sums = np.zeros((matrix.shape[0], self.packed.n_sums))
        if len(sums) == 1 and in_bag is None and isinstance(matrix, np.ndarray):
            places = np.zeros(len(self.trees) + 1, np.int32)
            visit_one_row(self.packed, np.ascontiguousarray(matrix, np.float64), places, sums)
            return sums / len(self.trees)

        def visit(rows: slice, chunk: Chunk) -> None:
            skipped = _NOTHING[np.uint8]
            if in_bag is not None:
                bits = np.unpackbits(in_bag[:, rows.start // 8 : (rows.stop + 7) // 8], axis=1)
                skipped = np.ascontiguousarray(bits[:, rows.start % 8 :][:, : chunk.n_rows])
            self._average(chunk, skipped, sums[rows])

        self._for_chunks(matrix, n_threads, visit)
        return sums

    def predict(self, matrix: Matrix, n_threads: int = 1) -> np.ndarray:
        """The `predictions` of the `raw_predictions`, with no table of every row's share of every class."""
        if not self.classes or matrix.shape[0] == 1:
            return self.predictions(self.raw_predictions(matrix, n_threads))
        numbers = np.empty((matrix.shape[0], self.n_outputs), np.intp)

        def visit(rows: slice, chunk: Chunk) -> None:
            sums = np.zeros((chunk.n_rows, self.packed.n_sums))
            self._average(chunk, _NOTHING[np.uint8], sums)
            numbers[rows] = self.likeliest(sums)

        self._for_chunks(matrix, n_threads, visit)
        return self.decode(numbers)

    def _average(self, chunk: Chunk, skipped: np.ndarray, sums: np.ndarray) -> None:
        visit_leaves(self.packed, chunk, skipped, new_traversal(chunk), sums, _NOTHING[np.int32])
        if len(skipped):
            seen_by = len(self.trees) - skipped.sum(axis=0, dtype=np.int32)[:, None]
            sums /= np.where(seen_by > 0, seen_by, np.nan)
        else:
            sums /= len(self.trees)

    def leaves(self, matrix: Matrix, n_threads: int = 1) -> np.ndarray:
        """Rows x trees: the leaf that each row reaches, as a node in the engine's order."""
        found = np.empty((matrix.shape[0], len(self.trees)), np.int32)

        def visit(rows: slice, chunk: Chunk) -> None:
            no_skips, no_sums = _NOTHING[np.uint8], _NOTHING[np.float64]
            visit_leaves(self.packed, chunk, no_skips, new_traversal(chunk), no_sums, found[rows])

        self._for_chunks(matrix, n_threads, visit)
        return found

    def by_output(self, answers: np.ndarray) -> list[np.ndarray]:
        """A classifier's answers as one table of probabilities for each output."""
        if len(self.classes) == 1:
            return [answers]
        return np.split(answers, first_classes(self.trees[0].n_classes)[1:], axis=1)

    def predictions(self, answers: np.ndarray) -> np.ndarray:
        """Answers as `predict` gives them: labels or numbers, with a column for each of several outputs."""
        return self.decode(self.likeliest(answers) if self.classes else answers)

    def likeliest(self, answers: np.ndarray) -> np.ndarray:
        """Rows x outputs: the number of the first of the likeliest classes."""
        return np.array([shares.argmax(axis=1) for shares in self.by_output(answers)]).T

    def decode(self, y: np.ndarray) -> np.ndarray:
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
            replace(self.schema, labels=other.schema.labels) == other.schema
            and self.looks_like(other)
            and np.array_equal(mine.arrays.order_starts, theirs.arrays.order_starts)
        )

    def looks_like(self, other: "Model") -> bool:
        """Whether two models have the same columns, outputs and classes."""
        return (
            self.schema.has_columns_of(other.schema)
            and (self.n_outputs, len(self.classes)) == (other.n_outputs, len(other.classes))
            and all(map(np.array_equal, self.classes, other.classes))
        )

    def _for_chunks(self, matrix: Matrix, n_threads: int, visit: Callable[[slice, Chunk], None]) -> None:
        n_rows, source, n_trees = matrix.shape[0], by_rows(matrix), len(self.trees)
        n_threads = max(1, min(n_threads, n_rows * n_trees // THREAD_TRAVERSALS))

        def visit_chunks(jobs: Iterator[slice], _: np.ndarray) -> None:
            for rows, chunk in read_chunks(source, jobs, n_trees):
                visit(rows, chunk)

        parallel_loop(visit_chunks, even_chunks(n_rows, rows_at_once(source, n_trees), n_threads), n_threads)
