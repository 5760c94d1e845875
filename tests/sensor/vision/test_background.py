import math

import numpy as np
import pytest

from shieldwall._geometry.silhouettes import disc, mug, open_hand, ruler
from shieldwall_sensor._sources.simulated_camera import SceneObject
from support.scenes import Scene, overlap, place

MIDDLE = 440 + 250j
HAND = SceneObject(open_hand().placed(MIDDLE, 0.5))
MUG, COASTER = (
    SceneObject(mug().placed(200 + 300j, 1)),
    SceneObject(disc(45).placed(700 + 150j, 0), shade=-22),
)


def assert_only(scene, *things):
    assert not scene.contacts
    assert len(scene.shields) == len(things)
    for thing in things:
        assert max(overlap(shield, thing.shape) for shield in scene.shields) > 0.7


def test_what_is_left_for_an_hour_stays_a_shield_while_the_light_drifts():
    scene = Scene(rate=0.125)
    ids = {shield.id for shield in scene.hold([MUG, COASTER])[1]}
    while scene.time < 3600:
        daylight = 30 - 30 * math.cos(scene.time / 400)
        exposure = 1 + 0.3 * math.sin(scene.time / 250)
        scene.show([MUG, COASTER], daylight=daylight, exposure=exposure)
        assert {shield.id for shield in scene.shields} == ids
    assert_only(scene, MUG, COASTER)
    assert scene.show([], daylight=daylight, exposure=exposure) == ((), ())


def test_a_mug_outlasts_many_switches_of_lamps_and_exposure_under_flicker():
    scene = Scene(rate=10)
    ids = {shield.id for shield in scene.hold([MUG, COASTER])[1]}
    for n in range(400):
        daylight = 15 + 4 * math.sin(n * 2.1) + 40 * (n // 13 % 2)
        scene.show([MUG, COASTER], daylight=daylight, exposure=(1, 1.5, 0.7)[n // 19 % 3])
    assert_only(scene, MUG, COASTER)
    assert {shield.id for shield in scene.shields} == ids


LIGHTS = {
    "flicker": lambda n: {"daylight": 8 + 8 * math.sin(n * 2.1)},
    "switch": lambda n: {"daylight": 60 * (n // 15 % 2)},
    "exposure": lambda n: {"exposure": (1, 1.6, 0.6, 1.2)[n // 12 % 4]},
}


@pytest.mark.parametrize("light", LIGHTS.values(), ids=LIGHTS)
def test_sudden_light_neither_makes_nor_breaks_anything(light):
    scene = Scene()
    contacts, shields = scene.hold([MUG, COASTER, HAND])
    assert (len(contacts), len(shields)) == (5, 3)
    for n in range(60):
        scene.show([MUG, COASTER, HAND], **light(n))
        assert {c.id for c in scene.contacts} == {c.id for c in contacts}
        assert {s.id for s in scene.shields} == {s.id for s in shields}
    scene.hold([MUG, COASTER], **light(59))
    assert_only(scene, MUG, COASTER)


@pytest.mark.parametrize("first", [HAND, MUG, COASTER], ids=["hand", "mug", "dark"])
@pytest.mark.parametrize("slid", [False, True])
def test_what_lay_there_at_start_up_leaves_no_ghost(first, slid):
    scene = Scene([first])
    for n in range(40 * slid):
        scene.show([SceneObject(first.shape.placed(n * (1 + 1j), 0), shade=first.shade)])
    scene.hold([], 3)
    assert not any(any(scene.show([])) for _ in range(20))
    contacts, (shield,) = scene.hold([HAND])
    assert len(contacts) == 5
    assert overlap(shield, HAND.shape) > 0.85


def test_a_bright_hand_at_start_up_does_not_hide_dark_fingers():
    scene = Scene([HAND])
    scene.hold([], 3)
    assert len(scene.hold([SceneObject(HAND.shape, shade=-30)])[0]) == 5


def test_a_camera_that_wakes_from_black_shows_an_empty_table():
    scene = Scene()
    for _ in range(5):
        scene.feed(np.zeros((480, 640), np.uint8))
    furniture = [SceneObject(ruler(800, 30).placed(440 + 20j, 0))]
    for _ in range(40):
        pixels = np.pad(scene.camera.photograph(furniture), ((0, 120), (0, 0)), "edge")
        assert scene.feed(pixels) == ((), ())


def test_ignored_pixels_give_nothing():
    ignored = np.zeros((360, 640), np.uint8)
    ignored[:, :220] = 1
    scene, random = Scene(ignored=ignored), np.random.default_rng(0)
    for _ in range(10):
        pixels = scene.camera.photograph([MUG, HAND])
        pixels[:100, :220] = random.integers(256)
        contacts, shields = scene.feed(pixels)
    assert (len(contacts), len(shields)) == (5, 1)
    assert overlap(shields[0], HAND.shape) > 0.85
    assert all(min(abs(place(c) - at) for c in contacts) < 4 for at, _ in HAND.shape.tips)


def test_the_side_of_an_ignored_area_does_not_give_soft_light_an_edge():
    ignored = np.ones((360, 640), np.uint8)
    ignored[100:, 220:] = 0
    scene, (y, x) = Scene(ignored=ignored), np.indices(ignored.shape)
    glow = (60 * np.exp(-((x - 225) ** 2 + (y - 105) ** 2) / 45**2)).astype(np.uint8)
    assert not any(any(scene.feed(scene.camera.photograph([]) + glow)) for _ in range(8))


@pytest.mark.parametrize(
    ("settings", "contacts"),
    [
        ({"polarity": "bright", "fingertip_mm": 17, "contrast": 100, "noise": 1.5}, 5),
        ({"polarity": "dark"}, 0),
        ({"fingertip_mm": 80}, 0),
        ({"noise": 60}, 0),
        ({"contrast": 255}, 0),
    ],
)
def test_settings_override_what_would_be_learnt(settings, contacts):
    assert len(Scene(**settings).hold([SceneObject(HAND.shape, shade=35)])[0]) == contacts
