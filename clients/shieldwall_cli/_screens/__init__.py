"""The windows that commands open: calibration, the preview and the replay viewer."""
