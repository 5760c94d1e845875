"""Writes CSV in which users' text stays text."""

import csv
from collections.abc import Iterable
from typing import TextIO

_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r", "\n"


def write_csv(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write rows. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    csv.writer(file, lineterminator="\n").writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
