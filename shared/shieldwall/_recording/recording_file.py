"""Recordings: MCAP files of what each tick took in. docs/formats.md has the layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_bytes
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.mcap_file import DamagedFile, McapReader, McapWriter

FORMAT_VERSION = 1
MCAP_MAGIC = b"\x89MCAP0\r\n"
_PROFILE = "shieldwall.recording/"


@dataclass(frozen=True, slots=True)
class Record:
    tick: int
    topic: str  # also the type of the message in `data`
    data: bytes


class RecordingWriter(McapWriter):
    def __init__(
        self, path: Path, overwrite: bool = False, first: Path | None = None, quick: bool = False
    ) -> None:
        """Begin a file. `first` is the first file of its series, if that is another."""
        super().__init__(path, f"{_PROFILE}{FORMAT_VERSION}", overwrite, quick=quick)
        self.add_metadata(
            "series", {"first": _text((first or path).name), "name": _text(path.name)}
        )

    def write(self, record: Record) -> None:
        self.add_message(record.topic, round(record.tick * 10**9 / TICK_RATE), record.data)


def _text(name: str) -> str:
    """Return a file's name as valid Unicode, which on Linux it need not be."""
    return name.encode(errors="replace").decode()


def _record(topic: str, time_ns: int, data: bytes) -> Record:
    return Record(round(time_ns * TICK_RATE / 10**9), topic, data)


def ends_cleanly(path: Path) -> bool:
    """Return whether an MCAP file was closed, which it is not if its process is killed."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(MCAP_MAGIC), 1))
        return file.read() == MCAP_MAGIC


def is_mcap(path: Path) -> bool:
    return read_bytes(path, len(MCAP_MAGIC)) == MCAP_MAGIC


def holds_raw_images(path: Path) -> bool:
    """Return whether a file is a raw recording, by the profile in its header."""
    return is_mcap(path) and b"shieldwall.images/" in read_bytes(path, 64)


class RecordingReader:
    """Iterates over a recording's records, as far as they go if the file was cut short."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.complete = False  # whether it was closed properly; known once it has been read
        # The names of its series' first file and of itself; known from its first record on.
        self.written_as: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Record]:
        reader, tick = McapReader(self.path, self._check_profile), None
        try:
            for record in reader.read(_record):
                if tick is None and (series := reader.metadata.get("series")):
                    self.written_as = series.get("first", ""), series.get("name", "")
                tick = record.tick
                yield record
        except DamagedFile as error:
            place = "at its start" if tick is None else f"after tick {tick}"
            raise UserError(f"{self.path} is damaged {place}: {error}") from None
        self.complete = reader.complete
        if tick is None:
            raise UserError(f"{self.path} was cut short before anything was recorded")

    def _check_profile(self, profile: str) -> None:
        if profile.startswith("shieldwall.images/"):
            raise UserError(
                f"{self.path} holds raw images; use it as a source, as in `shieldwall track`"
            )
        if not profile.startswith(_PROFILE):
            raise UserError(f"{self.path} is an MCAP file, but not a recording made with --record")
        if profile != f"{_PROFILE}{FORMAT_VERSION}":
            raise UserError(
                f"{self.path} has recording format {profile.removeprefix(_PROFILE)}, which "
                "is newer than this release reads; upgrade Shieldwall"
            )
