"""`shieldwall tags`: writes a PDF of tags to print."""

import logging
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import load_config
from shieldwall_cli._common import options as o


def tags(
    out: Annotated[Path, Argument(metavar="[OUT]", help="The PDF to write.")] = Path("tags.pdf"),
    ids: Annotated[str, Option(metavar="LIST", help="Which tags, like 0-5,9,9.")] = "0-11",
    size: Annotated[
        float, Option(metavar="MM", min=8, help="The side of the black square.")
    ] = 48.0,
    paper: Annotated[str, Option(metavar="NAME", help="a4 or letter.")] = "a4",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace OUT.")] = False,
    config: o.ConfigFile = None,
) -> None:
    """Make a sheet of tags to print, which a camera reads with their numbers and angles."""
    from shieldwall_sensor._facade import PAPERS, tag_sheets_pdf

    settings = load_config(config).tags
    if paper.lower() not in PAPERS:
        raise UserError(f"--paper {paper} is not known; choose {' or '.join(PAPERS)}")
    if out.suffix.lower() != ".pdf":
        raise UserError(f"{out}: the name must end in .pdf, which keeps its scale in print")
    if out.exists() and not overwrite:
        raise UserError(f"{out} exists; choose another name, or add --overwrite")
    out.write_bytes(tag_sheets_pdf(settings.dictionary, _numbers(ids), size, paper.lower()))
    log = logging.getLogger("shieldwall")
    log.info("wrote %s; print it at 100%% and by laser: infrared sees through inkjet ink", out)
    if not settings.enabled:
        log.info("for the camera to read them, set enabled = true in the config's [tags] table")


def _numbers(ids: str) -> list[int]:
    numbers: list[int] = []
    for part in ids.split(","):
        ends = re.fullmatch(r"\s*(\d{1,4})(?:-(\d{1,4}))?\s*", part)
        if not ends or not (run := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise UserError(f"--ids {ids} is not a list of tags; write it like 0-5,9,9")
        numbers += run
    return numbers
