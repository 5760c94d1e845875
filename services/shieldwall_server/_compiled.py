"""Hot loops that numba compiles to machine code, before a run begins and never in a tick.

numba keeps the code in `NUMBA_CACHE_DIR`, or else in `__pycache__` beside the source, or else in
the user's cache folder. If it can write to none of them, every start compiles again.
"""

import hashlib
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.event import Event, Listener, install_listener
from numba.extending import is_jitted

log = logging.getLogger("shieldwall")
F = TypeVar("F", bound=Callable[..., Any])

_pending: list[tuple[Any, Any]] = []  # numba's dispatchers, with their signatures


def compiled(signature: object = None) -> Callable[[F], F]:
    """Make a top-level function a compiled loop: `@compiled("(float32[:, ::1], float64)")`.

    `signature` gives the types of the arguments in numba's notation; others raise `TypeError`.
    Leave it out for a function that only other compiled functions call. As in numpy, division by
    zero raises nothing. Indices are not checked.
    """

    def decorate(function: F) -> F:
        dispatcher = numba.njit(error_model="numpy", no_cfunc_wrapper=True)(function)
        if signature is not None:
            _pending.append((dispatcher, signature))
        return cast(F, dispatcher)

    return decorate


def compile_pending() -> None:
    """Load from the cache, or else compile, the loops that were defined since the last call."""
    with install_listener("numba:compile", _Notice()):
        while _pending:
            _compile(*_pending.pop())


class _Notice(Listener):  # type: ignore[misc]
    """Reports that numba compiles. It is not called for code that comes from the cache."""

    _reported = False

    def on_start(self, event: Event) -> None:
        if not self._reported:
            self._reported = True
            log.info("compiling; the first start after an install or update takes longer")

    def on_end(self, event: Event) -> None:
        pass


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


def _source_files(dispatcher: Any, found: set[Path]) -> set[Path]:
    """Add to `found` the function's file, and those of the compiled functions that it imports."""
    path = Path(dispatcher.py_func.__code__.co_filename)
    if path not in found and path.is_file():
        found.add(path)
        for other in filter(is_jitted, dispatcher.py_func.__globals__.values()):
            _source_files(other, found)
    return found
