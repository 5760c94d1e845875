"""The parts of a display that need no window."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyglet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._geometry.motion import Moments, to_complex
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Circle, Look, Polygon, Stroke, Text
from shieldwall._protocol.snapshot import Entities, Snapshot
from shieldwall_display._audio import RATE, Mixer, Speaker, synthesise
from shieldwall_display._client.interpolation import Timeline
from shieldwall_display._input.mouse import Mouse
from shieldwall_display._render.glyphs import Glyphs
from shieldwall_display._render.meshes import look_mesh

GLYPHS = Glyphs()


def snapshot(tick, run=1):
    one = np.ones(1, np.uint32)
    poses = np.array([(tick * 10.0, 0, (6 + tick / 10) % math.tau, 1, 1)])
    return Snapshot(
        run, tick, "test", (885, 498), Entities(one, one, one.astype(np.int8), one, poses)
    )


def test_motion_is_smooth_though_snapshots_come_unevenly_and_some_never():
    timeline, random, places = Timeline(delay=4), np.random.default_rng(0), []
    arrivals = [(t / 60 + random.uniform(0, 0.025), t) for t in range(400) if t % 7]
    for now in np.arange(0.1, 6, 1 / 75):
        while arrivals[0][0] <= now:
            timeline.add(snapshot(arrivals.pop(0)[1]), now)
        places.append(timeline.at(now)[0].entities.poses[0, 0])
    assert np.diff(places[75:]) == pytest.approx(8, rel=0.25)


def test_an_event_plays_once_and_only_when_the_picture_reaches_it():
    timeline, played = Timeline(delay=4), {}
    for tick in range(1, 30):
        events = ((1, 10, Event("hit", (0, 0))),) if tick >= 10 else ()
        timeline.add(replace(snapshot(tick), events=events), tick / 60)
        picture, due = timeline.at(tick / 60)
        played[tick] = [picture.tick] * len(due)
    assert [shown for ticks in played.values() for shown in ticks] == [10]
    assert played[10] == []


def test_a_new_run_is_shown_at_once_though_its_ticks_start_again():
    timeline = Timeline(delay=4)
    timeline.add(snapshot(5000), 0)
    timeline.add(snapshot(3, run=2), 0.1)
    assert timeline.at(0.1)[0].tick == 3


def test_a_hail_of_sounds_never_clips_and_a_bases_fall_is_still_heard():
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


def test_keys_alone_hold_and_turn_a_hand_as_the_wheel_does():
    def outline(act):
        mouse = Mouse()
        mouse.table = (885, 498)
        mouse.move(400 + 350j)
        act(mouse)
        return to_complex(mouse.frame().shields[0].outline, mouse.table) - mouse.at

    def by_keys(mouse):
        mouse.press("s")
        mouse.press("e")
        mouse.advance(math.radians(24) / 3)

    def by_wheel(mouse):
        mouse.set_hand(True)
        mouse.scroll(-2)

    turned = outline(lambda mouse: mouse.set_hand(True)) * np.exp(1j * math.radians(24))
    assert outline(by_keys) == pytest.approx(turned)
    assert outline(by_wheel) == pytest.approx(turned)


def test_an_object_follows_while_its_key_is_held_and_stays_when_the_focus_goes():
    mouse = Mouse()
    mouse.table = (885, 498)
    mouse.press("r")
    mouse.move(300 + 200j)
    mouse.set_finger(True)
    mouse.release_all()
    mouse.move(0j)
    frame = mouse.frame()
    assert (frame.contacts, frame.keys) == ((), ())
    assert Moments.of(to_complex(frame.shields[0].outline, mouse.table)).centre == pytest.approx(
        300 + 200j
    )


paths = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), max_size=7)


@given(paths, st.booleans(), st.text(max_size=4))
def test_any_look_however_degenerate_becomes_sound_triangles(points, closed, text):
    look = Look(Stroke(points, closed=closed, glow=3), Polygon(points), Circle(0), Text(text))
    mesh = look_mesh(look, GLYPHS)
    assert np.isfinite(mesh.vertices).all()
    assert len(mesh.indices) % 3 == 0
    assert mesh.indices.max() < len(mesh.vertices)
