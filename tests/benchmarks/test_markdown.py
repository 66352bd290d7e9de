"""Tables show losses and sum up ratios, and only a marked section is rewritten."""

import pytest

from benchmarks.markdown import Ratio, figure_columns, replace_section, score_column, table
from benchmarks.results import Row


def test_ratios_are_against_the_best_peer_and_losses_stand_out():
    rows = [
        Row({"Table": "won"}, {"bosco": {"fit": [1, 1, 7]}, "a": {"fit": [8]}, "b": {"fit": [9]}}),
        Row({"Table": "lost"}, {"bosco": {"fit": [2000]}, "a": {"fit": [5000]}, "b": {"fit": [1000]}}),
        Row({"Table": "a|b"}, {"a": {"fit": [1]}}),
    ]
    columns = figure_columns(["bosco"], "fit", "s") | {"Ratio": Ratio("fit", ["a", "b"])}
    assert table(rows, columns).splitlines() == [
        "| Table | bosco (s) | Ratio |",
        "| --- | ---: | ---: |",
        "| won | 1.00 | 8.00x |",
        "| lost | 2,000 | **0.50x** |",
        r"| a\|b | - | - |",
        "| *Geometric mean* |  | 2.00x |",
        "| *Worst* |  | **0.50x** (lost) |",
    ]


def test_a_score_has_a_spread_only_with_several_seeds():
    row = Row({}, {"a": {"score": [0.7, 0.8, 0.9]}, "b": {"score": [0.5]}, "c": {}})
    assert [score_column(side)(row) for side in "abcd"] == ["0.8000 ± 0.1000", "0.5000", "refuses", "-"]


def test_only_the_marked_section_changes():
    page = "before<!-- begin a -->old<!-- end a -->after"
    assert replace_section(page, "a", "new") == "before<!-- begin a -->\n\nnew\n\n<!-- end a -->after"
    with pytest.raises(ValueError, match="no place for b"):
        replace_section(page, "b", "new")
