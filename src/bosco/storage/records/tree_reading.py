"""Trees from their records, once every index, length and link has been checked."""

from itertools import accumulate, pairwise

import numpy as np

from bosco.data import Schema
from bosco.engine.constants import NONE
from bosco.engine.criteria import CRITERIA, criterion_names
from bosco.engine.growing.grower import TreeArrays
from bosco.engine.nodes import MIXED, NODE
from bosco.model import Task, Tree
from bosco.model.seen import MOST_ROWS, SeenRows
from bosco.storage.records import listing
from bosco.storage.records.fields import LARGEST, Codec, Fields, starts_of
from bosco.storage.records.listing import Listing
from bosco.storage.records.tree_arrays import NO_FLOATS, NO_INTEGERS, TREE_BYTES, each_tree, rises

_FINITE = float(np.finfo(np.float64).max)
_FAULTS = {
    listing.BAD_SHAPE: ("is_split", "does not describe a tree for"),
    listing.BAD_ORDER: ("turn", "puts a split before its parent in"),
}


def read_trees(fields: Fields, schema: Schema, task: Task, codec: Codec, n_threads: int) -> list[Tree]:
    codec.spend(len(fields.get("each", list)) * TREE_BYTES)
    reader = _Reader(fields, schema, task)
    return each_tree(reader.tree, [2 * n for n in reader.n_splits], n_threads)


def _pieces(array: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    if not len(array):
        return [array] * len(sizes)
    return [array[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def _totals(counts: np.ndarray, sizes: list[int]) -> list[int]:
    """The sum of each of `_pieces`."""
    totals, has_any = np.zeros(len(sizes), np.int64), np.array(sizes) > 0
    totals[has_any] = np.add.reduceat(counts, starts_of(sizes)[:-1][has_any], dtype=np.int64)
    return totals.tolist()


class _Reader:
    """Checks the arrays as wholes, and cuts them into each tree's own."""

    def __init__(self, fields: Fields, schema: Schema, task: Task) -> None:
        self.fields, self.schema, self.task = fields, schema, task
        self.n_classes, self.n_outputs = task.n_classes, task.n_outputs
        self.each = fields.parts("each")
        fields.check(self.each, "each", "is empty")
        self.n_splits = [tree.integer("splits", 0, LARGEST // 2) for tree in self.each]
        self.first_splits = starts_of(self.n_splits).tolist()
        self.pieces: dict[str, list[np.ndarray]] = {}  # by array, and then by tree
        self.seen = list(map(_read_seen, fields.parts("seen"))) if "seen" in fields else []
        self.criteria = criterion_names(classifies=bool(task.classes))
        self._read_positions()
        self.listing = self._read_listing()
        self._read_turns()
        self._read_subsets()
        self._read_leaves()
        self._read_node_values()

    def _where(self, flag: str, sizes: list[int]) -> list[int]:
        """The sizes, but 0 for the trees without this flag."""
        return [size * tree.get(flag, bool) for tree, size in zip(self.each, sizes, strict=True)]

    def _cut(
        self, name: str, dtype: type, sizes: list[int], low: float | None = None, high: float | None = None
    ) -> np.ndarray:
        array = self.fields.array(name, dtype, sum(sizes), low, high)
        self.pieces[name] = _pieces(array, sizes)
        return array

    def _read_positions(self) -> None:
        n_levels, n_trees = self.schema.n_levels, len(self.each)
        placed = self.fields.array("placed_columns", np.int32, None, 0, self.schema.n_columns - 1)
        counts = n_levels[placed]
        self.fields.check(rises(placed) and counts.all(), "placed_columns", "are not categories, in order")
        positions = self._cut("positions", np.int32, [int(counts.sum())] * n_trees, 0).reshape(n_trees, -1)
        self.fields.check((positions < np.repeat(counts, counts)).all(), "positions", "are out of range")
        with_missing = np.insert(positions, np.cumsum(counts), counts, axis=1)
        self.pieces["positions"] = list(np.ascontiguousarray(with_missing))
        self.order_starts = np.full(self.schema.n_columns, NONE, np.int64)
        self.order_starts[placed] = starts_of(counts + 1)[:-1]
        self.has_subsets = (n_levels > 0) & (self.order_starts == NONE)

    def _read_listing(self) -> Listing:
        array, n_splits = self.fields.array, sum(self.n_splits)
        listed = Listing(
            is_split=self._cut("is_split", np.bool_, [2 * n + 1 for n in self.n_splits]),
            column=array("column", np.int32, n_splits, 0, self.schema.n_columns - 1),
            threshold=array("threshold", np.float64, n_splits, -np.inf),
            room_exponent=array("room_exponent", np.int16, n_splits, listing.NO_ROOM, 1023),
            missing_left=array("missing_left", np.bool_, n_splits),
            saw_missing=array("saw_missing", np.bool_, n_splits),
            continues=array("continues", np.bool_, n_splits),
        )
        is_placed_well = self.has_subsets[listed.column[listed.continues]].all()
        self.fields.check(is_placed_well, "continues", "is misplaced")
        self._check_ordered_cuts(listed)
        return listed

    def _check_ordered_cuts(self, listed: Listing) -> None:
        n_levels = np.zeros(self.schema.n_columns, np.int32)
        for index, column in self.schema.described:
            n_levels[index] = len(column.levels) if column.kind == "ordered" else 0
        if not n_levels.any():
            return
        limits, cuts = n_levels[listed.column], listed.threshold
        is_outside = (limits > 0) & ((cuts < 0) | (cuts >= limits)) & (cuts != np.inf)
        if is_outside.any():
            name = self.schema.column(int(listed.column[is_outside.argmax()])).name
            raise self.fields.error("threshold", f"lies outside the levels of {name!r}")

    def _read_turns(self) -> None:
        self._cut("turn", np.int32, self._where("has_turns", self.n_splits))
        for turn in filter(len, self.pieces["turn"]):
            is_numbering = np.array_equal(np.sort(turn), np.arange(len(turn)))
            self.fields.check(is_numbering, "turn", "does not number the splits")

    def _read_subsets(self) -> None:
        """The lists of levels, for the splits that have one."""
        columns, check = self.listing.column, self.fields.check
        splits = np.flatnonzero(self.has_subsets[columns]) if self.has_subsets.any() else NO_INTEGERS
        sizes = np.diff(np.searchsorted(splits, self.first_splits)).tolist()
        counts = self._cut("level_count", np.int32, sizes, 0)
        levels = self._cut("levels", np.int32, _totals(counts, sizes), 0)
        limits = np.repeat(self.schema.n_levels[columns[splits]], counts)
        check((levels < limits).all(), "levels", "include one that its column does not have")
        check(rises(np.repeat(np.arange(len(counts)), counts) << 31 | levels), "levels", "are not in order")

    def _read_leaves(self) -> None:
        sizes = [n + 1 for n in self.n_splits]
        self._cut("leaf_rows", np.int32, sizes, 1)
        self._cut("leaf_weight", np.float64, sizes, 0)
        if not self.n_classes:
            self._cut("leaf_value", np.float64, [n * self.n_outputs for n in sizes], -_FINITE, _FINITE)
            self._cut("leaf_impurity", np.float64, sizes)
            return
        counts = self._cut("leaf_class_count", np.int32, sizes, self.n_outputs, sum(self.n_classes))
        n_entries = _totals(counts, sizes)
        self.fields.check(max(n_entries) <= LARGEST, "leaf_class_count", "is too large")
        self._cut("leaf_class", np.int32, n_entries, 0, sum(self.n_classes) - 1)
        self._cut("leaf_share", np.float64, n_entries, 0, 1 + 1e-6)

    def _read_node_values(self) -> None:
        sizes = self._where("has_node_values", [2 * n + 1 for n in self.n_splits])
        may_have = not self.n_classes or (self.n_outputs == 1 and self.n_classes[0] <= 2)
        self.fields.check(may_have or not any(sizes), "node_value", "cannot describe so many classes")
        self._cut("node_value", np.float64, [n * self.n_outputs for n in sizes], -_FINITE, _FINITE)
        self._cut("node_impurity", np.float64, sizes)

    def tree(self, index: int) -> Tree:
        own = {name: pieces[index] for name, pieces in self.pieces.items()}
        described, n_nodes = self.each[index], len(own["is_split"])
        notes = np.empty((4, n_nodes), np.int32)
        if fault := listing.place_nodes(own["is_split"], own["turn"], notes):
            name, words = _FAULTS[fault]
            raise self.fields.error(name, f"{words} tree {index}")
        leaf_starts, only_classes = _leaf_lists(own)
        nodes = np.empty(n_nodes, NODE)
        flags = np.empty(n_nodes, np.uint8)
        margins = np.empty(n_nodes, np.int16)
        first = self.first_splits[index]
        listing.link_nodes(
            self.listing, first, own["turn"], notes, self.has_subsets, only_classes, nodes, flags, margins
        )
        node_values, node_impurity = own["node_value"], own["node_impurity"]
        if len(node_values):
            by_place = np.argsort(notes[0])
            node_values = node_values.reshape(n_nodes, -1)[by_place].ravel()
            node_impurity = node_impurity[by_place]
        arrays = TreeArrays(
            nodes=nodes,
            flags=flags,
            margins=margins,
            leaf_rows=own["leaf_rows"],
            leaf_weights=own["leaf_weight"],
            leaf_values=own["leaf_share" if self.n_classes else "leaf_value"],
            leaf_starts=leaf_starts,
            leaf_classes=own.get("leaf_class", NO_INTEGERS),
            leaf_impurity=own.get("leaf_impurity", NO_FLOATS),
            subset_starts=starts_of(own["level_count"]),
            subset_levels=own["levels"],
            order_starts=self.order_starts,
            order_positions=own["positions"],
            node_values=node_values,
            node_impurity=node_impurity,
        )
        criterion = CRITERIA[described.choice("impurity", self.criteria)]
        seen = self.seen[described.integer("seen", 0, len(self.seen) - 1)] if "seen" in described else None
        return self.task.make_tree(arrays, criterion, described.get("best_first", bool), seen)


def _read_seen(fields: Fields) -> SeenRows:
    hashes = fields.array("hashes", np.uint32, None)
    fields.check(0 < len(hashes) <= MOST_ROWS, "hashes", "are too few or too many")
    return SeenRows(fields.integer("rows", len(hashes)), hashes.tobytes())


def _leaf_lists(own: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Where each of a tree's leaves starts its list of classes; and its only class, or MIXED."""
    n_leaves = len(own["leaf_rows"])
    if "leaf_class" not in own:
        return NO_INTEGERS, np.full(n_leaves, MIXED, np.int32)
    counts, classes = own["leaf_class_count"], own["leaf_class"]
    if len(classes) == n_leaves:
        return np.arange(n_leaves + 1, dtype=np.int32), classes
    starts = starts_of(counts, np.int32)
    only_classes = classes.take(starts[:-1])
    only_classes[counts > 1] = MIXED
    return starts, only_classes
