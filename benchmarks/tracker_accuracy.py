"""The tracker on labelled footage, as filmed and as other tables might have filmed it.

    python benchmarks/tracker_accuracy.py [VARIANT ... | simulated]

The footage and its labels are in camera/ under SHIELDWALL_TEST_DATA, by default ../shared/data.
"""

import sys

from _report import report  # isort: skip
import cv2

from support.footage import VARIANTS, Footage, default_folder
from support.rigs import fingertip_f1, hand, thing, track

_RIGS = range(100, 300)  # not those of the tests


def simulated() -> None:
    print(f"One picture on each of {len(_RIGS)} simulated, calibrated rigs")
    for pose in "flat", "tips", "point", "pinch":
        print(f"  {pose:8} F1 {fingertip_f1(pose, _RIGS):.3f}")
    scenes = {pose: hand(pose) for pose in ("fist", "hover")}
    for name, draw in (scenes | {name: thing(name) for name in ("pen", "coin", "box")}).items():
        print(f"  {name:8} presses on {sum(bool(track(draw, seed)[1]) for seed in _RIGS)}")


def main() -> None:
    cv2.setNumThreads(1)
    if not default_folder().is_dir():
        sys.exit(f"no footage at {default_folder()}; set SHIELDWALL_TEST_DATA")
    footage = Footage(default_folder())
    print("Targets: F1 0.95, direction 15°, IoU 0.85, 5 ids, too many contacts in 2% of frames,")
    print("and 0 for the rest. A figure that falls short is marked with !")
    for name in sys.argv[1:] or [*VARIANTS, "simulated"]:
        if name == "simulated":
            simulated()
            continue
        scores = footage.score(VARIANTS[name])
        figures = [figure for row in scores.values() for figure in row]
        report(f"{name}: figures met", sum(met for _, met in figures), least=len(figures))
        for subject, row in scores.items():
            print(f"  {subject[:28]:28}", ", ".join(text + "!" * (not met) for text, met in row))


if __name__ == "__main__":
    main()
