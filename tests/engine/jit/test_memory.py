"""Whatever holds an address owns the memory behind it."""

import pickle
import weakref
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from numba.core.errors import TypingError

from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.memory import Span, Struct, swap


class Pair(Struct):
    first: Span
    second: Span


class Pairs(Struct):
    items: tuple[Pair, ...]


@kernel
def swap_and_sum(pairs):
    total = 0.0
    for index in range(len(pairs.items)):
        swap(pairs.items[index], "first", "second")
        total += pairs.items[index].first[0]
    return total


@kernel
def point_a_field_elsewhere(pairs, other):
    pairs.items[0].first = other.first


@kernel
def point_an_item_elsewhere(pairs, other):
    pairs.items[0] = other


def pair(first, second):
    return Pair(np.array([first]), np.array([second]))


def test_a_struct_keeps_alive_all_that_it_points_to_whatever_becomes_of_its_fields():
    pairs = Pairs((pair(1.0, 2.0), pair(10.0, 20.0)))
    watched = [weakref.ref(part) for item in pairs.items for part in (item, item.first, item.second)]
    vars(pairs.items[0]).update(first=None, second=None)
    vars(pairs).update(items=())
    assert all(reference() is not None for reference in watched)
    assert [swap_and_sum(pairs), swap_and_sum(pairs)] == [22, 11]
    del pairs
    assert all(reference() is None for reference in watched)


def test_a_copy_points_to_memory_of_its_own():
    pairs = Pairs((pair(1.0, 2.0),))
    copied = pickle.loads(pickle.dumps(pairs))
    pairs.items[0].second[0] = 99
    assert swap_and_sum(copied) == 2


@pytest.mark.parametrize("items", [(), (pair(1.0, 2.0), pair(1, 2))], ids=["none", "two types"])
def test_a_tuple_holds_structs_of_one_type(items):
    with pytest.raises(TypeError, match="of one type"):
        Pairs(items)


@pytest.mark.parametrize("point", [point_a_field_elsewhere, point_an_item_elsewhere])
def test_a_kernel_cannot_store_an_address_in_a_struct(point):
    with pytest.raises(TypingError, match=r"would not own it|setitem"):
        point(Pairs((pair(1.0, 2.0),)), pair(3.0, 4.0))


def test_python_cannot_set_a_field_that_kernels_would_not_see():
    with pytest.raises(FrozenInstanceError):
        pair(1.0, 2.0).first = np.zeros(1)
