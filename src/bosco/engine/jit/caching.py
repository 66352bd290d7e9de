"""Compiled kernels on disk.

Each is one file, whose name says all that its machine code depends on, and which appears whole or not at
all. So no failed write can leave old code under a new name. A file that is damaged, or has nowhere to go,
costs a compilation and nothing else.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, serialize

from bosco.atomic_writes import write_atomically

_PACKAGE = Path(__file__).parents[2]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@functools.cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A hash of a source file, and the files of Bosco's that it imports. Parsing it would take too long."""
    source = path.read_text("utf-8")
    modules = [
        _PACKAGE.joinpath(*module.split("."), name)
        for module, names in re.findall(r"^from bosco\.([\w.]+) import (\([^)]*|.*)", source, re.MULTILINE)
        for name in ["", *re.findall(r"\w+", names)]
    ]
    files = [file for module in modules for file in (module.with_suffix(".py"), module / "__init__.py")]
    return _digest(source), [file for file in files if file in _sources()]


@functools.cache
def _sources() -> set[Path]:
    return set(_PACKAGE.rglob("*.py"))


@functools.cache
def _stamp(path: Path) -> str | None:
    """Changes with any source that a module's kernels can reach. None if the sources are not there."""
    if not path.is_file():
        return None
    reached = [path]
    for file in reached:
        reached += [imported for imported in dict.fromkeys(_read(file)[1]) if imported not in reached]
    return _digest("".join(_read(file)[0] for file in reached))


class KernelCache(caching.NullCache):
    """What a Numba dispatcher asks for a function's machine code, and hands it to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, Path(inspect.getfile(function))
        self._prefix = f"{self._source.stem}.{function.__name__}"
        # Taken at import: an upgrade may replace the sources while this process goes on running the old ones.
        self._stamp = _stamp(self._source)

    def _folders(self) -> Iterator[Path]:
        """Where Numba would look, as far as the first folder that can be written."""
        if self._stamp is None:
            return  # without the sources, nothing tells new code from old
        kinds = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        for kind in [caching.UserProvidedCacheLocator] * bool(numba.config.CACHE_DIR) + kinds:
            locator = kind(self._function, str(self._source))
            yield Path(locator.get_cache_path())
            with contextlib.suppress(OSError):
                locator.ensure_cache_path()
                return

    def _file_name(self, sig: Any, codegen: Any) -> str:
        tools = sys.implementation.cache_tag, getattr(sys, "abiflags", ""), llvmlite.__version__
        build = str(sig), codegen.magic_tuple(), bool(numba.config.BOUNDSCHECK), tools
        return f"{self._prefix}.{self._stamp}.numba-{numba.__version__}.{_digest(repr(build))}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file_name(sig, target_context.codegen())
        for folder in self._folders():
            with contextlib.suppress(OSError, zlib.error):  # zlib's checksum finds any damage
                parts = pickle.loads(zlib.decompress((folder / name).read_bytes()))
                return compiler.CompileResult._rebuild(target_context, *parts)
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        for folder in list(self._folders())[-1:]:
            with contextlib.suppress(OSError):
                with write_atomically(folder / self._file_name(sig, compiled.codegen)) as file:
                    file.write(zlib.compress(serialize.dumps(compiled._reduce()), 1))
                for path in folder.glob(f"{self._prefix}.*.kernel"):
                    if f".{self._stamp}." not in path.name:
                        path.unlink()
