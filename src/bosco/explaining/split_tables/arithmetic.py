"""The gain of one split, worked out as a teacher would write it."""

import numpy as np

from bosco.explaining.display.outcomes import Outcomes, counted, tally
from bosco.explaining.split_tables.impurities import Groups, Scorer
from bosco.table import figure

MOST_TERMS = 6


def _series(terms: list[str], sign: str) -> str:
    return f" {sign} ".join(terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 1], "..."])


def _working(scorer: Scorer, outcomes: Outcomes, rows: np.ndarray) -> tuple[str, str]:
    """What some rows hold, and the formula of their impurity."""
    y, weights = scorer.y[rows, 0], scorer.weights[rows]
    size, total = counted(len(y), "row"), figure(weights.sum())
    if outcomes.unit != "rows":
        size += f", {total} draws" if outcomes.unit == "draws" else f", weight {total}"
    if scorer.y.shape[1] > 1:
        return size, f"the mean over {scorer.y.shape[1]} outputs"
    criterion = scorer.criterion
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
    return f"{size} with {name} {words}", f"mean of {criterion.term.format(centre=words)}".replace(
        "- -", "+ "
    )


def arithmetic(scorer: Scorer, outcomes: Outcomes, node: int, answers: list[str], arms: np.ndarray) -> str:
    """`arms` says which of the `answers` each row gives. A leaf has no answers."""
    whole = scorer.whole()
    lines = list[str]()

    def work_out(title: str, rows: np.ndarray, impurity: float) -> None:
        contents, formula = _working(scorer, outcomes, rows)
        lines.extend([f"{title}: {contents}", f"    {outcomes.measure} = {formula} = {figure(impurity)}"])

    work_out(f"Node {node}", np.arange(len(arms)), whole.impurity[0])
    if not answers:
        return "\n".join([*lines, "It is a leaf, so no split was chosen."])
    sides, total = scorer.score(Groups(arms)), whole.weight[0]
    for arm, answer in enumerate(answers[: 2 * MOST_TERMS]):
        work_out(answer, arms == arm, sides.impurity[arm])
    if len(answers) > 2 * MOST_TERMS:
        lines.append(f"... and {len(answers) - 2 * MOST_TERMS} more branches")
    terms = [
        f"{figure(weight)}/{figure(total)} * {figure(impurity)}"
        for weight, impurity in zip(sides.weight, sides.impurity, strict=True)
    ]
    mean = sides.weight @ sides.impurity / total
    lines.append(f"Weighted mean = {_series(terms, '+')} = {figure(mean)}")
    gain = max(whole.impurity[0] - mean, 0)
    lines.append(f"Gain = {figure(whole.impurity[0])} - {figure(mean)} = {figure(gain)}")
    return "\n".join(lines)
