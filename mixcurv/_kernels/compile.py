"""The decorators that turn Python functions into kernels, and their on-disk cache."""

import contextlib
import functools
import hashlib
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from mixcurv\._kernels([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def source_digest(path: Path) -> str:
    """Hash a module of kernels together with every module of kernels that it draws on."""
    source = path.read_text(encoding="utf-8")
    imported = []
    for parent, names in _IMPORT.findall(source):
        place = Path(__file__).parent.joinpath(*parent.split("."))
        modules = (
            [place / name for name in re.findall(r"\w+", names)] if place.is_dir() else [place]
        )
        imported += [module.with_suffix(".py") for module in modules]
    digests = "".join(source_digest(module) for module in imported if module.is_file())
    return hashlib.sha256((source + digests).encode()).hexdigest()


class _SourceKeyedCache(FunctionCache):
    """Numba's cache, with files named after the sources, the argument types and the processor.

    Numba's own misses a change in a callee from another file. It also numbers its files, so two
    processes that compile for different types at once can load each other's code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Hashed now: by the first call, an upgrade may have replaced the files that were imported.
        self._digest = source_digest(Path(function.__code__.co_filename))

    def _index_key(self, sig: Any, codegen: Any) -> str:
        key = repr((super()._index_key(tuple(sig), codegen), self._digest, numba.__version__))
        name = f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, self._digest)
        return name

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):  # unreadable or cut short
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        # A full disk costs the cache, not the result.
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(sig, data)


def _compile_lazily(function: Function, **options: Any) -> Function:
    # Python's division check would stop loops from vectorising.
    dispatcher = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    with contextlib.suppress(RuntimeError):  # nowhere to write: run without a cache
        dispatcher._cache = _SourceKeyedCache(function)
    return dispatcher


def kernel(function: Function) -> Function:
    """Make a CPU entry point that allocates nothing, and so counts no references."""
    return _compile_lazily(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """Make a CPU entry point that may create arrays."""
    return _compile_lazily(function)


def shared(function: Function) -> Function:
    """Make a helper that is inlined into the kernels of either device. It allocates nothing."""
    return register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)
