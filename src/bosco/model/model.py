"""A fitted model: its columns, its task and its trees. A single tree is a model with one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from bosco.data import Matrix, Schema, spelling_unchecked
from bosco.data.spelling import SpellingError
from bosco.engine.growing.grower import TreeArrays
from bosco.engine.predicting.leaves import SHARES, VALUES, VOTES, visit_leaves, visit_one_row
from bosco.engine.predicting.routing import Chunk, PackedForest, PackedTree
from bosco.engine.predicting.traversal import new_traversal
from bosco.engine.threads import parallel_loop
from bosco.model.chunks import by_rows, even_chunks, read_chunks, rows_at_once
from bosco.model.combination import MEAN, Combination
from bosco.model.regression import Regression
from bosco.model.task import Task
from bosco.model.tree import Tree

THREAD_TRAVERSALS = 20_000  # rows times trees, below which a thread costs more than it saves
_PREDICTING_ARRAYS = attrgetter(*list(PackedTree.__dataclass_fields__)[1:])
_NOTHING = {kind: np.empty(0, kind) for kind in (np.int32, np.uint8, np.float64)}


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    task: Task
    trees: list[Tree]
    combination: Combination = MEAN

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def n_outputs(self) -> int:
        return self.task.n_outputs

    @property
    def classes(self) -> list[np.ndarray]:
        return self.task.classes

    def member(self, index: int) -> "Model":
        """One tree by itself. A classifier's trees may hold numbers, which only its link makes classes of."""
        tree = self.trees[index]
        task = self.task if isinstance(tree, self.task.tree_class) else Regression(tree.n_outputs)
        return Model(self.schema, task, [tree])

    @cached_property
    def packed(self) -> PackedForest:
        """The trees as kernels see them. Threads that come at once may each build their own."""
        return self._pack([tree.arrays for tree in self.trees], self.schema.n_columns)

    @cached_property
    def _packed_for_sparse(self) -> tuple[PackedForest, np.ndarray | None]:
        """If the trees use few of the columns: trees that number only those, and which they are."""
        if sum(tree.n_nodes for tree in self.trees) > self.schema.n_columns:
            return self.packed, None
        used, renumbered = np.union1d(self._used_columns(), [0]), []  # a leaf reads column 0
        for tree in self.trees:
            nodes = tree.arrays.nodes.copy()
            nodes["column"] = np.searchsorted(used, nodes["column"])
            renumbered.append(tree.arrays._replace(nodes=nodes, order_starts=tree.arrays.order_starts[used]))
        return self._pack(renumbered, len(used)), used

    def _used_columns(self) -> np.ndarray:
        return np.unique(
            np.concatenate([tree.arrays.nodes["column"][~tree.is_leaf()] for tree in self.trees])
        )

    def _pack(self, trees: list[TreeArrays], width: int) -> PackedForest:
        first, combination = self.trees[0], self.combination
        return PackedForest(
            trees=tuple(
                PackedTree(combination.weight(index), *_PREDICTING_ARRAYS(arrays))
                for index, arrays in enumerate(trees)
            ),
            width=width,
            leaf_kind=(VOTES if combination.hard_voting else SHARES) if first.n_classes else VALUES,
            most_nodes=max(len(arrays.nodes) for arrays in trees),
            n_sums=first.n_values,
            class_outputs=np.repeat(np.arange(len(first.n_classes)), first.n_classes),
        )

    def attributes(self) -> dict[str, Any]:
        """scikit-learn's fitted attributes that describe X and y."""
        schema, is_category = self.schema, self.schema.n_levels > 0
        attributes = self.task.attributes()
        attributes["n_features_in_"] = schema.n_columns
        attributes["is_categorical_"] = is_category if is_category.any() else None
        if schema.names is not None:
            attributes["feature_names_in_"] = np.array(schema.names, dtype=object)
        return attributes

    def encode(self, X: Any, owner: str = "the model") -> Matrix:
        """`Schema.encode`, but the spelling does not matter in a column that no split uses."""
        try:
            return self.schema.encode(X, owner)
        except SpellingError:
            names = {self.schema.column(index).name for index in self._used_columns().tolist()}
        with spelling_unchecked(except_in=names):
            return self.schema.encode(X, owner)

    def predict_values(
        self, matrix: Matrix, n_threads: int = 1, in_bag: np.ndarray | None = None
    ) -> np.ndarray:
        """Rows x values: probabilities, or numbers.

        With `in_bag`, trees x rows packed into bits, a row is shown only to the trees that left it
        out. Where there are none, its values are NaN.
        """
        sums = np.zeros((matrix.shape[0], self.packed.n_sums))
        if len(sums) == 1 and in_bag is None and isinstance(matrix, np.ndarray):
            places = np.zeros(len(self.trees) + 1, np.int32)
            visit_one_row(self.packed, np.ascontiguousarray(matrix, np.float64), places, sums)
            return self._values(sums / len(self.trees))

        def visit(forest: PackedForest, rows: slice, chunk: Chunk) -> None:
            skipped = _NOTHING[np.uint8]
            if in_bag is not None:
                bits = np.unpackbits(in_bag[:, rows.start // 8 : (rows.stop + 7) // 8], axis=1)
                skipped = np.ascontiguousarray(bits[:, rows.start % 8 :][:, : chunk.n_rows])
            self._average(forest, chunk, skipped, sums[rows])

        self._for_chunks(matrix, n_threads, visit)
        return self._values(sums)

    def predict(self, matrix: Matrix, n_threads: int = 1) -> np.ndarray:
        """Labels or numbers. A table of every row's probability of every class is never made."""
        if not self.classes or matrix.shape[0] == 1:
            return self.task.predictions(self.predict_values(matrix, n_threads))
        numbers = np.empty((matrix.shape[0], self.n_outputs), np.intp)

        def visit(forest: PackedForest, rows: slice, chunk: Chunk) -> None:
            sums = np.zeros((chunk.n_rows, forest.n_sums))
            self._average(forest, chunk, _NOTHING[np.uint8], sums)
            numbers[rows] = self.task.choose(self._values(sums))

        self._for_chunks(matrix, n_threads, visit)
        return self.task.decode(numbers)

    def _values(self, means: np.ndarray) -> np.ndarray:
        return self.combination.linked(self.combination.raw(means))

    def _average(self, forest: PackedForest, chunk: Chunk, skipped: np.ndarray, sums: np.ndarray) -> None:
        visit_leaves(forest, chunk, skipped, new_traversal(forest, chunk), sums, _NOTHING[np.int32])
        if len(skipped):
            seen_by = len(self.trees) - skipped.sum(axis=0, dtype=np.int32)[:, None]
            sums /= np.where(seen_by > 0, seen_by, np.nan)
        else:
            sums /= len(self.trees)

    def leaves(self, matrix: Matrix, n_threads: int = 1) -> np.ndarray:
        """Rows x trees: the leaf that each row reaches, as a node in the engine's order."""
        found = np.empty((matrix.shape[0], len(self.trees)), np.int32)

        def visit(forest: PackedForest, rows: slice, chunk: Chunk) -> None:
            no_skips, no_sums = _NOTHING[np.uint8], _NOTHING[np.float64]
            visit_leaves(forest, chunk, no_skips, new_traversal(forest, chunk), no_sums, found[rows])

        self._for_chunks(matrix, n_threads, visit)
        return found

    def can_join(self, other: "Model") -> bool:
        """Whether two models' trees read rows and y alike, so that one forest can hold both."""
        mine, theirs = self.trees[0], other.trees[0]
        if mine.arrays.order_starts is theirs.arrays.order_starts:
            return True  # grown in one fit
        return (
            replace(self.schema, labels=other.schema.labels, notations=other.schema.notations) == other.schema
            and self.looks_like(other)
            and np.array_equal(mine.arrays.order_starts, theirs.arrays.order_starts)
        )

    def looks_like(self, other: "Model") -> bool:
        """Whether two models have the same columns, outputs and classes."""
        return self.schema.has_columns_of(other.schema) and self.task.is_like(other.task)

    def _for_chunks(
        self, matrix: Matrix, n_threads: int, visit: Callable[[PackedForest, slice, Chunk], None]
    ) -> None:
        n_rows, source, n_trees = matrix.shape[0], by_rows(matrix), len(self.trees)
        n_threads = max(1, min(n_threads, n_rows * n_trees // THREAD_TRAVERSALS))

        forest, kept = (self.packed, None) if isinstance(source, np.ndarray) else self._packed_for_sparse

        def visit_chunks(jobs: Iterator[slice], _: np.ndarray) -> None:
            for rows, chunk in read_chunks(source, jobs, n_trees, kept):
                visit(forest, rows, chunk)

        parallel_loop(
            visit_chunks, even_chunks(n_rows, rows_at_once(source, n_trees, kept), n_threads), n_threads
        )
