"""Flow control, on a simulated link."""

import numpy as np
import pytest

from shieldwall._base.errors import BadMessage
from shieldwall_web._stream.window import SendWindow


def stream(seconds_each, round_trip):
    """Offer 60 snapshots a second. Return the rate that arrives, and the greatest age."""
    window, under_way, acks, ages = SendWindow(), [], [], []
    free_at, sent_tick, count, acknowledged, acknowledged_at = 0.0, -1, 0, 0, -1.0
    for now in np.arange(0, 20, 0.001):
        while under_way and under_way[0] <= now:
            count, read_at = count + 1, under_way.pop(0)
        if count > acknowledged and now - acknowledged_at >= 0.1:  # as the page does
            acknowledged, acknowledged_at = count, now
            acks.append((now + round_trip(now), count, now - read_at))
        while acks and acks[0][0] <= now:
            _, number, held = acks.pop(0)
            window.on_ack(number, now - held)
        if window.has_room and (tick := int(now * 60)) > sent_tick:
            window.on_send(now)
            sent_tick, free_at = tick, max(free_at, now) + seconds_each
            under_way.append(free_at)
            ages += [free_at - now] * bool(now > 10)
    return len(ages) / 10, max(ages)


@pytest.mark.parametrize("round_trip", [0.001, 0.05, 0.15])
def test_a_fast_link_gets_nearly_every_snapshot_even_if_it_is_long(round_trip):
    assert stream(0.001, lambda _: round_trip)[0] > 55


def test_a_link_whose_delay_has_grown_gets_nearly_every_snapshot_again():
    assert stream(0.001, lambda now: 0.002 if now < 5 else 0.12)[0] > 55


@pytest.mark.parametrize("seconds_each", [0.03, 0.1, 0.5])
def test_a_slow_link_is_kept_busy_and_no_snapshot_queues_for_long(seconds_each):
    rate, age = stream(seconds_each, lambda _: 0.02)
    assert rate > 0.75 / seconds_each
    assert age < 2 * seconds_each + 0.07


@pytest.mark.parametrize("count", [0, 2])
def test_only_what_was_sent_can_be_acknowledged(count):
    (window := SendWindow()).on_send(0)
    with pytest.raises(BadMessage):
        window.on_ack(count, 1)
