"""The user's arrays and frames become a `Schema` and a numeric matrix.

This is the only part of Bosco that knows about dtypes.
"""

from bosco.data.column import Column, Kind, Notation
from bosco.data.encoding import spelling_unchecked
from bosco.data.features import read_features
from bosco.data.matrix import Matrix
from bosco.data.schema import EncodedTable, Schema
from bosco.data.targets import read_groups, read_labels, read_targets, read_weights
