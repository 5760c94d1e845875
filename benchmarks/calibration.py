"""How true a calibration is, through a simulated lens and the real tracker."""

from _report import report  # isort: skip

import cv2
import numpy as np

from shieldwall._config import Config
from shieldwall_sensor._images import Image
from shieldwall_sensor._targets import Targets
from shieldwall_sensor._tracker import Tracker
from support.lens import ORIENTATIONS, Lens, Person


def calibrate(lens, tracked, miss=lambda number: 0):
    """The worst error anywhere on the surface, and how many targets it took."""
    tracker, targets = Tracker(Config()), Targets(Config())

    def track(pixels, now):
        return tracker.process(Image(pixels, now))[0]

    asked = Person(targets, lens, track if tracked else None).touch_all(miss)
    return lens.worst_error(targets.calibration.mapping) if targets.calibration else np.inf, asked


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


if __name__ == "__main__":
    main()
