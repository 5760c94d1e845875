"""Real XInput touches on a real window."""

import time

import numpy as np
import pytest
from Xlib.display import Display

import shieldwall
from support.processes import wait_for
from support.screen import Screen
from support.touchscreen import virtual_touchscreen

CANNONS = [(0.05, 0.09), (0.95, 0.09), (0.05, 0.91), (0.95, 0.91)]


@pytest.fixture
def panel(monkeypatch, private_home):
    with virtual_touchscreen(*Screen.size) as panel:
        monkeypatch.setenv("DISPLAY", panel.display)
        yield panel


def tap(panel, processes, x, y):
    """Press again until it arrives: the window may not be there yet."""

    def fingers():
        status = processes.status()
        return contacts_by_source(status).get("touchscreen") if status else None

    def arrives():
        panel.down(1, x, y)
        arrived = any(fingers() or time.sleep(0.05) for _ in range(20))
        panel.up(1, x, y)
        return arrived

    wait_for(arrives, "a touch")
    wait_for(lambda: fingers() == 0, "its lift")


def contacts_by_source(status):
    return {source["name"].split("-")[0]: source["contacts"] for source in status["sources"]}


def pointer_is_visible(panel):
    connection = Display(panel.display)
    try:
        connection.xfixes_query_version()
        return any(connection.xfixes_get_cursor_image(connection.screen().root).cursor_image)
    finally:
        connection.close()


def test_ten_fingers_arrive_once_each_and_four_cannons_charge_at_once(panel, processes):
    screen = Screen(panel.display)
    processes.start("server")
    processes.start("display", screen.size_flag)
    for y in (0.25, 0.75):
        tap(panel, processes, 400, y * 450)
    processes.wait_for_status(lambda s: s["status"]["phase"] == "playing", "the match")

    places = [*CANNONS, *((0.2 + 0.12 * n, 0.4) for n in range(6))]
    pixels = np.array(places) * screen.size
    for finger, (x, y) in enumerate(pixels, 1):
        panel.down(finger, x, y)
    status = processes.wait_for_status(lambda s: s["contacts"] >= 10, "ten fingers")
    assert contacts_by_source(status) == {"mouse": 0, "touchscreen": 10}
    frame = next(f for f in shieldwall.frames(port=processes.port) if f.contacts)
    assert np.array([(c.x, c.y) for c in frame.contacts]) == pytest.approx(
        np.array(places), abs=0.003
    )

    for finger, (x, y) in enumerate(pixels[:4], 1):
        panel.move(finger, x + (400 - x) / 4, y)  # along the edge

    def bars_are_full():
        colours = [screen.around(0.23 if x < 0.5 else 0.77, y, 2) for x, y in CANNONS]
        return all(red > 220 and green > 170 and blue < 160 for red, green, blue in colours)

    wait_for(bars_are_full, "four full power bars")
    screen.point(0.5, 0.8)
    screen.do("mousedown", 1)
    status = processes.wait_for_status(lambda s: s["contacts"] == 11, "the mouse as well")
    assert contacts_by_source(status) == {"mouse": 1, "touchscreen": 10}
    screen.do("mouseup", 1)
    for finger, (x, y) in enumerate(pixels, 1):
        panel.up(finger, x, y)
    processes.wait_for_status(lambda s: s["contacts"] == 0, "every finger to lift")


def test_a_turned_fullscreen_table_is_touched_where_it_is_seen(panel, processes, tmp_path):
    config = tmp_path / "turned.toml"
    config.write_text("[display]\nrotation = 180\nmargin_left = 160\n")
    screen = Screen(panel.display)
    processes.start("server")
    processes.start("display", "--fullscreen", "--config", config)
    tap(panel, processes, 480, 225)
    wait_for(lambda: not pointer_is_visible(panel), "the pointer to hide")

    panel.down(1, 60, 225)  # in the margin
    panel.down(2, 400, 200)
    panel.move(2, 320, 135)  # the table is 640 by 360, from (160, 45)
    frames = shieldwall.frames(port=processes.port)
    frame = next(f for f in frames if f.contacts and f.contacts[-1].x > 0.7)
    assert [(round(c.x, 2), round(c.y, 2)) for c in frame.contacts] == [(0.75, 0.75)]
    next(f for f in frames if f.source == frame.source and f.seq > frame.seq + 3)
    assert not pointer_is_visible(panel)
    panel.up(1, 60, 225)
    panel.up(2, 320, 135)

    def shows_when_moved():
        for x in (0.5, 0.6):
            screen.point(x, 0.5)
        return pointer_is_visible(panel)

    wait_for(shows_when_moved, "the mouse's pointer")

    panel.down(1, 400, 200)
    processes.wait_for_status(lambda s: s["contacts"] == 1, "a finger")
    screen.do("key", "f")
    processes.wait_for_status(lambda s: s["contacts"] == 0, "the finger to go with its window")
    panel.up(1, 400, 200)
    tap(panel, processes, 480, 225)
