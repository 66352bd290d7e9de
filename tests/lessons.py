"""The textbook's small tables, and a table with every kind of column."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import bosco

WEATHER = """
sunny hot high weak no, sunny hot high strong no, overcast hot high weak yes, rain mild high weak yes,
rain cool normal weak yes, rain cool normal strong no, overcast cool normal strong yes,
sunny mild high weak no, sunny cool normal weak yes, rain mild normal weak yes, sunny mild normal strong yes,
overcast mild high strong yes, overcast hot normal weak yes, rain mild high strong no
"""


def students():
    hours = pd.DataFrame({"hours": [1, 2, 3, 4, 4.5, 5.5, 6, 7, 8, 9]})
    return hours, ["fail", "fail", "pass", "fail", "fail", *["pass"] * 5]


def weather():
    names = ["outlook", "temperature", "humidity", "wind", "play"]
    days = pd.DataFrame([day.split() for day in WEATHER.split(",")], columns=names)
    return days, days.pop("play")


def blobs():
    return make_classification(
        200, 2, n_redundant=0, n_informative=2, n_clusters_per_class=1, class_sep=1.5, random_state=42
    )


def fitted(X, y, **parameters):
    """A classification tree. A flat list is one column, called `x`."""
    X = pd.DataFrame({"x": X}) if np.ndim(X) == 1 else X
    return bosco.DecisionTreeClassifier(**parameters).fit(X, y)


def varied_table(seed, n_rows=120, n_classes=3):
    """Every kind of column, most with holes, and classes that depend a little on each."""
    rng = np.random.default_rng(seed)
    start, sizes = pd.Timestamp("2024-03-01"), ["S", "M", "L", "XL"]
    X = pd.DataFrame(
        {
            "number": rng.normal(size=n_rows) * 10.0 ** rng.integers(-9, 9) + rng.choice([0, 1e3]),
            "few": rng.choice(["red", "green", "blue", "O'Neil, or so"], n_rows),
            "many": rng.choice(list("abcdefghijklmn"), n_rows),
            "size": pd.Categorical(rng.choice(sizes, n_rows), sizes, ordered=True),
            "day": (start + pd.to_timedelta(rng.integers(0, 40, n_rows), "D")).date,
            "moment": (start + pd.to_timedelta(rng.integers(0, 10**7, n_rows), "s")).tz_localize("UTC"),
            "wait": pd.to_timedelta(rng.integers(-(10**6), 10**6, n_rows), "ms"),
            "flag": pd.array(rng.random(n_rows) < 0.5, "boolean"),
        }
    )
    X["moment"] = X["moment"].dt.tz_convert("Europe/Rome")
    signal = (X["few"] == "red") + (X["many"] < "f") * 1.0 + rng.normal(size=n_rows)
    return X.mask(rng.random(X.shape) < rng.choice([0, 0.2], X.shape[1])), pd.qcut(signal, n_classes, False)


KINDS = ("plain", "multiway", "random", "best first", "member", "regression")


def tree_of_kind(kind, X, y, seed=0, **parameters):
    if kind == "member":
        return bosco.RandomForestClassifier(1, random_state=seed, **parameters).fit(X, y)[0]
    if kind == "regression":
        return bosco.DecisionTreeRegressor(**parameters).fit(X, y)
    own = {
        "multiway": {"multiway": True},
        "random": {"splitter": "random", "random_state": seed},
        "best first": {"max_leaf_nodes": 20},
    }
    return fitted(X, y, **own.get(kind, {}), **parameters)
