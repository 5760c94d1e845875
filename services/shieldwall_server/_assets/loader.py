"""Runs the functions that read assets: at once for tests, or in the background for a table."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import Any

from shieldwall._base.errors import UserError
from shieldwall_server._assets.pictures import load_picture, render
from shieldwall_server._worker import Worker, WorkerFailed

_DECODE_SECONDS = 120.0


class Loader:
    """Calls each function at once."""

    def submit(self, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*arguments))
        except UserError as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        """Cancel the calls that have not begun."""


class BackgroundLoader(Loader):
    """Gives each function a thread, so that a sound does not wait behind 200 photos.

    Pictures go on to a worker process, because their codecs hold Python's GIL for too long.
    """

    def __init__(self) -> None:
        self._threads = defaultdict[object, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1))
        self._worker, self._lock, self._closed = Worker(_result_or_error), Lock(), False

    def submit(self, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        if function in (load_picture, render):
            return self._threads[function].submit(self._call_in_worker, function, *arguments)
        return self._threads[function].submit(function, *arguments)

    def close(self) -> None:
        self._closed = True
        for pool in self._threads.values():
            pool.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._worker.close()

    def _call_in_worker(self, function: Callable[..., Any], *arguments: object) -> Any:
        def reason_to_give_up(waited: float) -> str | None:
            if waited > _DECODE_SECONDS:
                return f"it took over {_DECODE_SECONDS:g} s"
            return "the server is stopping" if self._closed else None

        try:
            with self._lock:
                result = self._worker.call((function, arguments), reason_to_give_up)
        except WorkerFailed as error:
            raise UserError(f"{arguments[0]} was not decoded: {error}") from None
        if isinstance(result, Exception):
            raise result
        return result


def _result_or_error(call: tuple[Callable[..., Any], tuple[object, ...]]) -> Any:
    function, arguments = call
    try:
        return function(*arguments)
    except Exception as error:
        return error
