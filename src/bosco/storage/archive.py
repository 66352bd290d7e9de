"""The container: a ZIP archive with a state's plain values in model.json, and a member for each array."""

import json
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

import numpy as np
import zstandard

from bosco.cores import thread_count
from bosco.engine.threads import parallel_map
from bosco.storage.packing import Packed, pack
from bosco.storage.records.estimator import check_version
from bosco.storage.records.fields import DamagedError, Fields, Record, require

DOCUMENT, FORMAT, SIGNATURE = "model.json", "bosco", b"PK\x03\x04"
PADDING = "padding"
THREAD_BYTES = 1 << 20
_PICKLE = b"\x80"  # how one starts
_JSON_GROWTH = 16  # from its text to Python's objects
_SCALARS = frozenset({str, int, float, bool, type(None)})
# What zipfile, json and zstandard raise on bytes that are not what they should be.
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
    EOFError,
    RuntimeError,
    OverflowError,
    ValueError,
)


class ForeignError(ValueError):
    """The file is of some other kind."""


def _largest_first(task: Callable[[str], Any], sizes: dict[str, int]) -> Record:
    names = sorted(sizes, key=sizes.__getitem__, reverse=True)
    n_threads = thread_count(None) if sum(sizes.values()) > THREAD_BYTES else 1
    return dict(zip(names, parallel_map(task, names, n_threads), strict=True))


def write_archive(state: Record, file: IO[bytes], least_size: Callable[[int], int] = lambda _: 0) -> None:
    """The same state always gives the same bytes.

    `least_size` hears what reading the archive will spend, and answers with the size to pad it to.
    """
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[path] = value
            return {"type": "array", "name": path}
        if type(value) is dict:
            return {
                key: item if type(item) in _SCALARS else set_aside(item, f"{path}/{key}")
                for key, item in value.items()
            }
        if type(value) is list:
            return [
                item if type(item) in _SCALARS else set_aside(item, f"{path}/{k}")
                for k, item in enumerate(value)
            ]
        return value

    model = set_aside(state, "arrays")
    packed = _largest_first(
        lambda name: pack(arrays[name]), {name: array.nbytes for name, array in arrays.items()}
    )
    document = {"format": FORMAT, **model, "arrays": {name: packed[name][0] for name in arrays}}
    with zipfile.ZipFile(file, "w") as archive:
        text = json.dumps(document, allow_nan=False, separators=(",", ":"))
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for name in arrays:
            archive.writestr(zipfile.ZipInfo(name), packed[name][1])
        n_unpacked = len(text) * _JSON_GROWTH + sum(array.nbytes for array in arrays.values())
        if (shortfall := least_size(n_unpacked) - file.tell()) > 0:
            archive.writestr(zipfile.ZipInfo(PADDING), bytes(shortfall))


def read_archive(file: IO[bytes], spend: Callable[[int], None]) -> Record:
    """`spend` hears of every size before it is unpacked."""
    _check_signature(file.read(len(SIGNATURE)))
    size = file.seek(0, 2)
    with _guarded(zipfile.ZipFile, file) as archive:
        members = {member.filename: member for member in archive.infolist()}
        if DOCUMENT not in members:
            raise ForeignError(f"it has no {DOCUMENT}")
        are_inside = all(0 <= member.header_offset < size for member in members.values())
        require(
            are_inside and sum(member.compress_size for member in members.values()) <= size,
            "its members overlap",
        )

        def read(name: str, methods: tuple[int, ...] = (zipfile.ZIP_STORED,)) -> bytes:
            require(
                name in members and members[name].compress_type in methods, f"{name} is missing or repacked"
            )
            with archive.open(name) as member:
                return member.read(members[name].file_size + 1)

        spend(members[DOCUMENT].file_size * _JSON_GROWTH)
        document = _guarded(lambda: json.loads(read(DOCUMENT, (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))))
        if type(document) is not dict or document.get("format") != FORMAT:
            raise ForeignError(f"its {DOCUMENT} is of another format")
        check_version(Fields(document))
        table = Fields(document).part("arrays")
        layouts = {name: Packed(table.part(name)) for name in table.record}
        sizes = {name: layout.n_bytes for name, layout in layouts.items()}
        spend(sum(sizes.values()))
        packed = {name: _guarded(read, name) for name in layouts}
    arrays = _largest_first(lambda name: _guarded(layouts[name].unpack, packed[name]), sizes)
    return _guarded(_with_arrays, document, arrays)


def _check_signature(start: bytes) -> None:
    if not start:
        raise ForeignError("it is empty")
    if start != SIGNATURE:
        raise ForeignError("it is a pickle" if start.startswith(_PICKLE) else "it is not a ZIP archive")


def _guarded(action: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return action(*arguments)
    except DamagedError:
        raise
    except _FAULTS as error:
        raise DamagedError(f"it is cut short or corrupt ({error})") from error


def _with_arrays(value: Any, arrays: Record) -> Any:
    if type(value) is list:
        return [item if type(item) in _SCALARS else _with_arrays(item, arrays) for item in value]
    if type(value) is not dict:
        return value
    if value.get("type") == "array":
        return arrays.pop(Fields(value, "an array's ").choice("name", arrays))
    return {
        key: item if type(item) in _SCALARS else _with_arrays(item, arrays) for key, item in value.items()
    }
