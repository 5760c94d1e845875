"""The files that count a table's use, by day and app. docs/formats.md has their layout."""

import datetime
import logging
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from shieldwall._base.store import data_folder
from shieldwall._base.text import read_text

_MAX_FILE_BYTES = 64 * 1024 * 1024  # a month of use without a pause takes 27 MB


class Increment(BaseModel):
    """One line of a file: use to be added to the totals of a day and an app."""

    version: Literal[1] = 1
    day: datetime.date
    app: str
    visits: int = Field(default=0, ge=0)
    seconds: float = Field(default=0.0, ge=0, le=86400)
    matches: int = Field(default=0, ge=0)


class Usage(NamedTuple):
    day: str
    app: str
    visits: int
    minutes: float
    matches: int


def usage_folder(port: int) -> Path:
    return data_folder(".usage") / f"table-{port}"


def append_usage(folder: Path, increment: Increment) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{increment.day:%Y-%m}.jsonl").open("a", encoding="utf-8") as file:
        # The line end comes first, so a line that a power cut broke off spoils no other.
        file.write(f"\n{increment.model_dump_json()}")


def read_usage(folder: Path, since: datetime.date = datetime.date.min) -> list[Usage]:
    """Return the totals from the day `since`, in order. A damaged line is logged and left out."""
    totals: dict[tuple[str, str], Increment] = {}
    for path in sorted(folder.glob("*.jsonl")):
        if path.stem < since.isoformat()[:7]:
            continue
        for number, line in enumerate(read_text(path, _MAX_FILE_BYTES).split("\n"), 1):
            try:
                new = Increment.model_validate_json(line) if line.strip() else None
            except ValidationError:
                logging.getLogger("shieldwall").warning("%s, line %d is not counted", path, number)
                continue
            if new and new.day >= since:
                total = totals.setdefault((new.day.isoformat(), new.app), new)
                if total is not new:
                    total.visits += new.visits
                    total.seconds += new.seconds
                    total.matches += new.matches
    return [
        Usage(*key, total.visits, round(total.seconds / 60, 1), total.matches)
        for key, total in sorted(totals.items())
    ]
