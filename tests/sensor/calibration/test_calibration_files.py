"""Our own calibration file, and Community Core Vision's."""

import json
import os
from functools import partial

import cv2
import numpy as np
import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._geometry.motion import to_complex
from shieldwall_sensor._calibration.calibration import (
    calibrated_sources,
    load_calibration,
    save_calibration,
)
from shieldwall_sensor._calibration.ccv import import_ccv
from shieldwall_sensor._pipeline.feeds import open_image_feed
from support.fake_camera import add_node
from support.lens import Lens, ccv_text, in_mm
from support.paths import CASES, GOLDEN

GOLDEN_FILE = GOLDEN / "calibration-1.json"
CALIBRATION = load_calibration(GOLDEN_FILE, ["camera:0"])


def test_the_golden_file_maps_as_it_always_has():
    assert Lens(0, mirrored=True).worst_error(CALIBRATION.mapping) < 1
    for point in CALIBRATION.points:
        assert CALIBRATION.mapping(to_complex(point.seen)) == pytest.approx(
            to_complex(point.target), abs=1e-5
        )


def test_it_is_written_as_the_golden_file_is(tmp_path):
    save_calibration(tmp_path / "c.json", ["camera:0"], CALIBRATION)
    assert (tmp_path / "c.json").read_text() == GOLDEN_FILE.read_text()


def test_each_source_keeps_its_own_and_a_failed_save_loses_none(tmp_path, monkeypatch):
    path = tmp_path / "c.json"
    for names in (["camera:0"], ["camera:1"], ["camera:eye", "camera:0"]):
        save_calibration(path, names, CALIBRATION)
    assert list(json.loads(before := path.read_text())["sources"]) == ["camera:1", "camera:eye"]

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="unchanged: No space"):
        save_calibration(path, ["camera:2"], CALIBRATION)
    assert path.read_text() == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["c.json", "c.json.bak"]


def test_a_new_file_has_the_usual_mode_and_an_old_one_keeps_its_mode_and_its_link(tmp_path):
    path, link, usual = tmp_path / "c.json", tmp_path / "link.json", tmp_path / "usual"
    usual.touch()
    save_calibration(path, ["camera:0"], CALIBRATION)
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    save_calibration(link, ["camera:1"], CALIBRATION)
    assert link.is_symlink() and load_calibration(path, ["camera:1"])
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("old", "new", "words", "replaceable"),
    [
        ('"version": 1', '"version": 2', "upgrade", False),
        ("shieldwall.calibration", "other", "not a Shieldwall calibration", False),
        ('"radial": [', '"radial": [NaN, 0], "x": [', "damaged.*radial", True),
        ('"sources": {', '"sources": ', "damaged", True),
    ],
)
def test_a_bad_file_is_refused_and_only_a_damaged_one_replaced(
    tmp_path, old, new, words, replaceable
):
    (path := tmp_path / "c.json").write_text(GOLDEN_FILE.read_text().replace(old, new))
    with pytest.raises(UserError, match=words):
        load_calibration(path, ["camera:0"])
    if replaceable:
        save_calibration(path, ["camera:0"], CALIBRATION)
        assert load_calibration(path, ["camera:0"]).points == CALIBRATION.points
    else:
        with pytest.raises(UserError, match=words):
            save_calibration(path, ["camera:0"], CALIBRATION)


def test_only_the_camera_that_was_calibrated_is_mapped(driver, tmp_path, caplog):
    add_node(tmp_path, "video0", "Eye", links=["by-id/eye"])
    add_node(tmp_path, "video1", "Laptop")
    cv2.imwrite(tmp_path / "1.png", np.zeros((480, 640), np.uint8))
    config = Config(sensor={"calibration": str(GOLDEN_FILE)})
    assert open_image_feed(f"camera:{tmp_path}/dev/v4l/by-id/eye", config).calibration
    assert not caplog.messages
    for other in ("demo", str(tmp_path / "1.png"), "camera:1"):
        assert open_image_feed(other, config).calibration is None
    assert "video1 is not calibrated" in caplog.text


def test_another_shape_of_image_is_refused_and_a_moved_picture_warned_of(driver, caplog):
    sensor = {"calibration": str(GOLDEN_FILE)}
    feed = open_image_feed("camera:0", Config(sensor=sensor, camera={"height": 360}))
    with pytest.raises(UserError, match="calibrated at 640×480 and now gives 640×360"):
        next(feed.track())
    open_image_feed("camera:0", Config(sensor=sensor, display={"rotation": 180}))
    assert "have changed since camera:0 was calibrated" in caplog.text


def test_ccvs_real_calibration_loads_mirrored(real_data):
    calibration = import_ccv(real_data / "calibration/ccv15_calibration.xml", Config())
    assert calibration.image == (640, 480)
    corners = calibration.mapping(to_complex([(613.74, 54.0), (47.7, 423.03)], (1 / 640, 1 / 480)))
    assert np.abs(in_mm(corners - [0.014 + 0.039j, 0.975 + 0.991j])).max() < 0.1


def test_ccvs_failed_calibration_is_refused(real_data):
    with pytest.raises(UserError, match=r"points 1, 2, 4.*one spot"):
        import_ccv(real_data / "calibration/tbeta_degenerate_calibration.xml", Config())


def test_an_import_follows_the_image_size_and_the_displays_rotation(tmp_path):
    (path := tmp_path / "calibration.xml").write_text(ccv_text(Lens(), 0.5), "utf-16")
    upright = import_ccv(path, Config())
    assert upright.image == (320, 240) and Lens().worst_error(upright.mapping) < 1
    turned = import_ccv(path, Config(display={"rotation": 90}))
    screens_top_right = Lens().see(np.array([885 + 0j]))
    assert abs(turned.mapping(screens_top_right)[0]) < 0.005


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("</SCREEN>", "", "not whole XML"),
        ("SCREEN", "CONFIG", "not CCV's"),
        ("<GRIDX>4", "<GRIDX>5", "20 points, and its grid needs 24"),
        ("<GRIDX>4", "<GRIDX>0", "grid of 0"),
        ("<X>", "<X>-1.#IND", "not a number"),
        ("<lrx>0.98", "<lrx>0.02", "bounding box"),
    ],
)
def test_a_broken_import_names_its_fault(tmp_path, old, new, words):
    (path := tmp_path / "calibration.xml").write_text(ccv_text(Lens()).replace(old, new))
    with pytest.raises(UserError, match=words):
        import_ccv(path, Config())


def test_ccv_1_5_keeps_its_grid_in_the_multiplexers_settings(caplog):
    calibration = import_ccv(CASES / "ccv15_multiplexer_settings.xml", Config())
    mapped = calibration.mapping(np.array([0.1 + 0.1j, 0.9 + 0.5j]))
    assert np.abs(in_mm(mapped - [0, 1 + 0.5j])).max() < 0.2 and not caplog.messages


@pytest.mark.parametrize(("x", "outcome"), [(362, "kept"), (225, "left out"), (100, "left out")])
def test_one_point_that_is_off_is_named_and_the_rest_is_imported(tmp_path, caplog, x, outcome):
    text = (CASES / "ccv_one_point_off.xml").read_text().replace("362", str(x))
    (tmp_path / "c.xml").write_text(text)
    mapping = import_ccv(tmp_path / "c.xml", Config()).mapping
    assert abs(in_mm(mapping(np.array([595 / 640 + 450j / 480])) - (1 + 1j))[0]) < 1
    [warning] = caplog.messages
    assert warning.startswith("point 7 ") and outcome in warning


@pytest.mark.parametrize("read", [partial(import_ccv, config=Config()), calibrated_sources])
def test_a_huge_file_is_refused_unread(tmp_path, read):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(10**8)
    with pytest.raises(UserError, match="over the limit"):
        read(tmp_path / "huge")
