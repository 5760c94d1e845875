"""The config's [tags] table."""

from typing import Literal

from pydantic import Field

from shieldwall._config.settings import Settings

Dictionary = Literal[
    "4x4_50", "4x4_100", "4x4_250", "4x4_1000",
    "5x5_50", "5x5_100", "5x5_250", "5x5_1000",
    "6x6_50", "6x6_100", "6x6_250", "6x6_1000",
]  # fmt: skip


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
