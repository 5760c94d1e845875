"""The settings under [apps.defense] in the config."""

from typing import Literal

from pydantic import Field

from shieldwall_server.api import Settings

Level = Literal["easy", "normal", "hard"]


class Rules(Settings):
    short_base_hits: int = Field(default=28, ge=1, description="Hits that a short base takes.")
    long_base_hits: int = Field(default=48, ge=1, description="Hits that a long base takes.")
    shield_hits: int = Field(
        default=12, ge=1, description="Hits that a parked shield takes before it wears out."
    )
    projectiles: int = Field(
        default=100, ge=2, le=1000, description="Shots in flight; each team has half."
    )
    charge_seconds: float = Field(default=1.2, gt=0, description="Holding time for full power.")
    reload_seconds: float = Field(default=1.8, ge=0, description="The pause after each shot.")
    powerup_seconds: float = Field(
        default=9.0, ge=0, description="The mean wait for a power-up; 0 for none."
    )
    computer: bool = Field(default=True, description="Whether a person alone gets an opponent.")
    computer_seconds: float = Field(default=5.0, ge=0, description="The wait for that opponent.")
    computer_level: Level = Field(default="normal", description="Easy, normal or hard.")
    countdown_seconds: int = Field(
        default=3, ge=0, le=3, description="The time at the start in which bases take no damage."
    )
    sudden_death_seconds: float = Field(
        default=110.0, ge=0, description="The time after which bases crumble; 0 for never."
    )
    abandon_seconds: float = Field(
        default=45.0, gt=0, description="A match left this long returns to the start."
    )
