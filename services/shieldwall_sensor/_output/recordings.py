"""Opens the files of `--record`, one for each source of images."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall_sensor._pipeline.image_feed import ImageFeed
from shieldwall_sensor._pipeline.runner import Feed
from shieldwall_sensor._sources.raw_recording import RawWriter


@contextmanager
def recording_to(
    path: Path | None, overwrite: bool, feeds: Sequence[Feed]
) -> Iterator[dict[int, RawWriter]]:
    """Open a writer for each image feed, by feed number. The second writes NAME-2, and so on."""
    cameras = {number: feed for number, feed in enumerate(feeds) if isinstance(feed, ImageFeed)}
    if path is None:
        yield {}
        return
    if not cameras:
        raise UserError(
            f"--record keeps a camera's images, and {feeds[0].source.name} has none; "
            "record its touches with `shieldwall run --record`"
        )
    paths = [path, *(path.with_stem(f"{path.stem}-{n + 1}") for n in range(1, len(cameras)))]
    played = [Path(feed.place.source) for feed in cameras.values() if feed.place]
    for own in paths:
        if own.exists() and any(file.exists() and own.samefile(file) for file in played):
            raise UserError(f"--record {own} would write over the source; choose another name")
    with ExitStack() as stack:
        yield {
            number: stack.enter_context(
                closing(RawWriter(own, overwrite, feed.source.name, feed.calibration))
            )
            for own, (number, feed) in zip(paths, cameras.items(), strict=True)
        }
