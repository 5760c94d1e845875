"""The limits on how much input acts at once, and on how much begins to act in one tick.

Costs are counted in fingers.
"""

import math
from collections.abc import Collection

from shieldwall_server._manipulation.filtered_input import OutlineTrace, Trace

_MAX_COST = 120  # twenty mugs and six arms with their fingertips have about 115
_MAX_OUTLINES_COST, _MAX_FINGERS = 90, 80  # so that neither kind shuts out the other
_OUTLINE_COST, _VERTEX_COST = 2, 1 / 64
# Input takes time even if it does not act, so what is beyond a real crowd lowers the budget.
_CROWD, _CROWD_COST, _LEAST_BUDGET = 224, 1 / 8, 48
_LANDING_OUTLINES_COST, _LANDING_FINGERS = 3.5, 10  # in a tick: two hands or an arm, and the tips


class InputBudget:
    """What may begin to act in this tick, besides the traces that act already."""

    def __init__(self, traces: Collection[Trace], present: float) -> None:
        """`present` is the `amount` of all input on the table."""
        costs = [_cost(trace) for trace in traces if isinstance(trace, OutlineTrace)]
        fingers = len(traces) - len(costs)
        budget = max(_MAX_COST - _CROWD_COST * max(present - _CROWD, 0), _LEAST_BUDGET)
        room = budget - sum(costs) - fingers
        # Input costs several times as much in the tick in which it lands, so less lands in a crowd.
        share = max(room, 0) / _MAX_COST
        self.fingers = min(
            math.ceil(_LANDING_FINGERS * share), _MAX_FINGERS * budget / _MAX_COST - fingers
        )
        # The cost of outlines that may land in this tick, and in all. The last may exceed it.
        self.outlines_in_all = min(room, _MAX_OUTLINES_COST * budget / _MAX_COST - sum(costs))
        self.outlines = min(_LANDING_OUTLINES_COST * share, self.outlines_in_all)

    def spend_on(self, trace: OutlineTrace) -> None:
        self.outlines -= _cost(trace)
        self.outlines_in_all -= _cost(trace)


def _cost(trace: OutlineTrace) -> float:
    return _OUTLINE_COST + len(trace.sides) * _VERTEX_COST
