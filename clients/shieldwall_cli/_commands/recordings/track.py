"""`shieldwall track`: runs the sensor on a source without a server."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._base.clock import monotonic
from shieldwall._base.errors import UserError
from shieldwall._config.schema import SOURCE_FORMS, load_config
from shieldwall._recording.jsonl import frame_to_json
from shieldwall_cli._common import options as o


def track(
    sources: Annotated[list[str], Argument(metavar="SOURCE", help=f"{SOURCE_FORMS}.")],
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
    from shieldwall_sensor._facade import OfflineRun

    run = OfflineRun(sources, load_config(config))
    if render and any(render.resolve() == Path(source).resolve() for source in sources):
        raise UserError(f"--render {render} would write over the source; choose another name")
    count, most, began = 0, 0, monotonic()
    contacts: set[tuple[str, int]] = set()
    shields: set[tuple[str, int]] = set()
    problems: set[str] = set()
    with closing(run.frames(seconds, render, record, overwrite)) as frames:
        for frame in frames:
            if json:
                print(frame_to_json(frame, with_source=not run.is_one_source), flush=True)
            count, most = count + 1, max(most, len(frame.contacts))
            contacts.update((frame.source, contact.id) for contact in frame.contacts)
            shields.update((frame.source, shield.id) for shield in frame.shields)
            for problem in frame.problems:
                if problem.text not in problems:
                    problems.add(problem.text)
                    print(f"frame {frame.seq}: {problem.text}", file=sys.stderr)
    if not json:
        print(
            f"{_counted(count, 'frame')} in {monotonic() - began:.1f} s: "
            f"{_counted(len(contacts), 'contact')} (at most {most} at once) "
            f"and {_counted(len(shields), 'shield')}"
        )


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
