"""What the server does for the display on its own machine."""

from collections import defaultdict
from contextlib import closing

import pytest

from shieldwall._base.clock import TickClock, monotonic
from shieldwall._base.errors import Rejections, UserError
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import Address
from shieldwall._net.sockets import FrameSender, ask
from shieldwall._protocol.frame import Contact, Frame
from shieldwall._protocol.snapshot import decode_snapshot, encode_snapshot
from shieldwall_server._net.ports import Ports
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


def test_ticks_may_be_early_for_a_second_after_the_display_has_asked():
    clock, leeway = TickClock(60, catch_up=5, now=0.0), []
    clock.allow_early(True)
    for _ in range(70):
        leeway.append(clock.deadline - clock.earliest)
        clock.beat(0.0, followed_sensor=True)
    assert leeway == pytest.approx([0.5 / 60] * 60 + [0] * 10)
    assert clock.deadline == pytest.approx(70 / 60)


@pytest.mark.parametrize("required", [True, False])
def test_only_a_sensors_frame_ends_the_wait_for_a_tick(port, required):
    frame = Frame("camera", 1, 0, 0.0, required=required)
    with (
        closing(Ports(port, None, NetworkConfig(), defaultdict(dict), Rejections())) as ports,
        FrameSender(Address(port=port)) as sender,
    ):
        wait_for(lambda: [sender.send(frame), ports.gather(monotonic() + 0.02)][1])
        sender.send(frame)
        deadline = monotonic() + (60 if required else 0.1)
        ports.gather(deadline, earliest=0.0)
        assert (monotonic() < deadline - 0.01) == required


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
