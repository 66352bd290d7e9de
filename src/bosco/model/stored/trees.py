"""The records of a model's trees. Each array runs through all the trees, each listed depth first."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from bosco.data import Schema
from bosco.engine import listing, state
from bosco.engine.grower import Grown
from bosco.engine.listing import Listing
from bosco.engine.memory import Span
from bosco.engine.nodes import MIXED, NODE
from bosco.engine.ranking import NONE
from bosco.engine.threads import share
from bosco.model.model import Model
from bosco.model.stored.fields import LARGEST, Codec, Fields, Record, regrouped, starts_of
from bosco.model.tree import Tree

THREAD_NODES = 2000  # for each tree: smaller ones spend their time in Python, where threads only queue
# The impurities, by whether the model classifies.
_IMPURITIES = {
    True: {"gini": state.SQUARED, "entropy": state.ENTROPY},
    False: {"squared_error": state.SQUARED, "absolute_error": state.ABSOLUTE, "poisson": state.POISSON},
}
_BY_SPLIT: dict[str, type] = {
    "column": np.int32,
    "threshold": np.float64,
    "room_exponent": np.int16,
    "missing_left": np.bool_,
    "continues": np.bool_,
}
_TREE_BYTES = 4000  # what the objects around a tree's arrays take
_FINITE = float(np.finfo(np.float64).max)
_NO_INTEGERS, _NO_FLOATS = np.empty(0, np.int32), np.empty(0)


def _each(task: Callable[[int], None], sizes: Sequence[int], n_threads: int) -> None:
    def work(jobs: Iterator[int], _: Span) -> None:
        for job in jobs:
            task(job)

    share(work, range(len(sizes)), n_threads if sum(sizes) > THREAD_NODES * len(sizes) else 1)


def write_trees(model: Model, n_threads: int) -> tuple[Record, list[Span]]:
    """The records; and for each tree, the engine's numbers for its leaves in the order of the listing."""
    sizes, first = [tree.n_nodes for tree in model.trees], model.trees[0].arrays
    placed = np.flatnonzero(first.order_starts != NONE)
    has_subsets = (model.schema.n_levels > 0) & (first.order_starts == NONE)
    # Each table of positions ends with one for missing values, which follows from the rest.
    is_level = np.ones(len(first.order_positions), bool)
    is_level[first.order_starts[placed] + model.schema.n_levels[placed]] = False
    parts: list[Record] = [{} for _ in sizes]

    def write(index: int) -> None:
        tree = model.trees[index]
        parts[index] = _list_tree(tree, has_subsets) | {"positions": tree.arrays.order_positions[is_level]}

    _each(write, sizes, n_threads)
    names = {number: name for name, number in _IMPURITIES[bool(model.classes)].items()}
    described = [
        {
            "splits": tree.n_nodes // 2,
            "impurity": names[tree.criterion],
            "best_first": bool(tree.best_first),
            "has_turns": len(part["turn"]) > 0,
            "has_node_values": len(part["node_value"]) > 0,
        }
        for tree, part in zip(model.trees, parts, strict=True)
    ]
    leaves = [part.pop("leaves") for part in parts]
    arrays, keys = dict.fromkeys(parts[0], _NO_FLOATS), list(parts[0])

    def join(index: int) -> None:
        arrays[keys[index]] = np.concatenate([part[keys[index]] for part in parts])

    _each(join, [sum(sizes) // len(keys)] * len(keys), n_threads)
    return {"each": described, "placed_columns": placed.astype(np.int32)} | arrays, leaves


def _list_tree(tree: Tree, has_subsets: Span) -> Record:
    arrays, n_splits = tree.arrays, tree.n_nodes // 2
    by_split = {name: np.empty(n_splits + 1, dtype) for name, dtype in _BY_SPLIT.items()}
    is_split, places = np.empty(tree.n_nodes, bool), np.empty(tree.n_nodes, np.int32)
    turn, leaves, waiting = (np.empty(n_splits + spare, np.int32) for spare in (1, 1, 2))
    out = Listing(is_split, places, turn=turn, **by_split)
    listing.list_nodes(arrays.nodes, arrays.flags, arrays.margins, out, leaves, waiting)
    part = {name: values[:-1] for name, values in by_split.items()}
    part |= {"is_split": is_split, "leaves": leaves, "turn": _NO_INTEGERS if _rises(turn[:-1]) else turn[:-1]}
    part |= {"level_count": _NO_INTEGERS, "levels": _NO_INTEGERS}
    if len(arrays.subset_starts) > 1:
        by_levels = has_subsets[part["column"]]
        counts, entries = regrouped(arrays.subset_starts, part["threshold"][by_levels].astype(np.intp))
        part |= {"level_count": counts.astype(np.int32), "levels": arrays.subset_levels[entries]}
        part["threshold"][by_levels] = 0
    part |= {"node_value": _NO_FLOATS, "node_impurity": _NO_FLOATS}
    if len(arrays.node_values):
        part["node_value"] = arrays.node_values.reshape(tree.n_nodes, -1)[places].ravel()
        part["node_impurity"] = arrays.node_impurity[places]
    return part | _list_leaves(tree, leaves)


def _rises(numbers: Span) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all())


def _list_leaves(tree: Tree, leaves: Span) -> Record:
    arrays, order = tree.arrays, slice(None) if _rises(leaves) else leaves
    part = {"leaf_rows": arrays.leaf_rows[order], "leaf_weight": arrays.leaf_weights[order]}
    if not tree.n_classes:
        values = arrays.leaf_values.reshape(len(leaves), -1)[order].ravel()
        return part | {"leaf_value": values, "leaf_impurity": arrays.leaf_impurity[order]}
    entries = order if isinstance(order, slice) else regrouped(arrays.leaf_starts, order)[1]
    return part | {
        "leaf_class_count": np.diff(arrays.leaf_starts)[order],
        "leaf_class": arrays.leaf_classes[entries],
        "leaf_share": arrays.leaf_values[entries],
    }


def read_trees(
    fields: Fields, schema: Schema, n_classes: tuple[int, ...], n_outputs: int, codec: Codec, n_threads: int
) -> list[Tree]:
    codec.spend(len(fields.get("each", list)) * _TREE_BYTES)
    reader = _Reader(fields, schema, n_classes, n_outputs)
    trees = dict[int, Tree]()
    _each(
        lambda index: trees.update({index: reader.tree(index)}), [2 * n for n in reader.n_splits], n_threads
    )
    return [trees[index] for index in range(len(trees))]


class _Reader:
    """Checks the arrays as wholes, and cuts them into each tree's own."""

    def __init__(self, fields: Fields, schema: Schema, n_classes: tuple[int, ...], n_outputs: int) -> None:
        self.fields, self.schema, self.n_classes, self.n_outputs = fields, schema, n_classes, n_outputs
        self.each, self.pieces = fields.parts("each"), dict[str, list[Span]]()
        fields.check(self.each, "each", "is empty")
        self.n_splits = [tree.integer("splits", 0, LARGEST // 2) for tree in self.each]
        self._cut("is_split", np.bool_, [2 * n + 1 for n in self.n_splits])
        self._read_positions()
        self._read_splits()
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
        self.fields.check(_rises(placed) and counts.all(), "placed_columns", "are not categories, in order")
        positions = self._cut("positions", np.int32, [int(counts.sum())] * n_trees, 0).reshape(n_trees, -1)
        self.fields.check((positions < np.repeat(counts, counts)).all(), "positions", "are out of range")
        with_missing = np.insert(positions, np.cumsum(counts), counts, axis=1)
        self.pieces["positions"] = list(np.ascontiguousarray(with_missing))
        self.order_starts = np.full(self.schema.n_columns, NONE, np.int64)
        self.order_starts[placed] = starts_of(counts + 1)[:-1]
        self.has_subsets = (n_levels > 0) & (self.order_starts == NONE)

    def _read_splits(self) -> None:
        check, sizes = self.fields.check, self.n_splits
        column = self._cut("column", np.int32, sizes, 0, self.schema.n_columns - 1)
        threshold = self._cut("threshold", np.float64, sizes, -np.inf)
        self._cut("room_exponent", np.int16, sizes, listing.NO_ROOM, 1023)
        self._cut("missing_left", np.bool_, sizes)
        self._cut("turn", np.int32, self._where("has_turns", sizes))
        for turn in filter(len, self.pieces["turn"]):
            check(np.array_equal(np.sort(turn), np.arange(len(turn))), "turn", "does not number the splits")
        check(
            self.has_subsets[column[self._cut("continues", np.bool_, sizes)]].all(),
            "continues",
            "is misplaced",
        )
        for index, described in self.schema.described:
            if described.kind == "ordered":
                cuts = threshold[column == index]
                is_within = (cuts >= 0) & ((cuts < len(described.levels)) | (cuts == np.inf))
                check(is_within.all(), "threshold", f"lies outside the levels of {described.name!r}")
        by_levels = [
            columns[self.has_subsets[columns]] if self.has_subsets.any() else _NO_INTEGERS
            for columns in self.pieces["column"]
        ]
        counts = self._cut("level_count", np.int32, list(map(len, by_levels)), 0)
        levels = self._cut("levels", np.int32, self._totals("level_count"), 0)
        limits = np.repeat(self.schema.n_levels[np.concatenate(by_levels)], counts)
        check((levels < limits).all(), "levels", "include one that its column does not have")
        check(_rises(np.repeat(np.arange(len(counts)), counts) << 31 | levels), "levels", "are not in order")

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
            starts, classes, only_classes = _NO_INTEGERS, _NO_INTEGERS, np.full(n_leaves, MIXED, np.int32)
        nodes, flags, margins = (np.empty(n_nodes, dtype) for dtype in (NODE, np.uint8, np.int16))
        places, waiting = np.empty(n_nodes, np.int32), np.empty(n_leaves, np.int32)
        given = Listing(own["is_split"], places, turn=own["turn"], **{name: own[name] for name in _BY_SPLIT})
        fault = listing.link_nodes(given, self.has_subsets, only_classes, nodes, flags, margins, waiting)
        self.fields.check(
            fault != listing.BAD_SHAPE, "is_split", f"does not describe a tree for tree {index}"
        )
        self.fields.check(
            fault != listing.BAD_ORDER, "turn", f"puts a split before its parent in tree {index}"
        )
        by_place = np.argsort(places) if len(own["node_value"]) else _NO_INTEGERS
        arrays = Grown(
            nodes=nodes,
            flags=flags,
            margins=margins,
            leaf_rows=own["leaf_rows"],
            leaf_weights=own["leaf_weight"],
            leaf_values=own["leaf_share" if self.n_classes else "leaf_value"],
            leaf_starts=starts,
            leaf_classes=classes,
            leaf_impurity=own.get("leaf_impurity", _NO_FLOATS),
            subset_starts=starts_of(own["level_count"]),
            subset_levels=own["levels"],
            order_starts=self.order_starts,
            order_positions=own["positions"],
            node_values=own["node_value"].reshape(-1, self.n_outputs)[by_place].ravel(),
            node_impurity=own["node_impurity"][by_place],
        )
        impurities = _IMPURITIES[bool(self.n_classes)]
        criterion = impurities[described.choice("impurity", impurities)]
        return Tree(arrays, criterion, self.n_classes, self.n_outputs, described.get("best_first", bool))
