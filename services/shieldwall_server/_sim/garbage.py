"""Runs the live server's full garbage collections when they cannot spoil anyone's play.

A full collection cannot be interrupted, and it takes 20 ms or more in a large world. Python's own
collections of young objects go on, in smaller steps than usual.
"""

import gc
import sys

from shieldwall._protocol.timing import TICK_RATE

# These count Python's memory blocks, of which a collection takes about 10,000 in a millisecond.
_WORTH_COLLECTING = 10_000  # more than after the last collection
_SMALL_HEAP = 50_000  # beyond those of the imported modules
_MAX_GROWTH = 1_500_000  # about 150 MB; then it collects even under a crowd
_YOUNG_COLLECTIONS = 2  # before one of the middle generation, which takes 3 ms after the usual ten
_NEVER = 2**31 - 1
_CHECK_TICKS = 5 * TICK_RATE  # between two counts of the blocks, which take a millisecond or more
_CHECK_TICK = TICK_RATE // 4  # the recorder has work at each whole and half second


def collect_unless_live() -> None:
    """Collect now, unless a `GarbageCollector` chooses the time."""
    if gc.get_threshold()[2] != _NEVER:
        gc.collect()


class GarbageCollector:
    """Takes over from Python's automatic full collections, until `close`."""

    def __init__(self) -> None:
        gc.freeze()  # or each collection would walk every imported module
        self._thresholds = gc.get_threshold()
        gc.set_threshold(self._thresholds[0], _YOUNG_COLLECTIONS, _NEVER)
        self._frozen = self._after_last = sys.getallocatedblocks()

    def close(self) -> None:
        gc.set_threshold(*self._thresholds)

    def tick(self, tick: int, unattended: bool) -> bool:
        """Collect if that is due, and is either quick or `unattended`. Return whether it did."""
        if tick % _CHECK_TICKS != _CHECK_TICK:
            return False
        blocks = sys.getallocatedblocks()
        self._after_last = min(self._after_last, blocks)
        harmless = unattended or blocks - self._frozen < _SMALL_HEAP
        if due := blocks - self._after_last > (_WORTH_COLLECTING if harmless else _MAX_GROWTH):
            gc.collect()
            self._after_last = sys.getallocatedblocks()
        return due
