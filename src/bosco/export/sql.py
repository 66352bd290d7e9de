"""`to_sql`: a model as one SQL expression over its columns.

A single tree is a plain CASE. A forest is a chain of steps, so that no tree or table is written twice:
turn costly columns into numbers; then, for each batch of trees, look up the levels' positions,
go down the trees, and add their values to the sums, in the order in which `predict` adds them.
"""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.sparse

from bosco.data.values import plain
from bosco.engine.threads import blocks
from bosco.estimators.base import model_of
from bosco.export.cases import Cases, known_side
from bosco.export.columns import check_plain, free_prefix, plain_labels
from bosco.export.dialects import DIALECTS, Dialect
from bosco.export.formulas import combined, text_writer
from bosco.export.trees import exported_trees, passing_levels, used_columns
from bosco.model import Condition, Listed, Model, Placed

MANY_LEAVES = 2000
BATCH_TREES = 100  # engines limit the depth of a sum
MOST_COLUMNS = 1600  # in one step: PostgreSQL's limit is the lowest
MOST_ARGUMENTS = 100  # of one function, for SQLite


def to_sql(
    model: Any,
    dialect: str = "duckdb",
    *,
    probability_of: Any = None,
    output: int | None = None,
    typed: bool = False,
) -> str:
    """Export a tree or a forest as one SQL expression.

    Parameters
    ----------
    model : estimator
        A fitted Bosco tree or forest.
    dialect : {"duckdb", "sqlite", "postgres"}, default="duckdb"
        The database that will run it.
    probability_of : class label or None, default=None
        If given, the expression equals this class's column of `predict_proba`.
    output : int or None, default=None
        The position of one output. A model with several outputs needs it.
    typed : bool, default=False
        For a model from `bosco fit`: the rows hold real numbers and dates, though the training file wrote
        them as text such as "1.234,5". Without it, such a model is refused.

    Returns
    -------
    expression : str
        An expression that equals `predict`, or one column of `predict_proba`. Columns without names are
        called x0, x1 and so on.

    Examples
    --------
    >>> import sqlite3
    >>> import bosco
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> tree = bosco.DecisionTreeClassifier().fit(X, y)
    >>> expression = bosco.to_sql(tree, "sqlite")
    >>> database = sqlite3.connect(":memory:")
    >>> database.execute(f"SELECT {expression} FROM (SELECT 4 AS x0)").fetchall()
    [(1,)]
    >>> database.close()
    """
    fitted = model_of(model)
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be 'duckdb', 'sqlite' or 'postgres', but it is {dialect!r}.")
    if output is None and fitted.n_outputs == 1:
        output = 0
    if output is None or output not in range(fitted.n_outputs):
        raise ValueError(
            f"An SQL expression has one value, so pass output=0 to {fitted.n_outputs - 1} to choose among "
            f"this model's outputs. Got {output!r}."
        )
    labels = plain_labels(fitted)[output] if fitted.classes else []
    writer = _Writer(fitted, DIALECTS[dialect], output)
    if not typed:
        check_plain(writer.columns.values(), "SQL")
    if probability_of is None:
        return writer.likeliest(labels) if labels else writer.value(0)
    if (label := plain(probability_of, "probability_of")) not in labels:
        raise ValueError(f"probability_of={probability_of!r} is not among the model's classes: {labels}.")
    return writer.value(labels.index(label))


class _Writer:
    def __init__(self, model: Model, dialect: Dialect, output: int) -> None:
        self.dialect, self.combination, self.trees = dialect, model.combination, exported_trees(model)
        sizes = model.task.n_classes or [1] * model.n_outputs
        self.wanted = slice(sum(sizes[:output]), sum(sizes[: output + 1]))  # this output's values
        self.summed = self.wanted if self.combination.is_mean else slice(None)  # a link may read them all
        self.columns = used_columns(self.trees)
        if binary := [column.name for column in self.columns.values() if column.text_of == "bytes"]:
            raise ValueError(f"Columns {binary} held bytes, which SQL does not match with text. Fit on text.")
        dialect.check_names(model.schema, list(self.columns.values()))
        self.prefix, self.number = free_prefix("b_", model.schema), cache(dialect.number)
        self.positions: dict[str, int] = {}  # of each named result, in every step that has it
        self.operands = {index: dialect.operand(column) for index, column in self.columns.items()}
        self.known = {index: dialect.without_nan(operand) for index, operand in self.operands.items()}
        self.levels = {index: dialect.levels(column) for index, column in self.columns.items()}
        self.steps: list[dict[str, str]] = []
        self.tables: dict[str, str] = {}  # the look-ups that the trees written so far need, by name
        self.n_kept = 0  # results that come before those
        self.is_large = sum(tree.n_leaves for tree in self.trees) > MANY_LEAVES
        self.names = {index: dialect.identifier(column.name) for index, column in self.columns.items()}
        # A forest works out some columns' numbers first. A lone tree does not, so that it stays one CASE.
        costly = dialect.coded_first(self.columns)
        self.codes = {index: f"{self.prefix}code{index}" for index in costly if len(self.trees) > 1}

    def value(self, position: int) -> str:
        """A regressor's value, or the probability of the class at this position."""
        if not self.combination.is_mean:
            return self._query(self._output_values()[position])
        if len(self.trees) == 1:
            return self._values(0, position)
        (total,) = self._add_up(lambda tree: self._values(tree, position), lambda tree, value: [value], 1)
        return self._query(f"{total} / {len(self.trees)}")

    def likeliest(self, labels: list[Any]) -> str:
        literals = list(map(self.dialect.label, labels))
        if self.combination.is_mean and (len(self.trees) == 1 or len(labels) == 1):
            self.codes = {}
            winners = self._table(0).argmax(axis=1)[self.trees[0].distinct_values[1]].tolist()
            return self._case(0, lambda node: literals[winners[node]])
        values = self._output_values()
        return self._query(self.dialect.choice(self._greatest(values), values, literals))

    def _output_values(self) -> list[str]:
        sums = self._add_up(self._value_number, self._shares, self._table(0).shape[1])
        means = [f"{total} / {len(self.trees)}" for total in sums]  # dividing can make a tie
        if self.combination.is_mean:
            return means
        write = text_writer(
            self.number, exp="EXP({})", log="LN({})", maximum=self.dialect.greatest + "({}, {})"
        )
        return combined(self.combination, [f"({mean})" for mean in means], write)[self.wanted]

    def _greatest(self, values: list[str]) -> str:
        if len(values) > MOST_ARGUMENTS:
            values = [self._greatest(values[part]) for part in blocks(len(values), MOST_ARGUMENTS)]
        return values[0] if len(values) == 1 else f"{self.dialect.greatest}({', '.join(values)})"

    def _table(self, tree: int) -> scipy.sparse.csc_array:
        """The tree's distinct values x those that are summed."""
        return self.trees[tree].distinct_values[0][:, self.summed].tocsc()

    def _values(self, tree: int, position: int) -> str:
        values = self._table(tree)[:, [position]].toarray()[self.trees[tree].distinct_values[1], 0].tolist()
        return self.dialect.doubles(self._case(tree, lambda node: self.number(values[node])))

    def _value_number(self, tree: int) -> str:
        numbers = self.trees[tree].distinct_values[1].tolist()
        return self._case(tree, lambda node: str(numbers[node]))

    def _shares(self, tree: int, number: str) -> list[str]:
        """For each class, its share in the values that have this number."""
        values, zero = self._table(tree), self.number(0.0)
        keys, shares = list(map(str, values.indices.tolist())), list(map(self.number, values.data.tolist()))
        return [
            self.dialect.doubles(
                self.dialect.choice(number, keys[start:end], shares[start:end], zero) if end > start else zero
            )
            for start, end in pairwise(values.indptr.tolist())
        ]

    def _add_up(
        self, case_of: Callable[[int], str], terms: Callable[[int, str], list[str]], n_sums: int
    ) -> list[str]:
        """Add the steps that go down every tree and sum its `terms`. Returns the sums."""
        codes, sums = list(self.codes.values()), list[str]()
        self._step({self.codes[index]: self._code(index) for index in self.codes}, [])
        room = MOST_COLUMNS - len(codes) - n_sums
        if room < max(len(codes), 1):
            raise ValueError(
                f"This forest has {n_sums} sums and {len(codes)} coded columns to keep, "
                f"and an SQL query is limited to {MOST_COLUMNS} columns."
            )
        for batch in blocks(len(self.trees), min(BATCH_TREES, room // max(len(codes), 1))):
            self.tables, self.n_kept, trees = {}, len(codes + sums), range(batch.start, batch.stop)
            cases = {f"{self.prefix}tree{tree}": case_of(tree) for tree in trees}
            self._step(self.tables, codes + sums)
            self._step(cases, codes + sums)
            by_tree = [list(map(self._member, sums))] * bool(sums)
            by_tree += map(terms, trees, map(self._member, cases))
            sums = [f"{self.prefix}sum{k}_{batch.stop}" for k in range(n_sums)]
            self._step(dict(zip(sums, map(" + ".join, zip(*by_tree, strict=True)), strict=True)), codes)
        return list(map(self._member, sums))

    def _step(self, new: dict[str, str], kept: list[str]) -> None:
        if new:
            self.steps.append({name: self._member(name) for name in kept} | new)
            self.positions |= {name: position for position, name in enumerate(self.steps[-1])}

    def _member(self, name: str) -> str:
        return self.dialect.member(name, self.positions[name], self.prefix)

    def _query(self, result: str) -> str:
        return self.dialect.chained(self.steps, result, self.prefix)

    def _code(self, index: int) -> str:
        if not self.levels[index]:
            return self.known[index]
        whens = " ".join(
            f"WHEN {level} THEN {code}" for code, own in enumerate(self.levels[index]) for level in own
        )
        return f"CASE {self.operands[index]} {whens} END"

    def _case(self, tree: int, leaf: Callable[[int], str]) -> str:
        cases = Cases(self.trees[tree])
        if cases.nesting > self.dialect.most_nesting:
            raise ValueError(
                f"Tree {tree} needs {cases.nesting} nested CASEs, and {self.dialect.title} has room for "
                f"{self.dialect.most_nesting}. Limit max_depth or max_leaf_nodes, or use another engine."
            )

        def write(node: int, indent: str) -> str:
            if cases.is_leaf(node):
                return leaf(node)
            lines = [
                f"WHEN {self._test(condition, tree)} THEN {write(child, indent + '  ')}"
                if condition
                else f"ELSE {leaf(child)}"
                for condition, child in cases.branches(node)
            ]
            return f"{indent}  ".join(["CASE", *lines]) + f"{indent}END"

        return write(0, "\n")

    def _test(self, condition: Condition, tree: int) -> str:
        """A test is never true of NULL, so a branch that takes missing values denies the other one's."""
        test = self._known_test(condition, tree)
        return self.dialect.denied(test) if condition.missing else test

    def _known_test(self, condition: Condition, tree: int) -> str:
        """True of the values that go the other way than missing ones."""
        index = condition.index
        if condition.column.levels and (index not in self.codes or isinstance(condition, Listed)):
            return self._among(index, np.flatnonzero(passing_levels(condition) != condition.missing))
        assert not isinstance(condition, Listed)
        is_low, cut = known_side(condition)
        value = (self.operands if is_low else self.known)[index]
        if index in self.codes:
            value = self._member(self.codes[index])
        if isinstance(condition, Placed):
            if (name := f"{self.prefix}place{tree}_{index}") not in self.tables:
                self.positions[name] = self.n_kept + len(self.tables)
                self.tables[name] = self._look_up(condition.positions, value)
            value = self._member(name)
        limit = self.number(cut)
        if self.is_large:
            limit = self.dialect.one_of_many(limit, self.names[index])
        return f"{value} {'<=' if is_low else '>'} {limit}"

    def _among(self, index: int, codes: Iterable[int]) -> str:
        levels = [level for code in codes for level in self.levels[index][code]]
        return self.dialect.among(self.operands[index], levels) if levels else self.dialect.label(False)

    def _look_up(self, positions: np.ndarray, code: str) -> str:
        """The table is a string of numbers of one width, which every engine can index."""
        width = len(str(len(positions)))
        digits = "".join(np.strings.zfill(positions.astype(str), width).tolist())
        return self.dialect.cast(
            f"SUBSTR('{digits}', {self.dialect.cast(code, 'int')} * {width} + 1, {width})", "int"
        )
