import json
import math
import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall._config.source_config import SourceConfig
from shieldwall._geometry.motion import to_points
from shieldwall._geometry.silhouettes import mug, open_hand, pointing_hand, ruler
from shieldwall._protocol.frame import Contact, Frame, Shield, decode_frame, encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._pipeline.feeds import open_feeds
from shieldwall_sensor._pipeline.fusion import Fusion
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._pipeline.runner import Runner
from shieldwall_sensor._sources.names import places_of
from shieldwall_sensor._sources.simulated_camera import SceneObject, SimulatedCamera
from support.processes import assert_refused, shieldwall
from support.tuio import TABLE, behind_lengths, cursors, objects, places, send

LEFT, RIGHT = [[0, 0], [0.5, 1]], [[0.5, 0], [1, 1]]


@pytest.fixture
def log(tmp_path):
    packets = cursors(1, {1: (0.2, 0.1)}), objects(1, {2: (5, 0.5, 0.5, 0.3)})
    (tmp_path / "log.osc").write_bytes(behind_lengths(*packets))
    return tmp_path / "log.osc"


@pytest.mark.parametrize(
    ("rotation", "mirror", "at", "angle"),
    [
        (0, False, (0.6, 0.1), 0.3),
        (90, False, (0.95, 0.2), 0.3 + math.pi / 2),
        (180, False, (0.9, 0.9), 0.3 - math.pi),
        (270, False, (0.55, 0.8), 0.3 - math.pi / 2),
        (0, True, (0.9, 0.1), math.pi - 0.3),
        (90, True, (0.95, 0.8), -math.pi / 2 - 0.3),
    ],
)
def test_a_source_is_turned_into_its_region_with_true_sizes(log, rotation, mirror, at, angle):
    place = {"source": f"tuio:{log}", "region": RIGHT, "rotation": rotation, "mirror": mirror}
    config = Config(sensor={"sources": [place]})
    [frame] = open_feeds(places_of(config, [str(log)]), config)[0].track()
    assert places(frame) == [at] and frame.shields[0].angle == pytest.approx(angle)
    assert shapely.Polygon(frame.shields[0].outline * TABLE).area == pytest.approx(3600)


def test_masks_apply_to_touch_sources(log):
    config = Config(sensor={"source": str(log), "masks": [[[0, 0], [0.3, 0.3]]]})
    [frame] = open_feeds(places_of(config), config)[0].track()
    assert frame.shields and not frame.contacts


@pytest.mark.parametrize(
    ("source", "flags", "expected"),
    [
        ("demo", None, [("tuio:3333", 180)]),
        ("tuio", None, [("tuio", 180)]),
        ("tuio:4444", None, [("tuio:4444", 0), ("tuio:3333", 180)]),
        ("tuio:4444", ["demo", "tuio:127.0.0.1:3333"], [("demo", 0), ("tuio:127.0.0.1:3333", 180)]),
    ],
)
def test_flags_choose_the_sources_and_the_config_places_them(source, flags, expected):
    config = Config(
        sensor={"source": source, "sources": [{"source": "tuio:3333", "rotation": 180}]}
    )
    assert [(place.source, place.rotation) for place in places_of(config, flags)] == expected


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (
            'source = "demo"\nrotation = 100',
            r"entry 2 of sensor.sources: rotation = 100: did you mean 90",
        ),
        ('source = "demo"\nregoin = 1', "regoin; did you mean region"),
        ('source = "demo"\nregion = [0, 0, 1, 1]', r"like \[\[0.0, 0.0\], \[0.5, 1.0\]\]"),
        ('source = "demo"\nregion = [[0, 0], [0, 1]]', "write it like"),
        ("mirror = true", "source is missing"),
    ],
)
def test_a_mistake_in_a_list_of_sources_is_named(tmp_path, lines, words):
    head = "[[sensor.sources]]\n"
    (tmp_path / "c.toml").write_text(f'{head}source = "demo"\n{head}{lines}')
    with pytest.raises(UserError, match=words):
        load_config(tmp_path / "c.toml")


def test_a_sources_failure_stops_the_sensor_and_a_hang_stops_its_heartbeat():
    class Hanging:
        name, origin, live = "hanging", "person", True

        def images(self):
            played.wait()
            raise UserError("broken")
            yield

    played, steps, heartbeats = threading.Event(), [], []
    feeds = [*open_feeds(places_of(Config()), Config()), ImageFeed(Hanging(), Config())]
    with pytest.raises(UserError, match="broken"):
        Runner(feeds, Config()).publish(
            threading.Event(),
            lambda step: steps.append(step) or (len(steps) > 6 and played.set()),
            lambda: heartbeats.append(1),
        )
    assert not heartbeats


class Part:
    """A camera that sees the table from `left` to `right`, upside down if so mounted."""

    origin, live = "replay", False

    def __init__(self, left, right, things, rate=30, delay=0.0, turned=False):
        self.name, self._things, self._times = (
            str(left),
            things,
            np.arange(delay, 3, 1 / rate).tolist(),
        )
        self._left, self._turned = left * TABLE[0], turned
        self._camera = SimulatedCamera(
            ((right - left) * TABLE[0], TABLE[1]), (round((right - left) * 640), 360)
        )
        self.place = SourceConfig(source="-", region=[[left, 0], [right, 1]], rotation=180 * turned)

    def images(self):
        for time in self._times:
            shapes = self._things(time - 0.5) if time > 0.5 else []
            pixels = self._camera.photograph(SceneObject(s.placed(-self._left, 0)) for s in shapes)
            yield Image(cv2.flip(pixels, -1) if self._turned else pixels, time)


def fused(things, overlap, rate=30):
    parts = Part(0, 0.5 + overlap, things), Part(0.5 - overlap, 1, things, rate, 0.011, True)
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


class Rig:
    """Two cameras' frames, given by hand. Their views meet at `seam`, and overlap from `start`."""

    def __init__(self, start=400, seam=480):
        self._blind = shapely.box(seam, 0, *TABLE), shapely.box(0, 0, start, TABLE[1])
        self._fusion, self.now = Fusion(TABLE), 0.0

    def step(self, *views):
        self.now += 1 / 30
        for number, things in enumerate(views):
            contacts = tuple(thing for thing in things if isinstance(thing, Contact))
            shields = tuple(thing for thing in things if not isinstance(thing, Contact))
            frame = Frame("", 0, 0, self.now, "person", contacts, shields)
            state = self._fusion.take(number, frame, self._blind[number])
        return state


def tip(number, x, speed=0.0):
    return Contact(number, x / TABLE[0], 0.5, vx=speed / TABLE[0])


def test_cameras_that_disagree_hand_a_finger_over_without_a_jump():
    rig, path = Rig(), []
    for x in range(380, 500, 2):
        [contact], _ = rig.step([tip(1, x)] * (x < 480), [tip(1, x + 10)] * (x + 10 > 400))
        path.append(contact.x * TABLE[0])
    assert contact.id == 1 and np.diff(path).max() < 3


def test_a_finger_keeps_its_id_across_views_that_only_abut_but_lifts_at_once_elsewhere():
    rig = Rig(440, 440)
    seen = [
        rig.step([tip(1, x, 300)] * (x < 435), [tip(9, x, 300)] * (x > 455))
        for x in range(400, 520, 10)
    ]
    assert {tuple(c.id for c in contacts) for contacts, _ in seen} == {(1,)}
    assert rig.step([], []) == ((), ())


def test_two_fingers_side_by_side_in_the_overlap_stay_two():
    contacts, _ = Rig().step([tip(1, 430), tip(2, 446)], [tip(1, 449), tip(2, 433)])
    assert [contact.x * TABLE[0] for contact in contacts] == pytest.approx([431.5, 447.5], abs=1)


def test_a_silent_cameras_touches_lift_and_the_other_goes_on():
    rig = Rig()
    rig.step([tip(1, 100)], [tip(1, 800)])
    states = [rig.step([tip(1, 100)]) for _ in range(20)]
    assert sum(state is None for state in states) <= 1 and len(states[-1][0]) == 1


def test_joined_shields_keep_their_holes_tags_and_flow_and_two_tags_stay_apart():
    cup, rig = mug().placed(440 + 100j, 0).shield(1, TABLE), Rig(440, 440)
    halves = [ruler(100).placed(x + 300j, 0).shield(2, TABLE) for x in (388, 492)]
    left, right = (replace(half, flow=np.full((4, 2), 0.1)) for half in halves)
    _, (whole, stick) = rig.step([cup, left], [cup, replace(right, tag=3, angle=1.0)])
    assert len(whole.holes) == 1 and (stick.tag, stick.angle) == (3, 1.0)
    assert np.ptp(stick.outline[:, 0]) * TABLE[0] == pytest.approx(204)
    assert stick.flow.shape == stick.outline.shape
    assert len(rig.step([replace(left, tag=4)], [replace(right, tag=3)])[1]) == 2


_OUTLINES = st.lists(st.tuples(st.floats(0.4, 0.6), st.floats(0.4, 0.6)), min_size=3, max_size=6)


@given(st.lists(_OUTLINES, min_size=2, max_size=4))
def test_crossed_and_flat_outlines_fuse_into_a_frame_that_can_be_sent(outlines):
    shields, rig = [Shield(n, np.array(outline)) for n, outline in enumerate(outlines)], Rig()
    rig.step([], [])
    _, joined = rig.step(shields[::2], shields[1::2])
    assert decode_frame(encode_frame(Frame("", 0, 0, 0, shields=joined))).shields


def test_run_plays_several_sources_in_their_regions(processes, port, log, tmp_path):
    (tmp_path / "c.toml").write_text(
        f'[tuio]\nhold_seconds = 600\n[[sensor.sources]]\nsource = "tuio:{port}"\nregion = {LEFT}\n'
    )
    flags = "--source", f"tuio:{port}", "--source", log, "--config", tmp_path / "c.toml"
    run = processes.start("run", "--no-display", *flags)
    processes.wait_for_status(lambda status: len(status["sources"]) == 2)
    send(port, cursors(1, {1: (0.1, 0.1), 2: (0.9, 0.9)}))
    processes.wait_for_status(lambda status: status["contacts"] == 3)
    assert processes.interrupt(run) == 0


def test_track_names_each_of_several_sources_and_draws_them(log, tmp_path):
    (tmp_path / "c.toml").write_text(
        "".join(
            f'[[sensor.sources]]\nsource = "tuio:log.osc"\nregion = {r}\n' for r in (LEFT, RIGHT)
        )
    )
    flags = "--json", "--render", tmp_path / "seen", "--config", tmp_path / "c.toml"
    lines = [json.loads(line) for line in shieldwall("track", log, log, *flags).stdout.splitlines()]
    assert [line["contacts"][0]["x"] for line in lines] == [0.1, 0.6]
    assert lines[0]["source"] != lines[1]["source"] and any((tmp_path / "seen").iterdir())


def test_raw_images_cannot_be_recorded_of_a_source_that_has_none(log, tmp_path):
    assert_refused(shieldwall("track", log, "--record", tmp_path / "raw.mcap"), "run --record")
