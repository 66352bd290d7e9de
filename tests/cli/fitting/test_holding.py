"""With no option, the headline is the score that new rows will get."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bosco
from benchmarks.coverage import tables, trial

RANDOM = np.random.default_rng(0)
FLIPS = (
    pd.DataFrame(RANDOM.normal(size=(400, 3)).round(2))
    .add_prefix("x")
    .assign(y=RANDOM.choice(list("ab"), 400))
)
CUSTOMERS = (
    FLIPS[:100]
    .assign(code=[f"c{n}" for n in range(100)])
    .loc[np.arange(500) % 100]
    .assign(spend=RANDOM.random(500))
)
DRIFTING = tables("drifting", 0)[0]


@pytest.fixture
def fit(run):
    def fit_frame(frame, options=""):
        frame.to_csv("t.csv", index=False)
        return json.loads(run(f"fit t.csv -t y --json {options}").out)

    return fit_frame


@pytest.mark.parametrize("options", ["", "--model tree", "--tune --trees 15"])
@pytest.mark.parametrize("name", ["code", "Customer ID"])
def test_coin_flips_for_repeated_customers(fit, options, name):
    found = fit(CUSTOMERS.rename(columns={"code": name}), options)
    assert abs(found["score"]["value"] - 0.5) < 0.2
    assert found["score"]["high"] - found["score"]["low"] > 0.15
    assert (found["score"]["method"], found["columns"][name]) == (f"new groups of {name!r}", "ignored")
    assert found["other_scores"][0]["value"] > 0.65
    assert name not in bosco.load("t.bosco").feature_names_in_


@pytest.mark.parametrize("options", ["", "--model tree"])
def test_coin_flips_with_copies(fit, options):
    found = fit(pd.concat([FLIPS, FLIPS[:100]]), options)
    assert found["score"]["low"] < 0.5 < found["score"]["high"]
    assert found["why"].startswith("100 rows are copies")


def test_rows_that_are_equal_by_nature_are_no_copies(fit):
    coarse = pd.DataFrame(RANDOM.integers(7, size=(900, 2))).add_prefix("x")
    found = fit(coarse.assign(y=coarse.sum(axis=1) % 2))
    assert (found["why"], found["warnings"], found["score"]["value"]) == ("", [], 1)


def test_later_dates_are_the_headline_and_the_report_and_the_model_say_so(fit, run):
    found = fit(DRIFTING, "--report page.html")
    assert found["score"]["method"] == "later 'day'"
    assert found["score"]["high"] < found["other_scores"][0]["value"]
    assert "R² on random rows" in Path("page.html").read_text("utf-8")
    assert "R² on later 'day'" in run("show t.bosco").out
    assert fit(DRIFTING, "--ignore day --time day")["score"]["method"] == "later 'day'"


def test_rows_in_time_order_get_a_second_score_and_sorted_ones_do_not(fit):
    found = fit(DRIFTING.drop(columns="day"))
    assert [found["score"]["method"], found["other_scores"][0]["method"]] == ["out of bag", "later rows"]
    for seed in (0, 1):
        assert fit(tables("independent", seed)[0].sort_values("y"))["other_scores"] == []


@pytest.mark.parametrize("case", ["another id", "a number", "no id"])
def test_subjects_are_found_however_they_are_named(fit, case):
    frames = {
        "another id": CUSTOMERS.assign(store_id=RANDOM.integers(12, size=500)).rename(
            columns={"code": "user"}
        ),
        "a number": CUSTOMERS.assign(code=np.arange(500) % 100),
        "no id": CUSTOMERS.drop(columns="code"),
    }
    assert fit(frames[case].sample(frac=1, random_state=0))["score"]["value"] < 0.7


def test_a_category_of_few_large_groups_stays_in_the_model(fit):
    store = RANDOM.integers(12, size=400)
    found = fit(FLIPS.assign(store_id=[f"s{one}" for one in store], y=store * 5 % 12 + FLIPS["x0"] / 2))
    assert (found["columns"]["store_id"], found["score"]["method"]) == ("category", "out of bag")
    assert "--group" in found["why"]


def test_copies_with_a_reference_of_their_own(fit):
    assert (
        "are copies" in fit(pd.concat([FLIPS, FLIPS[:200]]).assign(ref=RANDOM.permutation(9999)[:600]))["why"]
    )


def test_options_settle_it(fit, run):
    assert fit(CUSTOMERS, "--independent")["score"]["value"] > 0.95
    assert fit(FLIPS.assign(k=np.arange(400) % 7), "--group k")["score"]["method"] == "new groups of 'k'"
    assert fit(FLIPS, "--time rows")["score"]["rows"] == fit(FLIPS, "--time x1")["score"]["rows"] == 100
    assert fit(DRIFTING, "--time day --model tree")["score"]["method"] == "later 'day'"
    fit(CUSTOMERS)
    for options, message in [
        ("--time code", "holds neither"),
        ("--group y", "is the target"),
        ("--group code --independent", "rules out"),
        ("--group code --time rows", "Too few rows of new groups"),
        ("--positive c", "There are 'a', 'b'"),
    ]:
        assert message in run(f"fit t.csv -t y {options}", 1).err


def test_a_rare_outcome_leads_with_ranking(fit, run):
    rare = FLIPS.assign(y=np.where(FLIPS["x0"] + RANDOM.normal(size=400) > 1.8, "late", "paid"))
    found = fit(rare)
    assert (found["score"]["name"], found["top_tenth"]["positive"]) == ("roc_auc", "late")
    assert "Of the top tenth of rows" in run("fit t.csv -t y").out


def test_evaluate_refuses_the_training_file(fit, run):
    fit(FLIPS)
    assert "--allow-training-rows" in run("evaluate t.bosco t.csv", 1).err
    assert "100.0%" in run("evaluate t.bosco t.csv --allow-training-rows").out


@pytest.mark.parametrize("kind", ["independent", "grouped", "copied"])
def test_the_interval_holds_the_score_on_new_rows(kind):
    trials = [trial(kind, seed) for seed in range(4)]
    assert sum(one.is_held for one in trials) >= 3
    assert [one.is_taken_for_other for one in trials] == [kind != "independent"] * 4
