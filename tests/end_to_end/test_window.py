"""A real window on a real X server, driven by the mouse and judged by its pixels."""

import subprocess
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from Xlib.display import Display
from Xlib.Xatom import RESOURCE_MANAGER, STRING

from shieldwall._net.sockets import SnapshotReceiver
from support.paths import GOLDEN
from support.processes import COMMAND, shieldwall, wait_for


def shows_the_table(screen):
    top, bottom = screen.around(0.25, 0.25, 25), screen.around(0.25, 0.75, 25)
    return top[0] > bottom[0] + 5 and bottom[2] > top[2] + 5


def shows_link_down(screen):
    return (np.abs(screen.pixels() - (255, 190, 70)).max(axis=2) < 8).sum() > 200


def test_a_person_plays_with_the_mouse(processes, screen):
    display = processes.start("display", screen.size_flag)  # before the server, on purpose
    wait_for(lambda: shows_link_down(screen), "the window")
    processes.start("server")
    wait_for(lambda: shows_the_table(screen), "the table")
    for y in (0.25, 0.75):
        screen.point(0.5, y)
        screen.do("click", 1)
    processes.wait_for_status(lambda s: s["status"]["phase"] == "playing", "the match")

    screen.point(0.05, 0.91)
    screen.do("mousedown", 1)
    screen.point(0.4, 0.91)  # along the bottom edge, where a plain tap would never aim

    def bar_is_full():
        red, green, blue = screen.around(0.23, 0.91, 2)
        return red > 220 and green > 170 and blue < 160

    wait_for(bar_is_full, "a full power bar")
    with SnapshotReceiver(processes.address) as receiver:
        wait_for(lambda: receiver.receive(0.5))
        screen.do("mouseup", 1)
        shots = wait_for(
            lambda: [
                e for *_, e in getattr(receiver.receive(0.5), "events", ()) if e.kind == "shot"
            ]
        )
    assert shots[0].at[0] > 80
    assert abs(shots[0].at[1] - 453) < 3

    screen.point(0.65, 0.7)  # clear of the countdown
    bare = screen.around(0.65, 0.7)
    screen.do("mousedown", 3)
    wait_for(lambda: screen.around(0.65, 0.7)[1] > bare[1] + 25, "a hand")
    screen.do("mouseup", 3, "key", "r", "key", "m")
    processes.wait_for_status(lambda s: (s["shields"], s["contacts"]) == (2, 0), "two objects")
    screen.do("key", "c", "keydown", "ctrl", "click", 1, "keyup", "ctrl")
    screen.point(0.3, 0.7)
    screen.do("mousedown", 1)
    processes.wait_for_status(lambda s: (s["shields"], s["contacts"]) == (2, 2), "two fingers")
    screen.do("mouseup", 1, "key", "Escape")
    assert display.wait(60) == 0


def test_a_spectator_joins_in_mid_match_cannot_play_and_outlives_the_server(processes, screen):
    server = processes.start("server", "--share", "127.0.0.2")
    processes.start("sensor")
    processes.wait_for_status(lambda s: s["status"]["phase"] == "playing")
    processes.start("display", "127.0.0.2", "--spectator", screen.size_flag)
    wait_for(lambda: shows_the_table(screen), "the table")
    wait_for(lambda: screen.pixels()[:32, 300:380, 0].max() > 200, "the score, above the table")
    assert screen.pixels()[:, :20].max() == 0  # bars at the sides keep the table's shape

    screen.point(0.5, 0.75)
    screen.do("mousedown", 1, "key", "m")
    now = processes.wait_for_status()["tick"]
    status = processes.wait_for_status(lambda s: s["tick"] > now + 30 and s["sources"])
    assert [source["name"] for source in status["sources"]] == ["demo"]

    processes.interrupt(server)
    wait_for(lambda: shows_link_down(screen), "word that the link is down")
    processes.start("server", "--share", "127.0.0.2")
    wait_for(lambda: not shows_link_down(screen) and shows_the_table(screen), "the table again")


def test_run_opens_a_window_and_leaves_a_screenshot(processes, screen, tmp_path):
    picture = tmp_path / "table.png"
    result = shieldwall("run", "--seconds", 3, "--screenshot", picture, "--port", processes.port)
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    assert len(Image.open(picture).getcolors(10**6)) > 200


def test_a_recording_is_shown_and_sought_and_its_notice_is_given_once(screen):
    def bar_reaches(x):
        red, _, blue = screen.pixels()[round(0.9036 * screen.size[1]), round(x * screen.size[0])]
        return red > 200 and blue < 130

    def window():
        found = subprocess.run(["xdotool", "search", "--name", "Shieldwall"], capture_output=True)
        return found.stdout.decode().split()

    command = [*COMMAND, "simulate", GOLDEN / "recording-v1.mcap"]
    with subprocess.Popen([*command, "--show"], stderr=subprocess.PIPE, text=True) as shown:
        try:
            name = wait_for(window, "the window")[0]
            wait_for(lambda: screen.pixels().max() > 200, "a picture")
            screen.do("windowmove", name, 0, 0, "windowsize", name, *screen.size)
            wait_for(lambda: bar_reaches(0.87), "the match's end")
            screen.point(0.5, 0.5)
            screen.do("key", "space", "Home")
            wait_for(lambda: not bar_reaches(0.2), "its start")
            screen.point(0.5, 0.9)
            screen.do("click", 1)
            wait_for(lambda: bar_reaches(0.48) and not bar_reaches(0.52), "its middle")
        finally:
            shown.terminate()
        assert shown.communicate()[1].count("hashes were not compared") == 1


def test_a_screen_of_high_density_shows_the_whole_table(processes, screen):
    with closing(Display(screen.display)) as server:
        server.screen().root.change_property(RESOURCE_MANAGER, STRING, 8, b"Xft.dpi:\t192\n")
        server.sync()
    processes.start("server")
    processes.start("display", "--size=400x170")  # twice that in pixels, with bars at the sides

    def lit_columns():
        lit = np.flatnonzero(screen.pixels()[60].max(axis=1))
        return len(lit) > 300 and (lit[0], lit[-1])

    wait_for(lambda: lit_columns() == pytest.approx((98, 701), abs=2), "the table")


def test_one_key_fills_the_screen_and_the_same_key_gives_it_back(processes, screen):
    def fills_the_screen():
        return screen.around(0.75, 0.75, 25).max() > 10

    def is_small():
        return screen.around(0.1, 0.1, 15).max() > 10 and not fills_the_screen()

    processes.start("server")
    processes.start("display", "--size=320x180")
    wait_for(lambda: is_small() and not shows_link_down(screen), "the table")
    screen.point(0.2, 0.2)
    for state in (fills_the_screen, is_small):
        screen.do("key", "f")
        wait_for(state, state.__name__)
