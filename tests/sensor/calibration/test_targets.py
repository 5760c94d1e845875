"""The calibration session, and the fit that follows it."""

import numpy as np
import pytest

from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Contact, Shield
from shieldwall_sensor._calibration.fitting import FitError, PointPairs, fit
from shieldwall_sensor._calibration.targets import IDLE_TIMEOUT, CalibrationSession
from support.lens import CURVES, ORIENTATIONS, TABLE, Lens, Person, in_mm

EVERY = list(range(1, 21))
PLACES = np.array(list(CalibrationSession(Config()).targets.values()))


def begin(lens=None, **config):
    targets = CalibrationSession(Config(**config))
    return targets, Person(targets, lens or Lens(1, mirrored=True))


def point_pairs(seen):
    return PointPairs(seen, PLACES, tuple(EVERY), (640, 480), TABLE)


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_every_orientation_is_true_to_the_edges(orientation, curve):
    targets, person = begin(Lens(*orientation, curve))
    assert person.touch_all() == EVERY
    assert person.lens.worst_error(targets.calibration.mapping) < 0.5
    assert targets.calibration.orientation(TABLE).startswith("mirrored") == orientation[1]


@pytest.mark.parametrize(("bad", "miss"), [(1, 9), (8, 7j), (16, -40), (20, -300j)])
def test_a_bad_point_is_repeated_alone(bad, miss):
    targets, person = begin()
    misses = {bad: miss}
    assert person.touch_all(lambda number: misses.pop(number, 0)) == [*EVERY, bad]
    assert person.lens.worst_error(targets.calibration.mapping) < 0.5


@pytest.mark.parametrize("region", [((0.45, 0), (1, 1)), ((0, 0), (0.55, 0.55))])
def test_one_of_several_cameras_is_calibrated_within_its_region(region):
    targets = CalibrationSession(Config(), region)
    (left, top), (right, bottom) = region
    for at in (*targets.targets.values(), *targets.buttons.values()):
        assert left < at.real < right and top < at.imag < bottom
    person = Person(targets, Lens(1, mirrored=True))
    assert person.touch_all() == list(targets.targets)
    person.press("Save")
    assert targets.phase == "saved"


def test_a_point_that_stays_bad_is_shown_with_its_error():
    targets, person = begin()
    assert person.touch_all(lambda number: 12 * (number == 8)) == [*EVERY, 8, 8]
    worst = max(targets.calibration.points, key=lambda point: point.error_mm)
    assert worst.number == 8 and worst.error_mm > 6


def test_the_review_is_operated_by_touch():
    targets, person = begin()
    person.touch_all()
    person.touch(in_mm(targets.targets[7]))
    assert person.touch_all() == [7]
    person.press("Redo")
    assert person.touch_all() == EVERY
    person.touch(100 + 250j)
    assert targets.phase == "reviewing"
    person.press("Save")
    assert targets.phase == "saved"


def test_cancel_and_walking_away_both_end_it():
    targets, person = begin()
    person.touch_all()
    person.press("Cancel")
    assert targets.phase == "cancelled"
    targets, person = begin()
    person.wait(IDLE_TIMEOUT + 1)
    assert targets.phase == "cancelled" and "no touch" in targets.reason


def test_only_one_still_finger_on_a_new_spot_counts():
    targets, person = begin()
    first = in_mm(targets.targets[1])
    person.hold(0.3, first)
    person.wait(0.2)
    person.hold(1.5, first, first + 90)
    assert targets.crowded and targets.current == 1
    person.hold(5, first)
    person.hold(2, first)  # the same finger, under a new id
    assert targets.current == 2


def test_a_contact_that_was_there_from_the_start_is_ignored():
    targets, ghost = CalibrationSession(Config()), Contact(1, 0.5, 0.5)
    for step in range(120):
        finger = [Contact(2, 0.1, 0.1)] * (step > 90)
        targets.update(step / 15, (640, 480), (ghost, *finger))
    assert targets.touched == {1: 0.1 + 0.1j}


def test_a_wrist_that_presses_too_is_not_taken_for_the_finger():
    targets = CalibrationSession(Config())
    hand = Shield(
        9, np.array([(0.1, 0.08), (0.16, 0.25), (0.15, 0.35), (0.05, 0.35), (0.04, 0.25)])
    )
    contacts = Contact(1, 0.1, 0.33, hand=9), Contact(2, 0.1, 0.1, hand=9)
    for step in range(60):
        targets.update(step / 15, (640, 480), contacts * (step > 30), (hand,))
    assert targets.touched == {1: 0.1 + 0.1j}


@pytest.mark.parametrize("orientation", [(0, False), (1, True)])
def test_once_two_targets_are_known_a_second_contact_does_no_harm(orientation):
    targets, person = begin(Lens(*orientation))
    for number, place in targets.targets.items():
        person.hold(1.2, *[in_mm(place) + 50 + 60j] * (number > 2), in_mm(place))
        person.wait(0.3)
    assert person.lens.worst_error(targets.calibration.mapping) < 0.5
    person.hold(1.2, 400 + 330j, in_mm(targets.buttons["Save"]))
    assert targets.phase == "saved"


def test_a_target_that_the_camera_cannot_see_is_left_out():
    targets, person = begin()
    for number in range(1, 5):
        person.touch(in_mm(targets.targets[number]))
    person.wait(13)
    assert person.touch_all() == EVERY[5:]
    assert targets.skipped == {5} and len(targets.calibration.points) == 19


def test_no_target_lies_in_a_mask():
    targets, _ = begin(sensor={"masks": [[[0, 0], [0.1, 0.5]]]})
    assert len(targets.targets) == 18


def test_touches_at_random_are_refused_and_can_be_begun_again():
    targets, person = begin()
    chance = np.random.default_rng(1)
    for _ in range(60):
        if targets.phase == "touching":
            person.touch(in_mm(complex(*chance.random(2))))
    assert targets.phase == "refused" and targets.calibration is None
    person.touch(400 + 200j)
    assert targets.current == 1


@pytest.mark.parametrize(
    ("seen", "reason"),
    [
        (np.full(20, 0.5 + 0.5j), "one spot"),
        (np.linspace(0.1 + 0.1j, 0.9 + 0.8j, 20), "one line"),
        (PLACES[[1, 0, *range(2, 20)]], "point [12] is"),
    ],
)
def test_a_degenerate_fit_is_refused_with_its_reason(seen, reason):
    with pytest.raises(FitError, match=reason):
        fit(point_pairs(seen))


def test_a_bent_mirror_is_followed_where_no_lens_explains_it():
    class Bent(Lens):
        def see(self, mm):
            return super().see(mm + 5j * np.sin(mm.real / 150))

    mapping, _ = fit(point_pairs(Bent().see(in_mm(PLACES))))
    assert Bent().worst_error(mapping) < 2
