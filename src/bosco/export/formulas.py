"""A model's base and link as formulas. The link runs on symbols, whose arithmetic writes an export's code."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from bosco.model.combination import Combination

# From the name of a NumPy function and its operands, each code or a number, to the code of the result.
Write: TypeAlias = Callable[..., str]
_OPERATORS = {"add": "({} + {})", "subtract": "({} - {})", "multiply": "({} * {})", "divide": "({} / {})"}


class _Symbol(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, code: str, write: Write) -> None:
        self.code, self.write = code, write

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any, **_: Any) -> "_Symbol":
        if function is np.negative:
            return 0.0 - self
        operands = (one.code if isinstance(one, _Symbol) else float(one) for one in inputs)
        return _Symbol(self.write(function.__name__, *operands), self.write)


def text_writer(number: Callable[[float], str], **functions: str) -> Write:
    """For a language with the usual operators, and these templates for exp, log and maximum."""

    def write(name: str, *operands: str | float) -> str:
        texts = (one if isinstance(one, str) else number(one) for one in operands)
        return (_OPERATORS | functions)[name].format(*texts)

    return write


def combined(combination: Combination, means: list[str], write: Write) -> list[str]:
    """The code of a model's values, from that of the means of its weighted trees."""
    raw = [_Symbol(mean, write) for mean in means]
    if combination.base:
        raw = [mean + base for mean, base in zip(raw, combination.base, strict=True)]
    return [value.code for value in (combination.link(raw) if combination.link else raw)]
