"""The settings under [apps.pinball] in the config."""

from pydantic import Field

from shieldwall_server.api import Settings


class Rules(Settings):
    """The pinball machine."""

    playfield: str = Field(
        default="", description="The path of your own playfield file; empty for the standard one."
    )
    balls: int = Field(default=3, ge=1, le=9, description="Balls in a game.")
    saver_seconds: float = Field(
        default=8.0, ge=0, le=600, description="A new ball lost this soon is given back once."
    )
    plays_itself: bool = Field(
        default=True, description="Whether the machine plays, silently, while nobody else does."
    )
