import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Frame
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._vision.tracker import Tracker

pytestmark = pytest.mark.filterwarnings("error")


def picture(kind, shape, random):
    if kind == "noise":
        return random.integers(256, size=shape, dtype=np.uint8)
    if kind in ("blots", "dots"):
        pixels = np.full(shape, 40, np.uint8)
        for _ in range(12 if kind == "blots" else pixels.size // 500):
            centre = random.integers(shape[::-1]).tolist()
            radius = int(random.integers(1, 60)) if kind == "blots" else 3
            cv2.circle(pixels, centre, radius, int(random.integers(256)), -1)
        return pixels
    return np.full(shape, {"black": 0, "grey": 40, "white": 255}[kind], np.uint8)


def check(tracker, image):
    frame = Frame("test", 0, 0, 0.0, "person", *tracker.process(image))
    shields = {shield.id for shield in decode_frame(encode_frame(frame)).shields}
    assert all(contact.hand in {None, *shields} for contact in frame.contacts)
    return frame


sides = st.sampled_from([1, 2, 15, 16, 17, 33, 120, 241, 641])
kinds = st.sampled_from(["noise", "blots", "blots", "dots", "black", "grey", "white"])
shots = st.lists(st.tuples(kinds, st.sampled_from([0, 1e-9, 0.03, -5, 1e6])), max_size=6)


@settings(max_examples=40)
@given(st.lists(st.tuples(sides, sides, st.sampled_from([0, 0, 0.5, 1]), shots), max_size=2))
def test_any_images_give_frames_within_the_limits(films):
    tracker, random, time = Tracker(Config()), np.random.default_rng(0), 0.0
    for height, width, masked, film in films:
        ignored = np.zeros((height, width), np.uint8)
        ignored[: round(height * masked)] = 255
        for kind, interval in [("grey", 0.03)] * 3 + film:
            time += interval
            check(tracker, Image(picture(kind, (height, width), random), time, ignored))


def test_more_spots_than_a_frame_holds_are_cut_to_fit():
    tracker, empty = Tracker(Config()), np.full((400, 540), 40, np.uint8)
    spotted = empty.copy()
    for y, x in np.mgrid[12:390:24, 12:530:24].reshape(2, -1).T.tolist():
        cv2.circle(spotted, (x, y), 4, 200, -1)
    frames = [check(tracker, Image(p, n / 30)) for n, p in enumerate([empty] * 9 + [spotted] * 3)]
    assert len(frames[-1].contacts) > 150


def test_more_holes_than_a_frame_holds_are_cut_to_fit():
    config = Config(tracker={"fingertip_mm": 6}, table={"width_mm": 2500, "height_mm": 2500})
    tracker, empty = Tracker(config), np.full((620, 620), 40, np.uint8)
    sieves = empty.copy()
    for top, left in np.mgrid[15:500:120, 15:500:120].reshape(2, -1).T.tolist()[:24]:
        sieves[top : top + 98, left : left + 98] = 160
        for y, x in np.mgrid[5:90:19, 5:90:19].reshape(2, -1).T.tolist():
            sieves[top + y : top + y + 12, left + x : left + x + 12] = 40
    frames = [check(tracker, Image(p, n / 30)) for n, p in enumerate([empty] * 9 + [sieves] * 3)]
    assert sum(len(shield.holes) for shield in frames[-1].shields) > 450
