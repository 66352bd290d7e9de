"""`export_text`: a tree as an indented list."""

from typing import Any

from bosco.explaining.display.outcomes import CLASSES_SHOWN
from bosco.explaining.display.outline import Outline, check_count, check_limit
from bosco.explaining.display.wording import DECIMALS, LEVELS_SHOWN
from bosco.table import counted


def export_text(
    decision_tree: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    spacing: int = 3,
    decimals: int = DECIMALS,
    show_weights: bool = False,
    max_levels: int | None = LEVELS_SHOWN,
    show_missing: bool | None = None,
) -> str:
    """Export a tree as text, with a line for each branch and each leaf.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. One of a forest's `estimators_` will do.
    feature_names : list of str, dict or None, default=None
        Names for the columns: a list, or a dict from the model's names to new ones.
    class_names : list of str, dict or None, default=None
        Names for the classes: a list, or a dict from the model's labels to new names.
    max_depth : int or None, default=None
        Splits deeper than this are folded into a count. The root's depth is 0. None is no limit.
    spacing : int, default=3
        The width of an indent.
    decimals : int, default=4
        The decimals of thresholds. One gets more if it needs them to part the training rows as the tree
        does.
    show_weights : bool, default=False
        Whether to list every class's count in each leaf, and not only the largest four that it has.
    max_levels : int or None, default=6
        Longer lists of a category's levels are shortened. None lists them all.
    show_missing : bool or None, default=None
        Whether to say which branch takes missing values. None says so only for columns in which a split
        saw some.

    Returns
    -------
    text : str
        The tree as an indented list.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> print(bosco.export_text(tree, feature_names=["hours"], class_names=["fail", "pass"]), end="")
    |--- hours <= 2.5
    |   |--- class: fail (2 rows; fail: 2, pass: 0)
    |--- hours > 2.5
    |   |--- class: pass (2 rows; fail: 0, pass: 2)
    """
    outline = Outline(decision_tree, feature_names, class_names, decimals, max_levels, show_missing)
    check_count(spacing, "spacing", 1)
    check_limit(max_depth, "max_depth")
    last = None if max_depth is None else max_depth + 1
    outcomes, indent, twig, lines = outline.outcomes, "|" + " " * spacing, "|" + "-" * spacing, []
    for entry in outline.traverse(last):
        if entry.condition is not None:
            lines.append(f"{indent * (entry.depth - 1)}{twig} {outline.wording.sentence(entry.condition)}\n")
        node = entry.node
        if outline.is_leaf(node):
            counts = outcomes.count_words(node, None if show_weights else CLASSES_SHOWN)
            words = f"{'class' if outcomes.labels else 'value'}: {outcomes.prediction_words(node)}"
            words += f" ({outcomes.size_words(node)}{counts and '; '}{counts})"
        elif entry.depth == last:
            words = f"... {counted(outline.n_leaves[node], 'leaf', 'leaves')} ({outcomes.size_words(node)})"
        else:
            continue
        lines.append(f"{indent * entry.depth}{twig} {words}\n")
    return "".join(lines)
