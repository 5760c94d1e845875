"""Decodes sound files."""

import miniaudio
import numpy as np
import numpy.typing as npt

from shieldwall._protocol.assets import MAX_SOUND_SECONDS

RATE = 44100  # samples per second
Stereo = npt.NDArray[np.int16]  # a row of left and right for each sample


def decode_sound(data: bytes) -> Stereo:
    """Decode WAV, Ogg Vorbis, MP3 or FLAC. Raise `ValueError` if it is damaged or too long."""
    samples = bytearray()
    try:
        for block in miniaudio.stream_memory(data, sample_rate=RATE, frames_to_read=16384):
            samples += block
            if len(samples) > MAX_SOUND_SECONDS * RATE * 4:
                raise ValueError(f"it is longer than the limit of {MAX_SOUND_SECONDS} seconds")
    except miniaudio.MiniaudioError:
        samples.clear()
    if not samples:
        raise ValueError("it is damaged, or is not WAV, Ogg Vorbis or MP3")
    return np.frombuffer(samples, np.int16).reshape(-1, 2)
