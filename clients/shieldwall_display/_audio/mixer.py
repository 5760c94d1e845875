"""Mixes the playing sounds into one stream."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
import numpy.typing as npt

from shieldwall._media.decoding import RATE, Stereo

_FULL_SCALE = 32767
_RELEASE = 0.5  # seconds in which the limiter returns from silence to full gain


@dataclass(eq=False)
class Voice:
    """One playing sound. A change of `gain`, and `stop`, are faded over one block."""

    samples: Stereo
    gain: float
    loop: bool = False
    position: int = 0  # in samples
    stopped: bool = False
    heard_gain: float | None = None  # at the end of the last block

    def stop(self) -> None:
        self.gain, self.stopped = 0.0, True

    def next_block(self, count: int) -> npt.NDArray[np.float32]:
        """Return the next `count` samples, or fewer at the end."""
        end, gain = self.position + count, self.gain
        if self.loop:
            block = self.samples[np.arange(self.position, end) % len(self.samples)]
        else:
            block = self.samples[self.position : end]
        ramp = _ramp(gain if self.heard_gain is None else self.heard_gain, gain, len(block))
        self.position, self.heard_gain = end, gain
        return block * ramp

    @property
    def has_ended(self) -> bool:
        silenced = self.stopped and not self.heard_gain
        return silenced or (not self.loop and self.position >= len(self.samples))


class Mixer:
    """Sums voices through a peak limiter. The audio device's thread calls `mix`."""

    def __init__(self, volume: float) -> None:
        self.volume = volume
        self._voices: list[Voice] = []
        self._lock = Lock()
        self._limiter_gain = 1.0

    def add(self, voice: Voice) -> Voice:
        with self._lock:
            self._voices.append(voice)
        return voice

    def clear(self) -> None:
        with self._lock:
            self._voices = []

    def mix(self, count: int) -> Stereo:
        with self._lock:
            voices = self._voices = [voice for voice in self._voices if not voice.has_ended]
        if not voices:
            return np.zeros((count, 2), np.int16)
        total = np.zeros((count, 2), np.float32)
        for voice in voices[:]:
            block = voice.next_block(count)
            total[: len(block)] += block
        total *= self.volume
        safe = _FULL_SCALE / max(float(np.abs(total).max()), _FULL_SCALE)
        start = min(self._limiter_gain, safe)
        self._limiter_gain = min(start + count / RATE / _RELEASE, safe)
        return (total * _ramp(start, self._limiter_gain, count)).astype(np.int16)


def _ramp(start: float, end: float, count: int) -> np.float32 | npt.NDArray[np.float32]:
    if start == end:
        return np.float32(end)
    return np.linspace(start, end, count, dtype=np.float32)[:, None]
