"""What the server does for the display on its own machine."""

import pytest

from shieldwall._base.clock import TickClock
from shieldwall._base.errors import UserError
from shieldwall._net.address import Address
from shieldwall._net.sockets import ask
from shieldwall._protocol.frame import Contact, Frame
from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server.testing import Table
from support import hosted
from support.processes import wait_for


def test_a_shift_moves_the_deadlines_by_a_tenth_of_a_millisecond_in_each_tick():
    clock = TickClock(60, catch_up=5, now=0.0)
    clock.shift = -0.00025
    shifts = []
    for tick in range(1, 5):
        clock.beat(0.0)
        shifts.append(clock.deadline - tick / 60)
    assert shifts == pytest.approx([-0.0001, -0.0002, -0.00025, -0.00025])


def test_only_the_servers_own_machine_may_shift_its_ticks_and_only_within_a_tick(port, key):
    with hosted.table(port, "127.0.0.2") as server:
        hosted.status_when(port)
        before = server._clock.deadline
        ask(Address(port=port), "shift", {"seconds": 0.001})
        wait_for(
            lambda: (server._clock.deadline - before) * 60 % 1 == pytest.approx(0.06, abs=1e-3)
        )
        with pytest.raises(UserError, match="seconds"):
            ask(Address(port=port), "shift", {"seconds": 5})
        with pytest.raises(UserError, match="does not take 'shift'"):
            ask(Address("127.0.0.2", port), "shift", {"seconds": 0.001})


def test_a_snapshot_tells_where_a_slow_source_last_reported_each_outline():
    simulation = Table("defense")._simulation
    builder, width = SnapshotBuilder(simulation), simulation.config.size[0]
    for seq, x in enumerate((0.5, 0.52)):  # at 30 Hz, so the move takes two ticks
        simulation.advance([Frame("slow", 1, seq, seq / 30, contacts=(Contact(1, x, 0.5),))])
    snapshot = decode_snapshot(encode_snapshot(builder.snapshot([])))
    (outline,) = snapshot.outlines
    source, offset = snapshot.reported[outline.id]
    assert (source, offset) == ("slow", pytest.approx(0.01 * width, abs=0.1))
    assert outline.rings[0][:, 0].mean() + offset.real == pytest.approx(0.52 * width, abs=0.3)
