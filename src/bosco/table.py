"""The tables that Bosco's functions return."""

from typing import Any


class Table(dict[str, Any]):
    """Column names mapped to arrays of one length, which `pandas.DataFrame` and `polars.DataFrame` take."""
