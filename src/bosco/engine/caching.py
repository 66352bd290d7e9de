"""Compiled kernels on disk.

Each is one file, whose name says all that its machine code depends on, and which appears whole or not at
all. So no failed write can leave old code under a new name. A file that is damaged, or has nowhere to go,
costs a compilation and nothing else.
"""

import contextlib
import hashlib
import inspect
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, serialize

from bosco.replacing import replacing


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _engine_stamp() -> str | None:
    """Changes with any of the engine's sources, since a kernel holds steps from many files."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return _digest(b"".join(sources)) if sources else None


# Taken now: an upgrade may replace the sources while this process goes on running the old ones.
_STAMP = _engine_stamp()


class KernelCache(caching.NullCache):
    """What a Numba dispatcher asks for a function's machine code, and hands it to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, Path(inspect.getfile(function))
        self._prefix = f"{self._source.stem}.{function.__name__}"

    def _folders(self) -> Iterator[Path]:
        """Where Numba would look, as far as the first folder that can be written."""
        if _STAMP is None or not self._source.exists():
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
        return f"{self._prefix}.{_STAMP}.numba-{numba.__version__}.{_digest(repr(build).encode())}.kernel"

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
                with replacing(folder / self._file_name(sig, compiled.codegen)) as file:
                    file.write(zlib.compress(serialize.dumps(compiled._reduce()), 1))
                for path in folder.glob(f"{self._prefix}.*.kernel"):
                    if f".{_STAMP}." not in path.name:
                        path.unlink()
