"""Plays a span of a recording, and yields all that is needed to draw it."""

from collections.abc import Iterator

from shieldwall._config.schema import Config
from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Look, read_look
from shieldwall._protocol.snapshot import Snapshot, for_spectators
from shieldwall._recording.input_file import InputFile
from shieldwall_server._assets.library import AssetLibrary
from shieldwall_server._replay.playback import Playback
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder


class Clip:
    """Every `step`th tick after the tick `first`, up to the tick `last`."""

    def __init__(self, file: InputFile, config: Config, first: int, last: int, step: int) -> None:
        self._playback = Playback(file, config, until=last, at=first)
        self._first, self._step = first, step
        self.assets = AssetLibrary()

    def __iter__(self) -> Iterator[tuple[Snapshot, dict[int, Look], list[Event]]]:
        """Yield each snapshot as spectators see it, its looks, and the events since the last."""
        simulation = self._playback.simulation
        builder = SnapshotBuilder(simulation, assets=self.assets)
        run, looks = -1, dict[int, Look]()
        events: list[Event] = []
        for outcome in self._playback:
            snapshot = builder.snapshot([])  # in every tick, so that unused looks are dropped
            if simulation.tick <= self._first:
                continue
            events += outcome.events
            if (simulation.tick - self._first - 1) % self._step == 0:
                used = set(snapshot.entities.looks.tolist())
                looks = {n: looks[n] for n in used & looks.keys()} if snapshot.run == run else {}
                looks |= {n: read_look(look) for n, look in builder.looks(used - looks.keys())}
                yield for_spectators(snapshot), looks, events
                run, events = snapshot.run, []
