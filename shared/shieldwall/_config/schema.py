"""The TOML config: its keys and their defaults."""

from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import Field

from shieldwall._base.errors import UserError
from shieldwall._config.network_config import NetworkConfig
from shieldwall._config.server_config import ServerConfig
from shieldwall._config.settings import Settings, check_settings, read_toml
from shieldwall._config.source_config import (
    SOURCE_FORMS,
    EvdevConfig,
    Share,
    SourceConfig,
    TuioConfig,
)
from shieldwall._config.storage_config import StorageConfig
from shieldwall._config.tags_config import TagsConfig
from shieldwall._config.tracker_config import TrackerConfig

_Mask = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=2)]


class TableConfig(Settings):
    """The picture on the surface, as a tape measure finds it."""

    width_mm: float = Field(default=885.0, ge=200, le=5000, description="From left to right.")
    height_mm: float = Field(default=498.0, ge=150, le=5000, description="From top to bottom.")


class SensorConfig(Settings):
    """What watches the surface. Paths start from this file's folder."""

    source: str = Field(default="demo", min_length=1, description=f"{SOURCE_FORMS}.")
    sources: tuple[SourceConfig, ...] = Field(
        default=(),
        description="More sources, each with the region of the table that it covers, "
        "a rotation of 0, 90, 180 or 270, and whether to mirror it.",
        examples=[[{"source": "tuio:3333", "region": [[0.0, 0.0], [0.5, 1.0]], "rotation": 180}]],
    )
    calibration: str = Field(
        default="calibration.json",
        min_length=1,
        description="The file in which `shieldwall calibrate` keeps each source's calibration.",
    )
    masks: tuple[_Mask, ...] = Field(
        default=(),
        description="Parts of the table to ignore, each a list of [x, y] from 0 to 1: "
        "two opposite corners of a rectangle, or the corners of a polygon.",
        examples=[[[[0.0, 0.0], [0.1, 0.2]]]],
    )


class CameraConfig(Settings):
    """What to ask of a camera. The sensor warns of whatever the driver refuses."""

    width: int = Field(default=640, ge=64, le=8192, description="The image's width in pixels.")
    height: int = Field(default=480, ge=64, le=8192, description="The image's height in pixels.")
    rate: float = Field(default=60.0, ge=1, le=1000, description="Images a second.")
    exposure_ms: float | None = Field(
        default=None,
        gt=0,
        le=1000,
        description="The fixed exposure; if unset, the camera's present one is held.",
        examples=[8.0],
    )
    gain: float | None = Field(
        default=None,
        ge=0,
        description="The gain, in the driver's own units; if unset, it is left alone.",
        examples=[16],
    )
    pixel_format: str | None = Field(
        default=None,
        min_length=3,
        max_length=4,
        pattern="^[ -~]*$",
        description="The driver's code for a format; many webcams reach full rate only in MJPG.",
        examples=["MJPG"],
    )


def _margin(edge: str) -> Any:
    return Field(
        default=0, ge=0, le=8192, description=f"Pixels left black at the screen's {edge} edge."
    )


class DisplayConfig(Settings):
    """The table's window. Calibrate again after changing its rotation or margins."""

    fullscreen: bool = Field(default=False, description="Fill the monitor.")
    monitor: Annotated[int, Field(ge=1)] | str | None = Field(
        default=None,
        description="A name or number from `shieldwall doctor`; if unset, the main monitor.",
        examples=["HDMI-1"],
    )
    rotation: Literal[0, 90, 180, 270] = Field(
        default=0, description="Degrees by which the picture is turned clockwise on the screen."
    )
    margin_left: int = _margin("left")
    margin_top: int = _margin("top")
    margin_right: int = _margin("right")
    margin_bottom: int = _margin("bottom")
    volume: float = Field(default=0.7, ge=0, le=1, description="How loud sounds are; 0 for none.")

    @property
    def margins(self) -> tuple[int, int, int, int]:
        return self.margin_left, self.margin_top, self.margin_right, self.margin_bottom


class Config(Settings):
    version: Literal[1] = 1
    table: TableConfig = TableConfig()
    network: NetworkConfig = NetworkConfig()
    sensor: SensorConfig = SensorConfig()
    camera: CameraConfig = CameraConfig()
    tuio: TuioConfig = TuioConfig()
    evdev: EvdevConfig = EvdevConfig()
    tracker: TrackerConfig = TrackerConfig()
    tags: TagsConfig = TagsConfig()
    server: ServerConfig = ServerConfig()
    display: DisplayConfig = DisplayConfig()
    storage: StorageConfig = StorageConfig()
    apps: dict[str, dict[str, Any]] = Field(default={})  # each app checks its own table

    @property
    def size(self) -> tuple[float, float]:
        return self.table.width_mm, self.table.height_mm

    @property
    def calibration_path(self) -> Path:
        # A config that was read from a file has made this path absolute already.
        return default_config_path().parent / self.sensor.calibration


def default_config_path() -> Path:
    return platformdirs.user_config_path("shieldwall") / "config.toml"


def load_config(path: Path | None) -> Config:
    """Read `path`, or else the user's own config if there is one."""
    if path is None:
        path = default_config_path()
        if not path.exists():
            return Config()
    return check_config(read_toml(path), path)


def check_config(values: dict[str, Any], path: Path) -> Config:
    """The config that a file at `path` would give if it held `values`."""
    if type(version := values.get("version")) is int and version > 1:
        raise UserError(f"{path} has version = {version}, and this release reads 1; upgrade it")
    table = values.get("sensor")
    entries = table.get("sources") if isinstance(table, dict) else None
    for number, entry in enumerate(entries if isinstance(entries, list) else [], 1):
        if isinstance(entry, dict):  # each by itself, so that a mistake gets its nearest remedy
            check_settings(SourceConfig, entry, f"{path}, entry {number} of sensor.sources")
    config = check_settings(Config, values, str(path))
    paths: dict[str, object] = {
        "calibration": str(_beside(path, config.sensor.calibration)),
        "source": _source_beside(path, config.sensor.source),
    }
    if config.sensor.sources:
        paths["sources"] = tuple(
            place.model_copy(update={"source": _source_beside(path, place.source)})
            for place in config.sensor.sources
        )
    network = config.network.model_copy(update={"key": str(_beside(path, config.network.key))})
    sensor = config.sensor.model_copy(update=paths)
    return config.model_copy(update={"sensor": sensor, "network": network})


def _source_beside(config: Path, source: str) -> str:
    kind, colon, name = source.partition(":")
    if kind in ("evemu", "tuio") and name and not name.isdecimal():
        return (
            kind + colon + str(_beside(config, name)) if _beside(config, name).is_file() else source
        )
    is_file = source not in ("demo", "camera", "tuio", "evdev") and _beside(config, source).exists()
    return str(_beside(config, source)) if is_file else source


def _beside(config: Path, name: str) -> Path:
    return config.absolute().parent / (Path.home() / name[2:] if name.startswith("~/") else name)
