"""What would silently differ from NumPy is refused."""

import numpy as np
import pytest
from numba.core.errors import TypingError

from bosco.engine.jit.compiling import inlined, kernel

LAST = -1


@inlined
def first_three(values):
    return values[:3]


def sets_the_last(values):
    values[-1] = 0


def sets_by_a_float(values):
    values[values[0]] = 0


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda values: len(values[1:3]), "no stop or step"),
        (lambda values: len(values[1::2]), "no stop or step"),
        (lambda values: len(first_three(values)), "no stop or step"),
        (lambda values: values[-1], "do not wrap"),
        (lambda values: values[LAST], "do not wrap"),
        (lambda values: len(values[-2:]), "do not wrap"),
        (sets_the_last, "do not wrap"),
        (sets_by_a_float, "setitem"),
    ],
)
def test_a_subscript_that_would_mislead_is_refused(function, reason):
    with pytest.raises(TypingError, match=reason):
        kernel(function)(np.arange(5.0))


@kernel
def tail_and_last(values):
    return len(values[2:]), values[len(values) - 1]


def test_a_tail_and_an_index_from_the_length_are_taken():
    assert tail_and_last(np.arange(5.0)) == (3, 4)
