"""The settings under [apps.sketch] in the config."""

from pydantic import Field

from shieldwall_server.api import Settings


class Rules(Settings):
    palettes: int = Field(default=2, ge=1, le=4, description="Palettes at the table's edges.")
    physics: bool = Field(default=False, description="Whether full physics is on at the start.")
    ink_points: int = Field(
        default=300_000,
        ge=100,
        le=1_000_000,
        description="The limit of ink, in points; each strand counts 20 more than it has.",
    )
    archive_minutes: float = Field(
        default=0.0, ge=0, description="A canvas left this long is archived and cleared; 0 never."
    )
