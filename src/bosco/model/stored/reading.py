"""Trees from their records, once every index, length and link has been checked."""

from itertools import pairwise

import numpy as np

from bosco.data import Schema
from bosco.engine import listing
from bosco.engine.grower import Grown
from bosco.engine.listing import Listing
from bosco.engine.memory import Span
from bosco.engine.nodes import MIXED, NODE
from bosco.engine.ranking import NONE
from bosco.model.stored.fields import LARGEST, Codec, Fields, starts_of
from bosco.model.stored.trees import IMPURITIES, NO_FLOATS, NO_INTEGERS, each_tree, rises
from bosco.model.tree import Tree

_TREE_BYTES = 4000  # what the objects around a tree's arrays take
_FINITE = float(np.finfo(np.float64).max)


def read_trees(
    fields: Fields, schema: Schema, n_classes: tuple[int, ...], n_outputs: int, codec: Codec, n_threads: int
) -> list[Tree]:
    codec.spend(len(fields.get("each", list)) * _TREE_BYTES)
    reader = _Reader(fields, schema, n_classes, n_outputs)
    return each_tree(reader.tree, [2 * n for n in reader.n_splits], n_threads)


class _Reader:
    """Checks the arrays as wholes, and cuts them into each tree's own."""

    def __init__(self, fields: Fields, schema: Schema, n_classes: tuple[int, ...], n_outputs: int) -> None:
        self.fields, self.schema, self.n_classes, self.n_outputs = fields, schema, n_classes, n_outputs
        self.each, self.pieces = fields.parts("each"), dict[str, list[Span]]()
        fields.check(self.each, "each", "is empty")
        self.n_splits = [tree.integer("splits", 0, LARGEST // 2) for tree in self.each]
        is_split = self._cut("is_split", np.bool_, [2 * n + 1 for n in self.n_splits])
        self._read_positions()
        self.listing, self.firsts = Listing(is_split, *self._read_splits()), starts_of(self.n_splits).tolist()
        self._read_leaves([n + 1 for n in self.n_splits])
        n_stated = self._where("has_node_values", [2 * n + 1 for n in self.n_splits])
        may_state = not n_classes or (n_outputs == 1 and n_classes[0] <= 2)
        fields.check(may_state or not any(n_stated), "node_value", "cannot describe so many classes")
        self._cut("node_value", np.float64, [n * n_outputs for n in n_stated], -_FINITE, _FINITE)
        self._cut("node_impurity", np.float64, n_stated)

    def _where(self, flag: str, sizes: list[int]) -> list[int]:
        return [size * tree.get(flag, bool) for tree, size in zip(self.each, sizes, strict=True)]

    def _cut(
        self, name: str, dtype: type, sizes: list[int], low: float | None = None, high: float | None = None
    ) -> Span:
        array = self.fields.array(name, dtype, sum(sizes), low, high)
        self.pieces[name] = [array[start:end] for start, end in pairwise(starts_of(sizes).tolist())]
        return array

    def _totals(self, name: str) -> list[int]:
        return [int(counts.sum(dtype=np.int64)) for counts in self.pieces[name]]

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

    def _read_splits(self) -> tuple[Span, ...]:
        check, sizes, whole = self.fields.check, self.n_splits, sum(self.n_splits)
        column = self._cut("column", np.int32, sizes, 0, self.schema.n_columns - 1)
        threshold = self.fields.array("threshold", np.float64, whole, -np.inf)
        room = self.fields.array("room_exponent", np.int16, whole, listing.NO_ROOM, 1023)
        missing_left, saw_missing, continues = (
            self.fields.array(name, np.bool_, whole) for name in ("missing_left", "saw_missing", "continues")
        )
        self._cut("turn", np.int32, self._where("has_turns", sizes))
        for turn in filter(len, self.pieces["turn"]):
            check(np.array_equal(np.sort(turn), np.arange(len(turn))), "turn", "does not number the splits")
        check(
            self.has_subsets[column[continues]].all(),
            "continues",
            "is misplaced",
        )
        for index, described in self.schema.described:
            if described.kind == "ordered":
                cuts = threshold[column == index]
                is_within = (cuts >= 0) & ((cuts < len(described.levels)) | (cuts == np.inf))
                check(is_within.all(), "threshold", f"lies outside the levels of {described.name!r}")
        by_levels = [
            columns[self.has_subsets[columns]] if self.has_subsets.any() else NO_INTEGERS
            for columns in self.pieces["column"]
        ]
        counts = self._cut("level_count", np.int32, list(map(len, by_levels)), 0)
        levels = self._cut("levels", np.int32, self._totals("level_count"), 0)
        limits = np.repeat(self.schema.n_levels[np.concatenate(by_levels)], counts)
        check((levels < limits).all(), "levels", "include one that its column does not have")
        check(rises(np.repeat(np.arange(len(counts)), counts) << 31 | levels), "levels", "are not in order")
        return column, threshold, room, missing_left, saw_missing, continues

    def _read_leaves(self, sizes: list[int]) -> None:
        self._cut("leaf_rows", np.int32, sizes, 1)
        self._cut("leaf_weight", np.float64, sizes, 0)
        if not self.n_classes:
            self._cut("leaf_value", np.float64, [n * self.n_outputs for n in sizes], -_FINITE, _FINITE)
            self._cut("leaf_impurity", np.float64, sizes)
            return
        self._cut("leaf_class_count", np.int32, sizes, self.n_outputs, sum(self.n_classes))
        n_entries = self._totals("leaf_class_count")
        self.fields.check(max(n_entries) <= LARGEST, "leaf_class_count", "is too large")
        self._cut("leaf_class", np.int32, n_entries, 0, sum(self.n_classes) - 1)
        self._cut("leaf_share", np.float64, n_entries, 0, 1 + 1e-6)

    def tree(self, index: int) -> Tree:
        own = {name: pieces[index] for name, pieces in self.pieces.items()}
        described, n_nodes, n_leaves = self.each[index], len(own["is_split"]), len(own["leaf_rows"])
        if self.n_classes:
            counts, classes = own["leaf_class_count"], own["leaf_class"]
            starts = starts_of(counts).astype(np.int32)
            only_classes = (
                classes if len(classes) == n_leaves else np.where(counts == 1, classes[starts[:-1]], MIXED)
            )
        else:
            starts, classes, only_classes = NO_INTEGERS, NO_INTEGERS, np.full(n_leaves, MIXED, np.int32)
        nodes, flags, margins = (np.empty(n_nodes, dtype) for dtype in (NODE, np.uint8, np.int16))
        notes = np.empty((4, n_nodes), np.int32)
        fault = listing.place_nodes(own["is_split"], own["turn"], notes)
        self.fields.check(
            fault != listing.BAD_SHAPE, "is_split", f"does not describe a tree for tree {index}"
        )
        self.fields.check(
            fault != listing.BAD_ORDER, "turn", f"puts a split before its parent in tree {index}"
        )
        listing.link_nodes(
            self.listing,
            self.firsts[index],
            own["turn"],
            notes,
            self.has_subsets,
            only_classes,
            nodes,
            flags,
            margins,
        )
        by_place = np.argsort(notes[0]) if len(own["node_value"]) else NO_INTEGERS
        arrays = Grown(
            nodes=nodes,
            flags=flags,
            margins=margins,
            leaf_rows=own["leaf_rows"],
            leaf_weights=own["leaf_weight"],
            leaf_values=own["leaf_share" if self.n_classes else "leaf_value"],
            leaf_starts=starts,
            leaf_classes=classes,
            leaf_impurity=own.get("leaf_impurity", NO_FLOATS),
            subset_starts=starts_of(own["level_count"]),
            subset_levels=own["levels"],
            order_starts=self.order_starts,
            order_positions=own["positions"],
            node_values=own["node_value"].reshape(-1, self.n_outputs)[by_place].ravel(),
            node_impurity=own["node_impurity"][by_place],
        )
        impurities = IMPURITIES[bool(self.n_classes)]
        criterion = impurities[described.choice("impurity", impurities)]
        return Tree(arrays, criterion, self.n_classes, self.n_outputs, described.get("best_first", bool))
