"""The state hash notices any difference, and its work is bounded in a large world."""

import pymunk
import pytest

from shieldwall_server.api import TICK_RATE, App, Entity
from shieldwall_server.testing import Table


class Counter(Entity):
    count = reads = 0

    def details(self):
        self.reads += 1
        return {"count": self.count}


def hashes(size, seconds, change=lambda counters: None):
    """Return the hash of each second, in a world of that many counters, and the counters."""
    table, found = Table(App), []
    counters = [table.world.add(Counter(at=(n, 0))) for n in range(size)]
    counters[0].attach(pymunk.Body(1, 1))
    change(counters)
    for _ in range(seconds):
        table.step(TICK_RATE)
        found.append(table._simulation.run.digest())
    return found, counters


@pytest.mark.parametrize("name, value", [("count", 1), ("position", (7, 1e-12)), ("angle", 1e-12)])
@pytest.mark.parametrize("size, seconds", [(100, 1), (500, 4)])
def test_a_difference_in_any_entity_is_found(name, value, size, seconds):
    same, _ = hashes(size, seconds)
    assert hashes(size, seconds)[0] == same
    for index in range(size - 4, size):
        assert hashes(size, seconds, lambda c, n=index: setattr(c[n], name, value))[0] != same


def test_a_large_world_has_every_body_in_each_hash_and_a_share_of_its_details():
    same, counters = hashes(500, 4)
    moved, _ = hashes(500, 4, lambda counters: setattr(counters[0], "angle", 1e-12))
    assert not set(same) & set(moved)
    assert {counter.reads for counter in counters} == {1}
