"""The config's [server] table."""

from pydantic import Field

from shieldwall._config.settings import Settings


class ServerConfig(Settings):
    app: str = Field(
        default="defense", description="The app at start-up: NAME, NAME:SCENE or a .py file."
    )
    demo_returns_seconds: float = Field(
        default=60.0, gt=0, description="How long without people before the demo plays again."
    )
    launcher_locked: bool = Field(
        default=False,
        description="Hide the launcher's button, so that visitors cannot change the app.",
    )
