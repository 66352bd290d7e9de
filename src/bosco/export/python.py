"""`to_python`: a model as the source of a module that needs only the standard library."""

import json
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from importlib.resources import files
from itertools import pairwise
from typing import Any

from bosco.data import Column
from bosco.data.times import MICROSECOND
from bosco.data.values import family_of_kind, level_key
from bosco.estimators.base import model_of
from bosco.export.cases import Cases, known_side
from bosco.export.columns import check_plain, plain_labels
from bosco.export.formulas import combined, text_writer
from bosco.export.trees import ExportedTree, exported_trees, used_columns
from bosco.model import Condition, Listed, Model, Placed

MANY_LEAVES = 10_000  # Python takes over 10 kB to compile each, so a larger model's trees are written as text

_OPENING = '''"""A model exported by Bosco. `predict(row)` takes a mapping from column names to values."""

from __future__ import annotations
'''

_VALUES = '''

def _values(row):
    """Each tree returns pairs of a place and what to add there."""
    x, sums = _encode_row(row), [0.0] * {n_sums}
    for tree in _TREES:
        for place, value in tree(x):
            sums[place] += value
    means = [total / len(_TREES) for total in sums]
    return {values}
'''

_REGRESSOR = '''

def predict(row):
    """The row's predicted value; a list of them for several outputs."""
    values = _values(row)
    return values if len(values) > 1 else values[0]
'''

_CLASSIFIER = '''

def _shares(row):
    means = iter(_values(row))
    return [[next(means) for _ in labels] for labels in _CLASSES]


def predict_proba(row):
    """Each class's probability, by its label; a list of those for several outputs."""
    tables = [dict(zip(labels, shares)) for labels, shares in zip(_CLASSES, _shares(row))]
    return tables if len(tables) > 1 else tables[0]


def predict(row):
    """The row's likeliest class; a list of them for several outputs."""
    winners = [labels[shares.index(max(shares))] for labels, shares in zip(_CLASSES, _shares(row))]
    return winners if len(winners) > 1 else winners[0]
'''


def to_python(model: Any, *, typed: bool = False) -> str:
    """Export a tree or a forest as the source of a Python module that needs no packages.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    typed : bool, default=False
        For a model from `bosco fit`: the rows hold real numbers and dates, though the training file wrote
        them as text such as "1.234,5". Without it, such a model is refused.

    Returns
    -------
    source : str
        A module whose `predict(row)` equals the model's, as does a classifier's `predict_proba(row)`.
        `row` maps column names to values. Columns without names are called x0, x1 and so on.

    Examples
    --------
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> module = {}
    >>> exec(bosco.to_python(tree), module)
    >>> module["predict"]({"x0": 4})
    1
    >>> module["predict_proba"]({"x0": 4})
    {0: 0.0, 1: 1.0}
    """
    fitted = model_of(model)
    trees = exported_trees(fitted)
    columns = used_columns(trees)
    if not typed:
        check_plain(columns.values(), "the module")
    parts = [_OPENING, _source("data/spelling.py"), _source("export/standalone.py"), *_row_encoder(columns)]
    write = _TreeWriter.text if sum(tree.n_leaves for tree in trees) > MANY_LEAVES else _TreeWriter.function
    for number, tree in enumerate(trees):
        parts += write(_TreeWriter(tree), f"_tree_{number}")
    parts.append(f"\n\n_TREES = [{', '.join(f'_tree_{number}' for number in range(len(trees)))}]\n")
    if fitted.classes:
        lists = (f"[{', '.join(map(_literal, labels))}]" for labels in plain_labels(fitted))
        parts.append(f"_CLASSES = [{', '.join(lists)}]\n")
    parts += _values_function(fitted), _CLASSIFIER if fitted.classes else _REGRESSOR
    return "".join(parts)


def _values_function(model: Model) -> str:
    n_sums, values = model.trees[0].n_values, "means"
    if not model.combination.is_mean:
        write = text_writer(repr, exp="exp({})", log="log({})", maximum="max({}, {})")
        means = [f"means[{place}]" for place in range(n_sums)]
        values = f"[{', '.join(combined(model.combination, means, write))}]"
    return _VALUES.format(n_sums=n_sums, values=values)


def _source(path: str) -> str:
    """A module of Bosco's, less its first line and its imports from the others."""
    lines = files("bosco").joinpath(path).read_text("utf-8").splitlines(keepends=True)[1:]
    return "".join(line for line in lines if not line.startswith("from bosco"))


def _literal(value: Any) -> str:
    if isinstance(value, date):
        kind = "datetime" if isinstance(value, datetime) else "date"
        return f"datetime.{kind}.fromisoformat({value.isoformat()!r})"
    if isinstance(value, timedelta):
        return f"datetime.timedelta(microseconds={value // MICROSECOND})"
    return ascii(value)


def _row_encoder(columns: dict[int, Column]) -> Iterator[str]:
    yield "\n\n_COLUMNS = {\n"
    for index, column in columns.items():
        yield f"    {index}: ({_encoder(column)}),\n"
    yield "}\n\n\ndef _encode_row(row):\n"
    yield "    return {index: encode(row, *column) for index, (encode, *column) in _COLUMNS.items()}\n"


def _encoder(column: Column) -> str:
    """The function of `standalone` that reads the column, and its arguments after the row."""
    name, notation, levels = ascii(column.name), column.notation, ", ".join(map(_literal, column.levels))
    codes = {level_key(level): code for code, level in enumerate(column.levels)}
    families = sorted(
        {family for family, _ in codes} or {family_of_kind(column.kind, bool(column.time_zone))}
    )
    if notation is None:
        return f"_encode, {name}, {families}" + f", {codes!a}, Spellings({name}, [{levels}])" * bool(codes)
    if codes:
        return f"_encode_level, {name}, FileSpellings({name}, [{levels}], {notation.missing!a})"
    return f"_encode_cell, {name}, {families}, {notation.missing!a}, {notation.markers}, {notation.is_plain}"


class _TreeWriter:
    def __init__(self, tree: ExportedTree) -> None:
        self.cases, self.tables = Cases(tree), dict[int, tuple[int, ...]]()
        values, which = tree.distinct_values
        self.which = which.tolist()
        entries = list(zip(values.indices.tolist(), values.data.tolist(), strict=True))
        self.values = [tuple(entries[start:end]) for start, end in pairwise(values.indptr.tolist())]

    def function(self, name: str) -> list[str]:
        body = list(self._block(0, "    "))
        places = [f"    p{index} = _place({table}, x[{index}])\n" for index, table in self.tables.items()]
        return [f"\n\ndef {name}(x):\n", *places, *body]

    def _block(self, node: int, indent: str) -> Iterator[str]:
        """Every branch returns, so none needs `elif`, which the compiler would nest."""
        for condition, child in self.cases.branches(node):
            if condition is None:
                yield f"{indent}return {self.values[self.which[child]]}\n"
                continue
            index, sign, limit, denied = self._test(condition)
            value = f"p{index}" if isinstance(condition, Placed) else f"x[{index}]"
            yield f"{indent}if {'not ' * denied}{value} {sign} {set(limit) if sign == 'in' else limit}:\n"
            yield from self._block(child, indent + "    ")

    def text(self, name: str) -> list[str]:
        """The same cases as JSON, for `_from_text`."""
        root = self._nested(0)
        text = json.dumps([list(self.tables.items()), self.values, root], separators=(",", ":"))
        return [f"\n{name} = _from_text({text!r})\n"]

    def _nested(self, node: int) -> Any:
        if self.cases.is_leaf(node):
            return self.which[node]
        return [
            [*self._test(condition), self._nested(child)] if condition else self._nested(child)
            for condition, child in self.cases.branches(node)
        ]

    def _test(self, condition: Condition) -> tuple[int, str, Any, bool]:
        """No comparison is true of NaN, so a branch that takes missing values denies the other one's."""
        if isinstance(condition, Listed):
            return condition.index, "in", condition.codes.tolist(), condition.missing
        if isinstance(condition, Placed) and condition.index not in self.tables:
            self.tables[condition.index] = tuple(condition.positions.tolist())
        is_low, cut = known_side(condition)
        return condition.index, "<=" if is_low else ">", cut, condition.missing
