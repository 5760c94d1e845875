"""The display's main loop."""

import gc
import math
from collections.abc import Callable
from pathlib import Path
from threading import Event

from shieldwall._base.clock import TickClock, monotonic, sleep_until
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_display._hardware import explain_screen_errors

# Seconds between two draws of a window that draws each snapshot as it arrives
_MIN_INTERVAL, _MAX_INTERVAL = 0.5 / TICK_RATE, 1.5 / TICK_RATE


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
    with explain_screen_errors():
        # Importing arcade already needs the screen and the OpenGL libraries.
        import arcade
        import pyglet

        from shieldwall_display._windows.table_window import TableWindow

        window = TableWindow(config, address, spectator, fullscreen, size, with_hands)
    gc.freeze()
    last = monotonic()
    end = last + (math.inf if seconds is None else seconds)
    clock = TickClock(TICK_RATE, catch_up=1, now=last)
    try:
        while not (stop.is_set() or window.closing) and (now := monotonic()) < end:
            send_heartbeat()
            window.dispatch_events()
            pyglet.clock.tick()
            window.on_update(now - last)
            window.on_draw()
            window.flip()
            last = now
            if window.follows_ticks:
                sleep_until(now + _MIN_INTERVAL)
                window.client.wait(now + _MAX_INTERVAL - monotonic())
            else:
                clock.beat(monotonic())
                sleep_until(clock.deadline)
        on_loop_end()
        if screenshot:
            window.on_update(0)  # or after a slow draw the link would be shown as down
            window.on_draw()
            arcade.get_image().convert("RGB").save(screenshot)
    finally:
        window.speaker.close()
        window.client.close()
        window.close()
