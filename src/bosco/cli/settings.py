"""What the options chose, as plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

TaskName: TypeAlias = Literal["classification", "regression"]
Family: TypeAlias = Literal["forest", "tree"]
Decimal: TypeAlias = Literal["point", "comma"]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Quote: TypeAlias = Literal["double", "single", "none"]
ExportFormat: TypeAlias = Literal["sql", "onnx", "python", "json", "dot", "svg"]

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
QUOTES = {"double": '"', "single": "'", "none": None}


@dataclass(frozen=True)
class FileSettings:
    """How to read a file. None leaves a matter to be worked out from the file."""

    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: int | None = None  # the row of names, counted from 1; 0 if there is none
    skip_rows: tuple[int, ...] = ()
    missing: tuple[str, ...] = ()
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    quote: Quote | None = None
    keep_rows: tuple[int, ...] = ()


@dataclass(frozen=True)
class ColumnSettings:
    target: str
    task: TaskName | None = None
    kinds: dict[str, list[str]] = field(default_factory=dict)  # from a kind to the columns that must take it
    not_missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class HoldingSettings:
    """How to hold rows out and score them. With none of the first three, that is worked out."""

    group: str | None = None
    time: str | None = None
    is_independent: bool = False
    positive: str | None = None


@dataclass(frozen=True)
class ModelSettings:
    family: Family = "forest"
    tune: bool = False
    seed: int = 0
    parameters: dict[str, Any] = field(default_factory=dict)  # of the estimator
    scheduler: str | None = None
    shard_rows: int | None = None
