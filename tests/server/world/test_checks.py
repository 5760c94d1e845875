"""What would fail live fails in a `Table`, at the line that caused it."""

import math

import numpy as np
import pytest

from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot
from shieldwall_server.api import App, Ball, Circle, Entity, Event, Look, Mesh, Polygon, Stroke
from shieldwall_server.testing import Table
from support.firing_range import open_range

WHITE = 255, 255, 255


def shown(world, **changes):
    entity = world.add(Entity(Look(Circle(5))))
    for name, value in changes.items():
        setattr(entity, name, value)


MISTAKES = [
    (lambda w: Circle(5, colour=(1.0, 0.5, 0)), "whole numbers"),
    (lambda w: Circle(5, colour=(256, 0, 0)), "0 to 255"),
    (lambda w: Circle(5, colour=(9, 9)), "3 or 4"),
    (lambda w: Circle(5, colour="red"), "'red'"),
    (lambda w: Mesh(np.zeros((65537, 2)), [0, 1, 2]), "limit of 65536"),
    (lambda w: Look([Circle(5)]), "takes parts"),
    (lambda w: Entity(Circle(5)), "must be a Look"),
    (lambda w: Ball(None, (0, 0), 0), "more than 0"),
    (lambda w: w.add(Entity(Look(Circle(-1)))), "radius"),
    (lambda w: w.add(Entity(Look(*[Circle(1)] * 4097))), "4096"),
    (lambda w: w.add(Entity(Look(Polygon(np.zeros((20000, 2)))))), "16384"),
    (lambda w: shown(w, look=Look(Stroke([(0, 0), (math.nan, 0)]))), "finite"),
    (lambda w: shown(w, look=Look(Circle(1), trail=-1)), "trail"),
    (lambda w: shown(w, tint=(127.5, 0, 0)), "whole numbers"),
    (lambda w: shown(w, scale=2), "a pair"),
    (lambda w: shown(w, layer=None), "a number"),
    (lambda w: setattr(w.shields[0], "colour", (0.1, 0.2, 0.3)), "whole numbers"),
    (lambda w: Event("a", (0, 0), colour=(0.5, 0, 0)), "whole numbers"),
    (lambda w: w.emit(Event("a", (0, 0), sound="chimes")), "did you mean chime"),
    (lambda w: w.emit(Event("a", (0, 0), effect="spark")), "did you mean sparks"),
    (lambda w: w.emit(Event("a" * 129, (0, 0))), "128"),
    (lambda w: w.emit(Event("a", (math.nan, 0))), "finite"),
    (lambda w: w.add(Ball(None, (9, 9), 5, velocity=(math.nan, 0))), "finite"),
    (lambda w: setattr(w.add(Ball(None, (9, 9), 5)), "velocity", (0, math.nan)), "finite"),
    (lambda w: setattr(w.add(Ball(None, (9, 9), 5)), "position", (math.inf, 0)), "finite"),
    (lambda w: w.play("chimes"), "did you mean chime"),
    (lambda w: setattr(w, "score", "1 : 0"), "pairs"),
    (lambda w: setattr(w, "score", 10), "pairs"),
    (lambda w: setattr(w, "score", [1, 0]), "pairs"),
    (lambda w: setattr(w, "score", [(3, WHITE)]), "pairs"),
    (lambda w: setattr(w, "score", [("3", (1.5, 0, 0))]), "whole numbers"),
    (lambda w: setattr(w, "score", [("3", WHITE)] * 257), "256 pieces"),
]


@pytest.mark.parametrize(("mistake", "cause"), MISTAKES)
def test_a_mistake_is_raised_in_the_apps_own_code(mistake, cause):
    class Mistaken(App):
        def on_press(self, touch):
            mistake(self.world)

    with pytest.raises((TypeError, ValueError), match=cause) as raised:
        Table(Mistaken).press(400, 250)
    assert "on_press" in [entry.name for entry in raised.traceback]


def test_a_status_that_is_not_plain_data_is_raised():
    class Mistaken(App):
        def status(self):
            return {"seen": {1, 2}}

    with pytest.raises(TypeError, match="plain data"):
        Table(Mistaken)


def test_a_live_table_goes_on_after_an_unknown_sound():
    simulation = open_range()
    simulation.run.world.emit(Event("a", (0, 0), sound="chimes"))
    assert not simulation.step([]).failures


def test_a_long_score_and_a_tint_in_a_list_reach_the_display():
    table = Table(App)
    table.world.score = [("goal " * 60, WHITE)]
    shown(table.world, tint=[1, 2, 3])
    snapshot = decode_snapshot(encode_snapshot(table._snapshots.snapshot([])))
    assert "".join(text for text, _ in snapshot.score) == "goal " * 60
    assert snapshot.entities.tints[-1] == 0x010203FF
