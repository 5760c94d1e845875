"""`shieldwall track`: the sensor alone."""

import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall._config.source_config import SOURCE_FORMS
from shieldwall._recording.jsonl import frame_to_json
from shieldwall_cli._common import options as o

_DEMO_SECONDS = 60.0


def track(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help=f"{SOURCE_FORMS}.")],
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
    """Find the fingertips and outlines in all of a source, offline. Several videos are fused."""
    from shieldwall_sensor._output.annotation import annotate
    from shieldwall_sensor._output.recordings import recording_to
    from shieldwall_sensor._output.table_view import TableView
    from shieldwall_sensor._output.video_writer import VideoWriter
    from shieldwall_sensor._pipeline.feeds import open_feeds
    from shieldwall_sensor._pipeline.runner import Runner
    from shieldwall_sensor._sources.names import places_of

    settings = load_config(config)
    feeds = open_feeds(places_of(settings, sources), settings)
    live = [feed.source.name for feed in feeds if feed.source.live]
    if live and len(feeds) > 1:
        raise UserError(f"{live[0]} is live, so track it alone; `shieldwall sensor` takes several")
    if render and any(render.resolve() == Path(source).resolve() for source in sources):
        raise UserError(f"--render {render} would write over the source; choose another name")
    if seconds is None and any(feed.source.origin == "demo" for feed in feeds):
        seconds = _DEMO_SECONDS
    count, most, began, ensemble = 0, 0, time.monotonic(), Runner(feeds, settings)
    contacts: set[tuple[str, int]] = set()
    shields: set[tuple[str, int]] = set()
    with ExitStack() as stack:
        film = stack.enter_context(closing(VideoWriter(render))) if render else None
        writers = stack.enter_context(recording_to(record, overwrite, feeds))
        plan = TableView(settings.size)
        for step in ensemble.track():
            sighting, frame = step.sighting, step.frame
            moment = sighting.image.time if sighting else frame.time if frame else 0.0
            if seconds is not None and moment >= seconds:
                break
            if writers and sighting:
                writers[step.feed].add(sighting.image)
            if frame is None:
                continue
            if json:
                line = frame_to_json(frame, with_source=not ensemble.is_one_source)
                print(line, flush=bool(live))
            if film and sighting and len(feeds) == 1:
                film.add(annotate(sighting.image, sighting.seen, sighting.picture_mm), moment)
            elif film:
                for picture, at in plan.pictures(frame):
                    film.add(picture, at)
            count, most = count + 1, max(most, len(frame.contacts))
            contacts.update((frame.source, contact.id) for contact in frame.contacts)
            shields.update((frame.source, shield.id) for shield in frame.shields)
    if not json:
        print(
            f"{count} frames in {time.monotonic() - began:.1f} s: {len(contacts)} contacts "
            f"(at most {most} at once) and {len(shields)} shields"
        )
