"""The tracker's cost on one thread, from image to encoded frame, against the plain chain.

The footage is camera/video_test2.avi under SHIELDWALL_TEST_DATA, by default ../shared/data.
"""

import statistics
import time
from collections.abc import Callable

from _report import report  # isort: skip
import cv2

from shieldwall._config.schema import Config
from shieldwall._geometry.silhouettes import open_hand
from shieldwall._protocol.frame import Frame, encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._sources.files import Video
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera
from shieldwall_sensor._vision.tracker import Tracker
from support.footage import NO_FLOW, default_folder

RUNS = 5
Chain = Callable[[Image], object]


def plain_chain(first: Image) -> Chain:
    """Subtract, blur and high-pass; threshold both images and outline what is left."""

    def step(image: Image) -> None:
        smooth = cv2.blur(cv2.subtract(image.pixels, first.pixels), (3, 3))
        for pixels in (smooth, cv2.subtract(smooth, cv2.blur(smooth, (29, 29)))):
            mask = cv2.threshold(pixels, 7, 255, cv2.THRESH_BINARY)[1]
            for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
                cv2.approxPolyDP(contour, 1.5, True)

    return step


def our_chain(config: Config) -> Chain:
    tracker = Tracker(config)
    return lambda image: encode_frame(Frame("b", 0, 0, 0.0, "replay", *tracker.process(image)))


def milliseconds(images: list[Image], *chains: Chain) -> list[float]:
    costs = []
    for chain in chains:
        began = time.thread_time()
        for image in images:
            chain(image)
        costs.append(1000 * (time.thread_time() - began) / len(images))
    return costs


def ten_hands(resolution: tuple[int, int]) -> list[Image]:
    camera = SimulatedCamera(NO_FLOW.size, resolution)
    places = [complex(95 + 172 * (n % 5), 110 + 250 * (n // 5)) for n in range(10)]
    scenes = [[]] * 10 + [
        [SceneObject(open_hand().placed(at + step * 0.4j, 1.57 + step * 0.002)) for at in places]
        for step in range(90)
    ]
    return [Image(camera.photograph(things), n / 60) for n, things in enumerate(scenes)]


def main() -> None:
    cv2.setNumThreads(1)
    if (clip := default_folder() / "video_test2.avi").exists():
        images = list(Video(clip).images())
        runs = [
            milliseconds(images, plain_chain(images[0]), our_chain(NO_FLOW)) for _ in range(RUNS)
        ]
        plain, ours = (statistics.median(column) for column in zip(*runs, strict=True))
        ratio = statistics.median(b / a for a, b in runs)
        report(f"{clip.name}: the plain chain", plain, "ms")
        report(f"{clip.name}: the tracker", ours, "ms")
        report(f"{clip.name}: the tracker over the plain chain", ratio, "times", most=1.7)
        report(f"{clip.name}: with optical flow", *milliseconds(images, our_chain(Config())), "ms")
    else:
        print(f"no footage at {clip}; set SHIELDWALL_TEST_DATA")
    costs = []
    for width, height in ((960, 540), (1920, 1080)):
        images = ten_hands((width, height))
        chains = our_chain(NO_FLOW), our_chain(Config())
        milliseconds(images[:30], *chains)
        cost, flowing = milliseconds(images[30:], *chains)
        costs.append(cost)
        report(f"ten hands at {width}×{height}", cost, "ms")
        report(f"ten hands at {width}×{height}, with optical flow", flowing, "ms")
    report("cost of four times the pixels", costs[1] / costs[0], "times", most=4)


if __name__ == "__main__":
    main()
