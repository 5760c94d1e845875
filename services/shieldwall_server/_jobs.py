"""Carries out apps' requests for files and computation, outside the tick."""

import logging
import multiprocessing
import os
import sys
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from shieldwall._base.errors import UserError
from shieldwall._base.store import data_folder, set_aside, write_atomically
from shieldwall._base.text import read_text
from shieldwall._media.typesetting import measure
from shieldwall._recording.inputs import Answer, as_recorded
from shieldwall_server._assets.files import load_font
from shieldwall_server._records_file import update_records
from shieldwall_server._sim.catalogue import find_app
from shieldwall_server._worker import prepare_worker
from shieldwall_server._world.requests import Request

log = logging.getLogger("shieldwall")
_MAX_WAITING = 256


class JobRunner:
    """Serves file requests in order on one thread, and computations in a worker process."""

    def __init__(self) -> None:
        self._files = ThreadPoolExecutor(1)
        self._worker: ProcessPoolExecutor | None = None
        self._answers: SimpleQueue[Answer] = SimpleQueue()
        self._waiting = 0

    def submit(self, request: Request) -> None:
        self._waiting += 1
        if self._waiting > _MAX_WAITING:
            self._answers.put(request.answer(error="too many requests are waiting"))
        else:
            self._files.submit(self._serve, request)

    def answers(self) -> list[Answer]:
        answers = [self._answers.get() for _ in range(self._answers.qsize())]
        self._waiting -= len(answers)
        return answers

    def close(self) -> None:
        """Finish the waiting file requests, and cancel the computations."""
        self._files.shutdown()
        for child in multiprocessing.active_children():
            child.terminate()
        if self._worker:
            self._worker.shutdown(cancel_futures=True)

    def _serve(self, request: Request) -> None:
        if request.action != "compute":
            self._answers.put(serve(request, data_folder(request.app)))
            return

        def done(future: Future[Answer]) -> None:
            try:
                self._answers.put(future.result())
            except Exception as error:
                self._answers.put(request.answer(error=f"the worker failed: {error!r}"))

        if self._worker:
            with suppress(BrokenExecutor):
                return self._worker.submit(serve, request, None).add_done_callback(done)
        # Starting a process takes longer than a tick, so it is done on this thread.
        self._worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prepare_worker)
        self._worker.submit(serve, request, None).add_done_callback(done)


def log_failure(error: Exception) -> None:
    if isinstance(error, UserError):
        log.error("%s", error)
    else:
        log.error("the app failed, so the table is back at the launcher", exc_info=error)


def serve(request: Request, folder: Path | None) -> Answer:
    """Carry out a request now. Without a `folder`, nothing is loaded or saved."""
    try:
        return as_recorded(request.answer(_do(request, folder)))
    except UserError as error:
        reason = str(error)
    except OSError as error:
        reason = f"{error.filename or request.name}: {error.strerror}"
    except Exception as error:
        log.exception("%s failed", request.name)
        return request.answer(error=repr(error))
    log.warning("%s could not %s: %s", request.app, request.action.replace("_", " "), reason)
    return request.answer(error=reason)


def _do(request: Request, folder: Path | None) -> Any:
    if request.action == "compute":
        module, _, function = request.name.partition(":")
        if module not in sys.modules:
            find_app(request.app)  # a user's file is a module only once it has been loaded
        return getattr(import_module(module), function)(request.data)
    if request.action == "measure":
        text, folders = request.data
        return measure(text, load_font(os.fspath(text.font), folders) if text.font else None)
    if request.action == "read":
        return read_text(Path(request.name).expanduser())
    if folder is None:
        return None
    path = folder / request.name
    match request.action:
        case "load":
            return path.read_bytes() if path.exists() else None
        case "save":
            write_atomically(path, request.data)
        case "append":
            header, data = request.data
            write_atomically(path, (path.read_bytes() if path.exists() else header) + data)
        case "keep_records":
            name, result, lowest = request.data
            return update_records(path, name, result, lowest, date.today())
        case "set_aside":
            kept = set_aside(path)
            log.warning("%s is damaged; it has been kept as %s", path, kept)
            return str(kept)
    return None
