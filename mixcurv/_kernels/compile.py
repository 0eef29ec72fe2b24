"""The decorators that turn Python functions into kernels, and their on-disk cache."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from mixcurv\._kernels\.([\w.]+) import", re.MULTILINE)


@functools.cache
def source_digest(path: Path, root: Path = Path(__file__).parent) -> str:
    """Hash a module of kernels together with every module of kernels that it draws on."""
    source = path.read_text(encoding="utf-8")
    imported = (root / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(source))
    digests = "".join(source_digest(module, root) for module in imported)
    return hashlib.sha256((source + digests).encode()).hexdigest()


class _SourceKeyedCache(FunctionCache):
    """Numba's own key misses a change in a callee from another file, and returns stale code."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        digest = source_digest(Path(self._py_func.__code__.co_filename))
        return (*super()._index_key(sig, codegen), digest)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs the cache, not the result
            super().save_overload(sig, data)


def _compile_lazily(function: Function, **options: Any) -> Function:
    # Python's division check would stop loops from vectorising.
    dispatcher = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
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
