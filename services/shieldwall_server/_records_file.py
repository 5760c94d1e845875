"""An app's file of best results. docs/formats.md has the layout."""

import json
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, FiniteFloat

from shieldwall._base.errors import UserError
from shieldwall_server._saved_data import SavedFiles


class _Result(BaseModel):
    value: int | FiniteFloat
    day: date


class _Bests(BaseModel):
    daily: _Result  # of the last day on which the game was played
    all_time: _Result


class _File(BaseModel):
    version: Literal[1]
    records: dict[str, _Bests]


def update_records(
    path: Path,
    name: str,
    result: float | None,
    lowest: bool,
    today: date,
    files: SavedFiles | None = None,
) -> list[float | None]:
    """Save `result` if it is a record. Return today's best result and the all-time best."""
    files = files or SavedFiles()
    file = _read(path, files)
    if result is not None:
        new, best = _Result(value=result, day=today), min if lowest else max
        old = file.records.get(name, _Bests(daily=new, all_time=new))
        daily = old.daily if old.daily.day == today else new
        file.records[name] = _Bests(
            daily=best(daily, new, key=lambda entry: entry.value),
            all_time=best(old.all_time, new, key=lambda entry: entry.value),
        )
        files.save(path, file.model_dump_json(indent=2).encode() + b"\n")
    if (bests := file.records.get(name)) is None:
        return [None, None]
    return [bests.daily.value if bests.daily.day == today else None, bests.all_time.value]


def _read(path: Path, files: SavedFiles) -> _File:
    """Read the file. A damaged one is set aside, and a later release's is left alone."""
    if (data := files.load(path)) is not None:
        values = None
        try:
            values = json.loads(data)
            return _File.model_validate(values)
        except (ValueError, RecursionError):
            version = values.get("version") if isinstance(values, dict) else None
            if isinstance(version, int) and version > 1:
                raise UserError(f"{path} is from a later release, and is left as it is") from None
            files.set_aside(path)
    return _File(version=1, records={})
