"""When a service is started again, and the replacement that loads during a silence."""

from types import SimpleNamespace

import pytest

from shieldwall_cli._supervisor import service as _supervisor
from shieldwall_cli._supervisor.child import Child
from shieldwall_cli._supervisor.service import Service
from support.processes import wait_for


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(_supervisor, "time", clock)
    return clock


@pytest.fixture
def children(monkeypatch, clock):
    made = []

    class Scripted:
        def __init__(self, arguments):
            self.arguments, self.born, self.state = arguments, clock.now, "loading"
            self.beats, self.silent, self.was_busy, self.exit_code = 9, 0.0, False, None
            made.append(self)

        def silence(self, _now):
            return self.silent

        def begin(self):
            assert "running" not in states(made)
            self.state = "running"

        def end(self, _grace):
            self.state = "ended"
            return 0

    monkeypatch.setattr(_supervisor, "Child", Scripted)
    return made


@pytest.fixture
def service(children):
    return Service("server", lambda failures: [f"after {failures}"], patience=1.2)


def states(children):
    return [child.state for child in children]


def after_silence(service, children, seconds):
    next(child for child in children if child.state == "running").silent = seconds
    assert service.tend() is None
    return states(children)


def test_a_replacement_loads_during_a_silence_and_begins_once_the_hung_one_is_gone(
    service, children
):
    assert after_silence(service, children, 0.4) == ["running"]
    assert after_silence(service, children, 0.6) == ["running", "loading"]
    assert after_silence(service, children, 1.1) == ["running", "loading"]
    assert after_silence(service, children, 1.3) == ["ended", "running"]
    assert children[1].arguments == ["server", "after 1"]


def test_a_replacement_is_sent_away_if_the_service_comes_back_or_the_table_stops(service, children):
    after_silence(service, children, 0.6)
    assert after_silence(service, children, 0.0) == ["running", "ended"]
    after_silence(service, children, 0.6)
    assert service.stop()
    assert states(children) == ["ended"] * 3


def test_a_service_that_was_busy_gets_twice_as_long_next_time(service, children, clock):
    children[0].was_busy = True
    after_silence(service, children, 1.3)
    clock.now += 60
    assert after_silence(service, children, 1.3) == ["ended", "running"]
    assert after_silence(service, children, 2.5) == ["ended", "ended", "running"]


def test_failures_in_a_row_wait_ever_longer_up_to_ten_seconds(service, children, clock):
    pauses = []
    for _ in range(8):
        failed, began = children[-1], clock.now
        failed.exit_code = -9
        while service.tend() is None and children[-1] is failed:
            clock.now += 0.25
        pauses.append(clock.now - began)
    assert pauses == [0, 0.25, 0.75, 1.75, 3.75, 7.75, 10, 10]


def test_a_real_service_opens_nothing_without_its_cue(processes):
    arguments = ["server", f"--port={processes.port}"]
    server, understudy = Child(arguments), Child(arguments)
    try:
        server.begin()
        assert processes.wait_for_status()["pid"] == server.pid
        assert understudy.end(60) == 0  # it would have found the ports taken
        assert understudy.beats == 0
        wait_for(lambda: server.beats > 2, "signs of life")
    finally:
        understudy.end(0)
        server.end(10)
