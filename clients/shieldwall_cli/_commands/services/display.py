"""`shieldwall display`: open a window on a table."""

from typing import Annotated

from typer import Option

from shieldwall._config.schema import load_config
from shieldwall._net.address import LOOPBACK
from shieldwall_cli._common import options as o
from shieldwall_cli._common import priority
from shieldwall_cli._common.lifetime import Heartbeat, stop_event
from shieldwall_display._facade import main


def display(
    host: o.Host = LOOPBACK,
    spectator: Annotated[bool, Option("--spectator", help="Only watch.")] = False,
    fullscreen: o.Fullscreen = False,
    size: Annotated[str, Option(metavar="WIDTHxHEIGHT", help="The window's size.")] = "1280x720",
    seconds: o.Seconds = None,
    screenshot: o.Screenshot = None,
    key: o.KeyFile = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Open a window on a table, to play or to watch."""
    priority.as_display()
    stop, heartbeat = stop_event(), Heartbeat()
    settings = load_config(config)
    address = o.table_at(settings, port, host, key)
    o.check_screenshot(screenshot)
    pixels = o.pixel_size("--size", size)
    main(
        settings,
        address,
        stop,
        spectator=spectator,
        fullscreen=fullscreen or settings.display.fullscreen,
        size=pixels,
        seconds=seconds,
        screenshot=screenshot,
        send_heartbeat=heartbeat.send,
        on_loop_end=heartbeat.close,
    )
