"""A model as records of plain values and arrays, which files and pickles both hold.

The records are a promise (see docs/file-format.md), and the engine's layout is not. Kernels check no bounds,
so reading checks every index and length.
"""

from bosco.model.stored.fields import Codec, DamagedError, Fields, Record, regrouped, require, starts_of
from bosco.model.stored.reading import read_trees
from bosco.model.stored.schema import read_schema, write_schema
from bosco.model.stored.writing import write_trees

__all__ = [
    "Codec",
    "DamagedError",
    "Fields",
    "Record",
    "read_schema",
    "read_trees",
    "regrouped",
    "require",
    "starts_of",
    "write_schema",
    "write_trees",
]
