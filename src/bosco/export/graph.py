"""A model as an ONNX graph around one `TreeEnsemble`, in doubles throughout.

A leaf of that operator adds to one target, and runtimes add the trees in any order. So each tree is a target
of its own, whose value numbers the leaf's values in one table for all the trees. The graph then looks the
values up and adds them in turn.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse

try:
    import onnx
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("to_onnx needs the onnx package: pip install onnx") from error

import bosco
from bosco.data import Column, Notation, Schema
from bosco.data.column import NUMERIC_KINDS
from bosco.data.values import level_key
from bosco.export.columns import family, free_prefix, level_texts, plain_labels, writable
from bosco.export.formulas import combined
from bosco.export.trees import ExportedTree, distinct_rows, exported_trees, used_columns
from bosco.model import Listed, Model, Placed

ML = "ai.onnx.ml"
OPSETS, IR_VERSION = {"": 21, ML: 5}, 10
_UP_TO, _MEMBER = 0, 6  # TreeEnsemble's kinds of node
MOST_BYTES = 2**31 - 2**27  # protobuf's limit, less room for levels, labels and the graph
_OPERATORS = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div"}
_OPERATORS |= {"exp": "Exp", "log": "Log", "maximum": "Max"}
_LEAF_BYTES = 56  # at most, with its split


def as_graph(fitted: Model, name: str) -> onnx.ModelProto:
    graph, trees = _Graph(fitted.schema), exported_trees(fitted)
    features = _Features(graph, fitted.schema, used_columns(trees))
    values, numbers = distinct_rows(scipy.sparse.vstack([tree.distinct_values[0] for tree in trees], "csr"))
    _check_size(trees, values.shape[0] * values.shape[1])
    by_tree = np.split(numbers, np.cumsum([tree.distinct_values[0].shape[0] for tree in trees])[:-1])
    ensemble = _ensemble(trees, by_tree, features)
    found = graph.add("TreeEnsemble", features.matrix(), domain=ML, n_targets=len(trees), **ensemble)
    found = graph.add("Cast", found, to=TensorProto.INT64)
    mean = _mean(graph, graph.constant(values.toarray()), found, len(trees))
    _give_outputs(graph, fitted, mean if fitted.combination.is_mean else _combined(graph, fitted, mean))
    return helper.make_model(
        helper.make_graph(graph.nodes, name, graph.inputs, graph.outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="bosco",
        producer_version=bosco.__version__,
    )


def _check_size(trees: list[ExportedTree], n_value_cells: int) -> None:
    n_bytes = 8 * n_value_cells
    for tree in trees:
        arrays = tree.tree.arrays
        n_bytes += _LEAF_BYTES * tree.n_leaves + 8 * (len(arrays.order_positions) + len(arrays.subset_levels))
    if n_bytes > MOST_BYTES:
        raise ValueError(
            f"This model would take about {n_bytes / 2**30:.1f} GiB in ONNX, where a file holds under 2. "
            "Fit fewer trees or leaves, or use to_python."
        )


class _Graph:
    def __init__(self, schema: Schema) -> None:
        self.prefix = free_prefix("b_", schema)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def add(self, operator: str, *inputs: str | float | np.ndarray | list[int], **attributes: Any) -> str:
        """Add a node, whose inputs are names or constants. Returns the name of its result."""
        names = [value if isinstance(value, str) else self.constant(np.asarray(value)) for value in inputs]
        result = f"{self.prefix}{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, f"{self.prefix}constant{len(self.constants)}"))
        return self.constants[-1].name

    def take(self, name: str, kind: int, *shape: int) -> str:
        if not name:
            raise ValueError("A column has an empty name, which an ONNX input cannot have.")
        self.inputs.append(
            helper.make_tensor_value_info(writable(name, "ONNX"), kind, [f"{self.prefix}rows", *shape])
        )
        return name

    def give(self, name: str, source: str, dtype: np.dtype, *shape: int) -> None:
        while any(name == taken.name for taken in self.inputs):
            name += "_"
        self.nodes.append(helper.make_node("Identity", [source], [name]))
        kind = helper.np_dtype_to_tensor_dtype(dtype)
        self.outputs.append(helper.make_tensor_value_info(name, kind, [f"{self.prefix}rows", *shape]))


class _Features:
    """The matrix that the trees read: the columns, then one more for each table of positions."""

    def __init__(self, graph: _Graph, schema: Schema, used: dict[int, Column]) -> None:
        self.graph = graph
        self.parts: list[str] = []
        self.codes: dict[int, str] = {}
        if all(column.kind in NUMERIC_KINDS for _, column in schema.described):
            matrix = graph.take("X", TensorProto.DOUBLE, schema.n_columns)
            self.parts.append(self._without_markers(matrix, schema.notations))
            return
        for index in range(schema.n_columns):
            column = schema.column(index)
            is_text = any(isinstance(level, str) for level in column.levels)
            values = graph.take(column.name, TensorProto.STRING if is_text else TensorProto.DOUBLE)
            if column.levels:
                self.codes[index] = self._code(values, column, is_text, index in used)
                values = self._look_up(np.arange(len(column.levels)), index)
            else:
                values = self._without_markers(
                    graph.add("Unsqueeze", values, [1]), schema.notations[index : index + 1]
                )
            self.parts.append(values)

    def _without_markers(self, matrix: str, notations: Sequence[Notation]) -> str:
        for marker in sorted({marker for notation in notations for marker in notation.markers}):
            by_column = np.array([marker if marker in own.markers else np.nan for own in notations])
            matrix = self.graph.add("Where", self.graph.add("Equal", matrix, by_column), np.nan, matrix)
        return matrix

    def _code(self, values: str, column: Column, is_text: bool, is_used: bool) -> str:
        """Each row's level, or -1."""
        codes: Sequence[int] = range(len(column.levels))
        if not is_used:
            keys: list[Any] = ["" if is_text else 0.0]
            codes = [0]
        elif column.notation:
            texts = level_texts(column)
            keys, codes = [writable(text, "ONNX") for text in texts], list(texts.values())
        elif family(column, "ONNX") == "category":
            keys = [writable(level, "ONNX") for level in column.levels]
        else:
            keys = [level_key(level)[1] for level in column.levels]
            if any(float(key) != key for key in keys):
                raise ValueError(f"Column {column.name!r} has levels with more digits than a double holds.")
        # onnxruntime 1.25 and 1.26 refuse a tensor of text in which every text is empty.
        listed = (
            {"keys_strings": keys}
            if is_text
            else {"keys_tensor": numpy_helper.from_array(np.array(keys, np.float64))}
        )
        return self.graph.add(
            "LabelEncoder",
            values,
            domain=ML,
            **listed,
            values_tensor=numpy_helper.from_array(np.array(codes, np.int64)),
            default_tensor=numpy_helper.from_array(np.array([-1], np.int64)),
        )

    def _look_up(self, by_level: np.ndarray, index: int) -> str:
        table = np.append(by_level.astype(np.float64), np.nan)[:, None]  # code -1 takes the last row
        return self.graph.add("Gather", table, self.codes[index])

    def add_table(self, by_level: np.ndarray, index: int) -> int:
        self.parts.append(self._look_up(by_level, index))
        return len(self.parts) - 1

    def matrix(self) -> str:
        return self.parts[0] if len(self.parts) == 1 else self.graph.add("Concat", *self.parts, axis=1)


def _ensemble(
    trees: list[ExportedTree], value_numbers: list[np.ndarray], features: _Features
) -> dict[str, Any]:
    """The operator's attributes. It numbers splits and leaves apart, each on from one tree to the next."""
    parts, members, n_splits, n_leaves = [], list[float](), 0, 0
    for target, tree in enumerate(trees):
        splits = np.flatnonzero(~tree.is_leaf) if tree.node_count > 1 else np.zeros(1, np.intp)
        leaves_so_far, splits_so_far = n_leaves + tree.is_leaf.cumsum(), n_splits + (~tree.is_leaf).cumsum()
        numbers = np.where(tree.is_leaf, leaves_so_far, splits_so_far) - 1
        part = {name: values[splits] for name, values in _splits(tree, features, members).items()}
        for side in ("true", "false"):
            children = np.maximum(part.pop(side), 0)
            part |= {f"nodes_{side}nodeids": numbers[children], f"nodes_{side}leafs": tree.is_leaf[children]}
        values = value_numbers[target][tree.distinct_values[1][tree.is_leaf]].astype(np.float64)
        if tree.node_count == 1:
            # A lone leaf becomes a split with a copy on each side: older runtimes misread one that is shared.
            values, part["nodes_falsenodeids"] = values.repeat(2), part["nodes_falsenodeids"] + 1
        part |= {"leaf_weights": values, "leaf_targetids": np.full(len(values), target)}
        parts.append(part | {"tree_roots": np.array([n_splits])})
        n_splits, n_leaves = n_splits + len(splits), n_leaves + len(values)
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if members:
        joined["membership_values"] = np.array(members)
    tensors = ("nodes_modes", "nodes_splits", "leaf_weights", "membership_values")
    return {
        name: numpy_helper.from_array(values) if name in tensors else values.astype(np.int64).tolist()
        for name, values in joined.items()
    }


def _splits(tree: ExportedTree, features: _Features, members: list[float]) -> dict[str, np.ndarray]:
    """By node. Cuts in numbers are as `tree_` has them, and the others come from their conditions."""
    columns, cuts = np.maximum(tree.feature, 0), tree.threshold.copy()
    modes, missing = np.full(tree.node_count, _UP_TO, np.uint8), tree.missing_go_to_left.copy()
    if_true, if_false = tree.children_left.copy(), tree.children_right.copy()
    tables: dict[int, int] = {}
    for node in np.flatnonzero(np.isnan(cuts)).tolist():
        left, _ = tree.branches(node)
        if isinstance(left, Placed):
            if left.index not in tables:
                tables[left.index] = features.add_table(left.positions, left.index)
            columns[node], cuts[node] = tables[left.index], left.cut
            continue
        assert isinstance(left, Listed)
        members += [*left.codes.tolist(), np.nan]
        modes[node], cuts[node], missing[node] = _MEMBER, 0.0, 0
        if left.missing:
            if_true[node], if_false[node] = if_false[node], if_true[node]
    return {
        "nodes_featureids": columns,
        "nodes_splits": cuts,
        "nodes_modes": modes,
        "nodes_missing_value_tracks_true": missing,
        "true": if_true,
        "false": if_false,
    }


def _mean(graph: _Graph, table: str, found: str, n_trees: int) -> str:
    """Rows x the outputs, or x all their classes."""
    total = ""
    for index in range(n_trees):
        values = graph.add("Gather", table, graph.add("Gather", found, np.array(index), axis=1))
        total = graph.add("Add", total, values) if total else values
    return graph.add("Div", total, np.array(float(n_trees)))


def _combined(graph: _Graph, model: Model, mean: str) -> str:
    def write(function: str, *operands: str | float) -> str:
        return graph.add(_OPERATORS[function], *operands)

    means = [graph.add("Slice", mean, [at], [at + 1], [1]) for at in range(model.trees[0].n_values)]
    return graph.add("Concat", *combined(model.combination, means, write), axis=1)


def _give_outputs(graph: _Graph, model: Model, values: str) -> None:
    double, several, first = np.dtype(np.float64), model.n_outputs > 1, 0
    if not model.classes:
        numbers = values if several else graph.add("Squeeze", values, [1])
        graph.give("prediction", numbers, double, *[model.n_outputs] * several)
    for output, labels in enumerate(plain_labels(model)):
        suffix, classes = f"_{output}" * several, _class_tensor(labels)
        shares = graph.add("Slice", values, [first], [first := first + len(labels)], [1])
        winners = graph.add("ArgMax", shares, axis=1, keepdims=0)
        graph.give(f"prediction{suffix}", graph.add("Gather", classes, winners), classes.dtype)
        graph.give(f"probabilities{suffix}", shares, double, len(labels))


def _class_tensor(labels: list[Any]) -> np.ndarray:
    if isinstance(labels[0], str):
        return np.array([writable(label, "ONNX") for label in labels], object)
    keys = [level_key(label)[1] for label in labels]
    classes = np.array(keys)
    if classes.tolist() != keys or classes.dtype == object:
        raise ValueError("The classes are whole numbers with more digits than ONNX holds.")
    return classes
