"""What a picture of a tree writes in each box, and how it colours it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bosco.explaining.display.colours import BLUE, class_colours, tint
from bosco.explaining.display.outcomes import class_words, percent
from bosco.explaining.display.outline import Outline
from bosco.table import counted, figure

CLASSES_LISTED = 3
_STRONGEST = 0.5  # dark text stays easy to read on this tint of any colour


def _probability(share: float) -> str:
    return f"{min(share, 0.99) if share < 1 else 1:.2f}"  # only a pure leaf is certain


@dataclass(frozen=True)
class Captions:
    """The fields after `outline` are scikit-learn's arguments of the same names."""

    outline: Outline
    label: str
    filled: bool
    impurity: bool
    node_ids: bool
    proportion: bool
    fill_colors: Any

    def __post_init__(self) -> None:
        if self.label not in ("all", "root", "none"):
            raise ValueError(f"label must be 'all', 'root' or 'none', but it is {self.label!r}.")

    def lines(self, node: int, folded: bool, brief: bool = False) -> list[str]:
        """A heading, which is a split's column or a leaf's prediction, and then the details."""
        outline, outcomes = self.outline, self.outline.outcomes
        named, is_leaf = self.label == "all" or (self.label == "root" and node == 0), outline.is_leaf(node)
        if is_leaf:
            lines = [outcomes.prediction_words(node)]
            if len(outcomes.labels) == 1:
                lines = [class_words(lines[0]) if named else lines[0]]
                lines.append("p = " * named + _probability(outcomes.shares(node).max()))
        else:
            n_leaves = outline.n_leaves[node]
            lines = [counted(n_leaves, "leaf", "leaves") if folded else outline.split_column(node)]
        if is_leaf or folded or not brief:
            lines += self._size(node, named, with_share=is_leaf and not brief)
        if not brief:
            lines += [self._counts(node, output) for output in range(len(outcomes.labels))]
            if not outcomes.labels and not is_leaf:
                lines.append("value " * named + outcomes.prediction_words(node))
        if self.impurity:
            value = figure(outline.view.impurity[node], max(outline.wording.decimals, 1))
            lines.append(f"{outcomes.measure} " * named + value)
        if self.node_ids:
            lines.append("node " * named + f"#{node}")
        return [lines[0], *filter(None, lines[1:])]

    def _size(self, node: int, named: bool, with_share: bool) -> list[str]:
        outcomes = self.outline.outcomes
        share = percent(outcomes.rows[node] / outcomes.rows[0])
        if self.proportion:
            return [share + " of rows" * named]
        rows, *weight = outcomes.size_words(node).split(", ")
        return [rows + f" ({share})" * with_share, *weight]

    def _counts(self, node: int, output: int) -> str:
        """The classes' counts in the legend's order, or nothing if there are too many for one line."""
        outcomes = self.outline.outcomes
        if len(outcomes.labels[output]) > CLASSES_LISTED or not outcomes.has_counts:
            return ""
        if self.proportion:
            return " / ".join(map(percent, outcomes.shares(node, output)))
        return " / ".join(map(figure, outcomes.counts(node, output)))

    @cached_property
    def colours(self) -> list[str]:
        """A colour for each class of the first output."""
        n_classes = self.outline.view.n_classes[0]
        if self.fill_colors is None or not self.outline.outcomes.labels:
            return class_colours(n_classes)
        from matplotlib.colors import to_hex  # slow to import, and DOT needs nothing else from it

        if len(self.fill_colors) != n_classes:
            raise ValueError(f"fill_colors has {len(self.fill_colors)} colours for {n_classes} classes.")
        return [to_hex(colour) for colour in self.fill_colors]

    @cached_property
    def _value_range(self) -> tuple[float, float]:
        values = self.outline.view.value[:, 0, 0]
        return values.min(), values.max()

    def relative_value(self, value: float) -> float:
        """Where a target lies between the tree's lowest value, 0, and its highest, 1."""
        low, high = self._value_range
        return min(max((value - low) / (high - low or 1), 0), 1)

    def fill(self, node: int) -> str:
        """The predicted class's colour, stronger the purer the node; or stronger the higher its value."""
        if not self.filled:
            return "#ffffff"
        if not self.outline.outcomes.labels:
            return tint(BLUE, _STRONGEST * self.relative_value(self.outline.view.value[node, 0, 0]))
        shares = self.outline.outcomes.shares(node)
        second, first = sorted([0, *shares.tolist()])[-2:]
        return tint(self.colours[shares.argmax()], _STRONGEST * (first - second) / (1 - second))

    def edge_width(self, node: int) -> float:
        """In points, for the edge that leads to a node."""
        rows = self.outline.outcomes.rows
        return 0.7 + 7 * rows[node] / rows[0]
