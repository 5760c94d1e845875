"""An entity whose look has changed keeps the old one until the new has come."""

import numpy as np

from shieldwall._protocol.looks import Circle, Look
from shieldwall._protocol.snapshot import Entities, Snapshot
from shieldwall_display._client.look_fallback import LookFallback

A, B, C = (Look(Circle(radius)) for radius in (1, 2, 3))


def drawn(fallback, look, looks, run=1, entity=1, live=None):
    ids, column = np.array([entity], np.uint32), np.array([look], np.uint32)
    entities = Entities(ids, column, ids.astype(np.int8), ids, np.ones((1, 5)))
    snapshot = Snapshot(run, 1, "test", (885, 498), entities, live={entity: live} if live else {})
    shown = fallback.apply(snapshot, looks)
    return looks.get(shown.entities.looks[0]) or shown.live.get(entity)


def test_the_old_look_stays_until_the_new_has_come_even_if_the_cache_drops_it():
    fallback = LookFallback()
    assert drawn(fallback, 1, {1: A}) is A
    assert drawn(fallback, 2, {}) is A
    assert drawn(fallback, 2, {}) is A
    assert drawn(fallback, 2, {2: B}) is B


def test_a_look_that_changes_faster_than_it_is_fetched_still_moves_on():
    fallback = LookFallback()
    assert drawn(fallback, 0, {}, live=A) is A
    assert drawn(fallback, 2, {}) is A
    assert drawn(fallback, 3, {2: B}) is B
    assert drawn(fallback, 4, {2: B, 3: C}) is C


def test_the_old_look_stays_while_the_server_loads_the_files_of_the_new():
    fallback = LookFallback()
    assert drawn(fallback, 1, {1: A}) is A
    assert drawn(fallback, 0, {}) is A
    assert drawn(fallback, 2, {}) is A
    assert drawn(fallback, 2, {2: B}) is B


def test_no_look_is_taken_from_another_entity_or_run():
    for other in ({"entity": 2}, {"run": 2}):
        fallback = LookFallback()
        drawn(fallback, 1, {1: A})
        assert drawn(fallback, 2, {1: A}, **other) is None
