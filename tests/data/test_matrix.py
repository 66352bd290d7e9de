"""Sparse input becomes canonical and safe for kernels, and the user's copy is left alone."""

import numpy as np
import pytest
from scipy import sparse

from bosco.data.matrix import canonical_sparse


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_format(layout):
    matrix = canonical_sparse(sparse.csr_matrix([[0, 1], [2, 0]]).asformat(layout))
    assert isinstance(matrix, sparse.csr_array | sparse.csc_array)
    assert matrix.toarray().tolist() == [[0, 1], [2, 0]]


def test_duplicates_are_summed_in_a_copy():
    X = sparse.csr_array(([1.0, 2, 3], [1, 0, 1], [0, 3]), shape=(1, 2))
    matrix = canonical_sparse(X)
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 1], [2, 4])
    assert (X.indices.tolist(), X.data.tolist()) == ([1, 0, 1], [1, 2, 3])


@pytest.mark.parametrize(
    ("part", "values"), [("indices", [0, 2]), ("indices", [-1, 0]), ("indptr", [0, 9, 0])]
)
def test_bad_indices(part, values):
    X = sparse.csr_array(np.eye(2))
    getattr(X, part)[:] = values
    with pytest.raises(ValueError, match="not a valid sparse matrix"):
        canonical_sparse(X)
