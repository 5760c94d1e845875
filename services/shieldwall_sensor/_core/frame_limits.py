"""What a source holds at one moment, and how much of it a frame can carry."""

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
    """As much as a frame can hold, the first first. The server would drop a larger one whole."""
    kept = outlines_that_fit(shields, lambda shield: (shield.outline, *shield.holes))
    return tuple(contacts)[:MAX_CONTACTS], tuple(kept)


def outlines_that_fit(things: Iterable[T], rings_of: Callable[[T], Sequence[Sized]]) -> list[T]:
    """The same for what is not a shield yet. A thing's rings are its outline, then its holes."""
    kept: list[T] = []
    vertices_left, holes_left = MAX_VERTICES, MAX_ALL_HOLES
    for thing in things:
        sizes = [len(ring) for ring in rings_of(thing)]
        vertices, holes = sum(sizes), len(sizes) - 1
        fits = max(sizes) <= MAX_RING_VERTICES and vertices <= vertices_left
        if fits and holes <= min(holes_left, MAX_HOLES) and len(kept) < MAX_SHIELDS:
            kept.append(thing)
            vertices_left, holes_left = vertices_left - vertices, holes_left - holes
    return kept
