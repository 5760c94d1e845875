"""The commands that run one service each."""

import logging
import secrets
import socket
from contextlib import closing
from typing import Annotated

from typer import Option

from shieldwall._config import load_config
from shieldwall._sockets import LOOPBACK, Address, FrameSender, Port
from shieldwall_cli import _options as o
from shieldwall_cli._lifetime import stop_event

log = logging.getLogger("shieldwall")


def sensor(
    source: o.Source = None,
    preview: Annotated[
        bool, Option("--preview", help="Show what the camera sees and what the tracker finds.")
    ] = False,
    record: o.RecordImages = None,
    overwrite: o.Overwrite = False,
    seconds: o.Seconds = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Turn images into fingertips and outlines, and send them to the server."""
    stop = stop_event(seconds)
    from shieldwall_cli._preview import Preview
    from shieldwall_sensor._service import Sighting
    from shieldwall_sensor._sources import open_feed, recording_to

    settings = load_config(config)
    source = source or settings.sensor.source
    address, feed = o.address_of(settings, port), open_feed(source, settings)
    window = Preview(feed) if preview else None

    def sense() -> None:
        with (
            recording_to(record, overwrite, source, feed) as writer,
            FrameSender(address) as sender,
        ):

            def watch(sighting: Sighting, lap: int) -> None:
                if window:
                    window.add(sighting)
                if writer and lap == 0:
                    writer.add(sighting.image)

            feed.publish(sender, stop, watch)

    if window:
        window.run(sense, stop)
    else:
        sense()


def server(
    app: o.AppName = None,
    seed: o.Seed = None,
    record: o.Record = None,
    overwrite: o.Overwrite = False,
    share: o.Share = None,
    seconds: o.Seconds = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Run the world and its rules at 60 Hz."""
    stop = stop_event(seconds)
    from shieldwall._recording import RecordingWriter
    from shieldwall_server._loop import Server
    from shieldwall_server._recorder import Recorder
    from shieldwall_server._simulation import Simulation, first_start

    settings = load_config(config)
    base = o.address_of(settings, port).port
    simulation = Simulation(
        first_start(settings, app, secrets.randbits(62) if seed is None else seed)
    )
    with closing(Server(simulation, base, share)) as service:
        if record:  # only now, so that a taken port leaves no file behind
            service.recorder = Recorder(RecordingWriter(record, overwrite), simulation)
        log.info("%s is running on ports %d to %d", simulation.start.app, base, base + max(Port))
        if share:
            host = socket.gethostname() if share == o.EVERY_ADDRESS else share
            log.info(
                "to watch from another machine: %s  (TCP ports %d and %d)",
                display_command(Address(host, base), spectator=True),
                base + Port.SNAPSHOTS,
                base + Port.QUERIES,
            )
        service.serve(stop)


def display_command(address: Address, spectator: bool) -> str:
    words = ["shieldwall display", *([address.host, "--spectator"] if spectator else [])]
    return " ".join(words + ([] if address.port == Address().port else [f"--port {address.port}"]))


def display(
    host: o.Host = LOOPBACK,
    spectator: Annotated[bool, Option("--spectator", help="Only watch.")] = False,
    fullscreen: o.Fullscreen = False,
    size: Annotated[str, Option(metavar="WIDTHxHEIGHT", help="The window's size.")] = "1280x720",
    seconds: o.Seconds = None,
    screenshot: o.Screenshot = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Open a window on a table, to play or to watch."""
    stop = stop_event()
    from shieldwall_display._service import show

    settings = load_config(config)
    address = o.address_of(settings, port, host)
    o.check_screenshot(screenshot)
    pixels = o.pixel_size("--size", size)
    if not spectator and host not in (LOOPBACK, "localhost"):
        log.warning("only the table's own machine can play, so this display watches")
        spectator = True
    show(
        settings,
        address,
        stop,
        spectator=spectator,
        fullscreen=fullscreen or settings.display.fullscreen,
        size=pixels,
        seconds=seconds,
        screenshot=screenshot,
    )
