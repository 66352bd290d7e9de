"""A `Condition` in words. A threshold is rounded, but never past a training value."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np

from bosco.data import Column
from bosco.data.times import DAY, to_microseconds
from bosco.model import Between, Condition, Threshold
from bosco.table import printable

DECIMALS, LEVELS_SHOWN = 4, 6
_MISREAD = re.compile(r"""^$|^\s|\s$|[,{}()'"]|\b(and|or)\b|^not\b|^missing$|\.\.\.""")
_LETTERS_A_LEVEL = 10  # fewer levels are shown if they are longer
_CLOCK = ("microsecond", "second", "minute", "hour")


def number_words(limit: Threshold, decimals: int) -> str:
    """The number rounded to `decimals`, or to more if that would move it by `limit.room` or further."""
    value = float(limit.value)
    if math.isfinite(value) and limit.room > 0:
        while abs(round(value, decimals) - value) >= limit.room:
            decimals += 1
        value = round(value, decimals)
    return repr(value + 0.0).removesuffix(".0")


def level_words(level: Any) -> str:
    """A level, in quotes if it could be taken for a part of the sentence."""
    text = printable(level)
    return repr(level) if isinstance(level, str) and _MISREAD.search(text) else text


def _moment_words(moment: datetime, limit: Threshold) -> str:
    for n_parts in range(len(_CLOCK), 0, -1):
        rounded = moment.replace(**dict.fromkeys(_CLOCK[:n_parts], 0))  # type: ignore[arg-type]
        if abs(to_microseconds(rounded) - limit.value) < limit.room:
            moment = rounded
            break
    # Drop the time only if all the training values of that day fall on the same side of the threshold.
    midnight, day_end = moment.time() == time(), to_microseconds(moment) + DAY
    if midnight and moment.tzinfo is None and (limit.room == 0 or day_end < limit.value + limit.room):
        return moment.date().isoformat()
    return moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")


def value_words(column: Column, limit: Threshold, decimals: int = DECIMALS) -> str:
    """A number of the matrix, as the user would write it."""
    if column.kind == "number" or math.isinf(limit.value):
        return number_words(limit, decimals)
    value = column.decode(limit.value)
    if column.levels:
        return level_words(value)
    if isinstance(value, datetime):
        return _moment_words(value, limit)
    if isinstance(value, timedelta):
        whole = value - timedelta(microseconds=value.microseconds)
        value = whole if value.microseconds + 1 < limit.room else value
        return f"-{-value}" if value < timedelta(0) else str(value)
    return str(value)


@dataclass(frozen=True)
class Wording:
    """How conditions are written. `max_levels=None` lists every level."""

    names: Sequence[str] | None = None  # in place of the columns' own
    decimals: int = DECIMALS
    max_levels: int | None = LEVELS_SHOWN
    show_missing: bool | frozenset[int] = True  # for all columns, for none, or for these

    def name(self, condition: Condition) -> str:
        return printable(condition.column.name if self.names is None else self.names[condition.index])

    def sentence(self, condition: Condition) -> str:
        """`2 < hours <= 5 or missing`"""
        if isinstance(condition, Between) and (limits := self._range(condition)):
            low, high = limits
            return f"{low} < {self.name(condition)} <= {high}{self._suffix(condition)}"
        return f"{self.name(condition)} {self._test(condition)}{self._suffix(condition)}"

    def clause(self, condition: Condition) -> str:
        """The sentence, in brackets if it needs them to be joined to others by "and"."""
        return f"({self.sentence(condition)})" if self._suffix(condition) else self.sentence(condition)

    def edge_label(self, condition: Condition) -> tuple[str, str]:
        """Two parts, without the column's name: `<= 5` or `red, blue`, and then `or missing` or nothing."""
        test = self._test(condition).removeprefix("is ")
        if listed := re.fullmatch(r"(not )?in \{(.*)\}", test):
            test = (listed[1] or "") + listed[2]
        return test, self._suffix(condition).strip()

    def _suffix(self, condition: Condition) -> str:
        shown = self.show_missing
        is_shown = condition.index in shown if isinstance(shown, frozenset) else shown
        return " or missing" if condition.missing and is_shown and _admits_values(condition) else ""

    def _range(self, condition: Between) -> list[str]:
        """Both limits, if the condition is best written with both."""
        above, up_to = _limits(condition)
        if above is None or up_to is None or not _admits_values(condition) or _only_value(condition):
            return []
        return [value_words(condition.column, limit, self.decimals) for limit in (above, up_to)]

    def _test(self, condition: Condition) -> str:
        if not _admits_values(condition):
            return "is missing"
        if not isinstance(condition, Between):
            return self._levels_test(condition.column, condition.passing())
        if only := _only_value(condition):
            return f"is {only}"
        tests = [
            f"{sign} {value_words(condition.column, limit, self.decimals)}"
            for sign, limit in zip((">", "<="), _limits(condition), strict=True)
            if limit is not None
        ]
        return " and ".join(tests) or "is not missing"

    def _levels_test(self, column: Column, passing: np.ndarray) -> str:
        most, n_passing = self.max_levels or len(passing), int(passing.sum())
        if n_passing == len(passing) > 1:
            return "is not missing"
        negated = n_passing > most and 2 * n_passing > len(passing)
        codes = np.flatnonzero(passing != negated)
        words = [level_words(column.levels[code]) for code in codes[:most].tolist()]
        if len(codes) == 1:
            return f"is {'not ' * negated}{words[0]}"
        while self.max_levels and len(words) > 2 and sum(map(len, words)) > _LETTERS_A_LEVEL * most:
            words.pop()
        if len(codes) > len(words):
            words.append(f"... {len(codes) - len(words)} more")
        return f"{'not ' * negated}in {{{', '.join(words)}}}"


def _limits(condition: Between) -> tuple[Threshold | None, Threshold | None]:
    up_to = condition.up_to
    return condition.above, None if up_to is None or up_to.value == math.inf else up_to


def _admits_values(condition: Condition) -> bool:
    if not isinstance(condition, Between):
        return bool(condition.passing().any())
    above, up_to = condition.above, condition.up_to
    return above is None or above.value < (math.inf if up_to is None else up_to.value)


def _only_value(condition: Between) -> str:
    """The one value of a boolean or ordered column that passes, if there is just one."""
    column = condition.column
    if column.kind not in ("boolean", "ordered"):
        return ""
    passing = np.flatnonzero(condition.holds(np.arange(len(column.levels) or 2, dtype=np.float64)))
    return value_words(column, Threshold(passing[0])) if len(passing) == 1 else ""


def clear_of(condition: Condition, value: float) -> Condition:
    """The same condition, with thresholds that will not be rounded across this value."""
    if not isinstance(condition, Between) or math.isnan(value):
        return condition

    def narrowed(limit: Threshold | None) -> Threshold | None:
        return limit and Threshold(limit.value, min(limit.room, abs(value - limit.value) / 2))

    return replace(condition, above=narrowed(condition.above), up_to=narrowed(condition.up_to))
