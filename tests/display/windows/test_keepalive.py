"""Heartbeats go on while a swap or a drag blocks the loop, but not for ever or elsewhere."""

import time
from contextlib import closing

import pytest

from shieldwall_display._windows import keepalive as module
from support.processes import wait_for


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    monkeypatch.setattr(module, "_PERIOD", 0.001)
    return now


def has_stopped(beats):
    count = len(beats)
    time.sleep(0.03)
    return len(beats) <= count + 1


def test_heartbeats_are_sent_only_during_a_blocking_call_and_until_its_limit(clock):
    beats = []
    with closing(module.Keepalive(lambda: beats.append(1))) as keepalive:
        assert has_stopped(beats)
        with keepalive.allowing(10):
            clock[0] = 9
            wait_for(lambda: len(beats) > 5)
        assert has_stopped(beats)
        with keepalive.allowing(10):
            clock[0] = 20
            assert has_stopped(beats)
