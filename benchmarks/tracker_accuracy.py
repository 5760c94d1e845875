"""The tracker on labelled footage, as filmed and as other tables might have filmed it.

    python benchmarks/tracker_accuracy.py [VARIANT ...]

The footage and its labels are in camera/ under SHIELDWALL_TEST_DATA, by default ../shared/data.
"""

import sys

from _report import report  # isort: skip
import cv2

from support.footage import VARIANTS, Footage, default_folder


def main() -> None:
    cv2.setNumThreads(1)
    if not default_folder().is_dir():
        sys.exit(f"no footage at {default_folder()}; set SHIELDWALL_TEST_DATA")
    footage = Footage(default_folder())
    print("Targets: F1 0.95, direction 15°, IoU 0.85, 5 ids, too many contacts in 2% of frames,")
    print("and 0 for the rest. A figure that falls short is marked with !")
    for name in sys.argv[1:] or VARIANTS:
        scores = footage.score(VARIANTS[name])
        figures = [figure for row in scores.values() for figure in row]
        report(f"{name}: figures met", sum(met for _, met in figures), least=len(figures))
        for subject, row in scores.items():
            print(f"  {subject[:28]:28}", ", ".join(text + "!" * (not met) for text, met in row))


if __name__ == "__main__":
    main()
