import numpy as np
import pytest

from shieldwall._config.schema import Config
from shieldwall_sensor._core.fingertips import Fingertips
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._simulator.canvas import Canvas, Dice
from shieldwall_sensor._simulator.faults import photograph
from shieldwall_sensor._simulator.hands import draw_hand, random_pose
from shieldwall_sensor._simulator.objects import draw_object
from shieldwall_sensor._simulator.rigs import random_rig
from shieldwall_sensor._training.examples import example
from shieldwall_sensor._vision import encoding
from shieldwall_sensor._vision.tracker import Tracker

SHAPE, SCALE = (120, 120), 0.38  # pixels a millimetre
CONFIG = Config(
    table={"width_mm": SHAPE[1] / SCALE, "height_mm": SHAPE[0] / SCALE},
    tracker={"polarity": "bright", "fingertip_mm": 16},
)


def track(draw, seed):
    """Return the truth of a picture on a random, calibrated rig, and what the tracker finds."""
    dice, canvas = Dice(77, seed), Canvas(SHAPE, SCALE)
    rig = random_rig(dice, SCALE)
    seen = Fingertips(width=16 * SCALE / SHAPE[1], sign=1, contrast=min(0.8 * rig.contrast, 215))
    tracker = Tracker(CONFIG, seen)
    draw(canvas, dice, rig)
    empty = [dice.numpy.normal(0, rig.noise, SHAPE) for _ in range(9)]
    for n, light in enumerate(empty + [photograph(canvas, dice, rig)] * 2):
        state = tracker.process(Image((light + 40).round().clip(0, 255).astype(np.uint8), n / 30))
    return canvas, *state


def hand(pose):
    def draw(canvas, dice, rig):
        draw_hand(canvas, dice, rig, random_pose(dice, rig, pose), 60 + 60j, dice.direction())

    return draw


def test_the_same_seed_gives_the_same_example():
    assert all(map(np.array_equal, example(5, 3), example(5, 3)))
    assert not np.array_equal(example(5, 3)[0], example(5, 4)[0])


def test_examples_are_finite_and_mark_each_tip_where_it_is():
    tips = 0
    for number in range(60):
        planes, wanted = example(9, number, lookalike=number % 5 == 0)
        assert np.isfinite(planes).all() and np.isfinite(wanted).all()
        peaks = wanted[encoding.TIP] == 1
        assert (np.abs(wanted[encoding.OFFSET][:, peaks]) <= 0.66).all()
        tips += peaks.any()
    assert tips > 10


@pytest.mark.parametrize("pose", ["flat", "tips", "point", "pinch"])
def test_pressed_tips_are_found_on_any_rig(pose):
    right = total = 0
    for seed in range(20):
        canvas, contacts, _ = track(hand(pose), seed)
        found = [complex(c.x * SHAPE[1] - 0.5, c.y * SHAPE[0] - 0.5) for c in contacts]
        right += sum(any(abs(at - tip.at) < tip.radius for at in found) for tip in canvas.tips)
        total += len(found) + len(canvas.tips)
    assert 2 * right / total > 0.85


@pytest.mark.parametrize(("pose", "most"), [("hover", 3), ("fist", 14)])
def test_most_hovering_fingers_and_knuckles_do_not_press(pose, most):
    assert sum(len(track(hand(pose), seed)[1]) for seed in range(20)) <= most  # of 100


@pytest.mark.parametrize("name", ["pen", "phone", "round", "stone"])
def test_objects_are_shields_and_seldom_press(name):
    results = [track(lambda *a: draw_object(*a, 60 + 60j, name), seed) for seed in range(20)]
    assert sum(bool(contacts) for _, contacts, _ in results) <= 1
    assert sum(bool(shields) for _, _, shields in results) >= 17
