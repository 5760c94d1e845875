"""Worker processes: their start, and one that is replaced when it hangs or dies."""

import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

_POLL_SECONDS = 0.1


class WorkerFailed(Exception):
    """A call was given up, or its process has died. The text is the reason."""


class Worker:
    """A process that calls `function` with one argument at a time. It starts when needed."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._running: tuple[Any, Any] | None = None  # the process, and our end of its pipe

    def call(self, argument: Any, reason_to_give_up: Callable[[float], str | None]) -> Any:
        """Return the function's result. The callback is given the seconds waited so far.

        If it returns a reason, or the process dies or is suspended, this raises `WorkerFailed`.
        """
        if not (self._running and _is_running(self._running[0])):
            self._start()
        assert self._running
        (process, pipe), waited = self._running, 0.0
        reason = None
        with suppress(EOFError, OSError):
            pipe.send(argument)
            while not pipe.poll(_POLL_SECONDS):
                waited += _POLL_SECONDS  # not by the clock, which runs on if we are suspended too
                if (reason := reason_to_give_up(waited)) or not _is_running(process):
                    break
            else:
                return pipe.recv()
        self.close()
        raise WorkerFailed(reason or "its process was stopped, or has crashed")

    def close(self) -> None:
        if self._running:
            (process, pipe), self._running = self._running, None
            process.kill()
            process.join()
            pipe.close()

    def _start(self) -> None:
        self.close()
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._function, theirs), daemon=True)
        with theirs:
            process.start()
        self._running = process, ours


def _is_running(process: Any) -> bool:
    with suppress(psutil.Error):
        return process.is_alive() and psutil.Process(process.pid).status() != psutil.STATUS_STOPPED
    return False


def _serve(function: Callable[[Any], Any], pipe: Any) -> None:
    _prepare()
    multiprocessing.current_process().daemon = False  # so that it may start processes of its own
    with suppress(EOFError, BrokenPipeError):
        while True:
            pipe.send(function(pipe.recv()))


def _prepare() -> None:
    """Lower this process's priority, and make it end with its parent and not on Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(5)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            multiprocessing.connection.wait([parent.sentinel])
            os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
