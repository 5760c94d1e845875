"""Cuts a source's contacts and shields down to what one frame may carry."""

from collections.abc import Callable, Iterable, Sequence, Sized
from typing import TypeVar

from shieldwall._protocol.frame import (
    MAX_ALL_HOLES,
    MAX_CONTACTS,
    MAX_HOLES,
    MAX_RING_VERTICES,
    MAX_SHIELDS,
    MAX_VERTICES,
    Contact,
    Shield,
)

State = tuple[tuple[Contact, ...], tuple[Shield, ...]]
T = TypeVar("T")


def within_limits(contacts: Iterable[Contact], shields: Iterable[Shield]) -> State:
    """Keep as many as a frame may hold, in order. The server drops a larger frame entirely."""
    kept = outlines_that_fit(shields, lambda shield: (shield.outline, *shield.holes))
    return tuple(contacts)[:MAX_CONTACTS], tuple(kept)


def outlines_that_fit(items: Iterable[T], rings_of: Callable[[T], Sequence[Sized]]) -> list[T]:
    """Return the items that fit in a frame. `rings_of` gives an item's outline, then its holes."""
    kept: list[T] = []
    vertices_left, holes_left = MAX_VERTICES, MAX_ALL_HOLES
    for item in items:
        sizes = [len(ring) for ring in rings_of(item)]
        vertices, holes = sum(sizes), len(sizes) - 1
        fits = max(sizes) <= MAX_RING_VERTICES and vertices <= vertices_left
        if fits and holes <= min(holes_left, MAX_HOLES) and len(kept) < MAX_SHIELDS:
            kept.append(item)
            vertices_left, holes_left = vertices_left - vertices, holes_left - holes
    return kept
