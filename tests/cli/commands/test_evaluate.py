import json

import pytest

TRAINING = "x,y\n" + "1,0\n2,1\n" * 10


def test_the_score_counts_labelled_rows_however_they_spell_the_label(run, write):
    write(TRAINING)
    run("fit table.csv -t y --model tree -o m")
    write("x,y\n1,0.0\n2,1.00\n2,0\n1,\n1,5\n")
    outcome = run("evaluate m table.csv --json")
    result = json.loads(outcome.out)
    assert (result["rows"], result["score"]["value"]) == (4, 0.5)
    assert result["confusion"] == [[1, 1, 0], [0, 1, 0], [1, 0, 0]]
    assert "never saw '5'" in outcome.err
    write("x,y\n1,yes\n2,no\n")
    assert "predicts 0, 1, but 'y' holds 'yes', 'no'" in run("evaluate m table.csv", status=1).err


def test_regression_with_the_target_under_another_name(run, write):
    write(TRAINING)
    run("fit table.csv -t y --model tree --task regression -o m")
    write("x,actual\n1,0\n2,2\n")
    assert "no column 'y'" in run("evaluate m table.csv", status=1).err
    assert json.loads(run("evaluate m table.csv --target actual --json").out)["score"][
        "value"
    ] == pytest.approx(0.5)
