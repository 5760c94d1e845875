"""How true a calibration is, through a simulated lens and the real tracker."""

from _report import report  # isort: skip

import time

import cv2
import numpy as np

from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import open_hand
from shieldwall_sensor._calibration.surface import Surface
from shieldwall_sensor._calibration.targets import CalibrationSession
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.simulated_camera import SceneObject
from shieldwall_sensor._vision.tracker import Tracker
from support.lens import ORIENTATIONS, Lens, Person, calibrated


def calibrate(lens, tracked, miss=lambda number: 0):
    """The worst error anywhere on the surface, and how many targets it took."""
    tracker, targets = Tracker(Config()), CalibrationSession(Config())

    def track(pixels, now):
        return tracker.process(Image(pixels, now))

    asked = Person(targets, lens, track if tracked else None).touch_all(miss)
    return lens.worst_error(targets.calibration.mapping) if targets.calibration else np.inf, asked


def mapping_cost():
    """The time that placing four hands takes, as a share of the time that finding them takes."""
    lens, tracker, finding, placing = Lens(), Tracker(Config()), 0.0, 0.0
    surface = Surface(Config(), calibrated(lens).mapping, lens.size)
    for number in range(150):
        hands = [
            SceneObject(open_hand().placed(90 + 200 * n + number / 2 + 250j, 1.5)) for n in range(4)
        ]
        image = Image(lens.photograph(hands if number >= 30 else []), number / 30, surface.ignored)
        began = time.thread_time()
        state = tracker.process(image)
        found = time.thread_time()
        surface.place(*state)
        if number >= 30:
            finding, placing = finding + found - began, placing + time.thread_time() - found
    return placing / finding


def main():
    cv2.setNumThreads(1)
    runs = [calibrate(Lens(*way), tracked=True) for way in ORIENTATIONS]
    report("worst error, barrel lens, 8 orientations", max(e for e, _ in runs), "mm", most=2)
    report("most touches needed", max(len(asked) for _, asked in runs), "touches")
    report("worst error, fisheye lens", calibrate(Lens(curve="fisheye"), True)[0], "mm", most=2)
    chance = np.random.default_rng(0)
    errors = [
        calibrate(Lens(*way), False, lambda _: complex(*chance.normal(0, 1, 2)))[0]
        for way in ORIENTATIONS * 3
    ]
    report("median worst error, fingers that miss by 1 mm each way", float(np.median(errors)), "mm")
    report("mapping four hands, against tracking them", mapping_cost(), "times")


if __name__ == "__main__":
    main()
