"""Fusing several cameras into one source."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._config.schema import Config, SourceConfig
from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import mug, open_hand, pointing_hand, ruler
from shieldwall._protocol.frame import Contact, Frame, Shield
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._pipeline.fusion import Fusion
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._pipeline.runner import Runner
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera
from support.tuio import TABLE


class PartialCamera:
    """A camera that sees the table from `left` to `right`, upside down if so mounted."""

    origin, live = "replay", False

    def __init__(self, left, right, shapes_at, rate=30, delay=0.0, turned=False):
        self.name, self._shapes_at, self._times = (
            str(left),
            shapes_at,
            np.arange(delay, 3, 1 / rate).tolist(),
        )
        self._left, self._turned = left * TABLE[0], turned
        self._camera = SimulatedCamera(
            ((right - left) * TABLE[0], TABLE[1]), (round((right - left) * 640), 360)
        )
        self.place = SourceConfig(source="-", region=[[left, 0], [right, 1]], rotation=180 * turned)

    def images(self):
        for time in self._times:
            shapes = self._shapes_at(time - 0.5) if time > 0.5 else []
            pixels = self._camera.photograph(SceneObject(s.placed(-self._left, 0)) for s in shapes)
            yield Image(cv2.flip(pixels, -1) if self._turned else pixels, time)


def fused(shapes_at, overlap, rate=30):
    parts = (
        PartialCamera(0, 0.5 + overlap, shapes_at),
        PartialCamera(0.5 - overlap, 1, shapes_at, rate, 0.011, True),
    )
    steps = Runner(
        [ImageFeed(part, Config(), None, part.place) for part in parts], Config()
    ).track()
    frames = [step.frame for step in steps if step.frame]
    assert len({frame.source for frame in frames}) == 1
    return [frame for frame in frames if frame.time > 1]


@pytest.mark.parametrize(("overlap", "rate"), [(0.05, 30), (0.025, 60)])
@pytest.mark.parametrize("pointing", [-math.pi / 2, 0, math.pi])
def test_a_finger_dragged_across_the_seam_is_one_contact_with_one_id(overlap, rate, pointing):
    def at(time):
        return 200 + 200 * time + 200j

    frames = fused(lambda time: [pointing_hand().placed(at(time), pointing)], overlap, rate)
    assert len(frames) == pytest.approx(2 * rate, abs=3)
    ids = set()
    for frame in frames:
        gaps = {
            c: abs(complex(c.x * TABLE[0], c.y * TABLE[1]) - at(frame.time - 0.5))
            for c in frame.contacts
        }
        # The tracker may also take the fist's thumb for a tip, some 70 mm away.
        [contact], [hand] = [c for c, gap in gaps.items() if gap < 50], frame.shields
        assert gaps[contact] < 8 and contact.hand == hand.id
        ids.add((contact.id, hand.id))
    assert len(ids) == 1


@pytest.mark.parametrize("overlap", [0.025, 0.1])
def test_a_hand_on_the_seam_is_one_shield_with_five_fingers(overlap):
    hand = open_hand().placed(442 + 250j, -1.4)
    frame, truth = fused(lambda _: [hand], overlap)[-1], shapely.Polygon(to_points(hand.outline))
    [shield] = frame.shields
    seen = shapely.Polygon(shield.outline * TABLE)
    assert (seen & truth).area / (seen | truth).area > 0.85
    assert [contact.hand for contact in frame.contacts] == [shield.id] * 5


class TwoCameras:
    """Two cameras' frames, given by hand. Their views meet at `seam`, and overlap from `start`."""

    def __init__(self, start=400, seam=480):
        self._blind = shapely.box(seam, 0, *TABLE), shapely.box(0, 0, start, TABLE[1])
        self._fusion, self.now = Fusion(TABLE), 0.0

    def step(self, *views):
        self.now += 1 / 30
        for number, shapes_at in enumerate(views):
            contacts = tuple(thing for thing in shapes_at if isinstance(thing, Contact))
            shields = tuple(thing for thing in shapes_at if not isinstance(thing, Contact))
            frame = Frame("", 0, 0, self.now, "person", contacts, shields)
            state = self._fusion.take(number, frame, self._blind[number])
        return state


def tip(number, x, speed=0.0):
    return Contact(number, x / TABLE[0], 0.5, vx=speed / TABLE[0])


def test_cameras_that_disagree_hand_a_finger_over_without_a_jump():
    cameras, path = TwoCameras(), []
    for x in range(380, 500, 2):
        [contact], _ = cameras.step([tip(1, x)] * (x < 480), [tip(1, x + 10)] * (x + 10 > 400))
        path.append(contact.x * TABLE[0])
    assert contact.id == 1 and np.diff(path).max() < 3


def test_a_finger_keeps_its_id_across_views_that_only_abut_but_lifts_at_once_elsewhere():
    cameras = TwoCameras(440, 440)
    seen = [
        cameras.step([tip(1, x, 300)] * (x < 435), [tip(9, x, 300)] * (x > 455))
        for x in range(400, 520, 10)
    ]
    assert {tuple(c.id for c in contacts) for contacts, _ in seen} == {(1,)}
    assert cameras.step([], []) == ((), ())


def test_two_fingers_side_by_side_in_the_overlap_stay_two():
    contacts, _ = TwoCameras().step([tip(1, 430), tip(2, 446)], [tip(1, 449), tip(2, 433)])
    assert [contact.x * TABLE[0] for contact in contacts] == pytest.approx([431.5, 447.5], abs=1)


def test_a_silent_cameras_touches_lift_and_the_other_goes_on():
    cameras = TwoCameras()
    cameras.step([tip(1, 100)], [tip(1, 800)])
    states = [cameras.step([tip(1, 100)]) for _ in range(20)]
    assert sum(state is None for state in states) <= 1 and len(states[-1][0]) == 1


def test_joined_shields_keep_their_holes_tags_and_flow_and_two_tags_stay_apart():
    cup, cameras = mug().placed(440 + 100j, 0).shield(1, TABLE), TwoCameras(440, 440)
    halves = [ruler(100).placed(x + 300j, 0).shield(2, TABLE) for x in (388, 492)]
    left, right = (replace(half, flow=np.full((4, 2), 0.1)) for half in halves)
    _, (whole, stick) = cameras.step([cup, left], [cup, replace(right, tag=3, angle=1.0)])
    assert len(whole.holes) == 1 and (stick.tag, stick.angle) == (3, 1.0)
    assert np.ptp(stick.outline[:, 0]) * TABLE[0] == pytest.approx(204)
    assert stick.flow.shape == stick.outline.shape
    assert len(cameras.step([replace(left, tag=4)], [replace(right, tag=3)])[1]) == 2


_OUTLINES = st.lists(st.tuples(st.floats(0.4, 0.6), st.floats(0.4, 0.6)), min_size=3, max_size=6)


@given(st.lists(_OUTLINES, min_size=2, max_size=4))
def test_crossed_and_flat_outlines_fuse_into_a_frame_that_can_be_sent(outlines):
    shields, cameras = (
        [Shield(n, np.array(outline)) for n, outline in enumerate(outlines)],
        TwoCameras(),
    )
    cameras.step([], [])
    _, joined = cameras.step(shields[::2], shields[1::2])
    assert decode_frame(encode_frame(Frame("", 0, 0, 0, shields=joined))).shields
