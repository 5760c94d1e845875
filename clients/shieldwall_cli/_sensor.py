"""`shieldwall sensor`."""

from typing import Annotated

from typer import Option

from shieldwall._config import load_config
from shieldwall._series import image_order_path
from shieldwall._sockets import LOOPBACK, FrameSender
from shieldwall_cli import _options as o
from shieldwall_cli._lifetime import stop_event
from shieldwall_cli._reach import HostFlag, KeyFile, table_at


def sensor(
    source: o.Source = None,
    preview: Annotated[
        bool, Option("--preview", help="Show what the camera sees and what the tracker finds.")
    ] = False,
    record: o.RecordImages = None,
    overwrite: o.Overwrite = False,
    journal: o.Journal = False,
    seconds: o.Seconds = None,
    host: HostFlag = LOOPBACK,
    key: KeyFile = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Turn images into fingertips and outlines, and send them to the server."""
    stop = stop_event(seconds)
    from shieldwall_cli._preview import Preview
    from shieldwall_sensor._recent_images import RecentImages
    from shieldwall_sensor._service import Sighting
    from shieldwall_sensor._sources import open_feed, recording_to

    settings = load_config(config)
    source = source or settings.sensor.source
    address, feed = table_at(settings, port, host, key), open_feed(source, settings)
    kept = settings.storage.mark_seconds * journal
    recent = RecentImages(image_order_path(address.port), kept) if kept else None
    window = Preview(feed) if preview else None

    def sense() -> None:
        with (
            recording_to(record, overwrite, source, feed) as writer,
            FrameSender(address) as sender,
        ):

            def watch(sighting: Sighting, lap: int) -> None:
                if window:
                    window.add(sighting)
                if recent:
                    recent.add(feed.source.name, feed.calibration, sighting.image)
                if writer and lap == 0:
                    writer.add(sighting.image)

            feed.publish(sender, stop, watch)

    if window:
        window.run(sense, stop)
    else:
        sense()
