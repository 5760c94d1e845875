"""The settings under [apps.river] in the config."""

from pydantic import Field

from shieldwall_server.api import Settings

MOST_BOATS = 12


class Rules(Settings):
    cells: int = Field(
        default=36_500,
        ge=10_000,
        le=250_000,
        description="How many cells cover the table. A tick's time grows with it.",
    )
    spring: float = Field(
        default=1.0, ge=0, le=3, description="How strongly the spring runs; 0 turns it off."
    )
    boats: int = Field(
        default=4, ge=0, le=MOST_BOATS, description="Boats that the spring keeps afloat."
    )
    heal_seconds: float = Field(
        default=30.0, ge=0, description="A landscape left this long begins to heal; 0 for never."
    )
