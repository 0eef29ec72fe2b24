"""Every use of what Numba keeps private, and what happens on a Numba that lacks it."""

import contextlib
import copy
import functools
import importlib
import pickle
import threading
from collections.abc import Callable, Iterator
from hashlib import sha256
from types import SimpleNamespace
from typing import Any

import numba

# A file that is cut short, a full disk or a changed Numba costs the cache, not the result.
_CACHE_ERRORS = OSError, EOFError, pickle.PickleError, AttributeError, TypeError
_NEWEST_TRIED = 0, 68  # a later Numba compiles in its own way, which is only slower
_JIT_LOCK = threading.RLock()


def _private(module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None


def low_level(name: str) -> Any:
    """Give one of the code generator's helpers, for which there is no substitute."""
    if (helper := _private("numba.core.cgutils", name)) is None:
        raise ImportError(
            f"Numba {numba.__version__} lacks numba.core.cgutils.{name}, which mixcurv's kernels "
            'need; upgrade mixcurv, or pip install "numba<0.69"'
        )
    return helper


# Without this option kernels count references to their arrays, which is only slower.
_HAS_OPTION = hasattr(_private("numba.core.cpu", "CPUTargetOptions"), "_nrt")
NO_REFERENCE_COUNTS = {"_nrt": False} if _HAS_OPTION else {}


def _lean_pipelines() -> tuple[dict[str, Any], dict[str, Any]]:
    """Give the options for a helper and for a kernel that leave out work which changes nothing.

    Numba would optimise each helper and make machine code of it, at every level of nesting, though
    only its inlined copy ever runs. It also optimises twice, for the sake of reference counts.
    """
    compiler = _private("numba.core.compiler", "Compiler")
    library = _private("numba.core.codegen", "JITCodeLibrary")
    if not (compiler and library and numba.version_info.short <= _NEWEST_TRIED):
        return {}, {}

    class OptimizedOnce(library):  # type: ignore[misc, valid-type]
        _linking_libraries: list[Any]

        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._codegen._data_layout

        def add_linking_library(self, other: Any) -> None:
            """Link each helper once, to the kernel itself."""
            other._ensure_finalized()
            new = [other.alone, *other._linking_libraries] if hasattr(other, "alone") else [other]
            self._linking_libraries = [*dict.fromkeys(self._linking_libraries + new)]

        def _optimize_final_module(self) -> None:
            passes = self._codegen._module_pass_manager()
            passes, *builder = passes if isinstance(passes, tuple) else [passes]  # before 0.62
            passes.run(self._final_module, *builder)

    class Unbuilt(OptimizedOnce):
        codegen = SimpleNamespace(set_env=lambda *_: None)

        def finalize(self) -> None:
            self._finalized = True
            self.alone = copy.copy(self)
            self.alone._linking_libraries = []

        def _get_module_for_linking(self) -> Any:
            """Bring the helper's own helpers along, for a caller compiled in Numba's usual way."""
            module = super()._get_module_for_linking()
            for other in self._linking_libraries:
                module = module.clone()
                module.link_in(other._get_module_for_linking(), preserve=True)
            return module

        def get_pointer_to_function(self, name: str) -> int:
            return 0

    def using(kind: type) -> dict[str, Any]:
        class Lean(compiler):  # type: ignore[misc, valid-type]
            def compile_extra(self, function: Any) -> Any:
                self.state.library = kind(self.state.targetctx.codegen(), function.__name__)
                self.state.library.enable_object_caching()
                return super().compile_extra(function)

        return {"pipeline_class": Lean}

    return using(Unbuilt), using(OptimizedOnce)


INLINE_ONLY, OPTIMIZE_ONCE = _lean_pipelines()


@contextlib.contextmanager
def _jit_enabled() -> Iterator[None]:
    with _JIT_LOCK:
        setting, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = setting


def always_jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, even under NUMBA_DISABLE_JIT: lanes and atomics have no Python form."""
    with _jit_enabled():
        dispatcher = numba.njit(function, **options)
    if numba.config.DISABLE_JIT:
        dispatcher.compile = _jit_enabled()(dispatcher.compile)
    return dispatcher


def keep_on_disk(dispatcher: Any, digest: str) -> None:
    """Give a kernel Numba's cache, with files named after its sources, types and processor.

    Numba's own misses a change in a callee from another file. It also numbers its files, so two
    processes that compile for different types at once can load each other's code. Where the cache
    cannot be had, each process compiles for itself.
    """
    with contextlib.suppress(AttributeError, NameError, TypeError, RuntimeError):
        no_cache = dispatcher._cache
        dispatcher.enable_caching()  # which knows the device's class of cache
        plain, dispatcher._cache = dispatcher._cache, no_cache

        class SourceKeyedCache(type(plain)):  # type: ignore[misc]
            def _index_key(self, sig: Any, codegen: Any) -> str:
                key = repr((tuple(sig), codegen.magic_tuple(), digest, numba.__version__))
                name = f"{self._impl.filename_base}.{sha256(key.encode()).hexdigest()[:16]}"
                self._cache_file = type(plain._cache_file)(self._cache_path, name, digest)
                return name

            def load_overload(self, sig: Any, target_context: Any) -> Any:
                try:
                    return super().load_overload(sig, target_context)
                except _CACHE_ERRORS:
                    with contextlib.suppress(*_CACHE_ERRORS):
                        self.flush()
                    return None

            def save_overload(self, sig: Any, data: Any) -> None:
                with contextlib.suppress(*_CACHE_ERRORS):
                    super().save_overload(sig, data)

        dispatcher._cache = SourceKeyedCache(dispatcher.py_func)


def on_first_compile(notify: Callable[[], None]) -> contextlib.AbstractContextManager[Any]:
    """Make a context in which ``notify`` is called once, if anything is compiled."""
    if (listener := _private("numba.core.event", "Listener")) is None:
        return contextlib.nullcontext()
    once = functools.cache(notify)
    methods = {"on_start": lambda *_: once(), "on_end": lambda *_: None}
    notice = type("Notice", (listener,), methods)()
    return _private("numba.core.event", "install_listener")("numba:compile", notice)
