"""The windows, and the display's loop."""
