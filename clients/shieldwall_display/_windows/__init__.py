"""The window of a table, and the window for calibration and previews."""
