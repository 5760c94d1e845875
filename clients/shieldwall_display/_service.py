"""The display's loop."""

import gc
import math
import time
from pathlib import Path
from threading import Event

from shieldwall._clock import Metronome, sleep_until
from shieldwall._config import Config
from shieldwall._errors import UserError
from shieldwall._sockets import Address
from shieldwall._wire import TICK_RATE


def show(
    config: Config,
    address: Address,
    stop: Event,
    *,
    spectator: bool,
    fullscreen: bool,
    size: tuple[int, int],
    seconds: float | None,
    screenshot: Path | None,
) -> None:
    try:
        # Importing arcade already needs the screen and the OpenGL libraries.
        import arcade
        import pyglet

        from shieldwall_display._window import TableWindow

        window = TableWindow(config, address, spectator, fullscreen, size)
    except Exception as error:  # pyglet has no common base class for these
        raise UserError(
            f"cannot open a window ({str(error).strip() or type(error).__name__}); a display needs "
            "a screen and OpenGL 3.3 (on Debian: libgl1 libglu1-mesa libgl1-mesa-dri fontconfig)"
        ) from error
    gc.freeze()
    last = time.monotonic()
    end = last + (math.inf if seconds is None else seconds)
    metronome = Metronome(TICK_RATE, catch_up=1, now=last)
    try:
        while not (stop.is_set() or window.closing) and (now := time.monotonic()) < end:
            window.dispatch_events()
            pyglet.app.platform_event_loop.dispatch_posted_events()  # sounds that have ended
            pyglet.clock.tick()
            window.on_update(now - last)
            window.on_draw()
            window.flip()
            last = now
            metronome.beat(time.monotonic())
            sleep_until(metronome.deadline)
        if screenshot:
            window.on_draw()
            arcade.get_image().convert("RGB").save(screenshot)
    finally:
        window.disconnect()
        window.close()
