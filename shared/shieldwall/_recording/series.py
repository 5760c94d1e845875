"""The file names of a rotated recording: match.mcap, match.0002.mcap, match.0003.mcap..."""

import re
from pathlib import Path


def part_path(first: Path, number: int) -> Path:
    return first if number == 1 else first.with_name(f"{first.stem}.{number:04}{first.suffix}")


def parts_of(first: Path) -> dict[int, Path]:
    """Return the recording's existing files by their numbers, oldest first."""
    pattern = re.compile(rf"{re.escape(first.stem)}\.([0-9]{{4,}}){re.escape(first.suffix)}")
    parts = {1: first} if first.is_file() else {}
    for path in first.parent.iterdir() if first.parent.is_dir() else ():
        if match := pattern.fullmatch(path.name):
            parts[int(match[1])] = path
    return dict(sorted(parts.items()))
