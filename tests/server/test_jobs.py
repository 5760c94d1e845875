"""Saved data with two tables or a full disk, and computations that never end."""

import errno
import multiprocessing
import time
from contextlib import closing
from itertools import count

import psutil
import pytest

from shieldwall._base.errors import UserError
from shieldwall._base.store import data_folder
from shieldwall_server import _jobs, _saved_data
from shieldwall_server._jobs import JobRunner
from shieldwall_server._world.requests import Request
from shieldwall_server.api import App, AppClient
from support.hosted import status_when, table
from support.processes import wait_for

_tickets = count()


def ask(runner, action, name, data=None, run=0):
    runner.submit(request := Request(action, "sketch", run, next(_tickets), name, data))
    return wait_for(lambda: [a for a in runner.answers() if a.ticket == request.ticket])[0]


@pytest.fixture
def runner():
    with closing(JobRunner(7460)) as runner:
        yield runner


def test_a_second_table_keeps_its_own_data_also_when_it_later_runs_alone():
    with closing(JobRunner(7460)) as first, closing(JobRunner(7470)) as second:
        ask(first, "save", "note", b"first")
        with pytest.raises(UserError, match="give its --port"):
            AppClient("sketch", port=7470).save("note", b"from a command")
        AppClient("sketch").save("other", b"from a command")
        ask(second, "save", "note", b"second")
    assert (data_folder("sketch") / "note").read_bytes() == b"first"
    assert (AppClient("sketch", port=7470).folder / "note").read_bytes() == b"second"
    for port, expected in ((7470, b"second"), (7460, b"first"), (8000, b"first")):
        with closing(JobRunner(port)) as alone:
            assert ask(alone, "load", "note").value == expected


def test_a_draft_that_a_kill_left_is_removed(runner):
    (folder := data_folder("sketch")).mkdir(parents=True)
    for name in (".archive-1.canvas.0123abcd", ".notes"):
        (folder / name).touch()
    ask(runner, "load", "current.canvas")
    assert [path.name for path in folder.iterdir()] == [".notes"]


def test_a_save_to_a_full_disk_is_loaded_by_the_next_run_and_written_later(runner, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(_jobs, "_RETRY_SECONDS", 0)
    ask(runner, "save", "note", b"old")
    with monkeypatch.context() as full:
        full.setattr(_saved_data, "write_atomically", no_space)
        assert "No space" in ask(runner, "save", "note", b"new").error
        runner.begin_run(9)
        loaded = ask(runner, "load", "note", run=9)
        assert (loaded.value, loaded.unsaved) == (b"new", True)
        assert "is not saved" in runner.problems[0]
    wait_for(lambda: not (runner.answers() or runner.problems))
    assert (data_folder("sketch") / "note").read_bytes() == b"new"
    assert not ask(runner, "load", "note", run=9).unsaved


def test_saved_data_over_the_limit_is_neither_written_nor_read(runner, monkeypatch):
    ask(runner, "save", "note", b"12345")
    monkeypatch.setattr(_saved_data, "_MAX_BYTES", 4)
    assert "over the limit" in ask(runner, "load", "note").error
    assert "over the limit" in ask(runner, "save", "other", b"12345").error


def test_no_computation_disables_the_later_ones(runner, monkeypatch):
    others = set(multiprocessing.active_children())
    runner.submit(Request("compute", "sketch", 0, -1, "time:sleep", 9999))
    time.sleep(0.2)
    runner.begin_run(1)
    assert ask(runner, "compute", "builtins:abs", -1, run=1).value == 1
    (worker,) = set(multiprocessing.active_children()) - others
    (process := psutil.Process(worker.pid)).suspend()
    wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
    assert ask(runner, "compute", "builtins:abs", -2, run=1).value == 2
    monkeypatch.setattr(_jobs, "_COMPUTE_SECONDS", 0.2)
    assert "took over 0.2 s" in ask(runner, "compute", "time:sleep", 9999, run=1).error
    assert set(multiprocessing.active_children()) <= others


def failure(port):
    """Wait for an app's failure and return its text. A busy machine may report other problems."""

    def texts(status):
        return [each["text"] for each in status["problems"] if each["code"] == "app_failed"]

    (text,) = texts(status_when(port, texts))
    return text


def test_the_status_names_an_app_that_failed(port):
    class Faulty(App):
        def on_tick(self):
            raise KeyError("ball")

    with table(port, app=Faulty):
        assert "KeyError('ball')" in failure(port)


@pytest.mark.parametrize("fault", ["raise KeyError", "def start(self): raise KeyError"])
def test_the_status_blames_an_app_that_cannot_start_and_not_the_one_before(port, tmp_path, fault):
    class Switching(App):
        def on_tick(self):
            if not app.exists():
                app.write_text(f"from shieldwall_server.api import App\nclass A(App):\n {fault}")
                self.world.switch(str(app))

    app = tmp_path / "broken.py"
    with table(port, app=Switching):
        assert failure(port).startswith(f"{app} could not start")
