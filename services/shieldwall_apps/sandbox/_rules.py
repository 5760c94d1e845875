"""The settings under [apps.sandbox] in the config."""

from pydantic import Field

from shieldwall_server.api import Settings, Technique


class Rules(Settings):
    """Things to push, gather, fold and throw, and three timed tasks."""

    technique: Technique = Field(
        default="hybrid",
        description="How hands move things: hybrid, force, joints, proxy or particles.",
    )
    feedback: bool = Field(default=False, description="Whether to draw where the technique acts.")
    buttons: bool = Field(default=True, description="Whether people can change the scene by touch.")
    offer_techniques: bool = Field(
        default=False, description="Whether the buttons and the help also offer the techniques."
    )
    grains: int = Field(default=1200, ge=10, le=4000, description="The grains of sand.")
    tidy_seconds: float = Field(
        default=120.0, ge=0, description="A table left this long starts afresh; 0 for never."
    )
