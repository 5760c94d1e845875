"""The config's [tracker] table."""

from typing import Literal

from pydantic import Field

from shieldwall._config.settings import Settings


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
