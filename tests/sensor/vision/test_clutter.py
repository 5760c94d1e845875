"""Prints, bands, covers and faults of the camera."""

import math
from itertools import pairwise

import cv2
import numpy as np
import pytest
import shapely

from shieldwall._geometry.silhouettes import Silhouette, mug, open_hand, pointing_hand, ruler
from shieldwall_sensor._sources.simulated_camera import SceneObject
from support.scenes import SIZE, Scene, area_of, fingertip, overlap

MIDDLE = 440 + 250j
HAND = SceneObject(open_hand().placed(740 + 380j, -1.2))
MUG = SceneObject(mug().placed(200 + 300j, 1))


def print_at(at, share):
    return SceneObject(fingertip(at).shape, shade=110 * share)


@pytest.mark.parametrize("share", [0.1, 0.25])
def test_a_print_neither_keeps_nor_starts_a_touch(share):
    scene = Scene()
    assert len(scene.hold([fingertip(MIDDLE)], 10)[0]) == 1
    prints = [print_at(MIDDLE, share), print_at(MIDDLE + 90, share)]
    scene.hold(prints, 2)
    assert not any(any(scene.show(prints)) for _ in range(60))
    assert len(scene.hold([fingertip(MIDDLE), prints[1]], 2)[0]) == 1


def test_the_print_of_a_first_tap_that_lasted_one_image_does_not_press():
    scene = Scene()
    assert len(scene.show([fingertip(MIDDLE)])[0]) == 1
    assert not any(scene.show([print_at(MIDDLE, 0.25)])[0] for _ in range(10))


def test_a_finger_that_hovers_over_its_print_does_not_press():
    scene, hand = Scene(), pointing_hand().placed(MIDDLE, 1)
    assert len(scene.hold([SceneObject(hand)], 10)[0]) == 1
    lifted = [SceneObject(hand, 0.35), print_at(MIDDLE, 0.25)]
    scene.hold(lifted, 2)
    assert not any(scene.show(lifted)[0] for _ in range(30))


@pytest.mark.parametrize("height", [0.25, 0.35])
def test_a_hovering_hand_is_not_learnt_when_the_light_jumps(height):
    scene, hand = Scene(), open_hand().placed(MIDDLE, 1)
    scene.hold([SceneObject(hand, height, shade=110)], 5)
    assert not any(scene.show([SceneObject(hand, height, 110)], daylight=25)[0] for _ in range(15))
    assert not any(any(scene.show([], daylight=25)) for _ in range(3))


@pytest.mark.parametrize("sign", [1, -1])
def test_print_on_a_large_object_makes_no_holes(sign):
    scene, random = Scene(images=0, polarity="bright"), np.random.default_rng(0)
    board = np.zeros((360, 640), np.uint8)
    cv2.rectangle(board, (140, 110), (500, 250), 80, -1)
    cv2.putText(board, "ERASER 80", (170, 195), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 0, 5)
    for n in range(20):
        pixels = 120 + random.normal(0, 1, board.shape) + sign * (n > 12) * board.astype(float)
        _, shields = scene.feed(cv2.GaussianBlur(pixels, (0, 0), 0.7).astype(np.uint8))
    assert [len(shield.holes) for shield in shields] == [0]


def with_bands(pixels, phase, period, square=False):
    wave = np.sin(np.arange(len(pixels))[:, None] * math.tau / period + phase)
    return (pixels + 12 * (np.sign(wave) if square else wave)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("from_the_start", [False, True])
@pytest.mark.parametrize(
    ("roll", "period", "square"),
    [(0, 110, False), (0.05, 300, False), (1.3, 40, False), (1.1, 55, False), (0.4, 90, True)],
)
def test_bands_give_no_shield_and_hide_no_finger(roll, period, square, from_the_start):
    scene, hand = Scene(images=0 if from_the_start else 10), SceneObject(HAND.shape, shade=25)
    for n in range(70):
        pixels = scene.camera.photograph([hand] if n >= 35 else [])
        contacts, shields = scene.feed(with_bands(pixels, n * roll, period, square))
        if n < 35:
            assert (contacts, shields) == ((), ())
        elif n > 36:
            assert (len(contacts), len(shields)) == (5, 1)
            assert overlap(shields[0], hand.shape) > 0.8


def test_bands_are_followed_through_rows_that_things_nearly_fill():
    scene = Scene(images=0)
    boards = [SceneObject(ruler(400, 110).placed(x + 250j, 0.1)) for x in (215, 670)]
    for n in range(30):
        pixels = scene.camera.photograph(boards if n >= 15 else [])
        _, shields = scene.feed(with_bands(pixels, 1.1 * n, 36))
        if n > 16:
            assert len(shields) == 2
            assert all(max(overlap(s, board.shape) for s in shields) > 0.9 for board in boards)


def test_bands_give_no_shield_in_the_bars_around_a_picture():
    scene = Scene(images=0)
    for n in range(30):
        pixels = np.pad(scene.camera.photograph([HAND] if n >= 15 else []), [(200,), (120,)])
        contacts, shields = scene.feed(with_bands(pixels, 0.8 * n, 60))
        assert len(shields) <= (n >= 15)
    assert (len(contacts), len(shields)) == (5, 1)


def test_bands_give_no_shield_where_they_clip_to_black():
    scene, random = Scene(images=0), np.random.default_rng(0)
    table = np.clip(np.linspace(-10, 120, 640), 5, 45) + np.zeros((360, 1))
    for n in range(40):
        pixels = table + random.normal(0, 1, table.shape)
        assert scene.feed(with_bands(pixels, 1.1 * n, 60) if n > 9 else pixels.astype("u1")) == (
            (),
            (),
        )


@pytest.mark.parametrize("period", [60, 90, 140])
def test_bands_that_set_in_are_not_taken_for_a_change_of_exposure(period):
    scene, random = Scene(images=0), np.random.default_rng(0)
    table = np.full((360, 640), 30.0)
    table[:20] = 70
    table = cv2.GaussianBlur(cv2.circle(table, (200, 150), 14, 200, -1), (0, 0), 1)
    for n in range(20):
        pixels = (table + random.normal(0, 1, table.shape)).round().astype(np.uint8)
        assert scene.feed(with_bands(pixels, 1, period) if n > 9 else pixels) == ((), ())


def cover(right, bottom):
    return Silhouette(np.array([right + bottom * 1j, -50 + bottom * 1j, -50 - 50j, right - 50j]))


@pytest.mark.parametrize("shade", [95, 20, -22])
@pytest.mark.parametrize("reach", [(0.6, 1.1), (1.1, 0.6)], ids=["left", "top"])
def test_a_cover_over_most_of_the_table_is_a_shield_and_fingers_beside_it_work(reach, shade):
    scene, coat = Scene(), SceneObject(cover(*np.multiply(reach, SIZE)), shade=shade)
    hand = SceneObject(open_hand().placed(720 + 400j, 0))
    scene.hold([coat], 2)
    ids = set()
    for n in range(45):
        contacts, shields = scene.show([coat, SceneObject(hand.shape.placed(n / 2, 0))])
        ids |= {shield.id for shield in shields}
    assert (len(contacts), len(ids), scene.tracker.fault) == (5, 2, None)
    share = max(area_of(shield).area for shield in shields) / math.prod(SIZE)
    assert share == pytest.approx(0.6, abs=0.02)
    assert scene.hold([], 4) == ((), ())


def test_a_hand_a_mug_and_a_box_put_down_together_are_all_seen():
    things = [HAND, MUG, SceneObject(ruler(300, 260).placed(450 + 170j, 0.2), shade=60)]
    contacts, shields = Scene().hold(things, 2, exposure=0.8)
    assert (len(contacts), len(shields)) == (5, 3)
    assert all(max(overlap(shield, thing.shape) for shield in shields) > 0.7 for thing in things)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda pixels: pixels // 8, "dark"),
        (lambda pixels: np.full_like(pixels, 16), "blocked"),
        (lambda pixels: np.full_like(pixels, 170), "blocked"),
    ],
    ids=["dead lamps", "lens cap", "white cloth"],
)
def test_a_blind_camera_reports_why_and_forgets_nothing(spoil, fault):
    scene = Scene()
    scene.hold([MUG], 10)
    for _ in range(60):
        scene.feed(spoil(scene.camera.photograph([MUG])))
    assert (scene.contacts, scene.shields, scene.tracker.fault) == ((), (), fault)
    _, (shield,) = scene.hold([MUG], 2)
    assert overlap(shield, MUG.shape) > 0.7
    assert scene.tracker.fault is None


def test_a_camera_that_starts_black_is_reported_until_a_finger_shows():
    scene, black = Scene(images=0), np.zeros((360, 640), np.uint8)
    for _ in range(20):
        scene.feed(black)
    assert scene.tracker.fault == "dark"
    for _ in range(2):
        scene.feed(cv2.GaussianBlur(cv2.circle(black.copy(), (300, 200), 5, 150, -1), (0, 0), 1.2))
    assert (len(scene.contacts), scene.tracker.fault) == (1, None)


def test_a_dim_picture_is_used_while_it_is_reported():
    scene = Scene(images=0, rate=5)
    scene.hold([], 10, daylight=200)
    scene.hold([], 40, daylight=200, exposure=0.2)
    assert len(scene.hold([HAND], exposure=0.2, daylight=200)[0]) == 5
    assert scene.tracker.fault == "dark"
    scene.hold([], 8, daylight=200)
    assert scene.tracker.fault is None


def test_a_mug_rests_while_a_hand_slides_close_by():
    scene, speeds = Scene(flow=True), []
    for n in range(40):
        hand = SceneObject(open_hand().placed(310 + 270j + 0.7j * n, 1.57))
        resting = min(scene.show([MUG, hand])[1], key=lambda shield: shield.outline[:, 0].mean())
        speeds.append(abs(complex(resting.vx * SIZE[0], resting.vy * SIZE[1])))
    assert np.median(speeds) < 5


def test_a_sliding_hand_keeps_one_id_and_its_fingers_stay_apart():
    scene, ids = Scene(), set()
    for n in range(60):
        hand = open_hand().placed(200 + 250j + 8 * n, 0.03 * n)
        _, (shield,) = scene.show([SceneObject(hand)])
        ids.add(shield.id)
        tips = [at for at, _ in hand.tips]
        gaps = [(a + b) / 2 - 0.1 * (a - (200 + 250j + 8 * n)) for a, b in pairwise(tips)]
        assert not any(shapely.contains_xy(area_of(shield), gap.real, gap.imag) for gap in gaps)
        assert all(shapely.contains_xy(area_of(shield), at.real, at.imag) for at in tips)
    assert len(ids) == 1
