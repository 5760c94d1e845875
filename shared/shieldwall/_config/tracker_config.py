"""The old import path of `TrackerConfig`, which is defined in the schema."""

from shieldwall._config.schema import TrackerConfig as TrackerConfig
