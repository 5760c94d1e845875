"""The logs that people post, and the panels in them."""

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall_sensor._pipeline.feeds import open_feeds
from shieldwall_sensor._sources.names import places_of
from support.paths import CASES
from support.tuio import places


def frames_of(source, config=None):
    config = config or Config()
    [feed] = open_feeds(places_of(config, [str(source)]), config)
    return list(feed.track())


def test_a_panel_may_be_larger_than_the_picture():
    frames = frames_of(CASES / "resistive_corners.events", load_config(CASES / "overscan.toml"))
    assert list(map(places, frames)) == [[(0, 0)], [], [(1, 1)], []]


def test_a_slotless_panel_gives_two_taps():
    frames = frames_of(CASES / "slotless_btn_touch_lift.events")
    assert [[c.id for c in frame.contacts] for frame in frames] == [[1]] * 3 + [[]] + [[2]] * 3 + [
        []
    ]


def test_an_axis_that_was_never_sent_has_its_first_value(tmp_path):
    path = CASES / "top_edge_first_touch.events"
    assert places(frames_of(path)[0]) == [(0.125, 0)]
    note = "#   Event type 3 (EV_ABS)\n#     Event code 1 (ABS_Y)\n#       Value    479\nN:"
    (tmp_path / "log").write_text(path.read_text().replace("N:", note))
    assert places(frames_of(tmp_path / "log")[0]) == [(0.125, 1)]


@pytest.mark.parametrize("name", ["evtest.txt", "libinput.yml"])
@pytest.mark.parametrize("top", ["", "\ufeff", "$ sudo record\n/dev/input/event3:\tPanel\n"])
def test_evtest_and_libinput_logs_play(name, top, tmp_path, caplog):
    (tmp_path / name).write_text(top + (CASES / name).read_text(), "utf-8", newline="\r\n")
    assert list(map(places, frames_of(tmp_path / name))) == [[(0.244, 0.244)]]
    assert not caplog.messages


def test_a_libinput_log_of_several_devices_plays_the_panel(tmp_path):
    keyboard = "- node: /dev/input/event0\n  events:\n  - evdev:\n    - [0, 0, 0, 0, 0] # SYN\n"
    text = (CASES / "libinput.yml").read_text().replace("- node", f"{keyboard}- node") + keyboard
    (tmp_path / "log").write_text(text)
    assert list(map(places, frames_of(tmp_path / "log"))) == [[(0.244, 0.244)]]


def test_another_log_is_told_how_to_record_one(tmp_path):
    (tmp_path / "events.txt").write_text(" event5   TOUCH_DOWN  +1.2s\t0 (0) 41.2/55.0\n" * 400)
    with pytest.raises(UserError, match="evemu-record"):
        frames_of(tmp_path / "events.txt")
