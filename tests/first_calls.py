"""A program: several threads make each first call on a freshly loaded model, and check their answers.

It takes a folder with the files of `save_models`. A fault here can end the process, so a test runs it apart.
"""

import copy
import io
import pickle
import random
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import bosco

N_THREADS = 4

rng = np.random.default_rng(0)
rows = pd.DataFrame({"size": rng.normal(size=600), "rank": rng.integers(9, size=600)})
X, X_new = rows[:300], rows[300:]
amounts = (rows["size"] + rows["rank"] % 3 + rng.normal(size=600)).to_numpy()
TARGETS = {"forest": amounts > 1, "quantiles": amounts, "tree": amounts > 1}


def save_models(folder):
    models = {
        "forest": bosco.RandomForestClassifier(40, max_depth=2, categorical_features=["rank"]),
        "quantiles": bosco.RandomForestRegressor(40, max_depth=2, quantiles=True),
        "tree": bosco.DecisionTreeClassifier(max_depth=3, ccp_alpha="cv"),
    }
    for name, model in models.items():
        bosco.save(model.set_params(random_state=0).fit(X, TARGETS[name][:300]), folder / name)


def drawn(plot, *arguments):
    ax = plot(*arguments, ax=Figure().subplots())
    return [(text.get_text(), text.get_position()) for text in ax.texts], ax.get_xlim(), ax.get_ylim()


def saved(model):
    with tempfile.TemporaryDirectory() as folder:
        bosco.save(model, Path(folder, "model"))
        return Path(folder, "model").read_bytes()


def dot(tree):
    bosco.export_graphviz(tree, file := io.StringIO())
    return file.getvalue()


# Each call takes a model, its training targets and its new ones.
FOR_ANY = {
    "predict": lambda model, *_: model.predict(X_new),
    "one row": lambda model, *_: model.predict(X_new[:1]),
    "many rows": lambda model, *_: model.predict(pd.concat([X_new] * 8)),
    "score": lambda model, _, y_new: model.score(X_new, y_new),
    "apply": lambda model, *_: model.apply(X_new),
    "feature_importances_": lambda model, *_: model.feature_importances_,
    "explain": lambda model, *_: str(bosco.explain(model, X_new[:1])),
    "shap_values": lambda model, *_: bosco.shap_values(model, X_new).values,
    "held_out_importance": lambda model, _, y_new: bosco.held_out_importance(model, X_new, y_new),
    "describe_columns": lambda model, *_: str(bosco.describe_columns(model)),
    "save": lambda model, *_: saved(model),
    "pickle": lambda model, *_: pickle.loads(pickle.dumps(model)).predict(X_new),
    "copy": lambda model, *_: copy.copy(model).predict(X_new),
    "to_sql": lambda model, *_: bosco.to_sql(model),
    "to_python": lambda model, *_: bosco.to_python(model),
    "to_dict": lambda model, *_: repr(bosco.to_dict(model)),
    "to_onnx": lambda model, *_: bosco.to_onnx(model).SerializeToString(),
}
CALLS = {
    "forest": FOR_ANY
    | {
        "predict_proba": lambda model, *_: model.predict_proba(X_new),
        "predict_log_proba": lambda model, *_: model.predict_log_proba(X_new),
        "decision_path": lambda model, *_: model.decision_path(X_new)[0].toarray(),
        "estimators_samples_": lambda model, *_: model.estimators_samples_,
        "a member": lambda model, *_: model[3].predict(X_new),
        "oob_importance": lambda model, y, _: bosco.oob_importance(model, X, y),
        "evaluate": lambda model, y, _: bosco.evaluate(model, X, y, allow_training_rows=True).intervals,
        "oob_curve": lambda model, y, _: bosco.oob_curve(model, X, y),
        "plot_importance": lambda model, y, _: drawn(bosco.plot_importance, model, X, y),
        "plot_oob_curve": lambda model, y, _: drawn(bosco.plot_oob_curve, model, X, y),
    },
    "quantiles": {
        "predict_quantiles": lambda model, *_: model.predict_quantiles(X_new),
        "predict_interval": lambda model, *_: model.predict_interval(X_new),
        "to_sklearn": lambda model, *_: bosco.to_sklearn(model, X_new).predict(X_new),
    },
    "tree": FOR_ANY
    | {
        "tree_": lambda model, *_: [model.tree_.value, model.get_depth(), model.get_n_leaves()],
        "prune": lambda model, _, y_new: model.prune(X_new, y_new).apply(X_new),
        "pruning_path": lambda model, y, _: dict(model.cost_complexity_pruning_path(X, y)),
        "complexity_curve": lambda model, y, _: bosco.complexity_curve(model, X, y),
        "bias_variance": lambda model, y, y_new: str(bosco.bias_variance(model, X, y, X_new, y_new, 2, 0)),
        "split_table": lambda model, y, _: str(bosco.split_table(model, X, y)),
        "rules": lambda model, *_: str(bosco.rules(model)),
        "export_text": lambda model, *_: bosco.export_text(model),
        "export_graphviz": lambda model, *_: dot(model),
        "describe_tree": lambda model, *_: str(bosco.describe_tree(model)),
        "plot_tree": lambda model, *_: drawn(bosco.plot_tree, model),
        "plot_splits": lambda model, y, _: drawn(bosco.plot_splits, model, X, y),
        "plot_pruning": lambda model, *_: drawn(bosco.plot_pruning, model),
        "plot_complexity": lambda model, y, _: drawn(bosco.plot_complexity, model, X, y),
        "plot_decision_boundary": lambda model, y, _: drawn(bosco.plot_decision_boundary, model, X, y),
    },
}


def at_once(calls, model, targets):
    """Each call's answer, from threads that start together."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        return call(model, *targets)

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def main(folder):
    sys.setswitchinterval(1e-6)
    shuffler = random.Random(0)
    for kind, calls in CALLS.items():
        targets, wanted = np.split(TARGETS[kind], 2), {}
        # First every thread makes the same call, and then each makes another.
        rounds = [[name] * N_THREADS for name in calls]
        rounds += [shuffler.choices(list(calls), k=N_THREADS) for _ in range(len(calls) // N_THREADS + 1)]
        for names in rounds:
            found = at_once([calls[name] for name in names], bosco.load(folder / kind), targets)
            for name, answer in zip(names, found, strict=True):
                if name not in wanted:
                    wanted[name] = calls[name](bosco.load(folder / kind), *targets)
                np.testing.assert_equal(answer, wanted[name], err_msg=f"{name} of the {kind}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
