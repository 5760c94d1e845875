"""The TOML config and its validation."""
