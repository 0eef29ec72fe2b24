"""The decorators that turn Python functions into kernels."""

import functools
import hashlib
import re
from collections.abc import Callable
from importlib import resources
from typing import Any, TypeVar

from numba.extending import register_jitable

from mixcurv._kernels.internals import (
    INLINE_ONLY,
    NO_REFERENCE_COUNTS,
    OPTIMIZE_ONCE,
    always_jit,
    keep_on_disk,
)

Function = TypeVar("Function", bound=Callable[..., Any])

_PLAIN = {"error_model": "numpy", "no_cfunc_wrapper": True}  # a division check would not vectorise
INLINE = {"forceinline": True, **_PLAIN, **NO_REFERENCE_COUNTS, **INLINE_ONLY}
_IMPORT = re.compile(r"^from (mixcurv\._kernels[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def source_digest(module: str) -> str:
    """Hash a module of kernels together with every module of kernels that it draws on."""
    package, *parts = module.split(".")
    file = resources.files(package) / f"{'/'.join(parts)}.py"  # which may lie in a zip
    if not file.is_file():
        return ""
    source, imported = file.read_text(encoding="utf-8"), []
    for parent, names in _IMPORT.findall(source):
        imported += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return hashlib.sha256((source + "".join(map(source_digest, imported))).encode()).hexdigest()


def _compile_lazily(function: Function, **options: Any) -> Function:
    dispatcher = always_jit(function, nogil=True, **_PLAIN, **options)
    # Hashed now: by the first call, an upgrade may have replaced the files that were imported.
    keep_on_disk(dispatcher, source_digest(function.__module__))
    return dispatcher


def kernel(function: Function) -> Function:
    """Make a CPU entry point that allocates nothing, and so counts no references."""
    return _compile_lazily(function, **NO_REFERENCE_COUNTS, **OPTIMIZE_ONCE)


def allocating_kernel(function: Function) -> Function:
    """Make a CPU entry point that may create arrays."""
    return _compile_lazily(function)


def shared(function: Function) -> Function:
    """Make a helper that is inlined into the kernels of either device. It allocates nothing."""
    return register_jitable(**INLINE)(function)
