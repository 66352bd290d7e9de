import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bosco.storage.packing import DTYPES, Packed, pack
from bosco.storage.records.fields import Fields


@settings(max_examples=200)
@given(arrays(st.sampled_from(DTYPES), array_shapes(min_side=0, max_side=9)))
def test_every_bit_comes_back(array):
    layout, packed = pack(array)
    found = Packed(Fields(layout)).unpack(packed)
    assert (found.dtype, found.shape, found.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_values_that_repeat_are_written_once():
    random = np.random.default_rng(0)
    array = random.choice(random.normal(size=70_000), 700_000)
    layout, packed = pack(array)
    assert (layout["distinct"], layout["planes"]) == (len(np.unique(array)), 3)
    assert len(packed) < array.nbytes * 0.4
    np.testing.assert_array_equal(Packed(Fields(layout)).unpack(packed), array)
