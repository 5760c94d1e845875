"""The config's [storage] table."""

from pydantic import Field

from shieldwall._config.settings import Settings

MEGABYTE = 1_000_000


class StorageConfig(Settings):
    """How much of the disk a table that runs for weeks may take."""

    recording_mb: float = Field(
        default=2000.0,
        ge=0.01,
        description="All the files of one --record together; past it the oldest is deleted.",
    )
    recording_file_mb: float = Field(default=200.0, ge=0.001, description="One of those files.")
    log_mb: float = Field(
        default=10.0, ge=0.001, description="The logs of `shieldwall run` together."
    )
    journal_mb: float = Field(
        default=200.0, ge=0, description="Recent input, kept for `shieldwall mark`; 0 keeps none."
    )
    mark_seconds: float = Field(
        default=5.0,
        ge=0,
        le=60,
        description="Seconds of raw images kept in memory for `shieldwall mark`.",
    )
