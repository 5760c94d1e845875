"""The files of a rotated recording: match.mcap, match.0002.mcap, match.0003.mcap..."""

import re
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall._recording.input_file import InputFile
from shieldwall._recording.recording_file import is_mcap

# What the first run of a file `continues`, if the input before it could not be written.
AFTER_GAP = "an interrupted recording"
_FIRST_WITHOUT_ZERO = 1000  # from here on, a number could as well be a year or a date


def part_path(first: Path, number: int) -> Path:
    return first if number == 1 else first.with_name(f"{first.stem}.{number:04}{first.suffix}")


def parts_of(first: Path) -> dict[int, Path]:
    """Return the files that are named like parts of the series, by their numbers, oldest first."""
    pattern = re.compile(rf"{re.escape(first.stem)}\.([0-9]{{4,}}){re.escape(first.suffix)}")
    parts = {1: first} if first.is_file() else {}
    for path in first.parent.iterdir() if first.parent.is_dir() else ():
        if (match := pattern.fullmatch(path.name)) and path == part_path(first, int(match[1])):
            parts[int(match[1])] = path
    return dict(sorted(parts.items()))


def proven_parts_of(first: Path) -> dict[int, Path]:
    """Return those of `parts_of` whose content shows that they were written as that part."""
    proven: dict[int, Path] = {}
    for number, path in parts_of(first).items():
        try:
            if not is_mcap(path):
                continue
            start = (file := InputFile(path)).first_start()
        except UserError:
            continue
        assert file.recording
        if written_as := file.recording.written_as:
            belongs = written_as == (first.name, path.name)
        else:  # release 0.1.0 did not store the names
            belongs = (
                number == 1
                or number - 1 in proven
                or start.continues == part_path(first, number - 1).name
                or (1 < number < _FIRST_WITHOUT_ZERO and start.tick > 0)
            )
        if belongs:
            proven[number] = path
    return proven
