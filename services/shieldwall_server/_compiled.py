"""Hot loops that numba compiles to machine code, before a run begins and never in a tick.

numba keeps the code in `NUMBA_CACHE_DIR`, or else in `__pycache__` beside the source, or else in
the user's cache folder. If it can write to none of them, every start compiles again.
"""

import hashlib
import importlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.event import Event, Listener, install_listener
from numba.extending import register_jitable

log = logging.getLogger("shieldwall")
F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_modules: set[str] = set()  # that have compiled functions
_pending: list[tuple[Any, Any]] = []  # numba's dispatchers, with their signatures


def compiled(signature: object = None) -> Callable[[F], F]:
    """Make a top-level function a compiled loop: `@compiled("(float32[:, ::1], float64)")`.

    `signature` gives the types of the arguments in numba's notation; others raise `TypeError`.
    Leave it out for a function that only other compiled functions call. As in numpy, division by
    zero raises nothing. Indices are not checked.
    """

    def decorate(function: F) -> F:
        _modules.add(function.__module__)
        if signature is None:  # this form compiles faster, as it needs no entry from Python
            return cast(F, register_jitable(**_OPTIONS)(function))
        dispatcher = numba.njit(**_OPTIONS)(function)
        _pending.append((dispatcher, signature))
        return cast(F, dispatcher)

    return decorate


def inner_loop(function: F) -> F:
    """As `compiled()`, for a function that makes and returns no array, and calls none that does.

    It keeps no count of the references to arrays, which can take a third of a loop's time.
    """
    _modules.add(function.__module__)
    return cast(F, register_jitable(_nrt=False, **_OPTIONS)(function))


def compile_pending() -> None:
    """Load from the cache, or else compile, the loops that were defined since the last call."""

    @cache
    def log_once() -> None:
        log.info("compiling; the first start after an install or update takes longer")

    _skip_search_for_blas()
    importlib.import_module("numpy.ma")  # or numba imports it in the first call with an array
    with on_compiling(log_once):
        while _pending:
            _compile(*_pending.pop())


@contextmanager
def on_compiling(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` when numba begins to compile a function that is not in its cache."""

    class Progress(Listener):  # type: ignore[misc]
        def on_start(self, event: Event) -> None:
            callback()

        def on_end(self, event: Event) -> None:
            pass

    with install_listener("numba:compile", Progress()):
        yield


@cache
def _skip_search_for_blas() -> None:
    """Load numba's numpy functions without SciPy, whose import would be a tenth of a start.

    numba imports it there only to choose how `np.convolve` is computed.
    """
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]  # makes its import fail
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


def _compile(dispatcher: Any, signature: object) -> None:
    # numba names a cache file after the function, and does not notice changes in other files.
    sources = b"".join(path.read_bytes() for path in sorted(_source_files(dispatcher, set())))
    digest = hashlib.blake2b(dispatcher.__module__.encode() + sources, digest_size=4)
    dispatcher.py_func.__qualname__ += "_" + digest.hexdigest()
    with suppress(RuntimeError):  # no cache folder can be written
        dispatcher.enable_caching()
    with suppress(OSError):  # the disk is full; numba saves the code after it has installed it
        try:
            dispatcher.compile(signature)
        except (EOFError, pickle.UnpicklingError):  # a power cut has damaged the cache
            dispatcher.recompile()
            dispatcher.compile(signature)
    dispatcher.disable_compile(bool(dispatcher.signatures))


def _source_files(function: Any, found: set[Path]) -> set[Path]:
    """Add to `found` the function's file, and those of the compiled functions that it imports."""
    function = getattr(function, "py_func", function)
    path = Path(function.__code__.co_filename)
    if path not in found and path.is_file():
        found.add(path)
        for other in function.__globals__.values():
            if hasattr(other, "__code__") and other.__module__ in _modules:
                _source_files(other, found)
    return found
