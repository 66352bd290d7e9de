"""A model's trees as records."""

import numpy as np

from bosco.engine.constants import NONE
from bosco.model.classification import ClassificationTree
from bosco.model.model import Model
from bosco.model.seen import HASH, SeenRows
from bosco.model.tree import Tree
from bosco.storage.records import listing
from bosco.storage.records.fields import Codec, Record, regrouped, starts_of
from bosco.storage.records.listing import Listing
from bosco.storage.records.tree_arrays import NO_FLOATS, NO_INTEGERS, TREE_BYTES, each_tree, rises

_BY_SPLIT: dict[str, type] = {
    "column": np.int32,
    "threshold": np.float64,
    "room_exponent": np.int16,
    "missing_left": np.bool_,
    "saw_missing": np.bool_,
    "continues": np.bool_,
}
_WIDENED = {"leaf_rows": np.int32, "leaf_weight": np.float64, "leaf_impurity": np.float64}


def write_trees(model: Model, codec: Codec, n_threads: int) -> tuple[Record, list[np.ndarray | slice]]:
    """The records; and for each tree, the index that puts an array by leaf in the order of the listing."""
    codec.spend(len(model.trees) * TREE_BYTES)
    sizes, first = [tree.n_nodes for tree in model.trees], model.trees[0].arrays
    placed = np.flatnonzero(first.order_starts != NONE)
    has_subsets = (model.schema.n_levels > 0) & (first.order_starts == NONE)
    # Each table of positions ends with one for missing values, which follows from the rest.
    is_level = np.ones(len(first.order_positions), bool)
    is_level[first.order_starts[placed] + model.schema.n_levels[placed]] = False
    firsts = starts_of([size // 2 for size in sizes]).tolist()
    listed: Record = {"is_split": np.empty(sum(sizes), bool)}
    listed |= {name: np.empty(firsts[-1], dtype) for name, dtype in _BY_SPLIT.items()}
    out = Listing(**listed)

    def write(index: int) -> Record:
        tree = model.trees[index]
        part = _list_tree(tree, out, index, firsts[index], has_subsets)
        return part | {"positions": tree.arrays.order_positions[is_level]}

    parts = each_tree(write, sizes, n_threads)
    described = [
        {
            "splits": tree.n_nodes // 2,
            "impurity": tree.criterion.name,
            "best_first": bool(tree.best_first),
            "has_turns": len(part["turn"]) > 0,
            "has_node_values": len(part["node_value"]) > 0,
        }
        for tree, part in zip(model.trees, parts, strict=True)
    ]
    seen = dict[SeenRows, int]()
    for record, tree in zip(described, model.trees, strict=True):
        if tree.seen:
            record["seen"] = seen.setdefault(tree.seen, len(seen))
    leaves = [part.pop("leaves") for part in parts]
    keys = list(parts[0])

    def join(index: int) -> np.ndarray:
        return np.concatenate([part[keys[index]] for part in parts], dtype=_WIDENED.get(keys[index]))

    arrays = dict(zip(keys, each_tree(join, [sum(sizes) // len(keys)] * len(keys), n_threads), strict=True))
    listed["seen"] = [{"rows": rows.n_rows, "hashes": np.frombuffer(rows.hashes, HASH)} for rows in seen]
    return {"each": described, "placed_columns": placed.astype(np.int32)} | listed | arrays, leaves


def _list_tree(tree: Tree, out: Listing, index: int, first: int, has_subsets: np.ndarray) -> Record:
    """Fill in the tree's part of the listing, and return its part of the other arrays."""
    arrays, n_splits, notes = tree.arrays, tree.n_nodes // 2, np.empty((4, tree.n_nodes), np.int32)
    listing.list_nodes(arrays.nodes, arrays.flags, arrays.margins, out, index, first, notes)
    places, leaves, turns = notes[0], notes[1, : n_splits + 1], notes[2, :n_splits]
    order = slice(None) if rises(leaves) else leaves.copy()
    part: Record = {"leaves": order, "turn": NO_INTEGERS if rises(turns) else turns.copy()}
    part |= {"level_count": NO_INTEGERS, "levels": NO_INTEGERS}
    if len(arrays.subset_starts) > 1:
        own = slice(first, first + n_splits)
        by_levels, thresholds = has_subsets[out.column[own]], out.threshold[own]
        counts, entries = regrouped(arrays.subset_starts, thresholds[by_levels].astype(np.intp))
        part |= {"level_count": counts.astype(np.int32), "levels": arrays.subset_levels[entries]}
        thresholds[by_levels] = 0
    part |= {"node_value": NO_FLOATS, "node_impurity": NO_FLOATS}
    if len(arrays.node_values):
        part["node_value"] = arrays.node_values.reshape(tree.n_nodes, -1)[places].ravel()
        part["node_impurity"] = arrays.node_impurity[places]
    return part | _list_leaves(tree, order)


def _list_leaves(tree: Tree, order: np.ndarray | slice) -> Record:
    arrays = tree.arrays
    part = {"leaf_rows": arrays.leaf_rows[order], "leaf_weight": arrays.leaf_weights[order]}
    if not isinstance(tree, ClassificationTree):
        values = arrays.leaf_values.reshape(-1, tree.n_outputs)[order].ravel()
        return part | {"leaf_value": values, "leaf_impurity": arrays.leaf_impurity[order]}
    shares, classes, starts = tree.leaf_lists()
    counts, entries = (
        (starts[1:] - starts[:-1], order) if isinstance(order, slice) else regrouped(starts, order)
    )
    return part | {"leaf_class_count": counts, "leaf_class": classes[entries], "leaf_share": shares[entries]}
