"""Plays one stream on the system's audio device, and opens the device again when it fails."""

import logging
import sys
from collections.abc import Callable, Generator
from pathlib import Path
from threading import Event, Thread

import miniaudio
from miniaudio import Backend

from shieldwall._media.decoding import RATE, Stereo

_PERIOD = 20  # ms of sound in one block
_CHECK_INTERVAL = 1.0  # seconds; a device that asks for no block in this time has failed
_START_CHECKS = 3  # intervals that a device may take before it asks for its first block
log = logging.getLogger("shieldwall")


class AudioDevice:
    """It opens the device on a thread of its own, since a sound server can take seconds."""

    def __init__(self, mix: Callable[[int], Stereo]) -> None:
        self._mix = mix
        self.is_open = False
        self._blocks = 0
        self._closing = Event()
        self._thread = Thread(target=self._keep_open, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CHECK_INTERVAL)

    def _keep_open(self) -> None:
        has_logged = False
        while not self._closing.is_set():
            try:
                self._play()
            except miniaudio.MiniaudioError:
                if not has_logged:
                    log.info("playing without sound until there is an audio device")
                has_logged = True
                self._closing.wait(_CHECK_INTERVAL)

    def _play(self) -> None:
        """Open the device, and return when it has failed or `close` is called."""
        with _open() as device:
            next(stream := self._stream())
            device.start(stream)
            self.is_open, seen, patience = True, self._blocks, _START_CHECKS
            while patience and not self._closing.wait(_CHECK_INTERVAL):
                patience, seen = 1 if self._blocks != seen else patience - 1, self._blocks
            self.is_open = False

    def _stream(self) -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            self._blocks += 1
            count = yield self._mix(count).tobytes()


def audio_driver() -> str | None:
    """Return the name of the system that would play the sounds, or None if there is no device."""
    try:
        with _open() as device:
            return str(device.backend)
    except miniaudio.MiniaudioError:
        return None


def _open() -> miniaudio.PlaybackDevice:
    return miniaudio.PlaybackDevice(
        sample_rate=RATE, buffersize_msec=_PERIOD, backends=_backends(), app_name="Shieldwall"
    )


def _backends() -> list[Backend]:
    if sys.platform != "linux":
        return [Backend.WASAPI, Backend.DSOUND, Backend.COREAUDIO]
    # Without a card, ALSA's library prints its errors straight to the terminal.
    has_card = any(Path("/dev/snd").glob("pcm*p"))
    return [Backend.PULSEAUDIO, Backend.ALSA] if has_card else [Backend.PULSEAUDIO]
