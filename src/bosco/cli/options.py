"""The arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option

from bosco.cli.errors import InputError
from bosco.cli.settings import (
    SEPARATORS,
    ColumnSettings,
    DateOrder,
    Decimal,
    Family,
    FileSettings,
    HoldingSettings,
    ModelSettings,
    Quote,
    TaskName,
)

FILE, COLUMNS, MODEL, SCORE = "Reading the file", "Reading the columns", "The model", "The score"

Data: TypeAlias = Annotated[
    Path, Argument(metavar="DATA", help="A CSV, TSV, XLSX or Parquet file, or a folder of Parquet files.")
]
ModelFile: TypeAlias = Annotated[Path, Argument(metavar="MODEL", help="A .bosco file.")]
Json: TypeAlias = Annotated[bool, Option("--json", help="Print one JSON object instead of words.")]
Positive: TypeAlias = Annotated[
    str | None,
    Option(metavar="CLASS", help="The class of interest: the rarer unless given.", rich_help_panel=SCORE),
]
Scheduler: TypeAlias = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://HOST:8786.")
]


def _in(panel: str, help_text: str, *names: str, **details: Any) -> Any:
    return Option(*names, help=help_text, rich_help_panel=panel, **details)


def _count(help_text: str, *names: str, least: int = 1, most: int | None = None) -> Any:
    """An option of the model that takes a whole number."""
    return _in(MODEL, help_text, *names, min=least, max=most, metavar="N")


def file_settings(
    sheet: Annotated[str | None, _in(FILE, "The sheet of a workbook.", metavar="NAME")] = None,
    separator: Annotated[
        str | None, _in(FILE, "A character, or comma, semicolon, tab, bar or space.", metavar="MARK")
    ] = None,
    quote: Annotated[Quote | None, _in(FILE, "The quotes round a cell.")] = None,
    encoding: Annotated[str | None, _in(FILE, "Such as utf-8, cp1252 or shift_jis.", metavar="NAME")] = None,
    header: Annotated[int | None, _in(FILE, "The row that names the columns.", metavar="ROW", min=0)] = None,
    no_header: Annotated[bool, _in(FILE, "No row names the columns.", "--no-header")] = False,
    skip_rows: Annotated[
        list[str] | None, _in(FILE, "Rows to leave out, such as 2,57.", metavar="ROWS")
    ] = None,
    keep_rows: Annotated[
        list[str] | None, _in(FILE, "Rows that are data, though they look like totals.", metavar="ROWS")
    ] = None,
    missing: Annotated[
        list[str] | None, _in(FILE, "Another mark of a gap, such as -999. Repeatable.", metavar="TEXT")
    ] = None,
    decimal: Annotated[Decimal | None, _in(FILE, "The decimal mark.")] = None,
    dates: Annotated[DateOrder | None, _in(FILE, "The order of day, month and year.")] = None,
) -> FileSettings:
    mark = (SEPARATORS | {r"\t": "\t"}).get(separator or "", separator)
    if mark is not None and (len(mark.encode()) != 1 or mark in "\"'\\\r\n"):
        raise InputError(f"--separator takes one ASCII character or one of: {', '.join(SEPARATORS)}.")
    skipped, kept = _row_numbers("--skip-rows", skip_rows), _row_numbers("--keep-rows", keep_rows)
    gaps = tuple(text.strip() for text in missing or ())
    return FileSettings(
        sheet, mark, encoding, 0 if no_header else header, skipped, gaps, decimal, dates, quote, kept
    )


def _row_numbers(flag: str, values: list[str] | None) -> tuple[int, ...]:
    rows = [row.strip() for value in values or () for row in value.split(",")]
    if not all(row.isdecimal() and len(row) < 10 for row in rows):
        raise InputError(f"{flag} takes row numbers with commas between them, such as 2,57.")
    return tuple(map(int, rows))


def column_settings(
    target: Annotated[
        str,
        Option(
            "--target", "-t", metavar="COLUMN", help="What to predict: a name, a position, first or last."
        ),
    ],
    task: Annotated[
        TaskName | None, _in(COLUMNS, "Predict a class or a quantity.", metavar="classification|regression")
    ] = None,
    number: Annotated[list[str] | None, _in(COLUMNS, "Read as numbers.", metavar="COLUMNS")] = None,
    category: Annotated[list[str] | None, _in(COLUMNS, "Read as categories.", metavar="COLUMNS")] = None,
    date: Annotated[list[str] | None, _in(COLUMNS, "Read as dates.", metavar="COLUMNS")] = None,
    ignore: Annotated[list[str] | None, _in(COLUMNS, "Set aside.", metavar="COLUMNS")] = None,
    not_missing: Annotated[
        list[str] | None,
        _in(COLUMNS, "A category that looks like a gap, such as NA. Repeatable.", metavar="TEXT"),
    ] = None,
) -> ColumnSettings:
    kinds = {"number": number, "category": category, "date": date, "ignored": ignore}
    return ColumnSettings(
        target, task, {kind: names or [] for kind, names in kinds.items()}, tuple(not_missing or ())
    )


def holding_settings(
    group: Annotated[
        str | None, _in(SCORE, "Hold out whole groups, such as customers.", metavar="COLUMN")
    ] = None,
    time: Annotated[
        str | None, _in(SCORE, "Hold out the latest rows. 'rows' is the file's order.", metavar="COLUMN")
    ] = None,
    independent: Annotated[bool, _in(SCORE, "Hold out rows at random.", "--independent")] = False,
    positive: Positive = None,
) -> HoldingSettings:
    if independent and (group or time):
        raise InputError("--independent rules out --group and --time. Leave one of them out.")
    return HoldingSettings(group, time, independent, positive)


def model_settings(
    model: Annotated[Family, _in(MODEL, "A forest predicts best; a small tree can be read.")] = "forest",
    tune: Annotated[
        bool, _in(MODEL, "Choose --max-features and --min-samples-leaf out of bag.", "--tune")
    ] = False,
    trees: Annotated[
        int | None,
        _count("Trees in the forest: 100 unless given.", "--trees", "--n-estimators", most=100_000),
    ] = None,
    max_depth: Annotated[int | None, _count("The most questions on a path.")] = None,
    max_leaf_nodes: Annotated[int | None, _count("The most leaves in a tree.", least=2)] = None,
    min_samples_leaf: Annotated[int | None, _count("The fewest rows in a leaf.")] = None,
    min_samples_split: Annotated[int | None, _count("The fewest rows to split.", least=2)] = None,
    max_features: Annotated[
        str | None, _in(MODEL, "Columns tried at a split: a count, a share, sqrt or log2.", metavar="N")
    ] = None,
    max_samples: Annotated[
        str | None, _in(MODEL, "Rows drawn for a tree: a count or a share.", metavar="N")
    ] = None,
    criterion: Annotated[
        str | None,
        _in(MODEL, "gini, entropy, gain_ratio; squared_error, absolute_error, poisson.", metavar="NAME"),
    ] = None,
    ccp_alpha: Annotated[
        str | None, _in(MODEL, "Pruning: a number or, for a tree, cv or 1se (its default).", metavar="ALPHA")
    ] = None,
    balanced: Annotated[bool, _in(MODEL, "Weigh every class alike, however rare.", "--balanced")] = False,
    multiway: Annotated[bool, _in(MODEL, "Give a tree one branch for each category.", "--multiway")] = False,
    seed: Annotated[int, _count("The same seed gives the same model.", least=0, most=2**32 - 1)] = 0,
    jobs: Annotated[
        int | None, _in(MODEL, "Threads: every core unless given.", "--jobs", "--n-jobs", metavar="N")
    ] = None,
    scheduler: Scheduler = None,
    shard_rows: Annotated[
        int | None, _count("Grow each tree on one shard of this many rows of Parquet.")
    ] = None,
) -> ModelSettings:
    given = {
        "n_estimators": trees,
        "max_depth": max_depth,
        "max_leaf_nodes": max_leaf_nodes,
        "min_samples_leaf": min_samples_leaf,
        "min_samples_split": min_samples_split,
        "max_features": _number_or_word(max_features),
        "max_samples": _number_or_word(max_samples),
        "criterion": criterion,
        "ccp_alpha": _number_or_word(ccp_alpha),
        "class_weight": "balanced" if balanced else None,
        "multiway": multiway or None,
        "n_jobs": jobs,
    }
    for_forest = {
        "--tune": tune,
        "--trees": trees,
        "--max-samples": max_samples,
        "--scheduler": scheduler,
        "--shard-rows": shard_rows,
    }
    misplaced = {"--multiway": multiway} if model == "forest" else for_forest
    for flag, value in misplaced.items():
        if value:
            raise InputError(f"{flag} does not apply to a {model}. Leave it out, or change --model.")
    parameters = {name: value for name, value in given.items() if value is not None}
    return ModelSettings(model, tune, seed, parameters, scheduler, shard_rows)


def _number_or_word(text: str | None) -> int | float | str | None:
    if text is None:
        return None
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def grouped(**groups: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace each named parameter of a command by the options of the function that builds its value."""
    members = {name: inspect.signature(build).parameters for name, build in groups.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**values: Any) -> None:
            built = {
                name: groups[name](**{key: values.pop(key) for key in keys}) for name, keys in members.items()
            }
            command(**values, **built)

        parameters = [
            member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for member in members.get(name, {name: own}).values()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
