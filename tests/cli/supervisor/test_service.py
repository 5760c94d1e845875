"""When a service counts as hung, and when it is started again."""

from types import SimpleNamespace

import pytest

from shieldwall._config.schema import KEPT_CONFIG, ServerConfig
from shieldwall_cli._supervisor import app_choice
from shieldwall_cli._supervisor import service as service_module
from shieldwall_cli._supervisor.child import Child
from shieldwall_cli._supervisor.service import Service
from support.processes import wait_for

STEP = 0.125  # seconds between polls


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(service_module, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def children(monkeypatch, clock):
    made = []

    class FakeChild:
        def __init__(self, arguments, environment):
            self.environment = environment
            assert not any(child.running for child in made)
            self.arguments, self.started_at, self.running = arguments, clock.now, True
            self.heartbeats, self.is_exiting, self.exit_code = 0, False, None
            self.signs, self.is_busy = 0, False
            made.append(self)

        def report_hang(self):
            pass

        def stop(self, _timeout):
            self.running = False
            return 0

    monkeypatch.setattr(service_module, "Child", FakeChild)
    return made


@pytest.fixture
def service(children):
    return Service("server", lambda failures: [f"after {failures}"], "version = 1")


@pytest.fixture
def run_for(service, children, clock):
    def run_for(seconds, healthy):
        for _ in range(round(seconds / STEP)):
            clock.now += STEP
            children[-1].heartbeats += healthy
            children[-1].signs += healthy
            assert service.poll() is None

    return run_for


def test_a_service_that_reports_progress_with_slow_work_has_not_hung(run_for, children):
    run_for(1, healthy=True)
    for _ in range(3):
        children[0].signs, children[0].is_busy = children[0].signs + 1, True
        run_for(50, healthy=False)
    assert len(children) == 1
    run_for(11, healthy=False)
    assert len(children) == 2


def test_a_hung_service_is_stopped_and_then_replaced(run_for, children):
    run_for(1, healthy=True)
    run_for(2, healthy=False)
    assert len(children) == 1
    run_for(STEP, healthy=False)
    assert [child.running for child in children] == [False, True]
    assert children[1].arguments == ["server", "after 1"]


def test_short_stalls_do_not_add_up_to_a_hang(run_for, children):
    for _ in range(5):
        run_for(1, healthy=True)
        run_for(1.5, healthy=False)
    assert len(children) == 1


def test_a_slow_start_is_no_hang_unless_it_takes_a_minute(run_for, children):
    for _ in range(3):  # the imports, then two slow passes of the loop
        run_for(50, healthy=False)
        run_for(STEP, healthy=True)
    assert len(children) == 1
    run_for(3, healthy=False)
    run_for(55, healthy=False)  # the replacement's start may be slow too
    assert len(children) == 2
    run_for(10, healthy=False)
    assert len(children) == 3


def test_a_slow_exit_is_no_hang(run_for, children):
    run_for(1, healthy=True)
    children[0].is_exiting = True
    run_for(50, healthy=False)
    assert len(children) == 1


def test_time_in_which_the_machine_was_suspended_is_no_hang(run_for, children, clock):
    run_for(1, healthy=True)
    clock.now += 3600
    run_for(1, healthy=False)
    assert len(children) == 1


def test_an_error_at_the_first_start_is_final(service, children):
    children[0].exit_code = 1
    assert service.poll() == 1
    assert len(children) == 1


def test_failures_in_a_row_wait_ever_longer_up_to_ten_seconds(service, children, clock):
    pauses = []
    for _ in range(8):
        failed, began = children[-1], clock.now
        failed.exit_code = -9
        while service.poll() is None and children[-1] is failed:
            clock.now += 0.25
        pauses.append(clock.now - began)
    assert pauses == [0, 0.25, 0.75, 1.75, 3.75, 7.75, 10, 10]


def test_a_real_server_sends_heartbeats_and_stops_when_its_input_closes(processes):
    server = Child(["server", f"--port={processes.port}"])
    try:
        assert processes.wait_for_status()["pid"] == server.pid
        wait_for(lambda: server.heartbeats > 2, "heartbeats")
    finally:
        assert server.stop(60) == 0


def test_the_kept_config_is_used_only_after_a_restart_has_failed(run_for, children):
    for seconds, code in ((1, -9), (0, 1), (2, -9)):
        run_for(seconds, healthy=True)
        children[-1].exit_code = code
        run_for(1, healthy=False)
    assert [child.environment for child in children] == [{}, {}, {KEPT_CONFIG: "version = 1"}, {}]


def test_an_app_gives_way_at_its_second_hang_in_an_hour_and_so_does_a_launcher(monkeypatch, clock):
    monkeypatch.setattr(app_choice, "monotonic", lambda: clock.now)
    choice, chosen = app_choice.AppChoice("mine.py", ServerConfig(launcher="/menu.py")), []
    for hour, app in ((0, "/a.py"), (2, "/a.py"), (2.5, "/a.py"), (3, "/menu.py"), (3, "/menu.py")):
        clock.now = hour * 3600
        choice.on_status(app, "x")
        choice.on_hang(while_starting=False)
        chosen.append(choice.flags(1)["app"])
    assert chosen == ["/a.py:x", "/a.py:x", "launcher", "/menu.py:x", "launcher@shieldwall"]
