import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.sketch.sketching import (
    Person,
    arc,
    bounds,
    drawings,
    eight,
    ink_of,
    line,
    new_table,
    same_ink,
)
from shieldwall_apps.sketch._model.seat import ERASERS, INKS, WIDTHS


def test_a_first_touch_draws(table):
    table.press(300, 200).move(400, 200)
    assert table.entities("stroke")
    table.tap(500, 300)
    (dot,) = drawings(table)
    assert dot.position.get_distance((500, 300)) < 1


def test_a_stroke_has_the_chosen_colour_and_width(ann):
    ann.click("ink 3", "size 2")
    (strand,) = ann.draw(line(300, 200, 400, 200)).strands
    assert (strand.line.colour, strand.width) == (INKS[3], WIDTHS[2])


def test_a_hasty_polygon_becomes_a_curve_with_the_same_ends(table, ann):
    corners = arc(400, 250, 80, 0, 270, steps=9)
    points = ann.draw(corners).placed[0].points
    steps = np.diff(points)
    assert np.degrees(np.abs(np.angle(steps[1:] / steps[:-1]))).max() < 10
    assert points[[0, -1]] == pytest.approx([complex(*corners[n]) for n in (0, -1)], abs=0.01)


def test_a_trembling_line_is_calmed(ann):
    noise = np.random.default_rng(0).normal(0, 0.5, 100)
    points = ann.draw([(300 + 2 * n, 200 + noise[n]) for n in range(100)]).placed[0].points
    assert np.interp(range(305, 495), points.real, points.imag).std() < 0.7 * noise.std()


def test_a_stroke_merges_with_all_that_it_crosses_and_nothing_else(table, ann):
    for x in (300, 350, 400):
        ann.draw(line(x, 150, x, 250))
    ann.draw(line(280, 200, 390, 200))
    assert sorted(len(drawing.strands) for drawing in drawings(table)) == [1, 3]


def test_a_very_long_stroke_is_one_drawing_and_one_undo(table, ann):
    ann.draw([(150 + n, 250 + 60 * np.sin(n / 9)) for n in range(600)])
    assert len(drawings(table)) == 1
    ann.click("undo")
    assert not drawings(table)


TWO_RINGS = arc(400, 210, 40, 90, 450) + arc(400, 290, 40, 270, -90)


@pytest.mark.parametrize("figure", [eight(400, 250), eight(400, 250, 30, 110), TWO_RINGS])
@pytest.mark.parametrize("size", range(3))
@pytest.mark.parametrize("axis", [0, 1])
def test_an_8_cut_down_the_middle_gives_exactly_two_drawings(table, ann, figure, size, axis):
    ann.draw(figure)
    ann.click(f"size {size}")
    ann.erase(line(400, 110, 400, 390) if axis == 0 else line(300, 250, 500, 250))
    one, other = sorted(drawings(table), key=lambda drawing: drawing.position[axis])
    assert bounds(one)[axis + 2] < (400, 250)[axis] < bounds(other)[axis]


def test_what_no_longer_touches_comes_apart(table, ann):
    ann.draw([*line(300, 150, 300, 300), *line(312, 300, 312, 150)])
    ann.erase(line(280, 296, 330, 296))
    assert len(drawings(table)) == 2


def test_a_ring_cut_once_is_still_one_drawing(table, ann):
    ann.draw(arc(400, 250, 50, 0, 370))
    ann.erase(line(330, 250, 370, 250))
    assert len(drawings(table)) == 1


places = st.tuples(st.floats(300, 420), st.floats(180, 300))


@settings(max_examples=40)
@given(
    st.lists(st.lists(places, min_size=2, max_size=8), min_size=1, max_size=3),
    st.lists(st.lists(places, min_size=1, max_size=3), min_size=2, max_size=6),
)
def test_erasing_again_and_again_takes_only_what_it_touches_and_can_be_undone(strokes, wipes):
    table = new_table()
    ann = Person(table)
    for stroke in strokes:
        ann.draw(stroke)
    before, steps = ink_of(table), len(ann.palette.seat.history.done)
    for wipe in wipes:
        ann.erase(wipe)
    paths = shapely.union_all([shapely.Point(w[0]) for w in wipes] + [
        shapely.LineString(w) for w in wipes if len(set(w)) > 1
    ])  # fmt: skip
    reach, after = ERASERS[1] + WIDTHS[1] / 2, ink_of(table)
    samples = shapely.points(shapely.get_coordinates(shapely.segmentize(before, 0.7)))
    untouched = samples[shapely.distance(samples, paths) > reach + 0.01]
    assert shapely.dwithin(untouched, after, 0.001).all()
    assert after.is_empty or after.distance(paths) > reach - 0.01
    ann.click(*["undo"] * (len(ann.palette.seat.history.done) - steps))
    assert same_ink(ink_of(table), before)


def test_at_the_limit_people_are_told_and_nothing_is_lost():
    table = new_table(ink_points=150)
    ann = Person(table)
    first = ann.draw(arc(300, 250, 40))
    kept = bounds(first)
    ann.draw([(400 + 3 * n, 250 + 30 * np.sin(n / 2)) for n in range(100)])
    assert "full" in table.app.status()["notice"]
    assert len(drawings(table)) == 2  # the stroke that met the limit is kept up to there
    assert bounds(first) == pytest.approx(kept)
    ann.draw(line(200, 100, 300, 100))
    assert len(drawings(table)) == 2
    ann.select(240, 190, 360, 310)
    ann.edit("delete")
    ann.draw(line(200, 100, 300, 100))
    assert bounds(*drawings(table))[1] == pytest.approx(100, abs=0.01)


def test_new_ink_is_in_snapshots_until_displays_can_have_fetched_it(table, ann):
    finger = ann.trace(arc(400, 250, 40), lift=False)
    finger.lift()
    (drawing,), (wet,) = drawings(table), table.entities("ink")
    table.wait(0.2)
    assert wet.live and wet.alive and wet.look is drawing.look
    table.wait(0.5)
    assert not [entity for entity in table.world.entities if entity.live]


def test_a_large_drawing_keeps_most_of_its_looks_when_a_stroke_joins(table, ann):
    ann.draw(line(200, 250, 700, 250))
    for x in range(210, 690, 10):
        ann.trace(line(x, 230, x, 270, 2))
    table.wait(0.5)
    before = {entity.look for entity in table.world.entities}
    ann.trace(line(695, 230, 695, 270, 2))
    table.wait(0.5)
    shown = [e.look for e in table.world.entities if e.kind in ("drawing", "ink")]
    assert sum(len(look.parts) for look in shown) == 50
    assert sum(len(look.parts) for look in shown if look not in before) <= 16
