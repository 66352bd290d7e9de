"""The gain of one split, worked out as a teacher would write it."""

import numpy as np

from bosco.explaining.display.outcomes import Outcomes, tally
from bosco.explaining.split_tables.impurities import Groups, NodeTargets
from bosco.table import counted, figure

MOST_TERMS = 6


def _series(terms: list[str], sign: str) -> str:
    return f" {sign} ".join(terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 1], "..."])


def _working(targets: NodeTargets, outcomes: Outcomes, rows: np.ndarray) -> tuple[str, str]:
    """What some rows hold, and the formula of their impurity."""
    y, weights = targets.y[rows, 0], targets.weights[rows]
    size, total = counted(len(y), "row"), figure(weights.sum())
    if outcomes.unit != "rows":
        size += f", {total} draws" if outcomes.unit == "draws" else f", weight {total}"
    if targets.y.shape[1] > 1:
        return size, f"the mean over {targets.y.shape[1]} outputs"
    criterion = targets.criterion
    if criterion.classifies:
        counts = np.bincount(y, weights, len(outcomes.labels[0]))
        terms = [criterion.term.format(share=f"({figure(count)}/{total})") for count in counts[counts > 0]]
        sign = "-" if criterion.lead.strip().endswith("-") else "+"
        return f"{size} ({tally(outcomes.labels[0], counts)})", criterion.lead + _series(terms, sign)
    if criterion.uses_medians:
        name, centre = "median", np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
    else:
        name, centre = "mean", np.average(y, weights=weights)
    words = outcomes.number_words(centre)
    term = criterion.term.format(centre=words).replace("- -", "+ ")
    return f"{size} with {name} {words}", f"mean of {term}"


def arithmetic(
    targets: NodeTargets, outcomes: Outcomes, node: int, conditions: list[str], taken: np.ndarray
) -> str:
    """`conditions` describes each branch, and `taken` says which one each row takes. A leaf has none."""
    whole = targets.whole()
    lines = list[str]()

    def work_out(title: str, rows: np.ndarray, impurity: float) -> None:
        contents, formula = _working(targets, outcomes, rows)
        lines.extend([f"{title}: {contents}", f"    {outcomes.measure} = {formula} = {figure(impurity)}"])

    work_out(f"Node {node}", np.arange(len(taken)), whole.impurity[0])
    if not conditions:
        return "\n".join([*lines, "It is a leaf, so no split was chosen."])
    sides, total = targets.sides(Groups(taken)), whole.weight[0]
    for branch, condition in enumerate(conditions[: 2 * MOST_TERMS]):
        work_out(condition, taken == branch, sides.impurity[branch])
    if len(conditions) > 2 * MOST_TERMS:
        lines.append(f"... and {len(conditions) - 2 * MOST_TERMS} more branches")
    terms = [
        f"{figure(weight)}/{figure(total)} * {figure(impurity)}"
        for weight, impurity in zip(sides.weight, sides.impurity, strict=True)
    ]
    mean = sides.weight @ sides.impurity / total
    lines.append(f"Weighted mean = {_series(terms, '+')} = {figure(mean)}")
    gain = max(whole.impurity[0] - mean, 0)
    lines.append(f"Gain = {figure(whole.impurity[0])} - {figure(mean)} = {figure(gain)}")
    return "\n".join(lines)
