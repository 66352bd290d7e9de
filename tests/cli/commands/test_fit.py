import json
from pathlib import Path

import pytest

import bosco


def test_json_has_the_promised_fields_and_never_varies(run, students):
    line = "fit students.csv --target passed --trees 30 --json"
    first = run(line).out
    result = json.loads(first)
    assert (result["task"], result["rows"]) == ("classification", 400)
    kinds = [result["columns"][name] for name in ("student_id", "attendance", "travel")]
    assert kinds == ["ignored", "number", "category"]
    score = result["score"]
    assert result["baseline"]["value"] < score["low"] < score["value"] < score["high"]
    assert score["value"] == pytest.approx(bosco.load("students.bosco").oob_score_)
    assert run(line + " --jobs 1").out == first


def test_the_summary_tells_how_it_read_and_scored(run, students):
    outcome = run("fit students.csv --target passed --model tree")
    for words in ("set aside", "classification of 'passed'", "study_hours <=", "Always guessing", "Recall"):
        assert words in outcome.out
    assert outcome.err == "Saved: the model is in students.bosco.\n"


def test_flags_reach_the_model(run, students):
    run("fit students.csv -t attendance -o m --trees 7 --max-depth 3 --max-features 0.5 --seed 4")
    parameters = bosco.load("m").get_params()
    assert [parameters[name] for name in ("n_estimators", "max_depth", "max_features", "random_state")] == [
        7,
        3,
        0.5,
        4,
    ]


def test_a_leak_is_pointed_out(run, write):
    write("x,grade,y\n" + "".join(f"{row % 7},{'FA'[row % 2]},{row % 2}\n" for row in range(60)))
    assert "--ignore grade" in run("fit table.csv -t y --trees 9").err


def test_text_stays_text_in_the_terminal(run, write):
    write("[bold]x:smile:,y\n" + "a,\x1b[2Jp\nb,[/red]\n" * 20)
    out = run("fit table.csv -t y --model tree --encoding utf-8").out + run("show table.bosco").out
    assert "[bold]x:smile:" in out
    assert "[/red]" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    "options", ["", "--model tree", "--tune --trees 20", "--task regression --model tree"]
)
def test_the_smallest_table(run, write, options):
    write("x,y\n1,0\n2,0\n3,0\n4,1\n")
    assert json.loads(run(f"fit table.csv -t y --json --report page.html {options}").out)["rows"] == 4
    assert Path("page.html").exists()


def test_a_number_that_may_mark_gaps_is_pointed_out(run, write):
    write("x,z,y\n" + "".join(f"{row % 9 or -999},{row % 9 * 50 - 200},{row % 2}\n" for row in range(60)))
    assert "every other value in 'x'. " in run("fit table.csv -t y --trees 9").err
    assert "Warning" not in run("fit table.csv -t y --trees 9 --missing -999").err
