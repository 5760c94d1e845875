"""A real window whose swaps or events the system holds up."""

import subprocess
import sys

DISPLAY = """
import sys, threading, time
import pyglet
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall_display._main import main
from shieldwall_display._windows.table_window import TableWindow

beats, stop = [], threading.Event()

def block_next():
    method, meanwhile, passes = blocks.pop(0)
    original = getattr(TableWindow, method)

    def blocked(window):
        setattr(TableWindow, method, original)
        before = len(beats)
        for _ in range(passes):
            if len(beats) < before + 2:
                meanwhile()
                time.sleep(0.05)
        print(method, len(beats) >= before + 2)
        block_next() if blocks else stop.set()
        return original(window)

    setattr(TableWindow, method, blocked)

blocks = [
    ("_send_touches", lambda: None, 32),
    # While a window is dragged, Windows runs a loop of its own, which calls this timer.
    ("dispatch_events", pyglet.app.event_loop._blocking_timer, 400),
    ("flip", lambda: None, 160),
]
block_next()
options = dict(spectator=False, fullscreen=False, size=(160, 90), seconds=None, screenshot=None)
address = Address(port=int(sys.argv[1]))
main(Config(), address, stop, send_heartbeat=lambda: beats.append(1), **options)
"""


def test_a_drag_or_a_slow_swap_keeps_the_heartbeat_and_a_hang_stops_it(screen, processes):
    command = [sys.executable, "-c", DISPLAY, str(processes.port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    lines = result.stdout.splitlines()
    assert lines == ["_send_touches False", "dispatch_events True", "flip True"], result.stderr
