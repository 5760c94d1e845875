"""The TOML config: its keys and their defaults."""

from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import Field

from shieldwall._server_config import ServerConfig
from shieldwall._settings import Settings, check_settings, read_toml
from shieldwall._tracker_config import TrackerConfig


class TableConfig(Settings):
    width_mm: float = Field(default=885.0, ge=200, le=5000)
    height_mm: float = Field(default=498.0, ge=150, le=5000)


class NetworkConfig(Settings):
    port: int = Field(default=7460, ge=1024, le=65532)


class SensorConfig(Settings):
    source: str = "demo"


class DisplayConfig(Settings):
    fullscreen: bool = False
    volume: float = Field(default=0.7, ge=0, le=1)


class Config(Settings):
    version: Literal[1] = 1
    table: TableConfig = TableConfig()
    network: NetworkConfig = NetworkConfig()
    sensor: SensorConfig = SensorConfig()
    tracker: TrackerConfig = TrackerConfig()
    server: ServerConfig = ServerConfig()
    display: DisplayConfig = DisplayConfig()
    apps: dict[str, dict[str, Any]] = {}  # each app checks its own table

    @property
    def size(self) -> tuple[float, float]:
        return self.table.width_mm, self.table.height_mm


def default_config_path() -> Path:
    return platformdirs.user_config_path("shieldwall") / "config.toml"


def load_config(path: Path | None) -> Config:
    """Read `path`, or else the user's own config if there is one."""
    if path is None:
        path = default_config_path()
        if not path.exists():
            return Config()
    return check_settings(Config, read_toml(path), str(path))
