"""Tracks sources once through, without a server, for `shieldwall track`."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config
from shieldwall._protocol.frame import Frame
from shieldwall_sensor._output.annotation import TableView, annotate
from shieldwall_sensor._output.recordings import recording_to
from shieldwall_sensor._output.video_writer import VideoWriter
from shieldwall_sensor._pipeline.feeds import open_feeds
from shieldwall_sensor._pipeline.runner import Runner
from shieldwall_sensor._sources.names import places_of

_DEMO_SECONDS = 60.0


class OfflineRun(Runner):
    def __init__(self, sources: Sequence[str], config: Config) -> None:
        super().__init__(open_feeds(places_of(config, sources), config), config)
        self._table_view = TableView(config.size)
        live = [feed.source.name for feed in self.feeds if feed.source.live]
        if live and len(self.feeds) > 1:
            remedy = "`shieldwall sensor` takes several"
            raise UserError(f"{live[0]} is live, so track it alone; {remedy}")

    def frames(
        self, seconds: float | None, render: Path | None, record: Path | None, overwrite: bool
    ) -> Generator[Frame, None, None]:
        """Yield the frames of the first `seconds`, drawing to `render` and saving to `record`."""
        if seconds is None and any(feed.source.origin == "demo" for feed in self.feeds):
            seconds = _DEMO_SECONDS
        with ExitStack() as stack:
            video = stack.enter_context(closing(VideoWriter(render))) if render else None
            writers = stack.enter_context(recording_to(record, overwrite, self.feeds))
            for result in self.track():
                tracked, frame = result.tracked, result.frame
                time = tracked.image.time if tracked else frame.time if frame else 0.0
                if seconds is not None and time >= seconds:
                    break
                if writers and tracked:
                    writers[result.feed].add(tracked.image)
                if frame is None:
                    continue
                yield frame
                if video and tracked and len(self.feeds) == 1:
                    video.add(annotate(tracked.image, tracked.raw, tracked.image_mm), time)
                elif video:
                    for image, at in self._table_view.images(frame):
                        video.add(image, at)
