"""Plays the sounds of events, and the sounds that snapshots list."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from cachetools import LRUCache

from shieldwall._media.decoding import RATE, Stereo, decode_sound
from shieldwall._media.synthesis import synthesise
from shieldwall._protocol.assets import is_asset_id
from shieldwall._protocol.events import Event, PlayingSound
from shieldwall._protocol.timing import SOUND_GRACE
from shieldwall_display._audio.device import AudioDevice
from shieldwall_display._audio.mixer import Mixer, Voice

_MAX_EVENT_VOICES = 8
_MIN_REPEAT_GAP = 0.07  # seconds
_ALWAYS_HEARD = "destruction"  # the loss of a base
_CACHE_BYTES = 256 * 1024 * 1024
_SILENCE = np.zeros((1, 2), np.int16)


class Speaker:
    """`fetch` returns an asset once it has arrived. Without a device, nothing is fetched."""

    def __init__(self, volume: float, fetch: Callable[[str], bytes | None]) -> None:
        self.mixer = Mixer(volume)
        self._device = AudioDevice(self.mixer.mix) if volume else None
        self._fetch = fetch
        self._built_in = {
            name: (samples * 32767).astype(np.int16)[:, None].repeat(2, axis=1)
            for name, samples in synthesise().items()
        }
        self._decoder = ThreadPoolExecutor(1)
        self._decoding: dict[str, Future[Stereo]] = {}
        self._decoded = LRUCache[str, Stereo](_CACHE_BYTES, lambda samples: samples.nbytes)
        self._event_voices: list[tuple[str, float, Voice]] = []  # with its name and its start
        self._voices: dict[int, Voice] = {}  # by the id in the snapshot
        self._run: int | None = None

    def close(self) -> None:
        if self._device:
            self._device.close()

    def update(
        self, run: int, sounds: tuple[PlayingSound, ...], events: list[Event], now: float
    ) -> None:
        """Play the events' sounds, and start, adjust and stop voices so that `sounds` play."""
        if not (self._device and self._device.is_open):
            self.mixer.clear()
            self._voices, self._event_voices = {}, []
            return
        if run != self._run:
            for voice in (*self._voices.values(), *(v for _, _, v in self._event_voices)):
                voice.stop()
            self._run, self._voices, self._event_voices = run, {}, []
        for event in events:
            self._play_event(str(event.sound), event.volume, now)
        for number in self._voices.keys() - {sound.id for sound in sounds}:
            self._voices.pop(number).stop()
        for sound in sounds:
            if sound.id in self._voices:
                self._voices[sound.id].gain = sound.volume
            elif (samples := self._samples(sound.sound)) is not None:
                position = round(sound.age * RATE) if sound.age > SOUND_GRACE else 0
                voice = Voice(samples, sound.volume, sound.loop, position)
                self._voices[sound.id] = self.mixer.add(voice)

    def _play_event(self, name: str, volume: float, now: float) -> None:
        """Play a built-in sound, unless it has just begun or too many others are playing."""
        playing = self._event_voices = [row for row in self._event_voices if not row[2].has_ended]
        is_repeat = any(name == old and now - start < _MIN_REPEAT_GAP for old, start, _ in playing)
        has_room = len(playing) < _MAX_EVENT_VOICES or name == _ALWAYS_HEARD
        if name in self._built_in and has_room and not is_repeat:
            playing.append((name, now, self.mixer.add(Voice(self._built_in[name], volume))))

    def _samples(self, sound: str) -> Stereo | None:
        """Return a sound's samples, or None while it is fetched and decoded."""
        if not is_asset_id(sound):
            return self._built_in.get(sound)
        for asset in [asset for asset, future in self._decoding.items() if future.done()]:
            self._decoded[asset] = self._decoding.pop(asset).result()
        is_new = sound not in self._decoded and sound not in self._decoding
        if is_new and (data := self._fetch(sound)):
            self._decoding[sound] = self._decoder.submit(_decode, data)
        return self._decoded.get(sound)


def _decode(data: bytes) -> Stereo:
    try:
        return decode_sound(data)
    except ValueError as error:
        logging.getLogger("shieldwall").warning("a sound cannot be played: %s", error)
        return _SILENCE
