"""`shieldwall stats`: how much the table has been used."""

import json as jsonlib
import sys
from datetime import date, timedelta
from typing import Annotated

from typer import Option

from shieldwall._base.errors import UserError, printable
from shieldwall._base.spreadsheet import write_csv
from shieldwall._config.schema import load_config
from shieldwall._recording.usage import Usage, read_usage, usage_folder
from shieldwall_cli._common import options as o


def stats(
    days: Annotated[
        int | None, Option(metavar="N", min=1, max=36500, help="Only the last N days.")
    ] = None,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    json: o.Json = False,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Count visits, minutes and matches, by day and app."""
    if csv and json:
        raise UserError("choose one of --csv and --json")
    base = o.address_of(load_config(config), port).port
    since = date.min if days is None else date.today() - timedelta(days - 1)
    rows = read_usage(usage_folder(base), since)
    if json:
        print(jsonlib.dumps([row._asdict() for row in rows]))
    elif csv:
        write_csv(sys.stdout, [Usage._fields, *rows])
    elif rows:
        visits, minutes, matches = (sum(column) for column in [*zip(*rows, strict=True)][2:])
        total = "total", "", visits, round(minutes, 1), matches
        width = max(len("app"), *(len(row.app) for row in rows))
        for day, app, *numbers in (Usage._fields, *rows, total):
            print(f"{day:<10}  {printable(str(app)):<{width}}", *(f"{n:>8}" for n in numbers))
    else:
        print(f"no use has been counted for the table on port {base}")
