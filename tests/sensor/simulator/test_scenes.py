import numpy as np
import pytest

from shieldwall_sensor._training.examples import example
from shieldwall_sensor._vision import encoding
from support.rigs import fingertip_f1, hand, thing, track


def test_the_same_seed_gives_the_same_example():
    assert all(map(np.array_equal, example(5, 3), example(5, 3)))
    assert not np.array_equal(example(5, 3)[0], example(5, 4)[0])


def test_examples_are_finite_and_mark_each_tip_where_it_is():
    tips = 0
    for number in range(60):
        planes, wanted = example(9, number)
        assert np.isfinite(planes).all() and np.isfinite(wanted).all()
        peaks = wanted[encoding.TIP] == 1
        assert (np.abs(wanted[encoding.OFFSET][:, peaks]) <= 0.66).all()
        tips += peaks.any()
    assert tips > 10


@pytest.mark.parametrize("pose", ["flat", "tips", "point", "pinch"])
def test_pressed_tips_are_found_on_any_rig(pose):
    assert fingertip_f1(pose, range(60)) > 0.85


@pytest.mark.parametrize(("pose", "most"), [("hover", 3), ("fist", 14)])
def test_most_hovering_fingers_and_knuckles_do_not_press(pose, most):
    assert sum(len(track(hand(pose), seed)[1]) for seed in range(20)) <= most  # of 100


@pytest.mark.parametrize("name", ["pen", "phone", "round", "stone"])
def test_objects_are_shields_and_seldom_press(name):
    results = [track(thing(name), seed) for seed in range(60)]
    assert sum(bool(contacts) for _, contacts, _ in results) <= 3
    assert sum(bool(shields) for _, _, shields in results) >= 48  # some are too faint to see
