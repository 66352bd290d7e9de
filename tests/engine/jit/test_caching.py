"""The disk cache, tried in new processes on a copy of the package."""

import shutil
from pathlib import Path

import numba
import pytest

import bosco
from processes import run_python

PROGRAM = (
    "import numpy; from bosco.engine.growing.bootstrap import draw_evenly; "
    "counts = numpy.zeros(9, 'i4'); draw_evenly(counts, 20, 0); assert counts.sum() == 20"
)


@pytest.fixture
def package(tmp_path):
    shutil.copytree(
        Path(bosco.__file__).parent, tmp_path / "bosco", ignore=shutil.ignore_patterns("__pycache__")
    )
    return tmp_path / "bosco"


def n_compilations(package, program=PROGRAM, **variables):
    """Of whole processes: 1 if this one compiled anything."""
    defaults = {"NUMBA_CACHE_DIR": None, "XDG_CACHE_HOME": str(package.parent / "user")}
    said = run_python("-c", program, cwd=package.parent, **defaults | variables).stderr.splitlines()
    assert all("compiling" in line for line in said)
    return len(said)


def change_the_draws(package):
    """Returns a program that tells the new code from the old."""
    source = package / "engine/growing/bootstrap.py"
    source.write_text(source.read_text().replace("len(counts))] += 1", "len(counts))] += 2"))
    return PROGRAM.replace("== 20", "== 40")


def test_a_second_process_compiles_nothing():
    program = "import bosco; bosco.RandomForestClassifier(2).fit([[0], [1.5]], [0, 1]).predict([[0]])"
    run_python("-c", program)
    assert run_python("-c", program).stderr == ""


def test_a_change_to_a_step_in_another_file_compiles_again_and_clears_the_old_code_away(package):
    assert n_compilations(package) == 1
    (old,) = package.rglob("*.kernel")
    with (package / "engine/jit/bits.py").open("a") as source:
        source.write("# changed\n")
    assert n_compilations(package) == 1
    (new,) = package.rglob("*.kernel")
    assert new != old
    assert f"numba-{numba.__version__}" in new.name


def test_a_change_that_a_kernel_cannot_reach_does_not_compile_it_again(package):
    n_compilations(package)
    with (package / "engine/analysis/shapley.py").open("a") as source:
        source.write("# changed\n")
    assert n_compilations(package) == 0


def test_a_failed_write_leaves_no_old_code_in_use(package):
    pytest.importorskip("resource")
    n_compilations(package)
    changed = change_the_draws(package)
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
    assert n_compilations(package, full_disk + changed, PYTHONDONTWRITEBYTECODE="1") == 1
    assert n_compilations(package, changed) == 1


def test_a_process_that_outlives_an_upgrade_does_not_pass_its_code_off_as_new(package):
    source = package / "engine/growing/bootstrap.py"
    old, changed = source.read_text(), change_the_draws(package)
    source.rename(package.parent / "upgrade")
    source.write_text(old)
    upgrade = "import os, bosco.engine.growing.bootstrap as old; os.replace('upgrade', old.__file__); "
    n_compilations(package, upgrade + PROGRAM, PYTHONDONTWRITEBYTECODE="1")
    assert n_compilations(package, changed) == 1


@pytest.mark.parametrize(
    "damage", [lambda data: data[:10], lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:]]
)
def test_a_damaged_cache_is_replaced(package, damage):
    n_compilations(package)
    (cached,) = package.rglob("*.kernel")
    cached.write_bytes(damage(cached.read_bytes()))
    assert [n_compilations(package), n_compilations(package)] == [1, 0]


def test_no_folder_need_be_writable(package):
    blocked = package / "engine/growing/__pycache__"
    blocked.touch()  # a file in a folder's place stops even an administrator
    assert n_compilations(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == 1


def test_a_cache_that_can_only_be_read_is_used(package):
    n_compilations(package)
    read_only = (  # no permission stops an administrator
        "import sys, os\n"
        "def refuse(event, arguments):\n"
        "    if event == 'os.mkdir' or (event == 'open' and arguments[2] & (os.O_WRONLY | os.O_RDWR)):\n"
        "        raise PermissionError\n"
        "sys.addaudithook(refuse)\n"
    )
    assert n_compilations(package, read_only + PROGRAM) == 0


def test_kernels_are_compiled_though_numbas_compiler_is_switched_off(package):
    still_off = "; import numba; assert numba.njit(function := lambda: 0) is function"
    assert n_compilations(package, PROGRAM + still_off, NUMBA_DISABLE_JIT="1") == 1
