"""What the operator's volume and the opening hours do to a snapshot."""

from dataclasses import fields, replace

from shieldwall._protocol.snapshot import Entities, Snapshot


def with_volume(snapshot: Snapshot, volume: float) -> Snapshot:
    if volume == 1:
        return snapshot
    return replace(
        snapshot,
        events=tuple((n, t, replace(e, volume=e.volume * volume)) for n, t, e in snapshot.events),
        sounds=tuple(sound._replace(volume=sound.volume * volume) for sound in snapshot.sounds),
    )


def closed(snapshot: Snapshot) -> Snapshot:
    """Return the snapshot with nothing to see or hear."""
    none = Entities(*(getattr(snapshot.entities, each.name)[:0] for each in fields(Entities)))
    return Snapshot(snapshot.run, snapshot.tick, snapshot.app, snapshot.size, none)
