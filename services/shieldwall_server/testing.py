"""Testing an app with scripted fingers and hands: no sockets, no window, no waiting.

    table = Table("defense")
    finger = table.press(45, 45)
    table.wait(1.0)
    finger.lift()

Lengths are millimetres. Nothing happens until the table is stepped.
"""

import cmath
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from shieldwall._config.schema import Config, TableConfig
from shieldwall._config.settings import check_settings
from shieldwall._geometry import silhouettes
from shieldwall._geometry.motion import Ring, to_complex, to_points
from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import Contact, Device, Frame
from shieldwall._protocol.frame_codec import decode_frame, encode_frame
from shieldwall._protocol.limits import check_snapshot
from shieldwall._protocol.looks import Point
from shieldwall._protocol.timing import TICK_RATE
from shieldwall._recording.inputs import Command, Input, RunStart
from shieldwall_server._assets.library import AssetLibrary
from shieldwall_server._internals import HasInternals, internals
from shieldwall_server._jobs import serve
from shieldwall_server._replay.transcript import play
from shieldwall_server._sim.catalogue import find_app, parse_app
from shieldwall_server._sim.simulation import Simulation
from shieldwall_server._sim.snapshot_builder import SnapshotBuilder
from shieldwall_server._sim.snapshot_encoder import encode_snapshot
from shieldwall_server._world.app import App
from shieldwall_server._world.world import World

__all__ = ["Table", "Thing", "play"]


@dataclass
class _ThingState:
    id: int  # its fingertips take the next ids
    shape: silhouettes.Silhouette | None
    source: str
    tag: int | None = None
    step: complex = 0j  # of its glide, in each tick
    turn: float = 0.0
    ticks_left: int = 0


class _Registry(NamedTuple):
    things: "list[Thing]"
    sources: "dict[str, count[int]]"  # each one's frame numbers
    ids: "count[int]"


class Thing(HasInternals[_ThingState]):
    """A finger, a hand or an object that a test has put on the table."""

    def __init__(
        self,
        table: "Table",
        at: Point,
        angle: float | None,
        shape: silhouettes.Silhouette | None,
        source: str,
    ) -> None:
        self.x, self.y = at
        self.angle = angle
        self._table, registry = table, internals(table)
        self._internals = _ThingState(next(registry.ids) * 8, shape, source)
        registry.things.append(self)
        registry.sources.setdefault(source, count())

    def glide(self, x: float, y: float, seconds: float, angle: float | None = None) -> None:
        """Start moving at a steady speed without stepping the table, so several can move."""
        state, ticks = self._internals, max(round(seconds * TICK_RATE), 1)
        state.step, state.ticks_left = complex(x - self.x, y - self.y) / ticks, ticks
        state.turn = 0.0 if angle is None else (angle - (self.angle or 0.0)) / ticks

    def move(self, x: float, y: float, seconds: float = 0.25, angle: float | None = None) -> None:
        """Glide, and step the table until it is there."""
        self.glide(x, y, seconds, angle)
        self._table.step(self._internals.ticks_left)

    def lift(self) -> None:
        """Take it off the table, and step once."""
        internals(self._table).things.remove(self)
        self._table.step()


def _advance(thing: Thing) -> None:
    if (state := internals(thing)).ticks_left:
        state.ticks_left -= 1
        thing.x, thing.y = thing.x + state.step.real, thing.y + state.step.imag
        if state.turn:
            thing.angle = (thing.angle or 0.0) + state.turn


class Table(HasInternals[_Registry]):
    """An app on the default table, fed through the same frames as on a real one.

    An exception in the app is raised, not logged. Saved data goes to `folder`, or nowhere.
    To stand in for a camera, give a lower `rate` of frames a second, and `jitter`: the standard
    deviation, in mm, of the noise on every position. With `laptop`, the input is a mouse's.
    `server` is that table of the config; the attract loop plays only if it has `attract`.
    """

    __test__ = False

    def __init__(
        self,
        app: str | type[App],
        *,
        scene: str | None = None,
        seed: int = 0,
        rules: Mapping[str, Any] | None = None,
        folder: Path | None = None,
        size: Point | None = None,
        rate: int = TICK_RATE,
        jitter: float = 0.0,
        theme: Mapping[str, Any] | None = None,
        laptop: bool = False,
        server: Mapping[str, Any] | None = None,
    ) -> None:
        own = {} if isinstance(app, str) else {app.__name__: app}
        name, first = parse_app(app) if isinstance(app, str) else (app.__name__, app.scenes[0])
        tables = {"apps": {Path(name).stem: dict(rules or {})}, "theme": theme or {}}
        config = check_settings(Config, tables | {"server": server or {}}, "config")
        if size:
            config = config.model_copy(
                update={"table": TableConfig(width_mm=size[0], height_mm=size[1])}
            )
        start = RunStart(name, scene or first, seed, config.for_runs())
        self._simulation = Simulation(
            start, lambda name: own.get(name) or find_app(name), strict=True
        )
        self._snapshots = SnapshotBuilder(self._simulation, assets=AssetLibrary(strict=True))
        self._folder = folder
        self._rate, self._jitter, self._noise = rate, jitter, np.random.default_rng(seed)
        self._things: list[Thing] = []
        self._sources: dict[str, count[int]] = {"test": count()} if laptop else {}
        self._device: Device = "mouse" if laptop else ""
        self._internals = _Registry(self._things, self._sources, count(1))
        self._inputs: list[Input] = []
        self.events: list[Event] = []  # all so far
        self.keys: list[str] = []  # change it to hold and release keys
        self.step()

    @property
    def app(self) -> Any:
        return self._simulation.run.app

    @property
    def world(self) -> World:
        return self._simulation.run.world

    def entities(self, kind: str) -> list[Any]:
        return [entity for entity in self.world.entities if entity.kind == kind]

    def press(self, x: float, y: float, angle: float | None = None, source: str = "test") -> Thing:
        """Put a finger down, and step once."""
        return self._put(Thing(self, (x, y), angle, None, source))

    def tap(self, x: float, y: float, angle: float | None = None, source: str = "test") -> None:
        self.press(x, y, angle, source).lift()

    def put(
        self,
        outline: Sequence[Point],
        x: float,
        y: float,
        angle: float = 0.0,
        holes: Sequence[Sequence[Point]] = (),
        tag: int | None = None,
    ) -> Thing:
        """Put down an object whose outline is given about (x, y), and step once."""
        shape = silhouettes.Silhouette(to_complex(outline), tuple(map(to_complex, holes)))
        thing = Thing(self, (x, y), angle, shape, "test")
        internals(thing).tag = tag
        return self._put(thing)

    def put_hand(
        self, x: float, y: float, angle: float = -cmath.pi / 2, fingertips: bool = True
    ) -> Thing:
        """Lay down an open hand, with its five fingertips or as an outline only, and step once."""
        hand = silhouettes.open_hand()
        shape = hand if fingertips else silhouettes.Silhouette(hand.outline)
        return self._put(Thing(self, (x, y), angle, shape, "test"))

    def command(self, name: str, value: Any = None) -> None:
        self._inputs.append(Command(name, value))
        self.step()

    def wait(self, seconds: float) -> None:
        self.step(round(seconds * TICK_RATE))

    def step(self, ticks: int = 1) -> None:
        for _ in range(ticks):
            for thing in self._things:
                _advance(thing)
            if self.keys:
                self._sources.setdefault("test", count())
            due = self._simulation.tick * self._rate % TICK_RATE < self._rate
            frames = [self._frame(source) for source in self._sources if due]
            inputs, self._inputs = [*self._inputs, *frames], []
            outcome = self._simulation.advance(inputs)
            if outcome.failures:
                raise outcome.failures[0]
            self.events += outcome.events
            self._inputs += [serve(request, self._folder) for request in outcome.requests]
        # What a live server does with the result must not fail either.
        check_snapshot(snapshot := self._snapshots.snapshot([]))
        encode_snapshot(snapshot)
        try:
            json.dumps(self.app.status())
        except TypeError as error:
            raise TypeError(f"the app's status() must return plain data: {error}") from None

    def _put(self, thing: Thing) -> Thing:
        self.step()
        return thing

    def _with_jitter(self, ring: Ring) -> Ring:
        """Return the ring with noise and with different vertices, as a camera would see it."""
        if not self._jitter:
            return ring
        dense = shapely.get_coordinates(shapely.segmentize(shapely.LinearRing(to_points(ring)), 6))
        dense = np.roll(dense[1:], self._noise.integers(len(dense)), axis=0)
        noisy = shapely.LineString(dense + self._noise.normal(0, self._jitter, dense.shape))
        traced = to_complex(
            shapely.get_coordinates(noisy.simplify(3 * self._jitter, preserve_topology=False))
        )
        return traced if len(traced) >= 3 else ring

    def _frame(self, source: str) -> Frame:
        contacts, shields, (width, height) = [], [], self.world.size
        for thing in (thing for thing in self._things if internals(thing).source == source):
            at, state = complex(thing.x, thing.y), internals(thing)
            tips: Sequence[tuple[complex, float | None]] = [(at, thing.angle)]
            hand = None
            if state.shape is not None:
                shape = state.shape.placed(at, thing.angle or 0.0)
                outline, *holes = map(self._with_jitter, (shape.outline, *shape.holes))
                seen = silhouettes.Silhouette(outline, tuple(holes))
                shields.append(seen.shield(state.id, (width, height)))
                if state.tag is not None:
                    shields[-1] = replace(shields[-1], tag=state.tag, angle=thing.angle)
                tips, hand = shape.tips, state.id
            for number, (tip, angle) in enumerate(tips, state.id + (hand is not None)):
                if self._jitter:
                    x, y, arc = self._noise.normal(0, self._jitter, 3).tolist()
                    tip, angle = tip + complex(x, y), None if angle is None else angle + arc / 12
                x, y = tip.real / width, tip.imag / height
                contacts.append(Contact(number, x, y, angle=angle, hand=hand))
        keys = tuple(self.keys) if source == "test" else ()
        header = source, 0, next(self._sources[source]), self._simulation.tick / TICK_RATE
        frame = Frame(*header, "person", tuple(contacts), tuple(shields), keys, device=self._device)
        return decode_frame(encode_frame(frame))
