"""Carries out apps' requests for files and computation, outside the tick."""

import logging
import math
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any, cast

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._base.text import read_text
from shieldwall._media.typesetting import measure
from shieldwall._net.address import Address
from shieldwall._recording.inputs import Answer, as_recorded
from shieldwall_server._assets.files import load_font
from shieldwall_server._records_file import update_records
from shieldwall_server._saved_data import FolderLocks, SavedFiles
from shieldwall_server._sim.catalogue import find_app
from shieldwall_server._worker import Worker, WorkerFailed
from shieldwall_server._world.requests import Request

log = logging.getLogger("shieldwall")
_MAX_WAITING = 256
_COMPUTE_SECONDS = 60.0
_GRACE_SECONDS = 1.0  # for a computation whose run has ended, since a new worker is slow to start
_RETRY_SECONDS = 3.0  # between two attempts to write what could not be saved


class JobRunner:
    """Serves file requests in order on one thread, and computations in a worker process."""

    def __init__(self, port: int = Address.port) -> None:
        self._file_thread, self._compute_thread = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._locks, self._files, self._worker = FolderLocks(port), SavedFiles(), Worker(serve)
        self._answers: SimpleQueue[Answer] = SimpleQueue()
        self._waiting, self._retry_at = 0, 0.0
        self._run = 0.0  # the tick at which the present run began; infinite once closed

    @property
    def problems(self) -> list[str]:
        """A sentence if some saved data has not reached the disk."""
        return [problem] if (problem := self._files.problem) else []

    def begin_run(self, tick: int) -> None:
        """End the computations of earlier runs. Their file requests are still served."""
        self._run = tick

    def submit(self, request: Request) -> None:
        self._waiting += 1
        if self._waiting > _MAX_WAITING and (request.action != "save" or self._is_flooded):
            self._answers.put(request.answer(error="too many requests are waiting"))
        elif request.action == "compute":
            self._compute_thread.submit(self._answer, self._compute, request)
        else:
            self._file_thread.submit(self._answer, self._serve_file, request)

    def answers(self) -> list[Answer]:
        if self._files.problem and monotonic() >= self._retry_at:
            self._retry_at = monotonic() + _RETRY_SECONDS
            self._file_thread.submit(self._files.retry)
        answers = [self._answers.get() for _ in range(self._answers.qsize())]
        self._waiting -= len(answers)
        return answers

    def close(self) -> None:
        """Finish the waiting file requests, and cancel the computations."""
        self._run = math.inf
        self._file_thread.shutdown()
        self._files.retry()
        if self._files.problem:
            log.error("%s; its latest changes are lost", self._files.problem)
        self._locks.close()
        self._compute_thread.shutdown()
        self._worker.close()

    @property
    def _is_flooded(self) -> bool:
        """Whether even saves are refused. A queue full of computations must not block them."""
        return self._waiting > 2 * _MAX_WAITING

    def _answer(self, do: Callable[[Request], Answer], request: Request) -> None:
        try:
            self._answers.put(do(request))
        except Exception as error:  # also an argument that cannot be sent to the worker
            self._answers.put(_failed(request, str(error)))

    def _serve_file(self, request: Request) -> Answer:
        folder = None if request.action in ("read", "measure") else self._locks.claim(request.app)
        return serve(request, folder, self._files)

    def _compute(self, request: Request) -> Answer:
        def reason_to_give_up(waited: float) -> str | None:
            if request.run < self._run and (waited > _GRACE_SECONDS or self._run == math.inf):
                return "its run has ended"
            return f"it took over {_COMPUTE_SECONDS:g} s" if waited > _COMPUTE_SECONDS else None

        try:
            if request.run >= self._run:
                return cast(Answer, self._worker.call(request, reason_to_give_up))
        except WorkerFailed as error:
            if request.run >= self._run:
                return _failed(request, f"{request.name.partition(':')[2]} was given up: {error}")
        return request.answer(error="its run has ended")


def log_failure(error: Exception) -> None:
    if isinstance(error, UserError):
        log.error("%s", error)
    else:
        log.error("the app failed, so the table is back at the launcher", exc_info=error)


def serve(request: Request, folder: Path | None = None, files: SavedFiles | None = None) -> Answer:
    """Carry out a request now. Without a `folder`, nothing is loaded or saved."""
    files = files or SavedFiles()
    try:
        answer = request.answer(_do(request, folder, files))
        if request.action == "load" and folder and files.is_unsaved(folder / request.name):
            answer = replace(answer, unsaved=True)
        return as_recorded(answer)
    except UserError as error:
        return _failed(request, str(error))
    except OSError as error:
        return _failed(request, f"{error.filename or request.name}: {error.strerror}")
    except Exception as error:
        log.exception("%s failed", request.name)
        return request.answer(error=repr(error))


def _failed(request: Request, reason: str) -> Answer:
    log.warning("%s could not %s: %s", request.app, request.action.replace("_", " "), reason)
    return request.answer(error=reason)


def _do(request: Request, folder: Path | None, files: SavedFiles) -> Any:
    if request.action == "compute":
        module, _, function = request.name.partition(":")
        if module not in sys.modules:
            find_app(request.app)  # a user's file is a module only once it has been loaded
        return getattr(import_module(module), function)(request.data)
    if request.action == "measure":
        text, folders = request.data
        return measure(text, load_font(os.fspath(text.font), folders) if text.font else None)
    if request.action == "read":
        if (path := Path(request.name).expanduser()).is_fifo() or path.is_char_device():
            raise UserError(f"{path} is not a plain file")  # reading it might never end
        return read_text(path)
    if folder is None:
        return None
    path = folder / request.name
    match request.action:
        case "load":
            return files.load(path)
        case "save":
            files.save(path, request.data)
        case "append":
            files.append(path, *request.data)
        case "keep_records":
            name, result, lowest = request.data
            return update_records(path, name, result, lowest, date.today(), files)
        case "set_aside":
            return str(files.set_aside(path))
    return None
