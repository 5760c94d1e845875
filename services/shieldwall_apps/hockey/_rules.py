"""The settings under [apps.hockey] in the config."""

from typing import Literal

from pydantic import Field

from shieldwall_server.api import Settings

Level = Literal["easy", "normal", "hard"]


class Rules(Settings):
    goals: int = Field(default=7, ge=1, le=99, description="The goals that win a match.")
    computer: bool = Field(default=True, description="Whether a person alone gets an opponent.")
    computer_level: Level = Field(default="normal", description="Easy, normal or hard.")
    abandon_seconds: float = Field(
        default=30.0, gt=0, description="A match left this long returns to the start."
    )
