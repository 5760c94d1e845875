"""The display: draws snapshots and sends touches back."""

import os as _os

# Sound is played by miniaudio. pyglet would open the audio device too, as arcade is imported, and
# its drivers print their errors to the terminal.
_os.environ.setdefault("PYGLET_AUDIO", "silent")
