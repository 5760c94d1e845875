"""The schema of the TOML config: its tables, keys and defaults, and the function that loads it."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, Field, field_validator

from shieldwall._base.errors import UserError
from shieldwall._config.opening_hours import parse_period
from shieldwall._config.settings import Settings, check_settings, parse_toml, read_toml
from shieldwall._net.address import Address
from shieldwall._net.keys import Key, read_key

Share = Annotated[float, Field(ge=0, le=1)]
_Reach = Annotated[float, Field(ge=-1, le=2)]  # a panel may be larger than the picture
Region = tuple[tuple[_Reach, _Reach], tuple[_Reach, _Reach]]

SOURCE_FORMS = (
    "demo, camera:INDEX_OR_PATH, tuio:[ADDRESS:]PORT, evdev:PATH, evemu:FILE, a video, "
    "a folder of images, a raw recording or a TUIO log"
)
WHOLE_TABLE: Region = (0.0, 0.0), (1.0, 1.0)
_NARROWEST = 0.02  # the least width or height of a region, as a fraction of the table's
Dictionary = Literal[
    "4x4_50", "4x4_100", "4x4_250", "4x4_1000",
    "5x5_50", "5x5_100", "5x5_250", "5x5_1000",
    "6x6_50", "6x6_100", "6x6_250", "6x6_1000",
]  # fmt: skip
_OPTIONAL_FILES = "theme.catalogue", "theme.font", "theme.logo", "server.launcher"
# An environment variable with TOML, which a supervisor gives in place of a file that has gone bad.
KEPT_CONFIG = "SHIELDWALL_KEPT_CONFIG"
MEGABYTE = 1_000_000
_Mask = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=2)]


class TableConfig(Settings):
    """The picture on the surface, as a tape measure finds it."""

    width_mm: float = Field(default=885.0, ge=200, le=5000, description="From left to right.")
    height_mm: float = Field(default=498.0, ge=150, le=5000, description="From top to bottom.")


class NetworkConfig(Settings):
    """Where the services meet, and who may join them from another machine."""

    port: int = Field(
        default=7460, ge=1024, le=65532, description="The first of the table's four TCP ports."
    )
    key: str = Field(
        default="table.key",
        min_length=1,
        description="The file that `shieldwall key` makes, which other machines need to play.",
    )
    watching_needs_key: bool = Field(
        default=False, description="Turn away spectators on other machines that have no key."
    )

    @property
    def key_path(self) -> Path:
        # A config that was read from a file has made this path absolute already.
        return platformdirs.user_config_path("shieldwall") / self.key

    def stored_key(self) -> Key | None:
        return read_key(self.key_path) if self.key_path.exists() else None

    def with_key(self, address: Address, file: Path | None) -> Address:
        """Return `address` with the key in `file`, or else, if it is remote, any stored key."""
        if file:
            return replace(address, key=read_key(file))
        return address if address.is_local else replace(address, key=self.stored_key())


class WebConfig(Settings):
    """The gateway for browsers."""

    url: str | None = Field(
        default=None,
        description="The address that browsers use, if a proxy or a DNS name leads to the gateway.",
        examples=["https://table.example.org/"],
    )
    hosts: tuple[str, ...] = Field(
        default=(),
        description="More host names under which the gateway answers.",
        examples=[["table.lan"]],
    )
    show_code: bool = Field(
        default=False, description="Show a QR code for watching while nobody touches the table."
    )

    @field_validator("url")
    @classmethod
    def _origin_only(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"(?i)https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", url):
            raise ValueError("it must be like https://table.example.org/, with no path")
        return url and url.removesuffix("/") + "/"


class SourceConfig(Settings):
    """One of several sources, and where it lies on the table."""

    source: str = Field(min_length=1, description="What --source would take.")
    region: Region = Field(
        default=WHOLE_TABLE,
        description="Two opposite corners of the part of the table that it covers.",
        examples=[[[0.0, 0.0], [0.5, 1.0]]],
    )
    rotation: Literal[0, 90, 180, 270] = Field(
        default=0, description="Degrees by which what it reports is turned clockwise."
    )
    mirror: bool = Field(default=False, description="Swap its left and right, before turning.")

    @field_validator("region")
    @classmethod
    def _top_left_first(cls, region: Region) -> Region:
        (left, right), (top, bottom) = map(sorted, zip(*region, strict=True))
        if min(right - left, bottom - top) < _NARROWEST:
            raise ValueError("its corners must differ in both x and y")
        if min(right, bottom, 1 - left, 1 - top) < _NARROWEST:
            raise ValueError("it must cover part of the table, which runs from 0 to 1")
        return (left, top), (right, bottom)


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


class TuioConfig(Settings):
    """TUIO from other trackers, and to other programs."""

    hold_seconds: float = Field(
        default=3.0,
        ge=0.1,
        le=86400,
        description="How long touches stay down after their sender has fallen silent.",
    )
    object_mm: float = Field(
        default=60.0,
        ge=5,
        le=500,
        description="The side of the square that stands for a tagged object of unknown shape.",
    )
    out: tuple[str, ...] = Field(
        default=(),
        description="Each HOST:PORT to which the sensor sends TUIO.",
        examples=[["127.0.0.1:3333"]],
    )
    out_version: Literal["1.1", "2.0"] = Field(default="1.1", description="The TUIO that it sends.")
    out_sizes: bool = Field(
        default=False,
        description="Add width and height to 1.1 cursors, as Community Core Vision can.",
    )

    @field_validator("out_version", mode="before")
    @classmethod
    def _quotes_are_optional(cls, version: object) -> object:
        return f"{version:.1f}" if version in (1.1, 2) else version


class EvdevConfig(Settings):
    """Linux touch devices."""

    grab: bool | None = Field(
        default=None,
        description="Keep the device from the desktop, so that no touch arrives twice; "
        "if unset, touchscreens are kept and touchpads are not.",
        examples=[False],
    )


class TrackerConfig(Settings):
    """What the tracker would otherwise work out for itself."""

    noise: float | None = Field(
        default=None,
        gt=0,
        le=64,
        examples=[2.0],
        description="The camera's noise (standard deviation) in grey levels; measured if unset.",
    )
    contrast: float | None = Field(
        default=None,
        gt=0,
        le=255,
        examples=[60.0],
        description="Grey levels by which a pressed fingertip stands out; learnt if unset.",
    )
    polarity: Literal["auto", "bright", "dark"] = Field(
        default="auto", description="Whether fingers are brighter or darker than the empty table."
    )
    fingertip_mm: float | None = Field(
        default=None,
        ge=4,
        le=100,
        examples=[16.0],
        description="A fingertip's width, were the picture the whole table; learnt if unset.",
    )
    flow: bool = Field(
        default=True,
        description="Measure motion along outlines, so that a turning or closing thing pushes.",
    )


class TagsConfig(Settings):
    """Printed ArUco markers; `shieldwall tags` makes a sheet of them."""

    enabled: bool = Field(default=False, description="Look for tags in the camera's images.")
    dictionary: Dictionary = Field(
        default="4x4_50",
        description="OpenCV's set of markers: 4x4, 5x5 or 6x6 cells; 50, 100, 250 or 1000 tags.",
    )
    mirrored: bool | None = Field(
        default=None,
        examples=[True],
        description="Whether print reads backwards in the camera's images; learnt if unset.",
    )


def parse_colour(text: str) -> tuple[int, int, int]:
    """Return the red, green and blue of a CSS colour, such as "#ff8800" or "teal"."""
    from PIL.ImageColor import getrgb  # most commands need no Pillow

    red, green, blue = (min(value, 255) for value in getrgb(text.strip())[:3])
    return red, green, blue


def _check_colour(text: str) -> str:
    parse_colour(text)
    return text


def _colour(default: str, description: str) -> Any:
    return Field(default=default, description=description, examples=["#ff8800"])


_Colour = Annotated[str, AfterValidator(_check_colour)]


class ThemeConfig(Settings):
    """How the built-in apps and the launcher look and read. Colours are written as in CSS."""

    language: str = Field(
        default="en",
        pattern="^[a-z]{2,3}(_[A-Za-z0-9]{2,8}){0,2}$",
        description="en, de, es, fr or ja; or any other for which you have a catalogue.",
        examples=["de"],
    )
    catalogue: str | None = Field(
        default=None,
        min_length=1,
        description="A gettext .po file whose words replace or add to those of the language.",
        examples=["it.po"],
    )
    font: str | None = Field(
        default=None,
        min_length=1,
        description="A font file, for all text that names no font of its own.",
        examples=["museum.ttf"],
    )
    logo: str | None = Field(
        default=None,
        min_length=1,
        description="A PNG, JPEG, WebP or SVG file, for the launcher and the apps' backgrounds.",
        examples=["logo.svg"],
    )
    background: _Colour = _colour("#0a0c17", "The colour behind everything.")
    text: _Colour = _colour("#f5f7ff", "The colour of words and icons.")
    accent: _Colour = _colour("#96ffeb", "The colour of hands, and of what is pressed or chosen.")
    top_team: _Colour = _colour("#ff4654", "The colour of the team at the top.")
    bottom_team: _Colour = _colour("#38a0ff", "The colour of the team at the bottom.")

    @field_validator("language", mode="before")
    @classmethod
    def _accept_tags(cls, language: object) -> object:
        """Read "DE" and "de-AT" as gettext's "de" and "de_AT"."""
        if not isinstance(language, str):
            return language
        code, separator, region = language.replace("-", "_").partition("_")
        return code.lower() + separator + (region.upper() if len(region) == 2 else region)

    @property
    def own_catalogues(self) -> list[Path]:
        """The file `catalogue`, if it exists. A recording still plays without it."""
        return [Path(self.catalogue)] if self.catalogue and Path(self.catalogue).is_file() else []


class ServerConfig(Settings):
    app: str = Field(
        default="defense", description="The app at start-up: NAME, NAME:SCENE or a .py file."
    )
    demo_returns_seconds: float = Field(
        default=60.0,
        gt=0,
        description="How long without people before the demo or the attract loop plays.",
    )
    apps: tuple[str, ...] = Field(
        default=(),
        description="The apps that visitors get, in the launcher's order; if empty, all.",
        examples=[["hockey", "sketch"]],
    )
    attract: bool | None = Field(
        default=None,
        description="The attract loop and title cards; if unset, on, except under `simulate`.",
        examples=[False],
    )
    rotation: tuple[str, ...] = Field(
        default=(),
        description="What the attract loop shows, as NAME or NAME:SCENE; if empty, visitors' apps.",
        examples=[["river", "sandbox:cloth"]],
    )
    rotation_seconds: float = Field(
        default=30.0, ge=1, description="How long the attract loop shows each app."
    )
    launcher: str | None = Field(
        default=None,
        min_length=1,
        description="A launcher of your own: an installed app's name, or a .py file.",
        examples=["menu.py"],
    )
    launcher_locked: bool = Field(
        default=False,
        description="Hide the launcher's button, so that visitors cannot change the app.",
    )
    opening_hours: list[str] = Field(
        default=[],
        max_length=32,
        description="Outside these, the table is dark and silent. With none, it is always open.",
        examples=[["Mon-Fri 09:00-17:30", "Sat 10:00-16:00"]],
    )

    @field_validator("opening_hours")
    @classmethod
    def _check_periods(cls, periods: list[str]) -> list[str]:
        for period in periods:
            parse_period(period)
        return periods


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


class StorageConfig(Settings):
    """How much of the disk a table that runs for weeks may take."""

    recording_mb: float = Field(
        default=2000.0,
        ge=0.01,
        description="All the files of one --record together; past it the oldest is deleted.",
    )
    recording_file_mb: float = Field(default=200.0, ge=0.001, description="One of those files.")
    log_mb: float = Field(
        default=10.0, ge=0.001, description="The logs of `shieldwall run` together."
    )
    journal_mb: float = Field(
        default=200.0, ge=0, description="Recent input, kept for `shieldwall mark`; 0 keeps none."
    )
    mark_seconds: float = Field(
        default=5.0,
        ge=0,
        le=60,
        description="Seconds of raw images kept in memory for `shieldwall mark`.",
    )


class Config(Settings):
    version: Literal[1] = 1
    table: TableConfig = TableConfig()
    network: NetworkConfig = NetworkConfig()
    web: WebConfig = WebConfig()
    sensor: SensorConfig = SensorConfig()
    camera: CameraConfig = CameraConfig()
    tuio: TuioConfig = TuioConfig()
    evdev: EvdevConfig = EvdevConfig()
    tracker: TrackerConfig = TrackerConfig()
    tags: TagsConfig = TagsConfig()
    server: ServerConfig = ServerConfig()
    theme: ThemeConfig = ThemeConfig()
    display: DisplayConfig = DisplayConfig()
    storage: StorageConfig = StorageConfig()
    apps: dict[str, dict[str, Any]] = Field(default={})  # each app checks its own table

    @property
    def size(self) -> tuple[float, float]:
        return self.table.width_mm, self.table.height_mm

    def for_runs(self) -> dict[str, Any]:
        """Return the tables that the simulation uses, and that a recording therefore holds."""
        return self.model_dump(include={"table", "server", "theme", "apps"})

    @property
    def calibration_path(self) -> Path:
        # A config that was read from a file has made this path absolute already.
        return default_config_path().parent / self.sensor.calibration


def default_config_path() -> Path:
    return platformdirs.user_config_path("shieldwall") / "config.toml"


def load_config(path: Path | None) -> Config:
    """Read `path`, or else the user's own config if there is one."""
    file = path or default_config_path()
    if kept := os.environ.get(KEPT_CONFIG):
        return check_config(parse_toml(kept, file), file)
    return check_config(read_toml(file), file) if path or file.exists() else Config()


def check_config(values: dict[str, Any], path: Path) -> Config:
    """Validate `values`, and resolve relative paths from the folder of the config file `path`."""
    if type(version := values.get("version")) is int and version > 1:
        raise UserError(f"{path} has version = {version}, and this release reads 1; upgrade it")
    table = values.get("sensor")
    entries = table.get("sources") if isinstance(table, dict) else None
    for number, entry in enumerate(entries if isinstance(entries, list) else [], 1):
        if isinstance(entry, dict):  # checked alone, so that the error names the entry and its key
            check_settings(SourceConfig, entry, f"{path}, entry {number} of sensor.sources")
    config = check_settings(Config, values, str(path))
    paths: dict[str, object] = {
        "calibration": str(_resolve_path(path, config.sensor.calibration)),
        "source": _resolve_source(path, config.sensor.source),
    }
    if config.sensor.sources:
        paths["sources"] = tuple(
            entry.model_copy(update={"source": _resolve_source(path, entry.source)})
            for entry in config.sensor.sources
        )
    network = config.network.model_copy(
        update={"key": str(_resolve_path(path, config.network.key))}
    )
    sensor = config.sensor.model_copy(update=paths)
    config = config.model_copy(update={"sensor": sensor, "network": network})
    for name, key in (setting.split(".") for setting in _OPTIONAL_FILES):
        file = getattr(table := getattr(config, name), key)
        if file and (key != "launcher" or file.endswith(".py")):
            table = table.model_copy(update={key: str(_resolve_path(path, file))})
            config = config.model_copy(update={name: table})
    return config


def _resolve_source(config: Path, source: str) -> str:
    """Return `source` with an absolute path, if it names a file relative to the config."""
    kind, colon, name = source.partition(":")
    if kind in ("evemu", "tuio") and name and not name.isdecimal():
        return (
            kind + colon + str(_resolve_path(config, name))
            if _resolve_path(config, name).is_file()
            else source
        )
    is_file = (
        source not in ("demo", "camera", "tuio", "evdev") and _resolve_path(config, source).exists()
    )
    return str(_resolve_path(config, source)) if is_file else source


def _resolve_path(config: Path, name: str) -> Path:
    return config.absolute().parent / (Path.home() / name[2:] if name.startswith("~/") else name)
