"""Kernels that read fitted trees: SHAP values, importance, quantiles, pruning and nodes' statistics."""
