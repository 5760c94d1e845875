from dataclasses import replace
from itertools import count

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._protocol.events import Event
from shieldwall._protocol.snapshot import Entities, Snapshot, decode_snapshot, encode_snapshot
from shieldwall_server._sim.event_log import EventLog

NOTHING = Entities(*[np.zeros(0, np.uint32)] * 2, np.zeros(0, "i1"), np.zeros(0), np.zeros((0, 5)))


@given(
    st.sampled_from([1, 120, 65_500, 2**32 - 9]),
    st.lists(st.tuples(st.sampled_from([0, 1, 7, 200]), st.sampled_from([0, 2, 40, 100]))),
)
def test_snapshots_have_the_newest_96_events_of_the_last_30_ticks(first_id, steps):
    log, tick, happened = EventLog(count(first_id)), 0, []
    for passed, new in steps[:12]:
        tick += passed
        events = [Event("x" * (n % 5), (n, len(happened) % 999)) for n in range(new)]
        happened += [(tick, event.at) for event in events]
        snapshot = Snapshot(1, tick, "test", (885, 498), NOTHING, events=log.advance(tick, events))
        message = encode_snapshot(snapshot)
        assert message == encode_snapshot(replace(snapshot, events=tuple(snapshot.events)))
        received = [(then, event.at) for _, then, event in decode_snapshot(message).events]
        assert received == [each for each in happened if each[0] > tick - 30][-96:]
