"""Placing and running several sources in one sensor."""

import json
import math
import threading

import pytest
import shapely

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall_sensor._pipeline.feeds import open_feeds
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._pipeline.runner import Runner
from shieldwall_sensor._sources.names import places_of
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
        ('source = "demo"\nregion = [[1, 0], [1.5, 1]]', "write it like"),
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

    played, results, heartbeats = threading.Event(), [], []
    feeds = [*open_feeds(places_of(Config()), Config()), ImageFeed(Hanging(), Config())]
    with pytest.raises(UserError, match="broken"):
        Runner(feeds, Config()).publish(
            threading.Event(),
            lambda result: results.append(result) or (len(results) > 6 and played.set()),
            lambda: heartbeats.append(1),
        )
    assert not heartbeats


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
