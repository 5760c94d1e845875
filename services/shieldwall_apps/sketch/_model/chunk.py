"""Chunks: a large drawing's strands in small sets, so that a change costs only its own set."""

from collections.abc import Sequence

import numpy as np

from shieldwall_server.api import Look
from . import aabb
from .ink import Strand
from .pacing import spend

CHUNK_LINES = 16
ONLY_CHUNK = -1  # the key of a small drawing's chunk


def key_of(strand: Strand) -> int:
    """Return the key of the chunk that a strand of a large drawing belongs to."""
    return strand.line.number // CHUNK_LINES


class Chunk:
    """Strands that share one look, and their totals. It never changes."""

    __slots__ = "box", "boxes", "cost", "length", "look", "strands"

    def __init__(self, strands: Sequence[Strand]) -> None:
        spend(12 + 2 * len(strands))
        self.strands = tuple(strands)
        boxes = [strand.box for strand in strands]
        self.box, self.boxes = aabb.union(boxes), np.array(boxes)
        self.cost = sum([strand.cost for strand in strands])
        self.length = sum([strand.length for strand in strands])
        self.look = Look(*[strand.part for strand in strands])
