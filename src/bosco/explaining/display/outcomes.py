"""Each node's prediction, the counts behind it, and its confidence interval."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy  # which loads `special`, a slow import, only when it is used

from bosco.engine.criteria import RELATIVE_ENTROPY
from bosco.engine.threads import blocks
from bosco.explaining.display.naming import class_labels
from bosco.model import TreeView
from bosco.table import CONFIDENCE, counted, figure, wilson_interval

FEW_ROWS = 10  # a leaf with fewer is too small to trust
CLASSES_SHOWN = 4
_VALUES_AT_ONCE = 1 << 18
_UPPER = (1 + CONFIDENCE) / 2


def percent(share: float) -> str:
    """A whole percentage that is never rounded to 0% or to 100%."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def class_words(label: str) -> str:
    """A numeric label gets "class" before it, so that it is not taken for a count."""
    return f"class {label}" if label.lstrip("-").replace(".", "").isdigit() else label


def tally(labels: list[str], counts: np.ndarray, most: int | None = CLASSES_SHOWN) -> str:
    """`no: 3, yes: 5`. Of more than two classes, only the `most` largest that have rows. None lists all."""
    order: np.ndarray = np.arange(len(counts))
    if most is not None and len(counts) > most:
        order = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    elif most is not None and len(counts) > 2:
        order = np.flatnonzero(counts)
    parts = [f"{class_words(labels[place])}: {figure(counts[place])}" for place in order]
    if rest := np.delete(counts, order).sum():
        parts.append(f"others: {figure(rest)}")
    return ", ".join(parts)


class Outcomes:
    """Arrays are nodes x outputs, with the nodes as `tree_` numbers them."""

    def __init__(self, tree: Any, class_names: Any = None) -> None:
        self.view: TreeView = tree.tree_
        self.labels = class_labels(self.view.model, class_names)  # by output; empty for regression
        self.rows, self.weights = self.view.n_node_samples, self.view.weighted_n_node_samples
        self.bag = getattr(tree, "_bag", None)

    @cached_property
    def unit(self) -> str:
        """What the classes' counts add up to: "rows", a bootstrap's "draws", or "weight"."""
        arrays = self.view.tree.arrays
        if self.bag and self.bag.sampler and not (arrays.leaf_weights % 1).any():
            return "draws"
        return "rows" if np.array_equal(arrays.leaf_weights, arrays.leaf_rows) else "weight"

    @property
    def measure(self) -> str:
        """The name of the impurity."""
        return self.view.tree.criterion.title

    @cached_property
    def has_counts(self) -> bool:
        """Whether class counts are known. Monotonic constraints alter the shares that they come from."""
        return bool(self.labels) and len(self.view.tree.arrays.node_values) == 0

    def predictions(self, nodes: np.ndarray) -> np.ndarray:
        """As `predict` gives them."""
        return self.view.model.task.decode(self._of_values(np.argmax if self.labels else np.max, nodes))

    def estimates(self, nodes: np.ndarray) -> np.ndarray:
        """The share of the predicted class, or the predicted number."""
        return self._of_values(np.max, nodes)

    def _of_values(self, reduce: Any, nodes: np.ndarray) -> np.ndarray:
        parts = blocks(len(nodes), _VALUES_AT_ONCE // self.view.max_n_classes)
        return np.concatenate([reduce(self.view.values_at(nodes[part]), axis=2) for part in parts])

    def intervals(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """95% intervals for `estimates`, and NaN where the tree keeps too little for one."""
        estimates, n = self.estimates(nodes), self.rows[nodes, None]
        if self.labels:
            return wilson_interval(estimates, n)
        criterion = self.view.tree.criterion
        if criterion.divergence == RELATIVE_ENTROPY:  # Garwood's, for counts
            low = np.where(estimates > 0, scipy.special.gammaincinv(n * estimates, 1 - _UPPER), 0)
            return low / n, scipy.special.gammaincinv(n * estimates + 1, _UPPER) / n
        # Student's. For a median, the mean absolute error replaces the standard deviation, as is right
        # for Laplace errors.
        has_spread = self.view.n_outputs == 1 and not criterion.positive_targets
        impurity = self.view.impurity[nodes, None] if has_spread else np.nan
        spread = impurity if criterion.uses_medians else np.sqrt(impurity)
        margin = scipy.special.stdtrit(n - 1, _UPPER) * spread / np.sqrt(np.maximum(n - 1, 1))
        return estimates - margin, estimates + margin

    def shares(self, node: int, output: int = 0) -> np.ndarray:
        return self.view.values_at([node])[0, output, : len(self.labels[output])]

    def counts(self, node: int, output: int = 0) -> np.ndarray:
        """Each class's part of the node, in `unit`."""
        counts = self.shares(node, output) * self.weights[node]
        return counts if self.unit == "weight" else counts.round()

    def prediction_words(self, node: int) -> str:
        (values,) = self.view.values_at([node])
        if self.labels:
            return ", ".join(labels[row.argmax()] for labels, row in zip(self.labels, values, strict=True))
        return ", ".join(self.number_words(value, output) for output, value in enumerate(values[:, 0]))

    def number_words(self, value: float, output: int = 0) -> str:
        """A target's value, with enough digits to tell leaves apart that share a large offset."""
        return figure(value, self._digits[output])

    @cached_property
    def _digits(self) -> list[int]:
        values = self.view.value[:, :, 0]
        sizes, spans = np.abs(values).max(axis=0), np.ptp(values, axis=0)
        ratios = np.divide(sizes, spans, out=np.ones_like(sizes), where=spans > 0)
        return np.clip(4 + np.log10(ratios), 4, 17).astype(int).tolist()

    def size_words(self, node: int) -> str:
        """`12 rows`, `12 rows, 19 draws` or `12 rows, weight 3.5`."""
        rows, weight = counted(self.rows[node], "row"), self.weights[node]
        if self.unit == "rows":
            return rows
        return f"{rows}, {counted(weight, 'draw') if self.unit == 'draws' else f'weight {figure(weight)}'}"

    def count_words(self, node: int, most: int | None = CLASSES_SHOWN) -> str:
        """The classes' counts, or nothing."""
        if not self.has_counts:
            return ""
        return "; ".join(
            tally(labels, self.counts(node, output), most) for output, labels in enumerate(self.labels)
        )
