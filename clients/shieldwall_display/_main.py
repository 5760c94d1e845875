"""The display's main loop."""

import gc
import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event

from shieldwall._base.clock import monotonic
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_display._client.pacing import FrameLoop
from shieldwall_display._hardware import explain_screen_errors
from shieldwall_display._windows.keepalive import Keepalive


def main(
    config: Config,
    address: Address,
    stop: Event,
    *,
    spectator: bool,
    fullscreen: bool,
    size: tuple[int, int],
    seconds: float | None,
    screenshot: Path | None,
    with_hands: bool = True,
    send_heartbeat: Callable[[], None] = lambda: None,
    on_loop_end: Callable[[], None] = lambda: None,
) -> None:
    """Show the table at `address` until `stop` is set, the window closes or `seconds` have passed.

    Without `with_hands`, as in a replay, the help leaves out the mouse's hand and objects.
    """
    with closing(Keepalive(send_heartbeat)) as keepalive:
        with explain_screen_errors():
            # Importing arcade already needs the screen and the OpenGL libraries.
            import arcade
            import pyglet

            from shieldwall_display._windows.table_window import TableWindow

            window = TableWindow(
                config, address, spectator, fullscreen, size, with_hands, keepalive
            )
        # While a window is dragged on Windows, pyglet redraws it whenever its clock has work to do.
        pyglet.clock.schedule_interval(lambda _: send_heartbeat(), 1 / TICK_RATE)
        gc.freeze()
        frames = FrameLoop(window, window.is_live, window.may_sync)
        end = monotonic() + (math.inf if seconds is None else seconds)
        with closing(window):
            while not (stop.is_set() or window.closing) and monotonic() < end:
                send_heartbeat()
                frames.show_frame()
            on_loop_end()
            if screenshot:
                window.on_draw()
                arcade.get_image().convert("RGB").save(screenshot)
