"""Telling rows that were held out from those that a model was fitted on."""

from typing import Any

import numpy as np

from bosco.data import Matrix
from bosco.estimators.base import model_of
from bosco.model import TreeView
from bosco.model.seen import row_hashes


def are_training_rows(estimator: Any, matrix: Matrix, truth: np.ndarray) -> bool:
    """Whether enough of these rows were fitted on to make a score on them too good."""
    fitted, bag = model_of(estimator), getattr(estimator, "_bag", None)
    samples = {tree.seen for tree in fitted.trees if tree.seen}
    if not samples:  # a file need not have any, but the training rows fill a tree's leaves as they were
        view = TreeView(fitted.member(0))
        counts, is_leaf = np.bincount(view.leaves(matrix), minlength=view.node_count), view.children_left < 0
        return view.n_leaves > 4 and np.array_equal(counts[is_leaf], view.n_node_samples[is_leaf])
    if bag and bag.sampler:  # a forest's member saw only its draw
        samples = {seen.only(bag.sampler.counts(bag.seed) > 0) for seen in samples}
    hashes = row_hashes(matrix, truth, np.arange(len(truth)))
    return any(seen.abound_in(hashes) for seen in samples)
