"""Runs the functions that read assets: at once for tests, or in the background for a table."""

import multiprocessing
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from threading import Lock
from typing import Any

from shieldwall._base.errors import UserError
from shieldwall_server._assets.pictures import load_picture, render
from shieldwall_server._worker import prepare_worker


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
        self._worker: ProcessPoolExecutor | None = None
        self._lock = Lock()

    def submit(self, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        if function in (load_picture, render):
            return self._threads[function].submit(self._call_in_worker, function, *arguments)
        return self._threads[function].submit(function, *arguments)

    def close(self) -> None:
        for pool in (*self._threads.values(), *filter(None, [self._worker])):
            pool.shutdown(wait=False, cancel_futures=True)

    def _call_in_worker(self, function: Callable[..., Any], *arguments: object) -> Any:
        with self._lock:
            spawn = multiprocessing.get_context("spawn")
            worker = self._worker = self._worker or ProcessPoolExecutor(1, spawn, prepare_worker)
        try:
            return worker.submit(function, *arguments).result()
        except BrokenExecutor:
            self._worker = None
            raise UserError(f"the process that was decoding {arguments[0]} has crashed") from None
