"""Imports point only toward the layers that data has already passed through."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import bosco

PACKAGE = Path(bosco.__file__).parent
# A part may import those on the lines above its own. The longest name that fits a module is its part.
LAYERS = [
    ["atomic_writes", "cores", "data", "storage.records.fields", "table"],
    ["engine.jit", "engine.constants"],
    ["engine.criteria", "engine.nodes", "engine.sorting", "engine.threads"],
    ["engine.ranking", "engine.predicting"],
    ["engine.state", "engine.analysis"],
    ["engine.splitting"],
    ["engine.growing"],
    ["model"],
    ["fitting"],
    ["storage.records"],
    ["estimators"],
    ["dask", "diagnostics", "explaining", "export", "storage"],
    ["plots"],
    ["cli"],
]
LEVELS = {f"bosco.{part}": level for level, parts in enumerate(LAYERS) for part in parts}
MOST_FILES = 15
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imported_by(path):
    """Bosco's modules, wherever in the file they are imported."""
    found = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which hides its layer"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name in MODULES else node.module for name in names}
    return found & MODULES.keys() - {"bosco"}


IMPORTS = {module: imported_by(path) for module, path in MODULES.items()}


def part_of(module):
    return max((part for part in LEVELS if f"{module}.".startswith(f"{part}.")), key=len)


def test_imports_point_only_to_lower_layers():
    parts = {
        (part_of(module), part_of(other))
        for module in IMPORTS
        if module != "bosco.__main__"
        for other in IMPORTS[module]
    }
    assert {(own, other) for own, other in parts if own != other and LEVELS[own] <= LEVELS[other]} == set()


def test_there_is_no_import_cycle_even_inside_functions():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_no_folder_is_a_heap():
    sizes = Counter(path.parent for path in MODULES.values() if path.stem != "__init__")
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES} == {}


@pytest.mark.parametrize("name", bosco.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(bosco, name).__doc__


def test_fitting_imports_no_library_that_it_does_not_need():
    program = "import bosco, sys; bosco.RandomForestClassifier; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "bosco.engine.growing.loop" in loaded
    assert not {"matplotlib", "sqlglot", "onnx", "dask", "typer", "sklearn.tree"} & set(loaded)


def test_every_name_can_be_listed_and_imported_without_the_optional_libraries():
    program = (
        "import sys, pydoc; sys.modules.update(onnx=None, dask=None, distributed=None); import bosco\n"
        "from bosco import *; assert 'dask' not in globals(); pydoc.render_doc(bosco); to_onnx(None)"
    )
    failure = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert failure.endswith("ImportError: to_onnx needs the onnx package: pip install onnx\n")
