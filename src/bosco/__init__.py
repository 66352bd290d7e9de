"""Decision trees and random forests that are exact, fast, and able to show their work.

Each name is imported when it is first used, so a program pays only for what it calls.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "DecisionTreeClassifier": "estimators.trees",
    "DecisionTreeRegressor": "estimators.trees",
    "ExtraTreesClassifier": "estimators.forests",
    "ExtraTreesRegressor": "estimators.forests",
    "RandomForestClassifier": "estimators.forests",
    "RandomForestRegressor": "estimators.forests",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from bosco.estimators.forests import ExtraTreesClassifier as ExtraTreesClassifier
    from bosco.estimators.forests import ExtraTreesRegressor as ExtraTreesRegressor
    from bosco.estimators.forests import RandomForestClassifier as RandomForestClassifier
    from bosco.estimators.forests import RandomForestRegressor as RandomForestRegressor
    from bosco.estimators.trees import DecisionTreeClassifier as DecisionTreeClassifier
    from bosco.estimators.trees import DecisionTreeRegressor as DecisionTreeRegressor


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bosco' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"bosco.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
