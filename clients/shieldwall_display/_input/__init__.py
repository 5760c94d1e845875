"""The mouse, the keyboard and touchscreens, as sources of frames."""
