"""The disk cache, tried in new processes on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bosco

PROGRAM = "from bosco.engine.sampling import Bootstrap; assert Bootstrap(9, 20, None).counts(0).sum() == 20"


@pytest.fixture
def package(tmp_path):
    shutil.copytree(
        Path(bosco.__file__).parent, tmp_path / "bosco", ignore=shutil.ignore_patterns("__pycache__")
    )
    return tmp_path / "bosco"


def lines_said(package, program=PROGRAM, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stderr.splitlines()


def test_a_second_process_compiles_nothing(package):
    program = "import bosco; bosco.RandomForestClassifier(2).fit([[0], [1.5]], [0, 1]).predict([[0]])"
    (notice,) = lines_said(package, program)
    assert "compiling" in notice
    assert lines_said(package, program) == []


def test_a_change_to_a_step_in_another_file_compiles_again(package):
    lines_said(package)
    with (package / "engine" / "bits.py").open("a") as source:
        source.write("# changed\n")
    assert len(lines_said(package)) == 1


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(package, suffix):
    lines_said(package)
    (cached,) = package.rglob(f"*.{suffix}")
    cached.write_bytes(cached.read_bytes()[:10])
    assert len(lines_said(package)) == 1
    assert lines_said(package) == []


def test_no_folder_need_be_writable(package):
    blocked = package / "engine" / "__pycache__"
    blocked.touch()  # a file in a folder's place stops even an administrator
    assert len(lines_said(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))) == 1
