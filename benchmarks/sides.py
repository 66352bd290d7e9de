"""The libraries that are compared. Each is imported only when it is asked for a model."""

import importlib
import importlib.util
from typing import Any

BOSCO, SKLEARN, INTELEX = "bosco", "sklearn", "intelex"
FOREST_MODULES = {BOSCO: "bosco", SKLEARN: "sklearn.ensemble", INTELEX: "sklearnex.ensemble"}
TREE_MODULES = {BOSCO: "bosco", SKLEARN: "sklearn.tree"}


def installed() -> list[str]:
    return [side for side, module in FOREST_MODULES.items() if importlib.util.find_spec(module.split(".")[0])]


def make_model(side: str, task: str, family: str = "RandomForest", **parameters: Any) -> Any:
    """A side's estimator, such as `ExtraTrees` + `Regressor`, with those of the parameters that it has.

    Only `n_estimators` and `n_jobs` may be absent, as they are in single trees.
    """
    modules = TREE_MODULES if family == "DecisionTree" else FOREST_MODULES
    model = getattr(importlib.import_module(modules[side]), family + task)()
    absent = {"n_estimators", "n_jobs"} - model.get_params().keys()
    return model.set_params(**{name: value for name, value in parameters.items() if name not in absent})
