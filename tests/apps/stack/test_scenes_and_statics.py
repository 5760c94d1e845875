import math

import pytest

from shieldwall_apps.stack._brick import Weight
from shieldwall_apps.stack._overlay import margin
from shieldwall_apps.stack._scenes import LEAN, SCENES, extent
from support.stacking import Builder

COUNTS = {"tower": 50, "overhang": 20, "vee": 2, "cards": 40}


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_stands_untouched_for_a_minute(scene):
    table = Builder(scene)
    table.wait(60)
    assert max(table.shifts()) == 0
    assert table.arena.settled
    assert len(table.entities("brick")) == COUNTS.get(scene, len(table.shifts()))
    assert all(b.position.y > 10 for b in table.bricks)


@pytest.mark.parametrize(
    "size", [(700, 394), (610, 457), (498, 885), (560, 350), (350, 560), (420, 600), (3000, 1700)]
)
def test_every_scene_stands_on_other_tables(size):
    table = Builder(size=size)
    for scene in SCENES:
        table.choose(scene)
        table.remember()
        table.settle()
        assert max(table.shifts()) == 0, scene


@pytest.mark.parametrize("delay", [0, 70])
def test_an_overhang_past_the_harmonic_limit_falls(delay):
    table = Builder("overhang", delay, overhang=1.05)
    table.wait(3)
    assert table.shifts()[-1] > 50


@pytest.mark.parametrize("delay", [0, 3, 70])
@pytest.mark.parametrize("height", [404, 412, 380], ids=["on it", "just above", "into it"])
def test_a_brick_added_gently_leaves_the_tower_unmoved(delay, height):
    table = Builder("tower", delay)
    brick = table.place(6, height)
    table.settle()
    assert max(table.shifts()) == 0
    assert table.floor - brick.position.y == pytest.approx(404, abs=0.2)


@pytest.mark.parametrize("delay", [0, 70])
def test_only_the_unsupported_part_falls(delay):
    table = Builder(delay=delay)
    for level, x in enumerate((0, 0, 0, 25)):
        table.lay(x, 4 + 8 * level)
    table.settle()
    table.remember()
    top = table.place(57, 36)
    table.settle(12)
    assert max(table.shifts()[:3]) < 0.5
    assert table.shifts()[3] > 5
    assert table.floor - top.position.y < 34 or abs(top.angle) > 0.2


def test_a_counterweight_holds_a_beam_until_it_is_taken_away():
    table = Builder()
    edge = table.arena.right - table.middle
    beam, weight = table.lay(edge + 12, 4), table.lay(edge - 12, 22, kind=Weight)
    table.settle()
    assert beam.alive and abs(beam.angle) < 0.01
    table.press(*weight.position).move(table.middle, 100)
    table.wait(1.5)
    assert not beam.alive


@pytest.mark.parametrize(("degrees", "stands"), [(80, True), (55, True), (40, False)])
def test_friction_decides_whether_two_leaning_bricks_stand(degrees, stands):
    table, angle = Builder(), math.radians(degrees)
    x, y = extent(angle)
    table.lay(-x, y, -angle), table.lay(x, y, angle)
    table.remember()
    table.settle()
    assert (max(table.shifts()) < 0.5) == stands


def test_one_leaning_brick_alone_falls():
    table = Builder()
    brick = table.lay(0, extent(LEAN)[1], LEAN)
    table.settle()
    assert abs(math.sin(brick.angle)) < 0.01


@pytest.mark.parametrize(("height", "topples"), [(0, False), (200, True)])
def test_a_dropped_brick_topples_what_would_bear_its_weight(height, topples):
    table = Builder("tee")
    table.place(77, 103 + height)
    table.settle(12)
    assert (max(table.shifts()) > 30) == topples


def test_the_tower_survives_a_small_drop_and_is_held_still_again():
    table = Builder("tower", delay=2)
    table.tap(table.middle + 10, table.floor - 435)
    table.step(8)
    assert not all(brick.still for brick in table.bricks[:50])
    table.settle()
    assert max(table.shifts()) < 3


def test_a_failed_statics_request_is_sent_again(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("shieldwall_apps.stack._statics.solve", lambda *_: 1 / 0)
        table = Builder("overhang", overhang=1.05)
        table.wait(0.5)
    assert max(table.shifts()) == 0
    table.wait(2)
    assert max(table.shifts()) > 50


def test_the_overlay_shows_the_margin_that_the_harmonic_series_leaves():
    table = Builder("overhang")
    assert not table.entities("mark")
    table.click("overlay")
    table.step(5)
    (supports,) = table.arena.stability.standing.values()
    assert [margin(support) for support in supports] == pytest.approx([0.05 * 37.5] * 20, abs=0.01)
    texts = [getattr(part, "text", "") for m in table.entities("mark") for part in m.look.parts]
    assert "1.9 mm" in texts
    table.click("overlay")
    table.step(5)
    assert not table.entities("mark")


def test_the_app_names_the_scene_that_was_last_set_up():
    table = Builder("tower")
    table.choose("tee")
    table.click("clear")
    assert table.app.scene == "tee"
