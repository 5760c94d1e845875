"""Finding the size and the polarity of fingertips."""

import cmath

import pytest

from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import disc, pointing_hand
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera
from shieldwall_sensor._vision.tracker import Tracker


def film(tracker, width, scenes):
    """Return the contacts in each scene, through a camera that sees a tip `width` pixels wide.

    A scene is made from the middle of the table.
    """
    table = 640 * 17 / width, 480 * 17 / width
    camera = SimulatedCamera(table, (640, 480))
    shots = [[]] * 9 + [scene(complex(*table) / 2) for scene in scenes]
    images = (Image(camera.photograph(things), n / 30) for n, things in enumerate(shots))
    return [tracker.process(image)[0] for image in images][9:]


def pointing(shade, step=0):
    return lambda middle: [
        SceneObject(pointing_hand().placed(1.6 * middle + step, 0.6), shade=shade)
    ]


@pytest.mark.parametrize("shade", [62, -30])
@pytest.mark.parametrize("width", [5, 8, 20, 45, 100])
def test_fingertips_of_any_size_are_found_with_no_config(width, shade):
    (contact,) = film(Tracker(Config()), width, [pointing(shade, n) for n in range(-9, 1)])[-1]
    assert abs(complex((contact.x - 0.8) * 640, (contact.y - 0.8) * 480)) < 0.3 * width + 0.5
    assert contact.size * 640 == pytest.approx(width, rel=0.3)


def test_what_calibration_saw_tells_the_first_touch_from_a_faint_mark():
    first = Tracker(Config())
    film(first, 60, [pointing(-30, n) for n in range(10)])
    assert (first.fingertips.sign, first.fingertips.width * 640) == (-1, pytest.approx(60, rel=0.3))

    assert len(film(Tracker(Config(), first.fingertips), 60, [pointing(-30)] * 2)[-1]) == 1
    assert not any(film(Tracker(Config(), first.fingertips), 60, [pointing(-7)] * 4))


def test_a_given_size_is_used_from_the_first_touch():
    config = Config(table={"width_mm": 640 * 17 / 45, "height_mm": 480 * 17 / 45})
    scenes = [lambda middle: [SceneObject(disc(7.5).placed(middle, 0), shade=110)]] * 2
    assert len(film(Tracker(config), 45, scenes)[-1]) == 1


@pytest.mark.parametrize("radius", [22, 45])
def test_a_sliding_disc_is_not_taken_for_a_large_fingertip(radius):
    scenes = [
        lambda middle, n=n: [SceneObject(disc(radius).placed(middle + cmath.rect(120, n / 5), 0))]
        for n in range(40)
    ]
    assert not any(film(Tracker(Config()), 12, scenes))
