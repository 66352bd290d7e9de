from .diagnostics.curves import complexity_curve as complexity_curve
from .diagnostics.curves import oob_curve as oob_curve
from .diagnostics.decomposition import bias_variance as bias_variance
from .estimators.forests import ExtraTreesClassifier as ExtraTreesClassifier
from .estimators.forests import ExtraTreesRegressor as ExtraTreesRegressor
from .estimators.forests import RandomForestClassifier as RandomForestClassifier
from .estimators.forests import RandomForestRegressor as RandomForestRegressor
from .estimators.trees import DecisionTreeClassifier as DecisionTreeClassifier
from .estimators.trees import DecisionTreeRegressor as DecisionTreeRegressor
from .explaining.graphviz import export_graphviz as export_graphviz
from .explaining.importance import held_out_importance as held_out_importance
from .explaining.importance import oob_importance as oob_importance
from .explaining.rows import explain as explain
from .explaining.rules import rules as rules
from .explaining.shapley import shap_values as shap_values
from .explaining.splits import split_table as split_table
from .explaining.text import export_text as export_text
from .export.onnx import to_onnx as to_onnx
from .export.plain import to_dict as to_dict
from .export.python import to_python as to_python
from .export.sklearn import to_sklearn as to_sklearn
from .export.sql import to_sql as to_sql
from .storage.file import load as load
from .storage.file import save as save

__version__: str
