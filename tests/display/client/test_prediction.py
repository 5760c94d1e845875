"""Outlines and held things, carried forward to the time of display."""

import numpy as np
import pytest

from shieldwall._geometry.motion import Moments
from shieldwall._protocol.looks import Circle, Look
from shieldwall_display._client.prediction import Predictor, Track
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from support import simulated_display as model
from support.pieces import add_piece, empty_table


def track_of(places, perimeters=(300, 300, 300), age=0.01):
    """Return a track of frames at 50 Hz, of which the last is received at time 1."""
    track = Track()
    for n, (place, perimeter) in enumerate(zip(places, perimeters, strict=True)):
        track.add(Moments(place, perimeter, 0j), 77 + n / 50, age, 0.96 + n / 50)
    return track


def test_even_motion_is_continued_for_the_age_of_the_frame_less_a_little():
    assert track_of([0, 10j, 20j]).lead(1.01) == pytest.approx(500j * (0.02 - 0.007))


@pytest.mark.parametrize(
    "track",
    [
        track_of([0, 0, 80]),  # a jump
        track_of([0, 10, 0]),  # a turn
        track_of([0, 0.3, 0.6]),  # jitter
        track_of([0, 10, 20], perimeters=(300, 300, 500)),  # two hands merge
    ],
)
def test_what_is_no_steady_motion_gets_no_lead(track):
    assert track.lead(1.01) == 0


def test_an_outline_returns_to_its_reported_place_when_its_source_falls_silent():
    assert track_of([0, 10, 20]).lead(1.1) == 0


@pytest.mark.parametrize("age", [-3600, 3600])
def test_a_source_whose_clock_is_wrong_gets_a_small_lead(age):
    assert 0 < track_of([0, 10, 20], age=age).lead(1.01).real < 20


@pytest.mark.parametrize("refresh", [59.94, None])
def test_a_hand_that_stops_within_50_ms_is_overshot_by_under_5_mm(refresh):
    display = model.SimulatedDisplay(refresh, hand=model.stop_and_go(0.05))
    assert max(model.overshoots(display, display.run(5))) < 5


def test_a_hand_from_a_slow_jittery_camera_and_what_it_holds_are_mostly_within_5_mm():
    display = model.SimulatedDisplay(60, model.JITTERY)
    frames = display.run(2)
    assert np.median(model.errors(display, frames, "outline")) < 5
    assert max(abs(frame.held - frame.outline) for frame in frames) < 0.1


def test_an_entity_far_from_the_hand_is_not_carried_though_it_moves_alike():
    display = model.SimulatedDisplay(None)
    last = display.run(0.1)[-1]
    ticks = sum(tick < last.submitted for tick in display.ticks)
    assert last.free.real == pytest.approx(ticks * model.SPEED / 60, abs=1)


@pytest.mark.parametrize("rate", [30, 60])
def test_a_piece_that_a_real_finger_drags_is_carried_as_far_as_the_finger(rate):
    table = empty_table(rate=rate)
    pieces = [add_piece(table, (200, y), (80, 80), look=Look(Circle(40))) for y in (250, 100)]
    finger = table.press(200, 250)
    table.wait(0.1)
    finger.glide(700, 250, 1.0)
    builder, predictor = SnapshotBuilder(table._simulation), Predictor()
    for tick in range(30):
        table.step()
        snapshot = builder.snapshot([])
        predictor.add(snapshot, tick / 60, snapshot.sources["test"][1] + 0.01)
        shown = predictor.carry(snapshot, tick / 60 + 0.01)
    lead = shown.outlines[0].rings[0][0] - snapshot.outlines[0].rings[0][0]
    rows = np.searchsorted(snapshot.entities.ids, [piece.id for piece in pieces])
    dragged, resting = (shown.entities.poses - snapshot.entities.poses)[rows, :2]
    assert lead[0] > 5
    assert dragged == pytest.approx(lead, abs=0.1)
    assert not resting.any()
