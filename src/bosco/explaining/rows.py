"""`explain`: why one row got its prediction, from a tree or from a forest."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bosco.data import Column
from bosco.data.times import DAY
from bosco.estimators.base import model_of
from bosco.estimators.trees import DecisionTree
from bosco.explaining.attribution.shapley import shapley_values_of
from bosco.explaining.display.naming import class_labels, own_names
from bosco.explaining.display.outcomes import FEW_ROWS, Outcomes, class_words, percent, tally
from bosco.explaining.display.outline import Outline
from bosco.explaining.display.wording import clear_of, value_words
from bosco.explaining.node_rows import read_row
from bosco.model import Between, Model, Threshold
from bosco.model.tree import first_classes
from bosco.table import counted, figure, printable

PUSHES_SHOWN = 4  # in each direction
NEGLIGIBLE = 0.02  # as a share of the largest SHAP value


class Step(NamedTuple):
    """One split on a row's path down a tree."""

    node: int
    feature: str
    value: Any  # None if it is missing, or a level that training never saw
    answer: str


@dataclass(frozen=True, repr=False)
class Explanation:
    text: str
    prediction: Any  # as `predict` gives it
    probability: Any  # of the predicted class; None for regression

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class TreeExplanation(Explanation):
    steps: list[Step]
    leaf: int
    n: int  # training rows in the leaf
    counts: Any  # a dict by class; None for regression, and under monotonic constraints
    interval: tuple[Any, Any]  # 95%, for the probability or the predicted number
    unsure: bool


@dataclass(frozen=True, repr=False)
class ForestExplanation(Explanation):
    votes: Any  # a dict of the number of trees for each class; None for regression
    spread: tuple[Any, Any] | None  # the middle 90% of the trees' numbers
    pushes: Any  # a dict of each column's SHAP value for the probability or the number, largest first


def explain(model: Any, row: Any) -> TreeExplanation | ForestExplanation:
    """Explain why a tree or a forest answers as it does for one row.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    row : dataframe, dict, Series or array-like
        A table of one row, a dict or pandas Series by column name, or a list of values.

    Returns
    -------
    explanation : TreeExplanation or ForestExplanation
        Print it to read it. With several outputs, its fields have an entry for each.

        - Both have `text`, `prediction`, and the `probability` of a predicted class.
        - A tree's has the `steps` to its `leaf`, the leaf's `n` rows and `counts` by class, a 95%
          `interval`, and `unsure` for a leaf of fewer than 10 rows.
        - A forest's has the trees' `votes` by class, or the `spread` of the middle 90% of their
          numbers. `pushes` has each column's SHAP value, largest first.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> explanation = bosco.explain(tree, [4])
    >>> int(explanation.prediction), explanation.probability
    (1, 1.0)
    >>> [step.answer for step in explanation.steps]
    ['x0 > 2.5']
    """
    fitted = model_of(model)
    values = read_row(fitted, row)
    return _explain_tree(model, values) if isinstance(model, DecisionTree) else _explain_forest(model, values)


def _by_output(values: Any) -> Any:
    return values[0] if len(values) == 1 else values


def _with_time_of_day(column: Column, value: float) -> Column:
    """Treat a date column as datetimes if this value has a time of day, which can decide the branch."""
    return replace(column, kind="datetime") if column.kind == "date" and value % DAY > 0 else column


def _value_sentence(column: Column, value: float, limit: Threshold | None = None) -> str:
    """`hours is 3.2`. The value is rounded, but never across the limit."""
    if math.isnan(value):
        return f"{printable(column.name)} is missing{' or unseen' * bool(column.levels)}"
    room = min(abs(value) / 1000, abs(value - limit.value) / 2 if limit else math.inf)
    words = value_words(column, Threshold(value, room if column.kind == "number" else 0))
    return f"{printable(column.name)} is {words}"


def _explain_tree(tree: DecisionTree, values: np.ndarray) -> TreeExplanation:
    outline = Outline(tree)
    outcomes, leaves = outline.outcomes, outline.view.leaves(values)
    leaf, steps = int(leaves[0]), list[Step]()
    lines = [f"Prediction: {outcomes.prediction_words(leaf)}", ""]
    for entry in outline.path(leaf)[1:]:
        branch = entry.condition
        assert branch is not None
        assert entry.parent is not None
        value = float(values[0, branch.index])
        # "or missing" is beside the point for a row that has a value.
        wording = replace(outline.wording, show_missing=math.isnan(value))
        column = _with_time_of_day(branch.column, value)
        condition = wording.sentence(clear_of(replace(branch, column=column), value))
        steps.append(Step(entry.parent, column.name, column.decode(value), condition))
        limit = (branch.above or branch.up_to) if isinstance(branch, Between) else None
        fact = _value_sentence(column, value, limit)
        because = fact if fact == condition else f"{fact}, so {condition}"
        lines.append(f"{len(steps)}. {because} ({counted(outcomes.rows[entry.node], 'row')})")
        if math.isnan(value) and not outline.view.saw_missing[entry.parent]:
            lines.append("   No training row here lacked it, so the row takes the heavier side.")
    low, high = (ends[0] for ends in outcomes.intervals(leaves))
    lines += [""] * bool(steps) + _leaf_words(outcomes, leaf, low, high)
    classes, n_rows = outline.view.model.classes, int(outcomes.rows[leaf])
    counts = [outcomes.counts(leaf, output) for output in range(len(classes))]
    return TreeExplanation(
        text="\n".join(lines),
        prediction=outcomes.predictions(leaves)[0],
        probability=_by_output(outcomes.estimates(leaves)[0].tolist()) if classes else None,
        steps=steps,
        leaf=leaf,
        n=n_rows,
        counts=_by_class(classes, counts) if outcomes.has_counts else None,
        interval=(_by_output(low.tolist()), _by_output(high.tolist())),
        unsure=n_rows < FEW_ROWS,
    )


def _leaf_words(outcomes: Outcomes, leaf: int, lows: np.ndarray, highs: np.ndarray) -> list[str]:
    counts = outcomes.count_words(leaf)
    lines = [f"The leaf (node {leaf}) holds {outcomes.size_words(leaf)}{counts and f' ({counts})'}."]
    for output, (low, high) in enumerate(zip(lows, highs, strict=True)):
        if outcomes.labels:
            shares = outcomes.shares(leaf, output)
            lines.append(
                f"The share of {class_words(outcomes.labels[output][shares.argmax()])} is "
                f"{percent(shares.max())} (95% interval: {percent(low)} to {percent(high)})."
            )
        else:
            value, *ends = (
                outcomes.number_words(number, output)
                for number in (outcomes.view.value[leaf, output, 0], low, high)
            )
            interval = "" if math.isnan(low) else f" (95% interval: {' to '.join(ends)})"
            centre = "median" if outcomes.view.tree.criterion.uses_medians else "mean"
            lines.append(f"Its {centre} is {value}{interval}.")
    if outcomes.rows[leaf] < FEW_ROWS:
        rows = counted(outcomes.rows[leaf], "row")
        lines.append(f"This is unsure: it rests on only {rows}, too few to trust.")
    return lines


def _explain_forest(forest: Any, values: np.ndarray) -> ForestExplanation:
    model = model_of(forest)
    predicted, labels = model.predict_values(values), class_labels(model, None)
    by_tree = np.vstack([model_of(member).predict_values(values) for member in forest.estimators_])
    trees, votes, spread, probability = counted(len(by_tree), "tree"), None, None, None
    if model.classes:
        shares = [table[0] for table in model.task.by_output(predicted)]
        words = [names[row.argmax()] for names, row in zip(labels, shares, strict=True)]
        counts = [
            np.bincount(table.argmax(axis=1), minlength=table.shape[1])
            for table in model.task.by_output(by_tree)
        ]
        probability = _by_output([float(row.max()) for row in shares])
        votes = _by_class(model.classes, counts)
        lines = [
            f"The probability of {class_words(word)} is {percent(row.max())}.\n"
            f"Votes of the {trees}: {tally(names, count)}."
            for word, row, names, count in zip(words, shares, labels, counts, strict=True)
        ]
    else:
        words = [figure(value) for value in predicted[0]]
        low, high = np.quantile(by_tree, [0.05, 0.95], axis=0)
        spread = _by_output(low.tolist()), _by_output(high.tolist())
        lines = [
            f"It is the mean of {trees}, and the middle 90% of them say {figure(least)} to {figure(most)}."
            for least, most in zip(low, high, strict=True)
        ]
    pushes, reasons = _pushes(model, values, predicted)
    text = "\n".join([f"Prediction: {', '.join(words)}", "", *lines, *reasons])
    return ForestExplanation(text, model.task.predictions(predicted)[0], probability, votes, spread, pushes)


def _pushes(model: Model, values: np.ndarray, predicted: np.ndarray) -> tuple[Any, list[str]]:
    """Each column's SHAP value, and the largest in words."""
    (shap_values,), means = shapley_values_of(model, values, 1)
    places, names, pushes, lines = np.arange(model.n_outputs), own_names(model.schema), [], []
    if model.classes:
        places = first_classes(model.trees[0].n_classes) + model.task.choose(predicted)[0]
    for place in places:
        own = shap_values[:, place]
        order = np.argsort(-np.abs(own), kind="stable")
        pushes.append({names[index]: float(own[index]) for index in order.tolist()})
        lines += _push_words(model, values[0], own, order, means[place])
    return _by_output(pushes), lines


def _push_words(
    model: Model, row: np.ndarray, pushes: np.ndarray, order: np.ndarray, mean: float
) -> list[str]:
    """`order` has the columns with the largest pushes first."""

    def size_words(push: float) -> str:
        return f"{100 * push:+.1f} points" if model.classes else "+" * int(push > 0) + figure(push, 3)

    base = f"probability is {percent(mean)}" if model.classes else f"prediction is {figure(mean)}"
    lines = ["", f"Before any column is known, the {base}."]
    large = order[np.abs(pushes[order]) > NEGLIGIBLE * np.abs(pushes).max()]
    for way, columns in ("up", large[pushes[large] > 0]), ("down", large[pushes[large] < 0]):
        if len(columns):
            lines.append(f"Pushed {way} by:")
        for index in columns[:PUSHES_SHOWN].tolist():
            lines.append(
                f"  {_value_sentence(model.schema.column(index), row[index])} ({size_words(pushes[index])})"
            )
    return lines


def _by_class(classes: list[np.ndarray], counts: list[np.ndarray]) -> Any:
    """For each output, a dict from its classes to their counts."""
    pairs = zip(classes, counts, strict=True)
    return _by_output([dict(zip(labels.tolist(), count.tolist(), strict=True)) for labels, count in pairs])
