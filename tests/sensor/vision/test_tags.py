"""Printed tags, from the sheet to the frame."""

import cmath
import math
import re
from functools import cache

import cv2
import numpy as np
import pytest

from shieldwall._config.schema import Config
from shieldwall._geometry.motion import to_complex
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall_sensor._core.images import Image
from shieldwall_sensor._output.tag_sheet import sheets
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from support.lens import ORIENTATIONS, TABLE, Lens, calibrated, in_mm
from support.processes import assert_refused, shieldwall

ON = Config(tags={"enabled": True})
DOTS = 20  # to the millimetre, on a sheet


@cache
def card(tag):
    """Cut from the sheet, at two pixels to the millimetre."""
    page = np.asarray(next(sheets("4x4_50", [tag], 48, "a4")).convert("L"))
    cut = page[8 * DOTS : 72 * DOTS, 9 * DOTS : 73 * DOTS]
    return cv2.resize(cut, (128, 128), interpolation=cv2.INTER_AREA)


def photograph(tags, lens=None, face_down=False, seed=0):
    """`tags` are (number, place in mm, the direction of the printed arrow)."""
    size = lens.size if lens else (640, 360)
    scene = np.full((2 * size[1], 2 * size[0]), 40, np.uint8)
    square = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) * 32
    for tag, at, angle in tags:
        mm = at + (square.conj() if face_down else square) * cmath.rect(1, angle)
        seen = lens.see(mm) if lens else mm.real / TABLE[0] + 1j * mm.imag / TABLE[1]
        corners = np.column_stack([seen.real, seen.imag]) * scene.shape[::-1] - 0.5
        paper = np.column_stack([square.real, square.imag]) * 2 + 63.5
        warp = cv2.getPerspectiveTransform(paper.astype("f4"), corners.astype("f4"))
        grey = (card(tag) * 0.45 + 35).astype(np.uint8)
        cv2.warpPerspective(grey, warp, scene.shape[::-1], scene, borderMode=cv2.BORDER_TRANSPARENT)
    blurred = cv2.GaussianBlur(cv2.resize(scene, size, interpolation=cv2.INTER_AREA), (0, 0), 0.7)
    return (blurred + np.random.default_rng(seed).normal(0, 1.5, blurred.shape)).astype(np.uint8)


class FakeSource:
    name, origin, live = "film", "person", False

    def __init__(self, moments, **camera):
        self._moments, self._camera = moments, camera

    def images(self):
        for n, tags in enumerate(self._moments):
            yield Image(photograph(tags, seed=n, **self._camera), n / 30)


def track(moments, config=ON, lens=None, face_down=False):
    feed = ImageFeed(
        FakeSource(moments, lens=lens, face_down=face_down), config, lens and calibrated(lens)
    )
    return [decode_frame(encode_frame(tracked.frame)) for tracked in feed.track()]


def assert_shows(frame, tags):
    shields = sorted(frame.shields, key=lambda shield: (shield.tag, shield.outline[0, 0]))
    assert [shield.tag for shield in shields] == [tag for tag, _, _ in tags]
    for shield, (_, at, angle) in zip(shields, tags, strict=True):
        corners = in_mm(to_complex(shield.outline))
        assert abs(corners.mean() - at) < 2
        assert abs(corners[0] - corners[1]) == pytest.approx(64, abs=3)
        assert abs(math.remainder(shield.angle - angle, math.tau)) < math.radians(2.5)


# Tag 8 is its own mirror image, so it depends on the others to tell which way it points.
TAGS = [(0, 120 + 110j, 0.0), (3, 450 + 260j, 2.2), (8, 740 + 380j, -1.0)]


@pytest.mark.parametrize("face_down", [False, True])
@pytest.mark.parametrize("orientation", [ORIENTATIONS[n] for n in (0, 1, 4, 7)])
def test_number_place_and_angle_come_through_any_camera_and_its_calibration(orientation, face_down):
    frames = track([[], TAGS, TAGS], lens=Lens(*orientation), face_down=face_down)
    assert_shows(frames[-1], TAGS)


def test_the_config_settles_a_mirror_that_a_symmetric_tag_cannot_reveal():
    config = Config(tags={"enabled": True, "mirrored": True})
    assert_shows(track([TAGS[2:]], config, face_down=True)[-1], TAGS[2:])


def test_tags_are_read_only_when_asked_for():
    last = track([[]] * 3 + [TAGS] * 6, Config())[-1]
    assert [shield.tag for shield in last.shields] == [None] * 3


def test_print_makes_no_fingers_and_no_second_shield():
    for frame in track([[]] * 3 + [TAGS] * 12)[3:]:
        assert_shows(frame, TAGS)
        assert not frame.contacts


def test_a_tag_keeps_its_id_as_it_moves_and_through_a_blink_and_then_goes():
    moving = [[(5, 200 + 10 * n + 250j, 0.1 * n)] for n in range(8)]
    frames = track([*moving[:4], [], *moving[5:], *[[]] * 9])
    tagged = [[s for s in frame.shields if s.tag is not None] for frame in frames]
    assert len({shield.id for (shield,) in tagged[:8]}) == 1
    assert tagged[7][0].vx * TABLE[0] == pytest.approx(300, rel=0.1)
    assert tagged[7][0].spin == pytest.approx(3, rel=0.2)
    assert not tagged[-1]


def test_two_copies_of_one_tag_are_two_shields_that_keep_their_ids():
    first, second = track(
        [[(2, 200 + 200j + d, 0), (2, 600 + 200j - d, 1)] for d in (-10j, 10j)]
    )  # they change their order in the image
    sides = [
        {s.id: s.outline[0, 0] < 0.5 for s in f.shields if s.tag == 2} for f in (first, second)
    ]
    assert sides[0] == sides[1]
    assert len(sides[0]) == 2


def test_a_tag_under_a_mask_is_ignored():
    config = Config(tags={"enabled": True}, sensor={"masks": [[[0, 0], [0.3, 0.5]]]})
    assert_shows(track([TAGS], config)[-1], TAGS[1:])


def test_the_sheet_holds_opencvs_own_markers_at_their_true_size():
    (page,) = sheets("5x5_100", [0, 7, 99], 35, "letter")
    known = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100)
    small = np.asarray(page.convert("L").reduce(4))
    quads, numbers, _ = cv2.aruco.ArucoDetector(known).detectMarkers(small)
    assert sorted(numbers.ravel()) == [0, 7, 99]
    for quad in quads:
        assert (quad[0, 1] - quad[0, 0]) * 4 / DOTS == pytest.approx([35, 0], abs=0.3)


def test_the_command_writes_pages_of_a4_and_overwrites_nothing(tmp_path):
    out = tmp_path / "tags.pdf"
    assert shieldwall("tags", out, "--ids", "0-11,20").returncode == 0
    pdf = out.read_bytes()
    boxes = np.array(re.findall(rb"MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", pdf), float)
    assert (boxes / 72 * 25.4).round(2).tolist() == [[210, 297]] * 2
    assert_refused(shieldwall("tags", out), "--overwrite")
    assert_refused(shieldwall("tags", out, "--overwrite", "--ids", "50"), "0 to 49")
    assert_refused(shieldwall("tags", out, "--overwrite", "--ids", "5-1"), "--ids")
    assert_refused(shieldwall("tags", out, "--overwrite", "--size", "200"), "145")
    assert out.read_bytes() == pdf
