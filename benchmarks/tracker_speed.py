"""The tracker's cost on one thread and default settings, from image to encoded frame.

    python benchmarks/tracker_speed.py [CHECKOUT]

CHECKOUT is a copy of release 0.1.0, to compare with in the same run. The footage is
camera/video_test2.avi under SHIELDWALL_TEST_DATA, by default ../shared/data.
"""

import cmath
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _report import report  # isort: skip
import cv2
import numpy as np

from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import open_hand
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.files import Video
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera
from shieldwall_sensor._vision.tracker import Tracker
from support.footage import default_folder

RUNS, TURN = 3, 50  # the two trackers take turns of so many images, so that both meet the same load
RELEASE = """
import sys, time, cv2, numpy
from shieldwall_sensor._tracker import Config, Image, Tracker
from shieldwall._frame import Frame, encode_frame
cv2.setNumThreads(1)
film, rate = numpy.load(sys.argv[1]), float(sys.argv[2])
for line in sys.stdin:
    first, last = map(int, line.split())
    tracker = tracker if first else Tracker(Config())
    began = time.thread_time()
    for n, pixels in enumerate(film[first:last], first):
        encode_frame(Frame("b", 0, 0, 0.0, "replay", *tracker.process(Image(pixels, n / rate))))
    print(time.thread_time() - began, flush=True)
"""


def seconds(tracker: Tracker, images: list[Image]) -> float:
    began = time.thread_time()
    for image in images:
        encode_frame(Frame("b", 0, 0, 0.0, "replay", *tracker.process(image)))
    return time.thread_time() - began


def against_release(images: list[Image], checkout: Path) -> tuple[float, float]:
    """Return the seconds an image of this tracker, and of the release's."""
    path = os.pathsep.join(str(checkout / part) for part in ("shared", "services"))
    ours = theirs = 0.0
    with tempfile.TemporaryDirectory() as folder:
        np.save(film := Path(folder, "film.npy"), [image.pixels for image in images])
        command = [sys.executable, "-c", RELEASE, film, str(1 / images[1].time)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}, **pipes) as release:
            for _ in range(RUNS):
                tracker = Tracker(Config())
                for first in range(0, len(images), TURN):
                    ours += seconds(tracker, images[first : first + TURN])
                    print(first, first + TURN, file=release.stdin, flush=True)
                    theirs += float(release.stdout.readline())
    return ours / RUNS / len(images), theirs / RUNS / len(images)


def ten_hands(resolution: tuple[int, int]) -> list[Image]:
    """Each hand circles at 60 mm/s in its own phase, and turns."""
    camera = SimulatedCamera(Config().size, resolution)
    homes = [complex(95 + 172 * (n % 5), 110 + 250 * (n // 5)) for n in range(10)]
    scenes = [[]] * 10 + [
        [
            SceneObject(open_hand().placed(home + cmath.rect(8, step / 8 + n), 1.57 + step / 500))
            for n, home in enumerate(homes)
        ]
        for step in range(140)
    ]
    return [Image(camera.photograph(things), n / 60) for n, things in enumerate(scenes)]


def main() -> None:
    cv2.setNumThreads(1)
    if not (clip := default_folder() / "video_test2.avi").exists():
        print(f"no footage at {clip}; set SHIELDWALL_TEST_DATA")
    elif len(sys.argv) > 1:
        ours, theirs = against_release(list(Video(clip).images()), Path(sys.argv[1]))
        report(f"{clip.name}: an image", 1000 * ours, "ms")
        report(f"{clip.name}: over the release's", ours / theirs, "times", most=1)
    else:
        images = list(Video(clip).images())
        report(
            f"{clip.name}: an image", 1000 * seconds(Tracker(Config()), images) / len(images), "ms"
        )
    for width, height in ((960, 540), (1920, 1080)):
        images, tracker = ten_hands((width, height)), Tracker(Config())
        seconds(tracker, images[:30])
        cost = 1000 * seconds(tracker, images[30:]) / len(images[30:])
        report(f"ten hands at {width}×{height}", cost, "ms", most=8.33 if width == 960 else None)


if __name__ == "__main__":
    main()
