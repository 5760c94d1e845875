"""Builds what displays receive: snapshots, and the looks that they refer to."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, takewhile
from typing import Any

import numpy as np

from shieldwall._protocol.events import Event
from shieldwall._protocol.looks import Look, look_fields
from shieldwall._protocol.packed_rings import NO_RINGS, PackedRings
from shieldwall._protocol.snapshot import Entities, OutlineColumns, Snapshot
from shieldwall._protocol.timing import TICK_RATE
from shieldwall_server._assets.files import app_folders
from shieldwall_server._assets.library import AssetLibrary
from shieldwall_server._input.shield import Shield, by_table
from shieldwall_server._internals import internals
from shieldwall_server._sim.event_log import EventLog
from shieldwall_server._sim.simulation import Simulation

_LOOK_TICKS = 5 * TICK_RATE  # how long an unused look can still be fetched
_DROP_TICK = _LOOK_TICKS - TICK_RATE // 4  # the recorder has work at each whole and half second


class SnapshotBuilder:
    def __init__(
        self, simulation: Simulation, first_run: int = 0, assets: AssetLibrary | None = None
    ) -> None:
        """Run ids begin at `first_run`. Servers must differ in it, as displays cache by run."""
        self._simulation = simulation
        self.assets = assets or AssetLibrary()
        self._run_ids = count(first_run)
        self._event_ids = count(1)
        self._begin_run()
        # A first run may begin with thousands of entities. What fails here fails again in its tick.
        with suppress(Exception):
            simulation.run.engine.render_table.take_changes()

    def _begin_run(self) -> None:
        self._start = self._simulation.start  # holding the run itself would keep it in memory
        self.run_id = next(self._run_ids)
        self._events = EventLog(self._event_ids)
        run = self._simulation.run
        self.assets.begin_run(app_folders(type(run.app)), run.engine.theme.font)
        self._newest_look = 0
        self._loading: dict[int, Look] = {}  # by look id

    def looks(self, ids: Iterable[int]) -> list[tuple[int, dict[str, Any]]]:
        current = self._start is self._simulation.start
        looks = self._simulation.run.engine.render_table.looks if current else {}
        ready = [n for n in ids if n in looks and self.assets.is_ready(looks[n])]
        return [(n, look_fields(self.assets.resolve(looks[n]))) for n in ready]

    def _without_loading_looks(self, entities: Entities) -> Entities:
        """Replace the id of each look whose files are still loading with 0."""
        looks = self._simulation.run.engine.render_table.looks
        if not self._loading and next(reversed(looks), 0) <= self._newest_look:
            return entities
        new = list(takewhile(lambda n: n > self._newest_look, reversed(looks)))
        self._newest_look = max(new, default=self._newest_look)
        unready = self._loading | {n: looks[n] for n in reversed(new)}
        self._loading = {n: look for n, look in unready.items() if not self.assets.is_ready(look)}
        if not self._loading:
            return entities
        return replace(entities, looks=entities.looks * ~np.isin(entities.looks, [*self._loading]))

    def snapshot(self, events: list[Event]) -> Snapshot:
        """Build this tick's snapshot. Call it once in each tick, with that tick's events."""
        simulation, assets = self._simulation, self.assets
        if self._start is not simulation.start:
            self._begin_run()
        world, tick = simulation.run.world, simulation.tick
        render_table = simulation.run.engine.render_table
        entities, live = render_table.columns()
        if tick % _LOOK_TICKS == _DROP_TICK:
            render_table.drop_unused_looks()
        outlines, reported = _outlines(world.shields)
        return Snapshot(
            run=self.run_id,
            tick=tick,
            app=simulation.start.app,
            size=simulation.config.size,
            entities=self._without_loading_looks(entities),
            outlines=outlines,
            contacts=simulation.run.engine.input.drawn_contacts(),
            live={n: assets.resolve(look) for n, look in live.items() if assets.is_ready(look)},
            events=self._events.advance(tick, events),
            score=tuple(world.score),
            sources={name: (f.seq, f.time) for name, f in simulation.sources.frames.items()},
            demo=simulation.demo_is_playing,
            sounds=assets.playing(simulation.run.engine.playlist.playbacks, world.tick),
            reported=reported,
            ignores=simulation.run.ignored_inputs,
            records=simulation.run.engine.records,
            players_only=render_table.players_only,
        )


def _outlines(shields: Sequence[Shield]) -> tuple[OutlineColumns, dict[int, tuple[str, complex]]]:
    """Return a snapshot's `outlines` and `reported`."""
    points, lengths, offsets = [NO_RINGS.points], list[list[int]](), []
    for table, rows in by_table(shields):
        placed, left_to_move = table.placed(rows)
        points.append(placed)
        offsets += left_to_move
        lengths += map(table.lengths.__getitem__, rows)
    ids, motions = [shield.id for shield in shields], [*map(internals, shields)]
    outlines = OutlineColumns(
        ids,
        [motion.colour for motion in motions],
        [not shield.solid for shield in shields],
        PackedRings(np.concatenate(points), lengths),
        {
            number: tuple([region.points for region in nearby])
            for number, motion in zip(ids, motions, strict=True)
            if motion.hollow_regions and (nearby := motion.regions_nearby())
        },
    )
    reported = zip([shield.source for shield in shields], offsets, strict=True)
    return outlines, dict(zip(ids, reported, strict=True))
