"""The brick's physical constants, and the settings under [apps.stack] in the config."""

from pydantic import Field

from shieldwall_server.api import Settings

# A brick is thin enough that fifty fit on the table, and that one at 80° does not stand up again.
LENGTH, THICKNESS = 75.0, 8.0  # mm
ROUNDING = 0.3  # mm; the corner radius, which gives a corner-to-corner contact a normal
MASS = 0.02  # kg
FRICTION = 0.35
GRAVITY = 9810.0  # mm/s²


class Rules(Settings):
    bricks: int = Field(
        default=120,
        ge=60,
        le=400,
        description="Bricks on the table; one more takes the place of a stray one.",
    )
    overhang: float = Field(
        default=0.95,
        ge=0,
        le=1.5,
        description="The reach of the overhang scene, as a share of the harmonic limit.",
    )
    snap: bool = Field(default=True, description="Whether snapping to angles starts switched on.")
    overlay: bool = Field(
        default=False, description="Whether the stability overlay starts switched on."
    )
    stars: bool = Field(default=True, description="Whether there are levels with stars to reach.")
    abandon_seconds: float = Field(
        default=180.0, ge=0, description="A table left this long is set up again; 0 for never."
    )
