"""`shieldwall track`: the sensor alone."""

import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._config import load_config
from shieldwall._errors import UserError
from shieldwall._jsonl import frame_to_json
from shieldwall_cli import _options as o

_DEMO_SECONDS = 60.0


def track(
    source: Annotated[str, Argument(metavar="SOURCE", help=f"{o.SOURCES}.")],
    json: Annotated[bool, Option("--json", help="Print a frame a line.")] = False,
    render: Annotated[
        Path | None, Option(metavar="OUT", help="Draw what it saw, to a video or a folder.")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="N", min=0, help="Stop this far into the source (demo: 60).")
    ] = None,
    record: o.RecordImages = None,
    overwrite: o.Overwrite = False,
    config: o.ConfigFile = None,
) -> None:
    """Find the fingertips and outlines in every image of a source, offline."""
    from shieldwall_sensor._render import Film, annotate
    from shieldwall_sensor._sources import open_feed, recording_to

    settings = load_config(config)
    feed = open_feed(source, settings)
    images = feed.source
    if render and render.resolve() == Path(source).resolve():
        raise UserError(f"--render {render} would write over the source; choose another name")
    if seconds is None and images.origin == "demo":
        seconds = _DEMO_SECONDS
    count, most, began = 0, 0, time.monotonic()
    contacts: set[int] = set()
    shields: set[int] = set()
    with ExitStack() as stack:
        film = stack.enter_context(closing(Film(render))) if render else None
        writer = stack.enter_context(recording_to(record, overwrite, source, feed))
        for sighting in feed.track():
            image, frame = sighting.image, sighting.frame
            if seconds is not None and image.time >= seconds:
                break
            if json:
                print(frame_to_json(frame), flush=images.live)
            if writer:
                writer.add(image)
            if film:
                film.add(annotate(image, sighting.seen, sighting.picture_mm), image.time)
            count, most = count + 1, max(most, len(frame.contacts))
            contacts.update(contact.id for contact in frame.contacts)
            shields.update(shield.id for shield in frame.shields)
    if not json:
        print(
            f"{count} frames in {time.monotonic() - began:.1f} s: {len(contacts)} contacts "
            f"(at most {most} at once) and {len(shields)} shields"
        )
