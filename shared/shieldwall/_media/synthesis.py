"""Synthesises the built-in sounds."""

import numpy as np
import numpy.typing as npt

from shieldwall._media.decoding import RATE

Samples = npt.NDArray[np.float64]


def _tone(seconds: float, start: float, end: float, decay: float) -> Samples:
    """Return a sine sweep from `start` to `end` Hz, with exponential decay."""
    count = round(seconds * RATE)
    phase = np.geomspace(start, end, count).cumsum() * (2 * np.pi / RATE)
    return np.asarray(np.sin(phase) * np.exp(-np.linspace(0, decay, count)))


def _noise(seconds: float, cutoff: float, decay: float) -> Samples:
    count = round(seconds * RATE)
    spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=count))
    noise = np.fft.irfft(spectrum / (1 + (np.fft.rfftfreq(count, 1 / RATE) / cutoff) ** 2), count)
    return np.asarray(noise / np.abs(noise).max() * np.exp(-np.linspace(0, decay, count)))


def _percussion(
    seconds: float, pitch: float, overtones: tuple[float, ...], decay: float
) -> Samples:
    """Return the sound of struck wood or metal. `overtones` are multiples of the pitch."""
    partials = enumerate((pitch * multiple for multiple in (1, *overtones)), 1)
    return np.asarray(sum(_tone(seconds, p, p, decay * n) / n for n, p in partials))


def _melody(pitches: tuple[float, ...], step: float, length: float) -> Samples:
    """Return notes `step` seconds apart, each `length` seconds long and softer than the last."""
    melody = np.zeros(round((step * len(pitches) + length) * RATE))
    for number, pitch in enumerate(pitches):
        note, start = _percussion(length, pitch, (2, 3), 6), round(number * step * RATE)
        melody[start : start + len(note)] += note * 0.85**number
    return melody


def synthesise() -> dict[str, Samples]:
    crackle = _noise(1.0, 7000, 3) * (np.random.default_rng(2).random(250) < 0.2).repeat(177)[:RATE]
    notes = [_tone(0.09, pitch, pitch, 1.5) for pitch in (659, 831)] + [_tone(0.4, 988, 988, 5)]
    recipes = {
        "launch": (0.30, _tone(0.22, 820, 130, 5) + 0.4 * _noise(0.22, 2500, 9)),
        "hit": (0.42, _tone(0.25, 190, 70, 6) + 0.9 * _noise(0.25, 1800, 8)),
        "bounce": (0.16, _tone(0.09, 720, 640, 6) + 0.3 * _tone(0.09, 1450, 1300, 8)),
        "destruction": (0.62, _tone(1.6, 95, 32, 5) + 1.6 * _noise(1.6, 520, 4.5)),
        "fireworks": (0.32, _tone(1.0, 150, 45, 14) + _noise(1.0, 900, 12) + 0.5 * crackle),
        "chime": (0.26, np.concatenate(notes)),
        "knock": (0.17, _percussion(0.11, 310, (1.7, 2.9), 7) + 0.5 * _noise(0.11, 1400, 22)),
        "click": (0.13, _percussion(0.035, 1900, (1.6,), 7) + 0.7 * _noise(0.035, 6000, 9)),
        "thump": (0.24, _tone(0.11, 210, 85, 6) + 0.8 * _noise(0.11, 3200, 16)),
        "bell": (0.22, _percussion(0.4, 1047, (2.76, 5.4), 6) + _tone(0.4, 260, 60, 24)),
        "blip": (0.15, _percussion(0.13, 1319, (2, 3), 5)),
        "zap": (0.20, _tone(0.13, 1500, 240, 4.5) + 0.5 * _noise(0.13, 2600, 12)),
        "spring": (0.28, _tone(0.4, 130, 330, 5) + _tone(0.4, 139, 352, 5) + _noise(0.4, 2000, 18)),
        "whoosh": (0.22, _noise(0.6, 1700, 4) + 0.35 * _tone(0.6, 300, 1500, 4)),
        "hum": (
            0.20,
            _percussion(0.9, 110, (2, 3, 4, 6), 3) + _percussion(0.9, 116, (2, 3, 4, 6), 3),
        ),
        "fanfare": (0.34, _melody((523, 659, 784, 1047, 784, 1047, 1319), 0.09, 0.8)),
        "loss": (0.26, _melody((392, 311, 262, 196), 0.15, 0.7)),
    }
    sounds = {}
    for name, (peak, samples) in recipes.items():
        from_ends = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
        sounds[name] = samples / np.abs(samples).max() * peak * np.minimum(from_ends / 60, 1)
    return sounds
