"""Fitted trees as plain arrays, the conditions of their branches, and their predictions for a matrix."""

from bosco.model.classification import UNSEEN, Classification
from bosco.model.condition import Between, Condition, Listed, Placed, Threshold, both, branches
from bosco.model.model import Model
from bosco.model.regression import Regression
from bosco.model.task import Task
from bosco.model.tree import Tree
from bosco.model.view import TreeView
