"""Formats a report as rows of a name and a value."""

from collections.abc import Iterable

from shieldwall._base.errors import printable


def rows_text(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{name:<10} {printable(value)}" for name, value in rows if value)
