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
    """A fitted tree as DOT source: returned, or written to `out_file`, a path or an open text file.

    `leaves_parallel` lines the leaves up, and `rotate` draws from left to right. `special_characters`
    changes nothing, as all text is escaped. The other arguments are those of `plot_tree`.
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
    ends = []
    for stop in outline.walk(max_depth):
        node, is_leaf = stop.node, outline.is_leaf(stop.node)
        folded = stop.depth == max_depth and not is_leaf
        text = _label(captions.lines(node, folded), heading=True)
        dashes = f', style="{style},dashed"' * folded
        lines.append(f'{node} [label={text}, fillcolor="{captions.fill(node)}"{dashes}];')
        if stop.arm is not None:
            answer = _label([part for part in outline.wording.answer(stop.arm) if part])
            lines.append(
                f"{stop.parent} -> {node} [label={answer}, penwidth={captions.edge_width(node):.1f}];"
            )
        if is_leaf or folded:
            ends.append(str(node))
    if leaves_parallel:
        lines.append(f"{{rank=same; {'; '.join(ends)}}}")
    source = "digraph Tree {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
    if out_file is None:
        return source
    if isinstance(out_file, str | os.PathLike):
        Path(out_file).write_text(source, encoding="utf-8")
    else:
        out_file.write(source)
    return None
