"""`split_table`: every split that was open to a node, scored again from the training rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import xlogy

from bosco.engine.memory import Span
from bosco.engine.state import POISSON
from bosco.explaining.arithmetic import arithmetic
from bosco.explaining.candidates import Candidates, level_codes, level_splits, number_splits, subset_splits
from bosco.explaining.impurities import Groups, Scorer, Sides
from bosco.explaining.outline import Outline
from bosco.explaining.reaching import check_node, column_values, read_sample
from bosco.explaining.wording import Wording, value_words
from bosco.model import Between, Condition, Threshold, branches
from bosco.table import MOST_ROWS, Table

COLUMNS_SHOWN = 20
_TIE = 1e-9
_NUMBERS = ("threshold", "n_left", "n_right", "impurity_left", "impurity_right", "impurity", "gain")


@dataclass(frozen=True)
class Block:
    """The scored splits of one `Candidates` that the tree's limits allow."""

    index: int
    name: str
    places: Span  # among the candidates
    condition: Callable[[int], Condition] | None  # None for a multiway split


class Conditions(Sequence[str]):
    """The `condition` column. There can be millions, so each is put into words when it is read."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks, self.starts = blocks, np.cumsum([0, *(len(block.places) for block in blocks)])
        self.replaced: dict[int, Condition] = {}

    def __len__(self) -> int:
        return int(self.starts[-1])

    def block(self, row: int) -> tuple[Block, int]:
        number = int(np.searchsorted(self.starts, row, "right")) - 1
        return self.blocks[number], int(self.blocks[number].places[row - self.starts[number]])

    def condition(self, row: int) -> Condition | None:
        block, place = self.block(row)
        return self.replaced.get(row) or (block.condition(place) if block.condition else None)

    def words(self, row: int, wording: Wording) -> str:
        condition = self.condition(row)
        return wording.sentence(condition) if condition else f"a branch for each {self.block(row)[0].name}"

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, Integral):
            return self.words(range(len(self))[int(rows)], Wording(max_levels=None))
        picked = range(len(self))[rows] if isinstance(rows, slice) else np.arange(len(self))[rows].tolist()
        return np.array([self[row] for row in picked], object)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Span:
        return np.asarray(self[:], dtype)

    def __eq__(self, other: object) -> Any:
        return self[:] == other

    def tolist(self) -> list[str]:
        return self[:].tolist()

    def __repr__(self) -> str:
        return repr(Table(condition=self))


class SplitTable(Table):
    """A long one prints each column's best split. The chosen split's arithmetic follows."""

    conditions: Conditions
    working: str

    def best_rows(self) -> list[int]:
        """Each column's best row, or its chosen one: that first, and then by gain."""
        ranks, best = np.where(self["chosen"], np.inf, self["gain"]), dict[int, int]()
        starts = self.conditions.starts
        for block, start, end in zip(self.conditions.blocks, starts[:-1], starts[1:], strict=True):
            row = int(start + ranks[start:end].argmax())
            if ranks[row] > ranks[best.setdefault(block.index, row)]:
                best[block.index] = row
        return sorted(best.values(), key=lambda row: -ranks[row])

    def shown_rows(self) -> Sequence[int | None]:
        return (
            range(len(self.conditions))
            if len(self.conditions) <= MOST_ROWS
            else self.best_rows()[:COLUMNS_SHOWN]
        )

    def cell(self, name: str, row: int) -> str:
        if name == "condition":
            return self.conditions.words(row, Wording())
        if name == "threshold":
            asked = self.conditions.condition(row)
            return (
                value_words(asked.column, asked.up_to or Threshold(np.inf))
                if isinstance(asked, Between)
                else ""
            )
        return "<--" * bool(self[name][row]) if name == "chosen" else super().cell(name, row)

    def footnote(self) -> str:
        if len(self.conditions) <= MOST_ROWS:
            return self.working
        shown = f"The best split of each of {len(self.shown_rows())} columns"
        return f"{shown}, from {len(self.conditions):,} in the table.\n\n{self.working}"


def split_table(tree: Any, X: Any, y: Any, node: int = 0, *, sample_weight: Any = None) -> SplitTable:
    """Every split that was open to a node, by column and threshold. Print it to see the winner's arithmetic.

    X, y and `sample_weight` are what the tree, or its forest, was fitted on. The columns are `feature`,
    `threshold` (NaN for a category), `condition` (what goes left), `n_left`, `n_right`, `impurity_left`,
    `impurity_right`, `impurity` (their weighted mean), `gain` and `chosen`, and with that criterion
    `gain_ratio`. A multiway split has its first branch as the left, and the others together as the right.
    """
    outline = Outline(tree)
    view = outline.view
    check_node(view, node)
    sample = read_sample(tree, X, y, sample_weight)
    rows = sample.rows_at(node)
    scorer = Scorer(view.tree.criterion, bool(view.model.classes), sample.y[rows], sample.weights[rows])
    search = _Search(tree, scorer, _impurity_if_trained_on(scorer, outline, node))
    asked = None if outline.is_leaf(node) else branches(view, node)[0]
    blocks, scores, chosen = list[Block](), list[dict[str, Span]](), None
    answers, arms = list[str](), np.zeros(len(rows), np.intp)

    def add(candidates: Candidates) -> None:
        places, numbers = search.score(candidates)
        if len(places):
            name = view.model.schema.column(candidates.index).name
            blocks.append(Block(candidates.index, name, places, candidates.condition))
            scores.append(numbers)

    for index in range(view.n_features):
        values = column_values(sample.matrix, index, rows)
        for candidates in search.candidates(index, values):
            add(candidates)
        if asked is not None and index == asked.index:
            answers, arms = _answers(outline, node, values)
            left = replace(scorer, y=scorer.y[arms == 0], weights=scorer.weights[arms == 0])
            _impurity_if_trained_on(
                left, outline, view.children_left[node]
            )  # a shuffled y passes at the root
            chosen = _find(blocks, scores, index, values, arms == 0)
            if chosen is None and asked.column.kind == "category":  # levels with equal means have many orders
                codes, numbers = np.unique(level_codes(asked.column, values), return_inverse=True)
                add(subset_splits(index, asked.column, codes, numbers, np.bincount(numbers, arms)[None] == 0))
                chosen = _find(blocks, scores, index, values, arms == 0)
    table = _assemble(blocks, scores, search.by_ratio)
    if chosen is not None:
        _mark(table, chosen, asked)
    table.working = arithmetic(scorer, outline.outcomes, node, answers, arms) + _remark(table, tree, search)
    return table


def _impurity_if_trained_on(scorer: Scorer, outline: Outline, node: int) -> float:
    view, n_rows = outline.view, len(scorer.y)
    if n_rows != view.n_node_samples[node]:
        fault = f"{n_rows} of them reach node {node}, where it had {view.n_node_samples[node]}"
    else:
        found, stored = scorer.score(Groups(np.zeros(n_rows, np.intp))).impurity[0], view.impurity[node]
        noise = 1e-9 * max(view.impurity[0], np.abs(scorer.y).max() * (scorer.criterion == POISSON))
        if math.isclose(found, stored, rel_tol=1e-3, abs_tol=noise):
            return found
        fault = f"they give node {node} an impurity of {found:.4g}, where it had {stored:.4g}"
    raise ValueError(
        f"These are not the rows that the tree was fitted on: {fault}. Pass the same X, y and sample_weight."
    )


@dataclass(frozen=True)
class _Search:
    tree: Any
    scorer: Scorer
    impurity: float  # of the node

    @property
    def by_ratio(self) -> bool:
        return self.tree.criterion == "gain_ratio"

    def candidates(self, index: int, values: Span) -> Iterator[Candidates]:
        column, arrays = self.tree.tree_.model.schema.column(index), self.tree.tree_.tree.arrays
        if column.kind != "category":
            yield from number_splits(index, column, values)
        elif column.name not in self.tree.set_aside_:
            start = arrays.order_starts[index]
            positions = arrays.order_positions[start:][: len(column.levels)] if start >= 0 else None
            yield from level_splits(index, column, values, self.scorer, self.tree.multiway, positions)

    def _may_be_leaves(self, sets: Any, sides: Sides) -> Span:
        tree, least = self.tree, self.tree.min_samples_leaf
        if not isinstance(least, Integral):
            bag = getattr(tree, "_bag", None)
            n_rows = (
                tree.tree_.n_node_samples[0]
                if bag is None
                else len(bag.rows)
                if bag.rows is not None
                else bag.n_given
            )
            least = math.ceil(least * n_rows)
        allowed = sides.rows >= least
        if tree.min_weight_fraction_leaf:
            total = tree.tree_.weighted_n_node_samples[0]
            allowed &= sides.weight >= tree.min_weight_fraction_leaf * total * (1 - _TIE)
        if self.scorer.criterion == POISSON:
            for amounts in self.scorer.targets():
                allowed &= (sets.add(amounts) > 0) | (not amounts.any())
        return allowed

    def score(self, candidates: Candidates) -> tuple[Span, dict[str, Span]]:
        """Which of the candidates are allowed, and the table's numbers for those."""
        total, left = self.scorer.weights.sum(), self.scorer.score(candidates.left)
        allowed, spread = self._may_be_leaves(candidates.left, left), None
        if candidates.right is None:
            allowed, spread = np.array([allowed.all()]), _entropy(left.weight[:, None] / total)
            others = np.average(left.impurity[1:], weights=left.weight[1:], keepdims=True)
            right = Sides(left.rows[1:].sum(keepdims=True), left.weight[1:].sum(keepdims=True), others)
            left = Sides(*(field[:1] for field in left))
        else:
            right = self.scorer.score(candidates.right)
            allowed &= self._may_be_leaves(candidates.right, right)
        mean = (left.weight * left.impurity + right.weight * right.impurity) / total
        gain = self.impurity - mean
        gain[gain < 1e-13 * self.impurity] = 0
        columns = (candidates.thresholds, left.rows, right.rows, left.impurity, right.impurity, mean, gain)
        numbers = dict(zip(_NUMBERS, columns, strict=True))
        if self.by_ratio:
            spread = _entropy(np.array([left.weight, right.weight]) / total) if spread is None else spread
            numbers["gain_ratio"] = gain / spread
        places = np.flatnonzero(allowed)
        return places, numbers if allowed.all() else {name: array[places] for name, array in numbers.items()}


def _entropy(shares: Span) -> Span:
    return -xlogy(shares, shares).sum(axis=0) / np.log(2)


def _answers(outline: Outline, node: int, values: Span) -> tuple[list[str], Span]:
    """The words of each of a question's answers, and which of them each row gives."""
    wording = Wording(show_missing=bool(np.isnan(values).any()))
    answers, arms = list[str](), np.zeros(len(values), np.intp)
    for arm in outline.arms(outline.path(node)[-1]):
        assert arm.arm is not None
        arms[arm.arm.holds(values)] = len(answers)
        answers.append(wording.sentence(arm.arm))
    return answers, arms


def _find(
    blocks: list[Block], scores: list[dict[str, Span]], index: int, values: Span, left: Span
) -> int | None:
    """The row of the table that sends these rows left."""
    start, n_left = 0, np.count_nonzero(left)
    for block, numbers in zip(blocks, scores, strict=True):
        if block.index == index:
            if block.condition is None:
                return start
            for row in np.flatnonzero(numbers["n_left"] == n_left).tolist():
                if np.array_equal(block.condition(block.places[row]).holds(values), left):
                    return start + row
        start += len(block.places)
    return None


def _assemble(blocks: list[Block], scores: list[dict[str, Span]], by_ratio: bool) -> SplitTable:
    table, conditions = SplitTable(), Conditions(blocks)
    table.conditions = conditions
    table["feature"] = np.array([block.name for block in blocks], object).repeat(np.diff(conditions.starts))
    for name in _NUMBERS + ("gain_ratio",) * by_ratio:
        table[name] = np.concatenate([numbers.pop(name) for numbers in scores] or [np.empty(0)])
        if name == "threshold":
            table["condition"] = conditions
    table["chosen"] = np.zeros(len(conditions), bool)
    return table


def _mark(table: SplitTable, row: int, asked: Condition | None) -> None:
    """A random cut is not at the midpoint, so the chosen row takes the tree's own threshold."""
    table["chosen"][row] = True
    listed = table.conditions.condition(row)
    if isinstance(asked, Between) and asked.up_to and listed:
        table["threshold"][row] = asked.up_to.value
        table.conditions.replaced[row] = Between(asked.index, asked.column, listed.missing, up_to=asked.up_to)


def _remark(table: SplitTable, tree: Any, search: _Search) -> str:
    """Why the chosen split is not the one with the highest gain, if it is not."""
    gains = table["gain"][table["chosen"]]
    if len(gains) == 0 or gains[0] >= table["gain"].max() - _TIE * search.impurity:
        return ""
    reasons = {
        f"tries {tree.max_features_} of the columns at each node": tree.max_features_ < tree.n_features_in_,
        "draws its cuts at random": tree.splitter == "random",
        "chooses by gain ratio": search.by_ratio,
        "has monotonic constraints": tree.monotonic_cst is not None,
    }
    because = ", and ".join(reason for reason, applies in reasons.items() if applies)
    return f"\nAnother split gains more{because and f', but this tree {because}'}."
