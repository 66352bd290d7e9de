"""The vector instructions against NumPy."""

import os
import platform
import subprocess
import sys

import llvmlite.binding as llvm
import numpy as np
import pytest

from bosco.engine.jit import vectors as v
from bosco.engine.jit.compiling import kernel
from bosco.engine.jit.gathers import gather_rows, look_up
from bosco.engine.jit.logarithm import log
from bosco.engine.jit.packing import append

RNG = np.random.default_rng(0)
both_types = pytest.mark.parametrize("dtype", [np.int32, np.float64])


@kernel
def keep_positive(values, out):
    end = 0
    for at in range(0, len(values), v.WIDE):
        end = append(out, end, v.load(values, at), v.mask_bits(v.load(values, at) > 0))
    return end


@kernel
def describe(values, out):
    v.store(out, 0, v.twice(v.running_total(v.load_narrow(values, 0))))
    vector = v.load(values, 0)
    return v.smallest(vector), v.largest(vector), v.total(vector), v.mask_bits(vector < 0)


@kernel
def logarithms(values, out):
    for at in range(0, len(values), v.NARROW):
        v.store(out, at, log(v.load_narrow(values, at)))


@both_types
def test_append_packs_the_chosen_lanes_and_touches_at_most_a_vector_after(dtype):
    values, out = RNG.integers(-9, 9, 1600).astype(dtype), np.full(1632, -99, dtype)
    end = keep_positive(values, out)
    assert np.array_equal(out[:end], values[values > 0])
    assert (out[end + v.WIDE :] == -99).all()


@both_types
def test_reductions_and_running_totals(dtype):
    values, out = RNG.integers(-99, 99, 16).astype(dtype), np.empty(16, dtype)
    assert describe(values, out) == (
        values.min(),
        values.max(),
        values.sum(),
        (values < 0) @ 2 ** np.arange(16),
    )
    assert np.array_equal(out, np.tile(values[:8].cumsum(), 2))


def test_the_logarithm_is_right_to_the_last_digits():
    values = np.concatenate(
        [np.exp(RNG.uniform(-690, 690, 4000)), 1 + RNG.normal(size=4000) / 1e6, RNG.uniform(0.5, 2, 4000)]
    )
    out = np.empty_like(values)
    logarithms(values, out)
    np.testing.assert_allclose(out, np.log(values), rtol=1e-15)


@kernel
def gather_and_look_up(values, rows, table, out):
    v.store(out, 0, look_up(table, gather_rows(values, rows, 1, 2)))


def test_gathering_and_looking_up():
    values, rows = RNG.integers(0, 9, 100).astype(float), RNG.integers(0, 50, 17).astype(np.int32)
    table, out = RNG.integers(-99, 99, 9).astype(np.int32), np.empty(16, np.int32)
    gather_and_look_up(values, rows, table, out)
    assert np.array_equal(out, table[values[2 * rows[1:]].astype(int)])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 processors")
@pytest.mark.parametrize(("name", "features"), [("generic", ""), ("haswell", "+avx2")])
def test_append_works_on_a_processor_that_cannot_compress(name, features):
    if features and not llvm.get_host_cpu_features()["avx2"]:
        pytest.skip("needs AVX2")
    command = [sys.executable, "-m", "pytest", __file__, "-k", "append_packs", "-p", "no:cacheprovider"]
    plainer = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    run = subprocess.run(command, env=plainer, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
