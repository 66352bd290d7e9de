"""`export_graphviz`: a tree in the DOT language."""

import html
import os
from pathlib import Path
from typing import Any

from bosco.explaining.display.captions import CLASSES_LISTED, Captions
from bosco.explaining.display.colours import FAINT, GREY
from bosco.explaining.display.outline import Outline
from bosco.explaining.display.wording import LEVELS_SHOWN


def _label(lines: list[str], heading: bool = False) -> str:
    """An HTML-like label. Graphviz reads `\\N` and its like even there, so backslashes are doubled."""
    first, *others = (html.escape(line).replace("\\", "\\\\") or " " for line in lines)
    return f"<{'<br/>'.join([f'<b>{first}</b>' if heading else first, *others])}>"


def export_graphviz(
    decision_tree: Any,
    out_file: Any = None,
    *,
    max_depth: int | None = None,
    feature_names: Any = None,
    class_names: Any = None,
    label: str = "all",
    filled: bool = True,
    leaves_parallel: bool = False,
    impurity: bool = False,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = True,
    special_characters: bool = False,
    precision: int = 3,
    fontname: str = "helvetica",
    fill_colors: Any = None,
    max_levels: int | None = LEVELS_SHOWN,
    show_missing: bool | None = None,
) -> str | None:
    """Export a tree as DOT source, for Graphviz.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier or DecisionTreeRegressor
        A fitted tree. One of a forest's `estimators_` will do.
    out_file : str, path-like, file object or None, default=None
        A path or an open text file to write to. With None, the source is returned.
    max_depth : int or None, default=None
        What lies deeper is folded into a count of leaves. The root's depth is 0. None is no limit.
    feature_names : list of str, dict or None, default=None
        Names for the columns: a list, or a dict from the model's names to new ones.
    class_names : list of str, dict or None, default=None
        Names for the classes: a list, or a dict from the model's labels to new names.
    label : {"all", "root", "none"}, default="all"
        Which boxes name the figures that they show.
    filled : bool, default=True
        Whether to colour each box by its class and purity, or by its value.
    leaves_parallel : bool, default=False
        Whether to line the leaves up.
    impurity : bool, default=False
        Whether to show each node's impurity.
    node_ids : bool, default=False
        Whether to show each node's number.
    proportion : bool, default=False
        Whether to show shares in place of counts.
    rotate : bool, default=False
        Whether to draw from left to right.
    rounded : bool, default=True
        Whether boxes have round corners.
    special_characters : bool, default=False
        Accepted as in scikit-learn. It changes nothing, as all text is escaped.
    precision : int, default=3
        The decimals of thresholds. One gets more if it needs them to part the training rows as the tree
        does.
    fontname : str, default="helvetica"
        The font of all text.
    fill_colors : list of colors or None, default=None
        The colours of the classes. None is Bosco's palette.
    max_levels : int or None, default=6
        Longer lists of a category's levels are shortened. None lists them all.
    show_missing : bool or None, default=None
        Whether to say which branch takes missing values. None says so only for columns in which a split
        saw some.

    Returns
    -------
    source : str or None
        The DOT source, or None if it was written to `out_file`.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> bosco.export_graphviz(tree).splitlines()[0]
    'digraph Tree {'
    """
    outline = Outline(decision_tree, feature_names, class_names, precision, max_levels, show_missing)
    captions = Captions(outline, label, filled, impurity, node_ids, proportion, fill_colors)
    font, style = f"fontname={_label([fontname])}", "filled" + ",rounded" * rounded
    lines = [
        f"graph [{font}, rankdir={'LR' if rotate else 'TB'}, ordering=out];",
        f'node [{font}, shape=box, color="{GREY}", style="{style}"];',
        f'edge [{font}, color="{FAINT}", arrowhead=none];',
    ]
    if keys := [" / ".join(labels) for labels in outline.outcomes.labels if len(labels) <= CLASSES_LISTED]:
        lines.append(f"label={_label([f'{outline.outcomes.unit}: {key}' for key in keys])};")
    terminals = []
    for entry in outline.traverse(max_depth):
        node, is_leaf = entry.node, outline.is_leaf(entry.node)
        folded = entry.depth == max_depth and not is_leaf
        text = _label(captions.lines(node, folded), heading=True)
        dashes = f', style="{style},dashed"' * folded
        lines.append(f'{node} [label={text}, fillcolor="{captions.fill(node)}"{dashes}];')
        if entry.condition is not None:
            words = _label([part for part in outline.wording.edge_label(entry.condition) if part])
            width = captions.edge_width(node)
            lines.append(f"{entry.parent} -> {node} [label={words}, penwidth={width:.1f}];")
        if is_leaf or folded:
            terminals.append(str(node))
    if leaves_parallel:
        lines.append(f"{{rank=same; {'; '.join(terminals)}}}")
    source = "digraph Tree {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
    if out_file is None:
        return source
    if isinstance(out_file, str | os.PathLike):
        Path(out_file).write_text(source, encoding="utf-8")
    else:
        out_file.write(source)
    return None
