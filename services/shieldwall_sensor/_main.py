"""The sensor service: sends its sources' frames to the server and to the other outputs."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from threading import Event

from shieldwall._base.state_folder import image_order_path, preview_folder
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall._net.sockets import FrameSender
from shieldwall_sensor._output.preview_files import PreviewFiles
from shieldwall_sensor._output.recent_images import RecentImages
from shieldwall_sensor._output.recordings import recording_to
from shieldwall_sensor._output.tuio_sender import TuioSender
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._pipeline.runner import Feed, FeedResult, Runner


def main(
    config: Config,
    address: Address,
    stop: Event,
    feeds: Sequence[Feed],
    *,
    record: Path | None,
    overwrite: bool,
    journal: bool,
    send_heartbeat: Callable[[], None],
    on_result: Callable[[FeedResult], None] | None = None,
) -> None:
    """Run until `stop` is set. With `journal`, keep the latest images for `shieldwall mark`."""
    runner, seconds = Runner(feeds, config), config.storage.mark_seconds
    recent = RecentImages(image_order_path(address.port), seconds) if journal and seconds else None
    previews = PreviewFiles(preview_folder(address.port))
    with ExitStack() as stack:
        tuio = stack.enter_context(closing(TuioSender(config, feeds))) if config.tuio.out else None
        writers = stack.enter_context(recording_to(record, overwrite, feeds))
        # The server's limits are for each connection, so one busy source delays no other.
        senders = {n: stack.enter_context(FrameSender(address)) for n in {*runner.frame_sources}}

        def send(result: FeedResult) -> None:
            if result.frame:
                senders[result.frame.source].send(replace(result.frame, required=True))
            if tuio and result.measured:
                tuio.send(result.measured)
            if on_result:
                on_result(result)
            if result.tracked and isinstance(feed := feeds[result.feed], ImageFeed):
                previews.add(result.feed, result.tracked)
                if recent:
                    recent.add(runner.names[result.feed], feed.calibration, result.tracked.image)
                if writers and result.loop == 0:
                    writers[result.feed].add(result.tracked.image)
            elif recent:
                recent.serve()

        gc.freeze()  # a full collection that walks every imported module would delay an image
        runner.publish(stop, send, send_heartbeat)
