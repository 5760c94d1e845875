"""Pictures, sounds and fonts that tests make for themselves."""

import io
import wave

import numpy as np
import pytest

from shieldwall._media.decoding import RATE
from shieldwall._media.fonts import bundled_fonts, system_fonts

SERIF_FONT = bundled_fonts() / "Liberation_Serif_Italic.ttf"


def tone(pitch, seconds=0.5, rate=RATE):
    """Return a mono WAV file of a sine wave at half of full scale."""
    file, times = io.BytesIO(), np.arange(round(seconds * rate)) / rate
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes((np.sin(2 * np.pi * pitch * times) * 16384).astype("<i2").tobytes())
    return file.getvalue()


def level(samples, pitch):
    """Return the amplitude, from 0 to 1, of one pitch in stereo samples."""
    left = samples[:, 0] / 32768
    return 2 * abs((left * np.exp(-2j * np.pi * pitch * np.arange(len(left)) / RATE)).mean())


def need_fonts(characters):
    if not all(any(font.has(each) for font in system_fonts()[True]) for each in characters):
        pytest.skip("needs fonts-noto-core and fonts-noto-cjk, which scripts/test installs")
