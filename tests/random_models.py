"""Seeded random models, and rows that trouble whatever must reproduce their predictions."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

import bosco
from bosco.estimators.base import model_of
from bosco.model import Between, branches

NAMES = [
    "R&D <5",
    'say "no"',
    "O'Neil",
    "a`b",
    "select",
    "x; --",
    "b_sum0",
    "{0}%s",
    "größe\\",
    "prediction",
    "a\nb",
]
WORDS = [
    "O'Neil",
    "",
    " ",
    "a",
    "A",
    "a ",
    "\\",
    "\\'",
    '"',
    "%s",
    "?",
    "NULL",
    "nan",
    "1",
    "é",
    "😀",
    "a\nb",
    "--",
]
TIMES = {"date": "M8[s]", "datetime": "M8[us]", "zoned": "M8[us]", "duration": "m8[us]"}
KINDS = ("number", "extreme", "whole", "boolean", "text", "many", "ordered", "ranked", "code", "day", *TIMES)
CHOSEN = ("code", "day")  # numbers and dates that are named as categories
ESTIMATORS = [
    getattr(bosco, f"{family}{task}")
    for family in ("DecisionTree", "RandomForest", "ExtraTrees")
    for task in ("Classifier", "Regressor")
]
LABELS = [
    ["no", "O'Neil", "", "\\"],
    [-1, 0, 7, 2**40],
    [False, True],
    [1.0, 2.0, 3.0],
    [date(2024, 2, 29), date(1960, 1, 1)],
    ["only"],
]


def random_column(rng, kind, n_rows):
    def among(values):
        return [values[k] for k in rng.integers(len(values), size=n_rows)]

    steps = rng.integers(-40, 40, n_rows)
    many = [*WORDS, *map("level {}".format, range(22))]
    makers = {
        "number": lambda: rng.normal(size=n_rows) * 10.0 ** rng.integers(-9, 9),
        "extreme": lambda: among(
            [-np.inf, -1e308, -0.0, 5e-324, 1e-300, 0.1, np.nextafter(0.1, 1), 1e300, np.inf]
        ),
        "whole": lambda: steps.astype(float),
        "boolean": lambda: pd.array(steps > 0, "boolean"),
        "text": lambda: among(WORDS),
        "many": lambda: among(many),
        "ordered": lambda: pd.Categorical(among([30, 10, 20]), [30, 10, 20], ordered=True),
        "ranked": lambda: pd.Categorical(among(many), many, ordered=True),
        "code": lambda: among([-3, 0, 0.1, 5, 12, 20250103]),
        "day": lambda: among([date(2024, 1, day) for day in range(1, 6)]),
        "date": lambda: [date(1970, 1, 1) + timedelta(days=int(step) * 999) for step in steps],
        "datetime": lambda: np.datetime64("2025-01-01") + steps * np.timedelta64(333_333, "us"),
        "zoned": lambda: pd.to_datetime(steps * 10**9, unit="us", utc=True).tz_convert("Asia/Kolkata"),
        "duration": lambda: steps * np.timedelta64(3_600_000_001, "us"),
    }
    return pd.Series(makers[kind]()).mask(rng.random(n_rows) < rng.choice([0, 0.2]))


def random_parameters(rng, estimator, n_outputs):
    classifies = estimator.__name__.endswith("Classifier")
    choices = {
        "criterion": ["gini", "entropy", "gain_ratio"] if classifies else ["squared_error", "absolute_error"],
        "max_depth": [None, None, 3],
        "max_leaf_nodes": [None, None, 9],
        "min_samples_leaf": [1, 1, 4],
        "n_estimators": [1, 3, 6],
        "voting": ["soft", "hard"],
        "multiway": [False, False, True],
        "splitter": ["best", "best", "random"],
        "class_weight": [None, "balanced"] if n_outputs == 1 else [None],
    }
    return {
        name: choices[name][rng.integers(len(choices[name]))]
        for name in choices
        if name in estimator().get_params()
    }


def random_case(seed, kinds=KINDS, n_rows=80):
    """A fitted model; and its training rows, with others that are unseen, missing or on a threshold."""
    rng = np.random.default_rng(seed)
    kinds = dict(
        zip(rng.permutation(NAMES).tolist(), rng.choice(kinds, rng.integers(1, 6)).tolist(), strict=False)
    )
    rows = pd.DataFrame({name: random_column(rng, kind, 2 * n_rows) for name, kind in kinds.items()})
    estimator, n_outputs = ESTIMATORS[seed % len(ESTIMATORS)], rng.choice([1, 1, 1, 2])
    if estimator.__name__.endswith("Classifier"):
        y = pd.DataFrame(
            {k: rng.choice(np.array(LABELS[rng.integers(len(LABELS))]), n_rows) for k in range(n_outputs)}
        )
    else:
        y = pd.DataFrame(rng.normal(size=(n_rows, n_outputs)) * 10.0 ** rng.integers(-20, 20))
    model = estimator(
        **random_parameters(rng, estimator, n_outputs),
        categorical_features=[name for name, kind in kinds.items() if kind in (*CHOSEN, "many")] or "auto",
        random_state=seed,
    )
    model.fit(rows[:n_rows], y.squeeze(axis=1), rng.uniform(0.1, 3, n_rows) if rng.random() < 0.3 else None)
    for name, kind in kinds.items():
        if kind in ("text", "many"):
            # A word that training lacks would be refused as a misspelling of one that it has.
            rows[name] = rows[name].where(rows[name].isin(rows[name][:n_rows]), "unseen")
            rows.loc[n_rows::7, name] = "unseen"
        rows[name] = rows[name].mask((rng.random(len(rows)) < 0.1) & (rows.index >= n_rows))
    return model, pd.concat([rows, *on_thresholds(model, rows[:n_rows], kinds)], ignore_index=True)


def on_thresholds(model, rows, kinds):
    """For some splits, a row that reaches each, with its value moved to the threshold and to either side."""
    tree = getattr(model, "estimators_", [model])[0]
    paths = tree.decision_path(rows).tocsc()
    for node in np.flatnonzero(tree.tree_.feature >= 0)[:8]:
        left, _ = branches(tree.tree_, node)
        kind = kinds[left.column.name]
        if not isinstance(left, Between) or kind not in (
            "number",
            "extreme",
            "whole",
            "datetime",
            "zoned",
            "duration",
        ):
            continue
        cut, moved = left.up_to.value, rows.iloc[[paths[:, node].indices[0]] * 3].copy()
        if kind not in TIMES:
            moved[left.column.name] = [np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)]
        elif np.isfinite(cut):
            values = pd.Series([left.column.decode(cut + step) for step in (-1, 0, 1)], moved.index)
            moved[left.column.name] = values.astype(rows[left.column.name].dtype)
        yield moved


def records(rows):
    """Rows as dicts of Python's own values, with None for missing."""

    def builtin(value):
        if isinstance(value, pd.Timestamp):
            return value.to_pydatetime()
        return (
            value.to_pytimedelta() if isinstance(value, pd.Timedelta) else None if pd.isna(value) else value
        )

    return [{name: builtin(value) for name, value in row.items()} for row in rows.to_dict("records")]


def expected(model, rows):
    """By output, the predictions as a list; and by output, a classifier's probabilities."""
    predictions = model.predict(rows).reshape(len(rows), -1).T.tolist()
    if not model_of(model).classes:
        return predictions, []
    shares = model.predict_proba(rows)
    return predictions, [table.tolist() for table in (shares if isinstance(shares, list) else [shares])]
