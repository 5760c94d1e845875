import cmath
import math
import statistics
from itertools import pairwise

import numpy as np
import pytest

from shieldwall._geometry.silhouettes import disc, mug, open_hand, pointing_hand, ruler
from shieldwall_sensor._sources.simulated_camera import SceneObject
from support.scenes import PIXEL, SIZE, Scene, fingertip, forearm, place, turn_between

MIDDLE = 440 + 250j


def hand(at=MIDDLE, angle=0.0, **looks):
    return SceneObject(open_hand().placed(at, angle), **looks)


@pytest.mark.parametrize("shade", [62, 16, -30])
def test_a_turning_hand_keeps_five_contacts_that_point_away_from_it(shade):
    scene, errors, ids = Scene(), [], set()
    scene.hold([hand(shade=shade)])
    for angle in np.arange(0, 2 * math.pi, 0.07):
        thing = hand(angle=angle, shade=shade)
        contacts, (shield,) = scene.show([thing])
        assert len(contacts) == 5
        for at, direction in thing.shape.tips:
            contact = min(contacts, key=lambda c: abs(place(c) - at))
            assert abs(place(contact) - at) < 6
            assert contact.hand == shield.id
            errors.append(math.degrees(turn_between(contact.angle, direction)))
            ids.add(contact.id)
    assert len(ids) == 5
    assert statistics.median(errors) < 10
    assert max(errors) < 45


def test_a_contact_reports_its_size_and_velocity():
    scene = Scene()
    for step in range(20):
        scene.show([SceneObject(pointing_hand().placed(300 + 200j + step * (6 + 3j), 1))])
    (contact,) = scene.contacts
    assert contact.size * SIZE[0] == pytest.approx(17, abs=3)
    assert (contact.vx * SIZE[0], contact.vy * SIZE[1]) == pytest.approx((180, 90), abs=20)


def test_a_direction_does_not_flip_when_the_hand_seems_to_jump_sides():
    scene = Scene()
    angles = [
        scene.hold([SceneObject(pointing_hand().placed(MIDDLE, angle))], images)[0][0].angle
        for angle, images in [(0, 10)] + [(math.pi, 1)] * 3 + [(0, 1)] * 10
    ]
    assert max(turn_between(angle, 0) for angle in angles) < math.pi / 2


@pytest.mark.parametrize("touched_before", [False, True])
@pytest.mark.parametrize("height", [0.2, 0.35, 0.6])
def test_a_hovering_hand_gives_no_contacts(height, touched_before):
    scene = Scene()
    if touched_before:
        scene.hold([hand()], 10)
        scene.hold([hand(height=height)], 3)
    assert not any(scene.show([hand(MIDDLE + 2 * n, height=height)])[0] for n in range(25))


@pytest.mark.parametrize("touched_before", [False, True])
def test_objects_and_wrists_are_not_fingertips(touched_before):
    scene = Scene()
    if touched_before:
        scene.hold([hand()], 10)
        scene.hold([], 4)
    for n in range(25):
        shapes = (
            ruler().placed(200 + 100j + n, n / 9),
            ruler(140, 12).placed(200 + 380j, n / 7),
            mug().placed(500 + 150j, n / 4),
            disc(22).placed(700 + 350j + 2 * n, 0),
        )
        assert not scene.show(map(SceneObject, shapes))[0]
    scene.hold([], 4)
    assert len(scene.hold([hand(), forearm(MIDDLE - 55, 0)], 10)[0]) == 5


@pytest.mark.parametrize("noise", [1.5, 4])
def test_a_resting_finger_is_steady_to_a_quarter_pixel(noise):
    scene, things = Scene(noise=noise), [SceneObject(pointing_hand().placed(MIDDLE, 0.6))]
    scene.hold(things, 10)
    places = np.array([place(scene.show(things)[0][0]) for _ in range(90)])
    assert np.abs(places - places.mean()).max() < PIXEL / 4


def test_slow_movement_is_not_swallowed():
    scene = Scene()
    start = place(scene.hold([fingertip(MIDDLE)], 10)[0][0])
    moved = [
        place(scene.show([fingertip(MIDDLE + n * PIXEL / 20)])[0][0]) - start for n in range(100)
    ]
    assert max(abs(way - n * PIXEL / 20) for n, way in enumerate(moved)) < 0.75 * PIXEL
    assert max(abs(b - a) for a, b in pairwise(moved)) < PIXEL / 4


@pytest.mark.parametrize("blackout", [False, True])
def test_a_dropout_of_two_images_does_not_break_a_drag(blackout):
    scene, seen = Scene(), []
    for n in range(30):
        if n not in (15, 16):
            scene.show([SceneObject(pointing_hand().placed(200 + 250j + 14 * n, 1))])
        elif blackout:
            scene.feed(np.zeros((360, 640), np.uint8))
        else:
            scene.show([])
        seen.append([contact.id for contact in scene.contacts])
    assert seen[3:] == [seen[3]] * 27
    assert len(seen[3]) == 1


def test_a_sliding_finger_that_skips_for_one_image_keeps_its_id():
    scene, seen = Scene(), []
    for n in range(16):
        finger = pointing_hand().placed(300 + 250j + 6 * n, 1)
        contacts, _ = scene.show([SceneObject(finger, height=0.4 * (n == 10))])
        seen.append([contact.id for contact in contacts])
    assert seen[3:] == [seen[3]] * 13
    assert len(seen[3]) == 1


@pytest.mark.parametrize(("gap", "apart"), [(3, 0), (1, 40)])
def test_two_quick_taps_stay_two(gap, apart):
    scene = Scene()
    (first,), _ = scene.hold([fingertip(MIDDLE)], 3)
    scene.hold([], gap)
    (second,), _ = scene.hold([fingertip(MIDDLE + apart)], 3)
    assert first.id != second.id


def test_a_flick_keeps_its_id():
    scene = Scene()
    (first,), _ = scene.hold([fingertip(80 + 250j)])
    for x in np.cumsum([20, 45, 65, 70, 70, 70, 70, 50, 20]):  # up to 2 m/s
        assert [c.id for c in scene.show([fingertip(80 + x + 250j)])[0]] == [first.id]


def test_52_contacts_keep_their_ids():
    scene, owners = Scene(), {}
    homes = [complex(60 + 63 * (n % 13), 80 + 110 * (n // 13)) for n in range(52)]
    for step in range(30):
        places = [home + cmath.rect(18, step * 0.3 + n) for n, home in enumerate(homes)]
        contacts, _ = scene.show(map(fingertip, places))
        if step >= 2:
            assert len(contacts) == 52
        for contact in contacts:
            finger = np.abs(np.array(places) - place(contact)).argmin()
            assert owners.setdefault(contact.id, finger) == finger
    assert len(owners) == 52
