"""Makes a small file of each kind of model, with what each must answer in every later release.

The files are a record of format 1, so this never replaces one. Run it only to add a kind.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import bosco

FOLDER = Path(__file__).parent
YEARS = range(2020, 2025)


def table():
    """By arithmetic alone, so that no library's generator can change it."""
    k = np.arange(60)
    X = pd.DataFrame(
        {
            "size": np.where(k % 11 == 0, np.nan, k * 37 % 59 / 8),
            "colour": [["red", "green", "O'Neil", "blue", None][n * n % 7 % 5 if n % 9 else 3] for n in k],
            "grade": pd.Categorical.from_codes(k * 5 % 3, ["low", "mid", "high"], ordered=True),
            "day": np.datetime64("2024-01-01") + k * 13 % 31,
            "flag": k % 4 == 1,
        }
    )
    y = k * 37 % 59 / 8 + 3 * (X["colour"] == "red") + k * 5 % 3 + k * 17 % 13 / 4
    return X, y.to_numpy(float), 1.0 * (k % 4)


def models():
    X, y, weights = table()
    labels, few = np.array(["ant", "bee", "cat"])[y.astype(int) % 3], {"n_estimators": 5, "random_state": 0}
    forest = bosco.RandomForestClassifier(**few, class_weight={"ant": 2, "bee": 1, "cat": 1}).fit(X, labels)
    return {
        "tree_classifier": bosco.DecisionTreeClassifier(criterion="entropy").fit(X, labels),
        "tree_multiway": bosco.DecisionTreeClassifier(multiway=True, max_leaf_nodes=12).fit(X, labels),
        "tree_pruned": bosco.DecisionTreeRegressor(ccp_alpha="cv").fit(X, y),
        "tree_medians": bosco.DecisionTreeRegressor(criterion="absolute_error", max_depth=4).fit(X, y),
        "tree_monotonic": bosco.DecisionTreeClassifier(monotonic_cst={"size": 1}).fit(X, y > 7),
        "tree_labelled": bosco.DecisionTreeRegressor().fit(X.set_axis(YEARS, axis=1), y),
        "forest_classifier": forest,
        "forest_member": forest[1],
        "forest_quantiles": bosco.RandomForestRegressor(
            **few, quantiles=True, oob_score=True, min_samples_leaf=2
        ).fit(X, y, weights),
        "extra_votes": bosco.ExtraTreesClassifier(**few, voting="hard", max_depth=3).fit(
            X, np.c_[y > 7, y // 4]
        ),
        "extra_regressor": bosco.ExtraTreesRegressor(**few, criterion="poisson").fit(X, np.c_[y, y**2]),
    }


def answers(model):
    """As JSON text, by name."""
    X, y, _ = table()
    rows, first = (
        X[::4].assign(colour=["unseen", *X["colour"][4::4]]),
        getattr(model, "estimators_", [model])[0],
    )
    rows = rows if hasattr(model, "feature_names_in_") else rows.set_axis(YEARS, axis=1)
    found = {
        name: getattr(model, name)(rows)
        for name in ("predict", "predict_proba", "apply")
        if hasattr(model, name)
    }
    found |= {name: getattr(first.tree_, name) for name in ("threshold", "n_node_samples")}
    found |= {name: getattr(model, name) for name in ("oob_score_", "ccp_alpha_") if hasattr(model, name)}
    if hasattr(model, "estimators_"):
        found["first_bag"] = model.estimators_samples_[0]
        found["knows_training_data"] = (
            not model.bootstrap or len(bosco.oob_importance(model, X, targets_of(model, y))) > 0
        )
    if getattr(model, "quantiles", False):
        found |= {
            "quantiles": model.predict_quantiles(rows),
            "interval": model.predict_interval(rows, 0.5).round(9),
        }
    return {name: json.dumps(value, default=np.ndarray.tolist) for name, value in found.items()}


def targets_of(model, y):
    return model.classes_[y.astype(int) % 3] if hasattr(model, "classes_") else y


if __name__ == "__main__":
    for name, model in models().items():
        if not (path := FOLDER / f"{name}.bosco").exists():
            bosco.save(model, path)
            path.with_suffix(".json").write_text(json.dumps(answers(model), indent=1) + "\n")
