"""The config's tables for sources: where each lies, TUIO, and Linux touch devices."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from shieldwall._config.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Region = tuple[tuple[Share, Share], tuple[Share, Share]]

SOURCE_FORMS = (
    "demo, camera:INDEX_OR_PATH, tuio:[ADDRESS:]PORT, evdev:PATH, evemu:FILE, a video, "
    "a folder of images, a raw recording or a TUIO log"
)
WHOLE_TABLE: Region = (0.0, 0.0), (1.0, 1.0)
_NARROWEST = 0.02  # of a region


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
        return (left, top), (right, bottom)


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
