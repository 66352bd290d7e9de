import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from bosco.cli.fitting import training
from bosco.cli.settings import ModelSettings
from bosco.data import EncodedTable, read_features

X = EncodedTable(*read_features(np.random.default_rng(0).normal(size=(300, 4))))
FIRST = pl.Series(X.matrix[:, 0])
NOISE = pl.Series("y", np.random.default_rng(1).choice(["a", "b"], 300))
FOREST = {"n_estimators": 15}


@pytest.mark.parametrize(
    ("settings", "method"),
    [
        (ModelSettings(parameters=FOREST), "out of bag"),
        (ModelSettings(tune=True, parameters=FOREST | {"min_samples_leaf": 1}), "5-fold cross-validation"),
        (ModelSettings("tree", parameters={"ccp_alpha": 0}), "5-fold cross-validation"),
    ],
)
def test_a_model_that_has_learned_noise_by_heart_scores_no_better_than_chance(settings, method):
    trained = training.train(X, NOISE, "classification", settings)
    assert trained.model.score(X, NOISE) > 0.95
    assert trained.evaluation(NOISE).score("accuracy") < 0.6
    assert trained.method == method


def test_a_large_table_is_scored_on_one_fold_and_fitted_on_all(monkeypatch):
    monkeypatch.setattr(training, "MOST_ROWS_TO_CROSS_VALIDATE", 100)
    trained = training.train(X, FIRST, "regression", ModelSettings("tree"))
    assert (len(trained.rows), trained.model.tree_.n_node_samples[0]) == (60, 300)
    assert trained.evaluation(FIRST).score("r2") > 0.9


def test_tuning_picks_large_leaves_for_noise_and_all_columns_for_a_clean_signal():
    settings = ModelSettings(tune=True, parameters=FOREST)
    noise = (NOISE == "a").cast(pl.Float64)
    assert training.train(X, noise, "regression", settings).tuned["min_samples_leaf"] == 10
    assert training.train(X, FIRST, "regression", settings).tuned["max_features"] == 4


def test_a_spelling_that_only_held_out_rows_have_does_not_stop_the_score(run, write):
    write("town,y\n" + "Lyon,a\nParis,b\n" * 20 + "LYON,a\n")
    assert json.loads(run("fit table.csv -t y --model tree --json").out)["score"]["rows"] == 41
    run("fit table.csv -t y --model tree --report page.html")
    assert 'id="importance"' in Path("page.html").read_text("utf-8")
