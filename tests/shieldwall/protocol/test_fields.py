import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._base.errors import BadMessage
from shieldwall._protocol.field import Field
from shieldwall._protocol.looks import Circle, Look, look_fields, read_look
from shieldwall_server.api import App, Entity
from shieldwall_server.testing import Table
from support.paths import GOLDEN

PALETTE = ((-10, (0, 0, 80, 0)), (10, (255, 240, 200)))
FLAT = np.zeros((4, 4))


def hills(rows, columns):
    y, x = np.mgrid[:rows, :columns]
    return 5 * np.sin(x / 7) * np.cos(y / 5) + 2


def sample():
    flow = hills(5, 6) * 20, hills(5, 6) * -10
    return Field(hills(19, 34), 340, PALETTE, at=(1, 2), relief=3, ripples=9, flow=flow)


def sent(field):
    return msgpack.unpackb(msgpack.packb(look_fields(Look(field, Circle(3)))))


@given(st.integers(2, 70), st.integers(2, 70), st.sampled_from([0.001, 0.05]))
def test_values_of_any_shape_arrive_to_about_their_precision(rows, columns, precision):
    values = hills(rows, columns) + np.random.default_rng(0).uniform(-1, 1, (rows, columns))
    field, _ = read_look(sent(Field(values, 100, PALETTE, precision=precision))).parts
    errors = np.asarray(field.values) - values
    assert np.sqrt(np.mean(errors**2)) < precision * 0.6
    assert np.abs(errors).max() < precision * 2


def test_the_golden_field_still_opens():
    field, circle = read_look(msgpack.unpackb((GOLDEN / "field-v1.msgpack").read_bytes())).parts
    assert np.asarray(field.values) == pytest.approx(hills(19, 34), abs=0.08)
    assert np.asarray(field.flow[1]) == pytest.approx(hills(5, 6) * -10, abs=8)
    assert (field.width, field.at, field.relief, field.ripples) == (340, (1, 2), 3, 9)
    assert field.palette == ((-10, (0, 0, 80, 0)), (10, (255, 240, 200, 255)))
    assert circle.radius == 3


def test_detail_bounds_the_size_even_of_noise():
    noise = np.random.default_rng(0).uniform(0, 1, (200, 300))
    assert len(msgpack.packb(sent(Field(noise, 100, detail=1000, precision=0.02)))) < 3000


def test_values_far_from_zero_keep_their_precision_and_stop_at_the_palettes_ends():
    palette = (1e8 - 1, (0, 0, 0)), (1e8 + 4, (9, 9, 9))
    drawn = np.asarray(Field(hills(20, 20) + 1e8, 100, palette).values) - 1e8
    assert drawn == pytest.approx(hills(20, 20).clip(-1, 4), abs=0.02)


def test_a_field_does_not_change_with_the_array_that_it_was_made_from():
    values = np.ones((4, 4))
    field = Field(values, 100)
    values[:] = 0
    assert np.asarray(field.values) == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"values": np.zeros((513, 512))}, "at most 262144 cells"),
        ({"values": np.zeros((2, 2049))}, "2 to 2048 rows"),
        ({"values": [1, 2, 3]}, r"not the shape \(3,\)"),
        ({"values": FLAT + np.nan}, "finite"),
        ({"palette": [(0, 0, 0), (255, 255, 255)]}, "pairs of value and colour"),
        ({"palette": [(0, (0, 0, 0)), (1, (0, 0, 256))]}, "pairs of value and colour"),
        ({"palette": PALETTE[::-1]}, "must rise"),
        ({"flow": [FLAT]}, "two grids"),
        ({"flow": [FLAT, FLAT[1:]]}, "same shape"),
        ({"relief": -1}, "relief must be from 0"),
        ({"at": (np.nan, 0)}, "`at`"),
        ({"detail": 50_001}, "1 to 50000"),
    ],
)
def test_a_field_beyond_a_limit_is_refused_with_the_limit(arguments, words):
    with pytest.raises(ValueError, match=words):
        Field(**{"values": FLAT, "width": 100} | arguments)


def test_a_ninth_field_on_the_table_is_refused():
    class Fields(App):
        def start(self):
            self.shown = [self.world.add(Entity(Look(Field(FLAT, 9)))) for _ in range(8)]

    table = Table(Fields)
    table.world.remove(table.app.shown[0])
    table.world.add(Entity(Look(Field(FLAT, 9))))
    table.step()
    table.world.add(Entity(Look(Field(FLAT, 9))))
    with pytest.raises(ValueError, match="9 fields on the table is over the limit of 8"):
        table.step()


@given(st.data())
def test_a_damaged_field_is_refused_or_unpacks_to_finite_values(data):
    look = sent(sample())
    part = look["parts"][0]
    target = data.draw(st.sampled_from([part, part["values"], part["flow"][0]]))
    junk = st.none() | st.integers(-1, 3000) | st.floats() | st.binary() | st.lists(st.binary())
    target[data.draw(st.sampled_from(sorted(target.keys() - {"part"})))] = data.draw(junk)
    try:
        field = read_look(look).parts[0]
    except BadMessage:
        return
    assert all(np.isfinite(np.asarray(grid)).all() for grid in (field.values, *field.flow))
