"""Mapping contacts and shields from the image onto the table."""

import cmath
from functools import cache

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._config.schema import Config
from shieldwall._geometry.motion import stretched, to_complex, to_points
from shieldwall._geometry.silhouettes import mug, open_hand
from shieldwall._protocol.frame import Contact, Frame, Shield
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_sensor._calibration.surface import Surface
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._sources.simulated_camera import SceneObject
from support.lens import ORIENTATIONS, TABLE, Lens, calibrated, in_mm

MASK = {"masks": [[[0.5, 0], [1, 0.3]], [[0, 1], [0.2, 1], [0, 0.6]]]}


@cache
def surface_of(orientation, masked=False):
    lens = Lens(*orientation)
    config = Config(sensor=MASK if masked else {})
    return lens, Surface(config, calibrated(lens).mapping, lens.size)


def velocity(lens, mm, speed):
    return (lens.see(mm + speed * 1e-4) - lens.see(mm)) / 1e-4


def contact_at(lens, mm):
    at = complex(lens.see(mm))
    return Contact(1, at.real, at.imag)


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_a_finger_keeps_its_place_size_speed_and_direction(orientation):
    lens, surface = surface_of(orientation)
    mm, speed, angle = 90 + 400j, 300 - 120j, 0.7
    at, moving = complex(lens.see(mm)), complex(velocity(lens, mm, speed))
    way = stretched(velocity(lens, mm, cmath.rect(1, angle)), surface.image_mm)
    rim = stretched(lens.see(mm + 8 * np.exp(1j * np.linspace(0, 6.28, 60))), lens.size)
    size = 2 * np.sqrt(shapely.Polygon(to_points(rim)).area / np.pi) / lens.size[0]
    seen = Contact(4, at.real, at.imag, size, moving.real, moving.imag, cmath.phase(way))
    (placed,), _ = surface.place((seen,), ())
    assert abs(in_mm(complex(placed.x, placed.y)) - mm) < 0.5
    assert abs(in_mm(complex(placed.vx, placed.vy)) - speed) < 3
    assert placed.angle == pytest.approx(angle, abs=0.02)
    assert placed.size * TABLE[0] == pytest.approx(16, rel=0.05)


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_a_turning_mug_keeps_its_outline_hole_spin_and_flow(orientation):
    lens, surface = surface_of(orientation)
    centre, mirrored = 700 + 150j, orientation[1]
    shape, drift = mug().placed(centre, 1), complex(velocity(lens, centre, 100))
    flow = velocity(lens, shape.outline, 2j * (shape.outline - centre))
    outline, hole = (to_points(lens.see(ring)) for ring in (shape.outline, *shape.holes))
    seen = Shield(2, outline, (hole,), drift.real, drift.imag, 2 - 4 * mirrored, to_points(flow))
    _, (placed,) = surface.place((), (seen,))
    ring, order = in_mm(to_complex(placed.outline)), 1 - 2 * mirrored
    assert np.abs(ring - shape.outline[::order]).max() < 0.5
    assert np.abs(in_mm(to_complex(placed.holes[0])) - shape.holes[0][::order]).max() < 0.5
    assert np.abs(in_mm(to_complex(placed.flow)) - 2j * (ring - centre)).max() < 2
    assert abs(in_mm(complex(placed.vx, placed.vy)) - 100) < 3 and placed.spin == 2
    assert shapely.LinearRing(placed.outline).is_ccw == shapely.LinearRing(outline).is_ccw


@pytest.mark.parametrize(
    ("mm", "counts"),
    [
        (400 + 250j, True),
        (1 + 100j, True),
        (-25 + 99j, False),
        (700 + 60j, False),
        (30 + 460j, False),
    ],
)
def test_what_is_off_the_surface_or_in_a_mask_is_ignored(mm, counts):
    lens, surface = surface_of((1, True), masked=True)
    seen = contact_at(lens, mm)
    outline = to_points(lens.see(mm + np.array([9, 9j, -9, -9j])))
    contacts, shields = surface.place((seen,), (Shield(1, outline),))
    assert len(contacts) == len(shields) == counts
    assert surface.ignored[int(seen.y * lens.size[1]), int(seen.x * lens.size[0])] == 255 * (
        not counts
    )


def test_masks_need_no_calibration():
    surface = Surface(Config(sensor=MASK), None, (320, 240))
    contacts, _ = surface.place((Contact(1, 0.7, 0.1), Contact(2, 0.7, 0.5)), ())
    assert contacts == (Contact(2, 0.7, 0.5),)
    assert surface.ignored[24, 224] and not surface.ignored[120, 224]


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=3, max_size=8))
def test_anything_in_the_image_makes_a_frame_that_the_server_takes(points):
    _, surface = surface_of((0, False))
    ring = np.array(points)
    state = surface.place(
        (Contact(1, *points[0], 0.9, 500, -500, 1.0, 7),), (Shield(7, ring, flow=ring * 500),)
    )
    frame = decode_frame(encode_frame(Frame("camera", 0, 0, 0.0, "person", *state)))
    assert all(0 <= c.x <= 1 and 0 <= c.y <= 1 for c in frame.contacts)


def test_a_hand_seen_through_a_lens_on_its_side_lands_in_its_place():
    lens, hand = Lens(3, mirrored=True), SceneObject(open_hand().placed(250 + 150j, np.pi / 2))

    class Film:
        name, origin, live = "film", "replay", False

        def images(self):
            for number in range(45):
                yield Image(lens.photograph([hand] * (number > 30)), number / 30)

    first, *_, last = ImageFeed(Film(), Config(), calibrated(lens)).track()
    for tip, direction in hand.shape.tips:
        (contact,) = (c for c in last.frame.contacts if abs(in_mm(complex(c.x, c.y)) - tip) < 3)
        assert contact.angle == pytest.approx(direction, abs=0.5)
    assert first.image.ignored is last.image.ignored
