"""What the speaker mixes, with the test in the place of the audio device."""

from types import SimpleNamespace

import numpy as np
import pytest

from shieldwall._media.decoding import RATE
from shieldwall._protocol.events import Event, PlayingSound
from shieldwall_display._audio import speaker as speaker_module
from shieldwall_display._audio.speaker import Speaker
from support.media import level, tone
from support.processes import wait_for

TONE, DAMAGED = "a" * 32, "b" * 32
BLOCK = RATE // 10


@pytest.fixture
def speaker(monkeypatch):
    monkeypatch.setattr(speaker_module, "AudioDevice", lambda _: SimpleNamespace(is_open=True))
    return Speaker(1.0, {TONE: tone(440, 2), DAMAGED: b"rubbish"}.get)


def heard(speaker, *sounds, run=1):
    """Return the level of the tone once these sounds are playing, after any fade."""
    wait_for(lambda: speaker.update(run, sounds, [], 0) or len(speaker._voices) == len(sounds))
    speaker.mixer.mix(BLOCK)
    return pytest.approx(level(speaker.mixer.mix(BLOCK), 440), abs=0.01)


def test_many_sounds_never_clip_and_a_destruction_is_still_heard(speaker):
    blocks, names = [], set()
    for tick in range(180):
        sounds = ["launch", "hit", "bounce", "hum", "fanfare"] * 5 + ["destruction"] * (tick == 90)
        speaker.update(1, (), [Event("", (0, 0), sound=name) for name in sounds], tick / 60)
        names |= {name for name, _, _ in speaker._event_voices}
        assert len(speaker._event_voices) <= 9
        blocks.append(speaker.mixer.mix(RATE // 60))
    mix = np.concatenate(blocks)[:, 0] / 32768
    assert np.abs(mix).max() > 0.3
    assert np.abs(np.diff(mix)).max() < 1  # a sample that overflowed would jump to the other sign
    assert "destruction" in names


def test_sounds_that_are_too_loud_together_are_turned_down(speaker):
    assert heard(speaker, *(PlayingSound(n, TONE, 5, 1, True) for n in range(6))) == 1


def test_a_late_display_hears_a_loop_which_follows_its_volume_and_stops(speaker):
    loop = PlayingSound(1, TONE, 1001.9, 1.0, True)
    assert heard(speaker, loop) == 0.5
    assert heard(speaker, loop._replace(volume=0.2)) == 0.1
    assert heard(speaker) == 0


def test_a_late_display_hears_only_the_rest_of_a_sound(speaker):
    sound = PlayingSound(1, TONE, 1.75, 1.0, False)
    assert [heard(speaker, sound), heard(speaker, sound)] == [0.5, 0]


def test_every_sound_ends_with_its_run(speaker):
    heard(speaker, PlayingSound(1, TONE, 0, 1, True), PlayingSound(2, "hum", 0, 1, True))
    speaker.update(1, (), [Event("", (0, 0), sound="destruction")], 0)
    heard(speaker, run=2)
    assert not speaker.mixer.mix(BLOCK).any()


def test_a_damaged_sound_is_silent_and_logged(speaker, caplog):
    assert heard(speaker, PlayingSound(1, DAMAGED, 0, 1, True)) == 0
    assert "cannot be played" in caplog.text
