import math

import numpy as np
import pytest
import shapely

from shieldwall._geometry.silhouettes import Silhouette, disc, mug, open_hand, ruler
from shieldwall_sensor._sources.simulated_camera import SceneObject
from shieldwall_sensor._vision import encoding
from shieldwall_sensor._vision.detection.outlines import find_shapes
from shieldwall_sensor._vision.scale import Grid
from support.scenes import SIZE, Scene, area_of, flow_of, forearm, overlap

MIDDLE = 440 + 250j


@pytest.mark.parametrize("shade", [95, 18, -25])
@pytest.mark.parametrize("shape", [open_hand(), ruler(), mug()], ids=["hand", "ruler", "mug"])
def test_outlines_follow_hollows_and_holes(shape, shade):
    placed = shape.placed(MIDDLE, 0.4)
    _, (shield,) = Scene().hold([SceneObject(placed, shade=shade)])
    assert overlap(shield, placed) > (0.7 if shape.holes else 0.83)
    assert len(shield.holes) == len(shape.holes)


def test_a_blurred_forearm_is_no_wall():
    arm = forearm(MIDDLE - 55, 0)
    assert Scene().hold([arm]) == ((), ())
    hand = open_hand().placed(MIDDLE, 0)
    _, (shield,) = Scene().hold([SceneObject(hand), arm])
    assert area_of(shield).contains(shapely.Point(MIDDLE.real, MIDDLE.imag))
    assert area_of(shield).bounds[0] > hand.outline.real.min() - 45


def test_a_dim_hand_against_a_bright_object_keeps_its_fingers_and_its_outline():
    hand, box = open_hand().placed(MIDDLE, 0), ruler(160, 90).placed(MIDDLE - 105, math.pi / 2)
    scene = Scene()
    scene.hold([SceneObject(hand, shade=25)])
    contacts, shields = scene.hold([SceneObject(hand, shade=25), SceneObject(box, shade=180)])
    assert len(contacts) == 5
    assert max(overlap(shield, hand) for shield in shields) > 0.7
    assert max(overlap(shield, box) for shield in shields) > 0.85


def test_a_moving_ruler_keeps_its_id_and_reports_its_motion():
    scene, ids = Scene(), set()
    for n in range(20):
        _, (shield,) = scene.show([SceneObject(ruler().placed(200 + 250j + 20 * n, 0.1 * n))])
        ids.add(shield.id)
    assert len(ids) == 1
    assert (shield.vx * SIZE[0], shield.vy * SIZE[1]) == pytest.approx((600, 0), abs=20)
    assert shield.spin == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("noise", [1.5, 5])
def test_a_resting_hand_has_no_flow(noise):
    scene, things = Scene(noise=noise, flow=True), [SceneObject(open_hand().placed(MIDDLE, 1))]
    for _ in range(30):
        _, (shield,) = scene.show(things)
        assert np.abs(flow_of(shield)[1]).max() < 5


@pytest.mark.parametrize("step", [1 + 0j, 6 - 4j, 25 + 10j])
def test_flow_follows_a_sliding_hand(step):
    scene = Scene(flow=True)
    for n in range(8):
        _, (shield,) = scene.show([SceneObject(open_hand().placed(300 + 200j + n * step, 1))])
    assert np.median(np.abs(flow_of(shield)[1] - 30 * step)) < 0.15 * abs(30 * step) + 5


def test_flow_runs_round_a_turning_printed_disc():
    scene = Scene(flow=True)
    for n in range(6):
        marks = [disc(7).placed(48 * np.exp(1j * a), 0) for a in np.arange(12) * math.pi / 6]
        things = [SceneObject(mark.placed(MIDDLE, 0.05 * n), shade=-45) for mark in marks]
        _, (shield,) = scene.show([SceneObject(disc(60, 90).placed(MIDDLE, 0)), *things])
    vertices, flow = flow_of(shield)
    speed_of_print = 48 * 0.05 * 30
    along = (flow / np.sign(vertices - MIDDLE)).imag
    assert np.median(along) == pytest.approx(speed_of_print, rel=0.3)


def test_flow_shows_both_jaws_of_a_closing_grip():
    scene = Scene(flow=True)
    for gap in range(70, 40, -4):
        half = np.array([-60 + 0j, 80 + gap * 1j, 80 + (gap + 25) * 1j, -100 + 20j])
        jaws = Silhouette(np.concatenate([half, half[:0:-1].conjugate()]))
        _, (shield,) = scene.show([SceneObject(jaws.placed(MIDDLE, 0))])
    vertices, flow = flow_of(shield)
    ends = vertices.real > MIDDLE.real + 60
    closing = -flow.imag[ends] * np.sign(vertices.imag[ends] - MIDDLE.imag)
    assert closing == pytest.approx(120, abs=35)


def test_flow_can_be_switched_off():
    _, (shield,) = Scene(flow=False).hold([SceneObject(ruler().placed(MIDDLE, 0))])
    assert shield.flow is None


@pytest.mark.parametrize("step", [0.7 + 0j, 3 - 2j])
def test_the_outline_of_a_gliding_hand_never_lags(step):
    scene, gaps = Scene(rate=60), []
    for n in range(30):
        hand = open_hand().placed(300 + 250j + n * step, 1 + 0.005 * n)
        _, (shield,) = scene.show([SceneObject(hand)])
        centre = area_of(shield).centroid
        truth = shapely.Polygon([(p.real, p.imag) for p in hand.outline]).centroid
        assert area_of(shield).is_valid
        gaps.append(complex(centre.x - truth.x, centre.y - truth.y))
    assert np.abs(gaps - np.mean(gaps)).max() < 1.5


def test_a_thing_put_down_beside_a_resting_one_is_outlined_at_once():
    first, second = (SceneObject(ruler().placed(MIDDLE + gap, 0)) for gap in (0, 120j))
    for images in range(5, 9):
        scene = Scene(rate=60)
        scene.hold([first], images)
        assert len(scene.show([first, second])[1]) == 2


@pytest.mark.parametrize(("shade", "shapes"), [(-30, 1), (30, 2)])
def test_a_small_part_is_joined_to_a_bright_thing_only_if_it_is_dark(shade, shapes):
    relief = np.zeros((24, 64), np.float32)
    relief[8:15, 5:40], relief[8:15, 42:49] = 40, shade
    logits = np.where(relief != 0, 6, -6)
    maps = np.zeros((encoding.CHANNELS, 12, 32), np.float32)
    maps[encoding.THING] = [logits[y::2, x::2] for y in (0, 1) for x in (0, 1)]
    found = find_shapes(maps, 0j, relief, Grid((64, 24), 1))
    assert len(found) == shapes
    assert any(shape.depth_of(45 + 11j) > 0 for shape in found)
