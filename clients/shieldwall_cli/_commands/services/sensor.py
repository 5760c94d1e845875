"""`shieldwall sensor`."""

import gc
from contextlib import ExitStack, closing
from typing import Annotated

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._base.state_folder import image_order_path
from shieldwall._config.schema import Config, load_config
from shieldwall._net.address import LOOPBACK
from shieldwall._net.sockets import FrameSender
from shieldwall_cli._common import options as o
from shieldwall_cli._common import priority
from shieldwall_cli._common.lifetime import Heartbeat, stop_event
from shieldwall_cli._common.remote import HostFlag, KeyFile, table_at


def sensor(
    source: o.Sources = None,
    tuio_out: Annotated[
        list[str] | None,
        Option(metavar="HOST:PORT", help="Send TUIO there too, with or without a server."),
    ] = None,
    tuio_version: Annotated[
        str | None, Option(metavar="1.1|2.0", help="The TUIO that --tuio-out sends (1.1).")
    ] = None,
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
    """Find fingertips and outlines in one source or several, and send them to the server."""
    priority.as_sensor()
    stop, heartbeat = stop_event(seconds), Heartbeat()
    from shieldwall_cli._screens.preview import Preview
    from shieldwall_sensor._output.recent_images import RecentImages
    from shieldwall_sensor._output.recordings import recording_to
    from shieldwall_sensor._output.tuio_sender import TuioSender
    from shieldwall_sensor._pipeline.feeds import open_feeds
    from shieldwall_sensor._pipeline.image_feed import ImageFeed
    from shieldwall_sensor._pipeline.runner import Runner, Step
    from shieldwall_sensor._sources.names import places_of

    settings = _with_tuio_flags(load_config(config), tuio_out, tuio_version)
    address = table_at(settings, port, host, key)
    feeds = open_feeds(places_of(settings, source), settings)
    ensemble = Runner(feeds, settings)
    kept = settings.storage.mark_seconds * journal
    recent = RecentImages(image_order_path(address.port), kept) if kept else None
    window = Preview(feeds, settings) if preview else None

    def sense() -> None:
        with ExitStack() as stack:
            outlet = (
                stack.enter_context(closing(TuioSender(settings, feeds)))
                if settings.tuio.out
                else None
            )
            writers = stack.enter_context(recording_to(record, overwrite, feeds))
            # The server's limits are for each connection, so one busy source starves no other.
            senders = {n: stack.enter_context(FrameSender(address)) for n in {*ensemble.sent_as}}

            def take(step: Step) -> None:
                if step.frame:
                    senders[step.frame.source].send(step.frame)
                if outlet and step.sensed:
                    outlet.send(step.sensed)
                if window:
                    window.add(step)
                if step.sighting and isinstance(feed := feeds[step.feed], ImageFeed):
                    if recent:
                        recent.add(ensemble.names[step.feed], feed.calibration, step.sighting.image)
                    if writers and step.lap == 0:
                        writers[step.feed].add(step.sighting.image)
                elif recent:
                    recent.serve()

            gc.freeze()  # a full collection that walks every imported module would delay an image
            ensemble.publish(stop, take, heartbeat.send)

    if window:
        window.run(sense, stop)
    else:
        sense()


def _with_tuio_flags(config: Config, targets: list[str] | None, version: str | None) -> Config:
    version = {"1": "1.1", "2": "2.0"}.get(version or "", version)
    if version not in (None, "1.1", "2.0"):
        raise UserError(f"--tuio-version {version} is unknown; choose from 1.1, 2.0")
    out = tuple(targets or config.tuio.out)
    if version and not out:
        raise UserError("--tuio-version goes with --tuio-out; incoming TUIO is detected")
    tuio = {"out": out, "out_version": version or config.tuio.out_version}
    return config.model_copy(update={"tuio": config.tuio.model_copy(update=tuio)})
