"""Fitted trees as plain arrays, what their branches ask, and their answers for a numeric matrix."""

from bosco.model.condition import Between, Condition, Listed, Placed, Threshold, both, branches
from bosco.model.model import Model
from bosco.model.tree import Tree
from bosco.model.view import TreeView

__all__ = [
    "Between",
    "Condition",
    "Listed",
    "Model",
    "Placed",
    "Threshold",
    "Tree",
    "TreeView",
    "both",
    "branches",
]
