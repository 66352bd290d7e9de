"""Files that are foreign, damaged or too large get a ValueError, and none reaches a kernel unchecked."""

import contextlib
import copy
import json
import os
import pickle
import runpy
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bosco
from bosco.storage.archive import read_archive, write_archive

FOLDER = Path(__file__).parent / "version_1"
FILES = sorted(FOLDER.glob("*.bosco"))
ROWS = runpy.run_path(str(FOLDER / "make.py"))["table"]()[0]
N_MUTATIONS = 3 * int(os.environ.get("BOSCO_TEST_SEEDS", "18"))
STRAYS = [
    None,
    True,
    -1,
    0,
    1,
    2,
    5,
    2**31 - 1,
    2**70,
    0.5,
    "",
    "gini",
    "category",
    "int32",
    [],
    [0],
    [[]],
    {},
    {"type": "dict"},
]


def state_of(name):
    with (FOLDER / f"{name}.bosco").open("rb") as file:
        return read_archive(file, lambda _: None)


def write_state(state, path):
    with path.open("wb") as file:
        write_archive(state, file)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(members, path):
    """With checksums that fit."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def places_in(value):
    """Each container with each of its keys."""
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places_in(value[key])


def pick(rng, items):
    return items[rng.integers(len(items))]


def mutate_array(rng, source, path):
    state = state_of(source.stem)
    places = [
        (held, key) for held, key in places_in(state) if isinstance(held[key], np.ndarray) and held[key].size
    ]
    held, key = pick(rng, places)
    array = held[key].reshape(-1)
    at, other = rng.integers(len(array), size=2)
    strays = [-1, 0, 1, 4, 5, 1000, 2**31 - 1] + [np.nan, np.inf, -np.inf, 1e308] * (array.dtype.kind == "f")
    match rng.integers(4):
        case 0:
            array[[at, other]] = array[[other, at]]
        case 1:
            held[key] = pick(
                rng, [array[1:], np.append(array, array[at]), array[::-1], array.astype(np.int8)]
            )
        case _:
            array[at] = np.array(pick(rng, strays)).astype(array.dtype)
    write_state(state, path)


def mutate_document(rng, source, path):
    members = members_of(source)
    document = json.loads(members["model.json"])
    held, key = pick(rng, list(places_in(document)))
    if rng.random() < 0.2:
        del held[key]
    else:
        held[key] = copy.deepcopy(pick(rng, STRAYS))
    write_members(members | {"model.json": json.dumps(document)}, path)


def flipped(rng, content):
    content = bytearray(content)
    content[rng.integers(len(content))] ^= 1 << rng.integers(8)
    return bytes(content)


def mutate_member(rng, source, path):
    members = members_of(source)
    name = pick(rng, list(members))
    write_members(members | {name: flipped(rng, members[name])}, path)


def mutate_bytes(rng, source, path):
    path.write_bytes(flipped(rng, source.read_bytes()))


def use(model):
    """Run the kernels. A changed name or label may be refused here, as any mismatch with the rows is."""
    tree = getattr(model, "estimators_", [model])[0]
    uses = [model.predict, model.decision_path, lambda rows: bosco.shap_values(model, rows)]
    uses += [lambda rows: tree.prune(rows, tree.predict(rows)), lambda _: model.feature_importances_]
    uses += [
        getattr(model, name) for name in ("predict_quantiles", "predict_interval") if hasattr(model, name)
    ]
    for one in uses:
        with contextlib.suppress(ValueError):
            one(ROWS)


@pytest.mark.parametrize("mutate", [mutate_array, mutate_document, mutate_member, mutate_bytes])
def test_a_mutated_file_is_refused_or_harmless(mutate, path):
    rng, n_refused = np.random.default_rng(0), 0
    with warnings.catch_warnings(action="ignore"):
        for _ in range(N_MUTATIONS):
            mutate(rng, pick(rng, FILES), path)
            try:
                model = bosco.load(path)
            except ValueError:
                n_refused += 1
            else:
                use(model)
    assert N_MUTATIONS / 4 < n_refused < N_MUTATIONS


@pytest.mark.parametrize(
    ("name", "array", "value", "cause"),
    [
        ("tree_classifier", "column", 5, "trees.column has a value that is out of range"),
        ("tree_classifier", "is_split", False, "does not describe a tree"),
        ("tree_classifier", "threshold", np.nan, "trees.threshold"),
        ("tree_classifier", "leaf_class", 3, "trees.leaf_class"),
        ("tree_classifier", "leaf_class_count", 0, "trees.leaf_class_count"),
        ("tree_classifier", "levels", 4, "one that its column does not have"),
        ("tree_multiway", "turn", 1, "does not number the splits"),
        ("forest_classifier", "placed_columns", 0, "are not categories"),
        ("forest_classifier", "positions", 4, "positions are out of range"),
    ],
)
def test_the_fault_is_named(name, array, value, cause, path):
    state = state_of(name)
    state["trees"][array][0] = value
    write_state(state, path)
    with pytest.raises(ValueError, match=f"is damaged: .*{cause}"):
        bosco.load(path)


@pytest.mark.parametrize("cut", [-0.5, 3.0])
def test_a_cut_lies_among_the_levels_of_an_ordered_column(cut, path):
    rows = pd.DataFrame({"size": pd.Categorical(list("SML"), list("SML"), ordered=True)})
    bosco.save(bosco.DecisionTreeRegressor().fit(rows, [1, 2, 4]), path)
    with path.open("rb") as file:
        state = read_archive(file, lambda _: None)
    state["trees"]["threshold"][-1] = cut
    write_state(state, path)
    with pytest.raises(ValueError, match="lies outside the levels of 'size'"):
        bosco.load(path)


def test_a_split_cannot_be_its_own_ancestor(path):
    state = state_of("tree_multiway")
    state["trees"]["turn"] = state["trees"]["turn"][::-1]
    write_state(state, path)
    with pytest.raises(ValueError, match="puts a split before its parent"):
        bosco.load(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a Bosco model: it is empty"),
        (b"a,b\n1,2\n", "not a Bosco model: it is not a ZIP archive"),
        (pickle.dumps([1]), "not a Bosco model: it is a pickle"),
        ({"other.txt": "1"}, "not a Bosco model: it has no model.json"),
        ({"model.json": '{"format": "other"}'}, "not a Bosco model: its model.json is of another format"),
        ({"model.json": '{"format": "bosco", "version": 3}'}, "format 3 by a newer Bosco"),
        ({"model.json": "[" * 100_000}, "is damaged"),
    ],
    ids=range(7),
)
def test_other_files(content, cause, path):
    write_members(content, path) if isinstance(content, dict) else path.write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        bosco.load(path)


def test_a_file_cut_short(path):
    content = FILES[0].read_bytes()
    for length in range(4, len(content), 97):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="cut short"):
            bosco.load(path)


def test_sizes_are_checked_before_anything_is_unpacked(path):
    with pytest.raises(ValueError, match="past the limit of 1,000"):
        bosco.load(FILES[0], max_bytes=1000)
    members = members_of(FILES[0])
    for part, change in [
        ("arrays", {"more": {"dtype": "float64", "shape": [2**40], "planes": 0}}),
        ("columns", {"count": 2**31 - 1}),
    ]:
        document = json.loads(members["model.json"])
        document[part] |= change
        write_members(members | {"model.json": json.dumps(document)}, path)
        with pytest.raises(ValueError, match="past the limit of 1,073,741,824"):
            bosco.load(path)


def test_a_later_releases_parameter_asks_for_an_upgrade(path):
    state = state_of("tree_classifier") | {"written_by": "99.0"}
    state["settings"]["oblique"] = True
    write_state(state, path)
    with pytest.raises(ValueError, match=r"has no \['oblique'\]. Bosco '99.0' wrote it.*upgrade"):
        bosco.load(path)
