"""Snapshots are made from columns that only changes rewrite; they must miss none."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._base.errors import BadMessage
from shieldwall._protocol.looks import look_fields, pack_colour, read_look
from shieldwall_server._internals import internals
from shieldwall_server.api import Circle, Dots, Entity, Look, Mesh
from support.pieces import add_piece, empty_table

LOOKS = [None, Look(Circle(1)), Look(Circle(2))]
CHANGES = st.one_of(
    st.tuples(st.just("look"), st.sampled_from(LOOKS)),
    st.tuples(st.just("live"), st.booleans()),
    st.tuples(st.just("alive"), st.booleans()),
    st.tuples(st.just("layer"), st.integers(-3, 3)),
    st.tuples(st.just("angle"), st.integers(0, 3)),
    st.tuples(st.just("tint"), st.sampled_from([(1, 2, 3), (4, 5, 6, 7)])),
    st.tuples(st.sampled_from(["position", "scale"]), st.sampled_from([(50, 60), (300, 90)])),
)


@given(st.lists(st.tuples(st.integers(0, 3), CHANGES, st.booleans()), max_size=25))
def test_a_snapshot_shows_every_entity_as_it_is(steps):
    table = empty_table()
    world = table.world
    entities = [world.add(Entity(LOOKS[1])) for _ in range(2)]
    entities += [add_piece(table, (x, 200), 10, look=LOOKS[2]) for x in (100, 200)]
    entities[3].body.velocity = 300, 0
    for index, (name, value), ticks in steps:
        entity = entities[index]
        if name != "alive":
            setattr(entity, name, value)
        elif value != entity.alive:
            (world.add if value else world.remove)(entity)
        if ticks:
            table.step()
    snapshot, shown = table._snapshots.snapshot([]), [e for e in world.entities if e.look]
    rows = snapshot.entities
    assert rows.ids.tolist() == [e.id for e in shown]
    shown_at = [table._simulation.run.engine.hierarchy.placement(e) for e in shown]
    assert rows.layers.tolist() == [place.layer for place in shown_at]
    assert rows.tints.tolist() == [pack_colour(e.tint) for e in shown]
    assert np.allclose(rows.poses, [(*at, angle, *scale) for at, angle, scale, _ in shown_at])
    assert snapshot.live == {e.id: e.look for e in shown if e.live}
    for entity, number in zip(shown, rows.looks.tolist(), strict=True):
        assert entity.live or internals(world).render_table.looks[number] is entity.look


def test_the_rows_of_removed_entities_are_given_up_and_the_rest_stay_right():
    table = empty_table()
    world = table.world
    for turn in range(20):
        parents = [world.add(Entity(LOOKS[1], (n, turn))) for n in range(30)]
        for parent in parents:
            world.add(Entity(LOOKS[2], (1, 1)), parent)
        table.step()
        for parent in parents[1:]:
            world.remove(parent)
        parents[0].position = 500, turn
    rows = table._snapshots.snapshot([]).entities
    kept = [[500 + child, turn + child] for turn in range(20) for child in (0, 1)]
    assert rows.poses[-40:, :2].tolist() == kept
    assert rows.ids.tolist() == [e.id for e in world.entities if e.look]
    assert len(internals(world).render_table._table()) < 150


def test_meshes_and_dots_reach_a_display_whole():
    points = [(0, 0), (9, 0), (0, 9), (9, 9)]
    mesh = Mesh(points, [(0, 1, 2), (2, 1, 3)], [(255, 0, 0), (0, 9, 0)], [0, 0.2, 1, 1])
    seen, dots = read_look(look_fields(Look(mesh, Dots(points, 3)))).parts
    for name in ("points", "triangles", "colours", "shades"):
        assert np.allclose(getattr(seen, name), getattr(mesh, name))
    assert (dots.radius, dots.points.tolist()) == (3, [list(point) for point in points])


@pytest.mark.parametrize(
    "damage", [{"triangles": bytes([0, 0, 1, 0, 3, 0])}, {"colours": bytes(6)}, {"shades": b"1"}]
)
def test_a_mesh_whose_columns_disagree_is_refused(damage):
    fields = look_fields(Look(Mesh([(0, 0), (9, 0), (0, 9)], [(0, 1, 2)])))
    fields["parts"][0] |= damage
    with pytest.raises(BadMessage):
        read_look(fields)


def test_a_key_struck_between_two_ticks_is_held_for_one():
    table = empty_table()
    table.keys = ["a"]
    table.step()
    table.keys = ["b"]
    table._inputs.append(table._frame("test"))
    table.keys = []
    table.step()
    assert table.world.keys == table.world.sources["test"] == ("b",)
    table.step()
    assert not table.world.keys
