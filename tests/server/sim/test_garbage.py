import gc
import weakref
from contextlib import closing

import pytest

from shieldwall_server._sim import garbage


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collector():
    with closing(garbage.GarbageCollector()) as collector:
        yield collector
    gc.unfreeze()


def old_garbage(count):
    """Return a weak reference to one of many cycles that have outlived the young generations."""
    cycles = [Cycle() for _ in range(count)]
    gc.collect(1)
    return weakref.ref(cycles[0])


def play_a_second(collector, unattended):
    for tick in range(60):
        collector.tick(tick, unattended)


def test_a_small_heap_is_collected_even_while_people_play(collector):
    cycle = old_garbage(10_000)
    play_a_second(collector, unattended=False)
    assert cycle() is None


def test_a_large_heap_waits_until_nobody_plays(collector):
    cycle = old_garbage(60_000)
    garbage.collect_unless_live()
    play_a_second(collector, unattended=False)
    assert cycle() is not None
    play_a_second(collector, unattended=True)
    assert cycle() is None


def test_garbage_cannot_grow_without_limit_under_a_crowd(collector, monkeypatch):
    monkeypatch.setattr(garbage, "_MAX_GROWTH", 50_000)
    cycle = old_garbage(60_000)
    play_a_second(collector, unattended=False)
    assert cycle() is None
