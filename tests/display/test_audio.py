"""Mixing sounds, and playing without an audio device."""

from types import SimpleNamespace

import numpy as np
import pyglet

from shieldwall_display._audio import RATE, Mixer, Speaker, synthesise


def test_many_sounds_never_clip_and_a_destruction_is_still_heard():
    sounds, mix, heard = synthesise(), np.zeros(6 * RATE), []

    def play(name, gain):
        heard.append(name)
        mix[round(now * RATE) :][: len(sounds[name])] += sounds[name] * gain

    mixer = Mixer(sounds, play)
    for tick in range(180):
        now = tick / 60
        for name in ["launch", "hit", "bounce"] * 5 + ["destruction"] * (tick == 90):
            mixer.request(name, now)
    assert 0.3 < np.abs(mix).max() <= 1
    assert "destruction" in heard
    assert len(heard) < 110


def test_a_broken_audio_device_means_silence(monkeypatch):
    def broken():
        raise OSError("no device")

    monkeypatch.setattr(pyglet, "media", SimpleNamespace(get_audio_driver=broken))
    speaker = Speaker(1.0)
    speaker.mixer.request("hit", 0.0)
    assert not speaker._sources
