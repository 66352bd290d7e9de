"""A fitted estimator as versioned records of plain values and arrays, which files and pickles both hold.

The records are a promise (see docs/file-format.md), and the engine's layout is not. Kernels check no bounds,
so reading checks every index and length.

The estimators import this package to be pickled, so it imports none of them.
"""
